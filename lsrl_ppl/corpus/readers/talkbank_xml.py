"""TalkBank XML: plain transcripts, and both BabySRL releases."""

import re
from xml.etree.ElementTree import Element

from lsrl_ppl.corpus.files.xml_stream import elements
from lsrl_ppl.corpus.hearing import Hearing
from lsrl_ppl.corpus.readers.chat_words import chat_words, hear_tiers
from lsrl_ppl.corpus.readers.collector import Collector, Malformed, months
from lsrl_ppl.corpus.readers.labels import Annotation, keep_annotations
from lsrl_ppl.corpus.readers.penn import read_pointers, read_tree
from lsrl_ppl.corpus.readers.xml_tiers import dependency_tiers
from lsrl_ppl.corpus.readers.xml_words import main_tier
from lsrl_ppl.corpus.speakers import Speaker, speaker_of, with_target

_AGE = re.compile(r"P(?:(\d{1,3})Y)?(?:(\d{1,3})M)?(?:(\d{1,4})D)?")


def read_talkbank_xml(text: str, path: str, hearing: Hearing) -> list[Collector]:
    collector = Collector(hearing=hearing)
    participants: list[Element] = []
    speakers: dict[str, Speaker] = {}
    annotations = []
    for line, element in elements(text, path, root="CHAT", wanted=("participant", "u")):
        if element.tag == "CHAT":
            collector.collection = element.get("Corpus", "")
            collector.cross_sectional = element.get("DesignType") == "cross"
            collector.note_languages(element.get("Lang", ""), line)
        elif element.tag == "participant":
            participants.append(element)
        else:
            speakers = speakers or _read_participants(participants, collector)
            try:
                speaker = speakers.get(element.get("who", "").strip().lower())
                annotations += _read_turn(element, speaker, line, collector)
            except Malformed as error:
                collector.skip_line(line, str(error))
    keep_annotations(annotations, collector)
    return [collector]


def _read_turn(turn: Element, speaker: Speaker | None, line: int, collector: Collector) -> list[Annotation]:
    parse = turn.findtext("parse")
    is_heard = speaker is not None and collector.listens_to(speaker)
    main = collector.precoded(main_tier(turn)) if is_heard or parse or collector.hearing.dialogue else ""
    if is_heard and not (parse and turn.find(".//w") is None):
        mor, gra = dependency_tiers(turn)
        words = hear_tiers(collector, line, main, (mor, gra) if gra else None)
    else:
        words = chat_words(main, collector.language) if parse else []
        if speaker is None:
            collector.skip_line(line, "speaker missing from <Participants>")
        elif is_heard and parse:
            collector.hear(read_tree(parse).words(collector.language), line)
        else:
            collector.overhear(main)
    if parse is None:
        return []
    labelled = read_pointers(parse, map(_labels, turn.iter("proposition")), collector.language)
    return [Annotation(*labelled, line, speaker, words, collector.turn)]


def _read_participants(participants: list[Element], collector: Collector) -> dict[str, Speaker]:
    """The speakers by code. The collector learns the target child."""
    listed = [speaker_of(one.get("id", ""), one.get("role", "")) for one in participants]
    marked, speakers = with_target(listed), {}
    for participant, speaker in zip(participants, map(marked.__getitem__, listed), strict=True):
        speakers[participant.get("id", "").strip().lower()] = speaker
        collector.turns[speaker] += 0
        if speaker.is_target and not collector.child:
            collector.child = participant.get("name", "")
            age = _AGE.match(participant.get("age", "").strip().upper())
            if age and any(age.groups()):
                collector.age = months(*age.groups())
    return speakers


def _labels(proposition: Element) -> tuple[str, list[str]]:
    lemma = proposition.get("lemma", "").strip().lower()
    return lemma, [label.text or "" for label in proposition.iter("label")]
