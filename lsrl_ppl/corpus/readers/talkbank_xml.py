"""TalkBank XML: plain transcripts, and both BabySRL releases."""

import re
from xml.etree.ElementTree import Element

from lsrl_ppl.corpus.files.xml_stream import elements
from lsrl_ppl.corpus.readers.chat_words import chat_words
from lsrl_ppl.corpus.readers.collector import NOT_A_PARENT, Collector, Malformed, is_parent, months
from lsrl_ppl.corpus.readers.labels import Annotation, keep_annotations
from lsrl_ppl.corpus.readers.penn import read_pointers, read_tree
from lsrl_ppl.corpus.readers.xml_words import main_tier
from lsrl_ppl.corpus.tokens import words_of

_AGE = re.compile(r"P(?:(\d{1,3})Y)?(?:(\d{1,3})M)?(?:(\d{1,4})D)?")


def read_talkbank_xml(text: str, path: str) -> list[Collector]:
    collector = Collector()
    parents: dict[str, bool] = {}
    annotations = []
    for line, element in elements(text, path, root="CHAT", wanted=("participant", "u"), unwanted=("mor",)):
        if element.tag == "CHAT":
            collector.collection = element.get("Corpus", "")
        elif element.tag == "participant":
            parents[element.get("id", "").strip().upper()] = is_parent(element.get("role", ""))
            _note_child(element, collector)
        else:
            try:
                parent = parents.get(element.get("who", "").strip().upper())
                annotations += _read_turn(element, parent, line, collector)
            except Malformed as error:
                collector.skip_line(line, str(error))
    keep_annotations(annotations, collector)
    return [collector]


def _read_turn(turn: Element, parent: bool | None, line: int, collector: Collector) -> list[Annotation]:
    parse = turn.findtext("parse")
    words = chat_words(main_tier(turn)) if parent or parse else []
    if parent is None:
        collector.skip_line(line, "speaker missing from <Participants>")
    elif not parent:
        collector.skipped[NOT_A_PARENT] += 1
    elif parse and turn.find(".//w") is None:
        collector.hear(words_of(read_tree(parse).tokens), line)
    else:
        collector.hear(words, line)
    if parse is None:
        return []
    labelled = read_pointers(parse, map(_labels, turn.iter("proposition")))
    return [Annotation(*labelled, line, bool(parent), words)]


def _note_child(participant: Element, collector: Collector) -> None:
    if participant.get("role", "").strip().lower() == "target_child" and not collector.child:
        collector.child = participant.get("name", "")
        age = _AGE.match(participant.get("age", "").strip().upper())
        if age and any(age.groups()):
            collector.age = months(*age.groups())


def _labels(proposition: Element) -> tuple[str, list[str]]:
    lemma = proposition.get("lemma", "").strip().lower()
    return lemma, [label.text or "" for label in proposition.iter("label")]
