"""A valid file in any format gives back exactly the conversation that it was written from."""

from dataclasses import replace
from typing import NamedTuple

import pytest
from corpus_samples import CSV, HEAD, NINA, SAMPLES, conllu, speech, turn, write, xml
from hypothesis import given
from hypothesis import strategies as st

from lsrl_ppl.corpus.read import read_corpus
from lsrl_ppl.corpus.readers import formats
from lsrl_ppl.corpus.readers.collector import NotACorpus
from lsrl_ppl.corpus.treebanks.read import read_treebanks
from lsrl_ppl.corpus.wordlists import seed_nouns
from lsrl_ppl.errors import LsrlError

# No word of these letters is a clitic, a reduction, a heading or a code of CHAT's.
WORDS = st.text("bdikpuzéñ", min_size=1, max_size=6)
SPEAKERS = {"MOT": "Mother", "PAD": "Father", "CHI": "Target_Child"}
TYPES = {".": "declarative", "?": "question", "!": "imperative_emphatic"}


class Turn(NamedTuple):
    """Each word is the predicate (`V`), a one-word argument, or neither (`_`)."""

    who: str
    words: list[str]
    end: str
    tags: list[str]
    labels: list[str]

    def tagged(self):
        return zip([*self.words, self.end], [*self.tags, "."], strict=True)

    def parse(self):
        return f"(S1 (S {' '.join(f'({tag} {word})' for word, tag in self.tagged())}))"


@st.composite
def turns(draw, speakers):
    words = draw(st.lists(WORDS, min_size=3, max_size=6))
    tags = [draw(st.sampled_from(["NN", "PRP", "DT", "RB"])) for _ in words]
    labels = draw(
        st.permutations(["V", *draw(st.permutations(["A0", "A1", "AM-LOC", *"___"]))][: len(words)])
    )
    tags[labels.index("V")] = "VB"
    return Turn(draw(st.sampled_from(speakers)), words, draw(st.sampled_from(".?!")), tags, labels)


CONVERSATIONS = st.builds(
    lambda first, rest: [first, *rest], turns(["MOT"]), st.lists(turns(list(SPEAKERS)), max_size=4)
)


def parents(conversation):
    return [t for t in conversation if t.who != "CHI"]


def as_chat(conversation, labelled=False):
    lines = []
    for t in conversation:
        lines.append(f"*{t.who}:\t{' '.join(t.words)} {t.end}")
        if labelled and t.who != "CHI":
            lines.append(f"%parse:\t{t.parse()}")
            for word, label in zip([*t.words, t.end], [*t.labels, "_"], strict=True):
                lines.append(f"%srl:\t{word} {word if label == 'V' else '-'} ({label}*)".replace("(_*)", "*"))
    return HEAD + "\n".join(lines) + "\n@End\n"


def as_xml(conversation):
    def written(t):
        names = {"V": "rel", "A0": "ARG0", "A1": "ARG1", "AM-LOC": "ARGM-LOC"}
        pointers = [f"{place}:0-{names[label]}" for place, label in enumerate(t.labels) if label != "_"]
        labelled = [] if t.who == "CHI" else [t.parse(), " ".join([t.words[t.labels.index("V")], *pointers])]
        return turn(t.who, "|".join(t.words), *labelled, end="pqe"[".?!".index(t.end)])

    return xml(*map(written, conversation))


def as_table(conversation):
    rows = (f"1,7,{' '.join(t.words)},{TYPES[t.end]},{SPEAKERS[t.who]},Nina,27,Home" for t in conversation)
    return "\n".join([CSV.split("\n")[0], *rows, ""])


def as_conllu(conversation):
    return "".join(
        conllu(" ".join(map("/".join, t.tagged())), speaker_role=SPEAKERS[t.who], **NINA)
        for t in conversation
    )


def as_text(conversation):
    return "".join(f"{' '.join(t.words).capitalize()}{t.end}\n" for t in parents(conversation))


def as_brackets(conversation):
    def written(word, tag, label):
        return f"{word}/{tag}" if label == "_" else f"[{label} {word}/{tag}]"

    return "".join(
        f"{' '.join(map(written, t.words, t.tags, t.labels, strict=True))} {t.end}\n"
        for t in parents(conversation)
    )


# Each format's writer, and whether it holds tags and roles.
WRITERS = {
    "a.cha": (as_chat, False, False),
    "a.srl.cha": (lambda conversation: as_chat(conversation, labelled=True), True, True),
    "a.xml": (as_xml, True, True),
    "a.csv": (as_table, False, False),
    "a.conllu": (as_conllu, True, False),
    "a.txt": (as_text, False, False),
    "a.srl": (as_brackets, True, True),
}


def labels_of(sentence):
    labels = ["_"] * (len(sentence.words) - 1)
    (proposition,) = sentence.propositions
    for role, (token,) in [
        ("V", proposition.predicate),
        *((a.role, a.tokens) for a in proposition.arguments),
    ]:
        labels[token] = role
    return labels


def check(folder, name, conversation):
    written, has_tags, has_roles = WRITERS[name]
    (transcript,) = read_corpus(write(folder, name, written(conversation))).transcripts
    heard = parents(conversation)
    assert speech(transcript) == [" ".join([*t.words, t.end]) for t in heard]
    tagged = [list(zip(s.words, s.tags, strict=True)) for s in transcript.sentences]
    assert tagged == [list(t.tagged()) for t in heard if has_tags]
    labelled = [labels_of(s) for s in transcript.sentences if s.propositions]
    assert labelled == [t.labels for t in heard if has_roles]
    assert not transcript.bad_lines


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("known")


def test_every_format_has_a_writer():
    assert WRITERS.keys() == SAMPLES.keys()
    assert all(any(name[1:] in format.endings for name in WRITERS) for format in formats.FORMATS)


@pytest.mark.parametrize("name", WRITERS)
@given(conversation=CONVERSATIONS)
def test_a_conversation_comes_back(folder, name, conversation):
    check(folder, name, conversation)


def reject_all(read):
    def rejecting(text, path, hearing):
        raise NotACorpus(path)

    return rejecting


def lose_the_last_utterance(read):
    return lambda *given: [replace(found, kept=found.kept[:-1]) for found in read(*given)]


@pytest.mark.parametrize(
    ("broken", "error"), [(reject_all, LsrlError), (lose_the_last_utterance, AssertionError)]
)
@pytest.mark.parametrize("name", WRITERS)
def test_the_check_fails_for_a_broken_reader(tmp_path, monkeypatch, name, broken, error):
    conversation = [Turn("MOT", ["bib", "dip", "kid"], ".", ["NN", "VB", "NN"], ["A0", "V", "A1"])] * 2
    check(tmp_path, name, conversation)
    monkeypatch.setenv("LSRL_CACHE", str(tmp_path / "empty"))
    mutants = [replace(format, read=broken(format.read)) for format in formats.FORMATS]
    monkeypatch.setattr(formats, "FORMATS", mutants)
    with pytest.raises(error):
        check(tmp_path, name, conversation)


@pytest.mark.parametrize(
    "row",
    [
        "{id} {word} {word} {tag} _ _ {head} dep _ _ {sense} {role}",
        "{id} {word} {word} {tag} _ _ {head} dep {mark} {sense} {role}",
        "{id} {word} {word} {tag} _ _ {head} dep _ Roleset={sense}|Args={role}",
        "{id} {word} {word} _ {tag} _ _ _ {head} _ DEP _ {mark} {sense} {role}",
    ],
    ids=["English UP", "other UP", "roles in MISC", "CoNLL-2009"],
)
@given(conversation=CONVERSATIONS, data=st.data())
def test_trees_and_roles_come_back(folder, row, conversation, data):
    lines, trees, frames = [], [], []
    for t in conversation:
        # A word's head comes before it, so there is no cycle.
        heads = [data.draw(st.integers(0, place)) for place in range(len(t.words))]
        for place, (word, tag, head, label) in enumerate(zip(t.words, t.tags, heads, t.labels, strict=True)):
            mark, sense, role = ("Y", f"{word}.01", "_") if label == "V" else ("_", "_", label)
            lines.append(
                row.format(id=place + 1, word=word, tag=tag, head=head, mark=mark, sense=sense, role=role)
            )
        lines.append("")
        trees.append((t.words, t.tags, [head - 1 for head in heads]))
        roles = tuple((place, label) for place, label in enumerate(t.labels) if label not in ("V", "_"))
        verb = t.labels.index("V")
        frames.append(((verb, roles, f"{t.words[verb]}.01"),))
    (bank,) = read_treebanks(write(folder, "trees.conllu", "\n".join(lines).replace(" ", "\t")))
    assert [(list(tree.words), list(tree.tags), list(tree.heads)) for tree in bank.trees] == trees
    assert bank.frames == (tuple(frames) if any(roles for ((_, roles, _),) in frames) else None)


@given(st.lists(WORDS, min_size=1), st.sampled_from([("", "{}\n"), ("count;word\n", '3;"{}"\n')]))
def test_a_word_list_comes_back(folder, words, layout):
    heading, row = layout
    assert seed_nouns(write(folder, "list.csv", heading + "".join(map(row.format, words)))) == set(words)
