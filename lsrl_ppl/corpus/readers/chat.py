"""CHAT transcripts, with dependency tiers, and the `%parse` and `%srl` of BabySRL's `.srl.cha` files."""

import re
from collections import Counter, defaultdict
from operator import itemgetter

from lsrl_ppl.corpus.hearing import Hearing
from lsrl_ppl.corpus.readers.chat_words import chat_words, hear_tiers
from lsrl_ppl.corpus.readers.collector import Collector, Malformed, NotACorpus
from lsrl_ppl.corpus.readers.labels import Annotation, keep_annotations
from lsrl_ppl.corpus.readers.srl_columns import read_columns
from lsrl_ppl.corpus.speakers import Speaker, speaker_of, with_target
from lsrl_ppl.errors import LsrlError

# A tier runs on over lines that are indented, unless such a line plainly starts another.
_INDENTED = r"[\w-]+ ?:"
_START = rf"\S|[ \t]+(?:[*%]{_INDENTED}|@[A-Za-z])"
_INDEPENDENT = rf"[^\s%]|[ \t]+(?:\*{_INDENTED}|@[A-Za-z])"
_LABEL_AND_BODY = rf"([^:\n]*+(?:\n(?!{_START})[^:\n]*+)*+):?(.*+(?:\n(?!{_START}).*+)*+)"
_TIER = re.compile(rf"\n{_LABEL_AND_BODY}")
# Most `%` tiers are never read, so they are passed over together with the tier that they follow.
_BLOCK = re.compile(rf"\n{_LABEL_AND_BODY}((?:\n(?!{_INDEPENDENT}).*+)*+)")
_LABELLED = re.compile("%(?:parse|srl)", re.IGNORECASE)
_DEPENDENCY_TIERS = (("%mor", "%gra"), ("%umor", "%ugra"), ("%xmor", "%xgra"))

# The line, the speaker's code, the main tier, and the text of the `%` tiers.
_Turn = tuple[int, str, str, str]
# The line, the lower-case label, and the body.
_Header = tuple[int, str, str]


def read_chat(text: str, path: str, hearing: Hearing) -> list[Collector]:
    collector = Collector(hearing=hearing)
    headers, turns = _headers_and_turns(text, collector)
    if not turns and not headers:
        raise NotACorpus(f"{path}: not a CHAT file: it has no @ headers and no * tiers")
    count = Counter(label for _, label, _ in headers)
    if count["@begin"] > count["@end"]:
        last = text.rstrip().count("\n") + 1
        raise LsrlError(f"{path}, line {last}: the file is truncated: it has @Begin but no @End")

    codes = Counter(map(itemgetter(1), turns))
    speakers = _read_headers(headers, collector) or {code: speaker_of(code) for code in codes}
    names = {code: speaker.name for code, speaker in speakers.items()}
    chosen = {
        code for code in codes if code in speakers and collector.listens_to(speakers[code], codes[code])
    }
    is_labelled, language = bool(_LABELLED.search(text)), collector.language
    if not (is_labelled or hearing.dialogue):
        unheard = speakers.keys() - chosen
        turns = [turn for turn in turns if turn[1] not in unheard]
    annotations = []
    for line, code, body, dependent in turns:
        is_heard = code in chosen
        tiers = _by_label(dependent) if dependent and (is_heard or is_labelled) else {}
        words: list[str] = []
        try:
            if code not in speakers:
                raise Malformed("speaker missing from @Participants")
            collector.speaker, main = names[code], collector.precoded(body.strip())
            if is_heard:
                words = hear_tiers(collector, line, main, _dependency_tiers(tiers) if tiers else None)
            else:
                words = chat_words(main, language) if "%parse" in tiers else []
                collector.overhear(main)
        except Malformed as error:
            collector.skip_line(line, str(error))
        if "%parse" in tiers or "%srl" in tiers:
            try:
                labelled = read_columns(" ".join(tiers.get("%parse", ())), tiers.get("%srl", []), language)
                annotations.append(Annotation(*labelled, line, speakers.get(code), words, collector.turn))
            except Malformed as error:
                collector.skip_line(line, str(error))
    keep_annotations(annotations, collector)
    return [collector]


def _headers_and_turns(text: str, collector: Collector) -> tuple[list[_Header], list[_Turn]]:
    headers: list[_Header] = []
    turns: list[_Turn] = []
    # By turn, the `%` tiers that a header or a stray line parts from it.
    parted: dict[int, list[str]] = defaultdict(list)
    line = 1
    for written, body, dependent in _BLOCK.findall("\n" + text):
        label = written.strip().lower()
        if label[:1] == "*":
            turns.append((line, label[1:], body, dependent))
        else:
            if label[:1] == "@":
                headers.append((line, label, body.strip()))
            elif label and label[0] != "%":
                collector.skip_line(line, "line that belongs to no tier")
            if turns:
                parted[len(turns) - 1].append(dependent)
        line += f"\n{written}{body}{dependent}".count("\n")
    for turn, later in parted.items():
        line, code, body, dependent = turns[turn]
        turns[turn] = line, code, body, dependent + "".join(later)
    return headers, turns


def _by_label(dependent: str) -> dict[str, list[str]]:
    """The bodies of these tiers, under their lower-case labels."""
    tiers: dict[str, list[str]] = {}
    for label, body in _TIER.findall(dependent):
        tiers.setdefault(label.strip().lower(), []).append(body.strip())
    return tiers


def _dependency_tiers(tiers: dict[str, list[str]]) -> tuple[str, str] | None:
    for mor, gra in _DEPENDENCY_TIERS:
        if gra in tiers:
            return " ".join(tiers.get(mor, ())), " ".join(tiers[gra])
    return None


def _read_headers(headers: list[_Header], collector: Collector) -> dict[str, Speaker]:
    """The speakers by code. The collector learns the languages, the collection and the target child."""
    speakers: dict[str, Speaker] = {}
    names: dict[str, str] = {}
    ages: list[tuple[str, str, int]] = []
    for line, label, body in headers:
        if label == "@participants":
            for code, *rest in filter(None, map(str.split, body.lower().split(","))):
                speakers[code] = speaker_of(code, "".join(rest[-1:]))
                names[code] = rest[0] if rest[1:] else ""
        elif label == "@id":
            fields = [field.strip() for field in body.lower().split("|")] + [""] * 8
            collection, code, age, role = fields[1], fields[2], fields[3], fields[7]
            # The last word of a participant is a name, if the role was left out.
            if code and (code not in speakers or (role and not speakers[code].is_known)):
                speakers[code] = speaker_of(code, role)
            collector.collection = collector.collection or collection
            ages.append((code, age, line))
        elif label.startswith("@age of "):
            ages.append((label.removeprefix("@age of "), body, line))
        elif label in ("@languages", "@language"):
            collector.note_languages(body, line)
        elif label == "@types":
            collector.cross_sectional = body.lower().startswith("cross")
    marked = with_target(speakers.values())
    speakers = {code: marked[speaker] for code, speaker in speakers.items()}
    targets = [code for code, speaker in speakers.items() if speaker.is_target] or ["chi"]
    collector.child = next(filter(None, map(names.get, targets)), "")
    for code, age, line in ages:
        if code in targets:
            collector.note_age(age, line)
    collector.turns.update(dict.fromkeys(speakers.values(), 0))
    return speakers
