"""A generated corpus with gold roles, for trying the whole pipeline without the real one."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from random import Random
from xml.sax.saxutils import escape, quoteattr

from lsrl_ppl.arguments import checked
from lsrl_ppl.corpus.grammars import speech as grammar
from lsrl_ppl.corpus.hearing import Hearing
from lsrl_ppl.corpus.readers.collector import DAYS_IN_MONTH, Collector
from lsrl_ppl.corpus.recordings.splits import GENERATED, GENERATED_TEST_AGES
from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.corpus.spelling.tokens import CLITICS
from lsrl_ppl.corpus.transcript import Corpus, Transcript
from lsrl_ppl.errors import LsrlError
from lsrl_ppl.storage.outputs import new_file

_FIRST_AGE = 24
_TERMINATORS = {".": "p", "?": "q", "!": "e"}


def generate(n_sentences: int, seed: int = 0, files: int = 10) -> Corpus:
    """Utterances in `files` transcripts of rising age. The last two are the default test transcripts."""
    n_train = files - len(GENERATED_TEST_AGES)
    if n_train < 1 or n_sentences < files:
        raise LsrlError(
            f"cannot generate {n_sentences} sentences in {files} files: need 3 or more files, none empty"
        )
    random = Random(seed)
    # In whole days, as TalkBank gives ages, and a month short of the first test transcript.
    days = (GENERATED_TEST_AGES[0] - 1 - _FIRST_AGE) * 30
    steps = (divmod(index * days // n_train, 30) for index in range(n_train))
    ages = [*(_FIRST_AGE + month + day / DAYS_IN_MONTH for month, day in steps), *GENERATED_TEST_AGES]
    transcripts = []
    for index, age in enumerate(ages):
        collector = Collector(
            child=GENERATED,
            age=float(age),
            collection=GENERATED,
            speaker="mother",
            hearing=Hearing(dialogue=True),
        )
        for line in range(len(range(index, n_sentences, files))):
            sentence = grammar.sentence(random)
            collector.hear(sentence.words, line)
            collector.annotate(sentence, line)
        name = f"{GENERATED}{index + 1:0{max(2, len(str(files)))}}"
        checksum = hashlib.sha256(repr([s.tokens for s in collector.sentences]).encode()).hexdigest()
        transcripts.append(collector.transcript(name, name, checksum, GENERATED))
    return Corpus(tuple(transcripts))


@checked
def write_generated(corpus: Corpus, folder: str | Path, overwrite: bool = False) -> None:
    """Write each transcript as BabySRL XML, which reads back to the same sentences."""
    for transcript in corpus.transcripts:
        with new_file(Path(folder) / f"{transcript.name}.xml", overwrite) as file:
            file.writelines(f"{line}\n" for line in _xml(transcript))


def _xml(transcript: Transcript) -> Iterator[str]:
    months, part = divmod(transcript.age or 0, 1)
    age = f"P{months // 12:.0f}Y{months % 12:.0f}M{part * DAYS_IN_MONTH:.0f}D"
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield f'<CHAT xmlns="http://www.talkbank.org/ns/talkbank" Corpus={quoteattr(transcript.collection)}>'
    yield "<Participants>"
    yield f'<participant id="CHI" name={quoteattr(transcript.child)} role="Target_Child" age="{age}"/>'
    yield '<participant id="MOT" role="Mother"/>'
    yield "</Participants>"
    for number, sentence in enumerate(transcript.sentences):
        yield f'<u uID="u{number}" who="MOT">{"".join(_utterance(sentence))}</u>'
    yield "</CHAT>"


def _utterance(sentence: Sentence) -> Iterator[str]:
    spoken = "".join(token if token in CLITICS else f" {token}" for token in sentence.tokens[:-1])
    yield from (f"<w>{escape(word)}</w>" for word in spoken.split())
    yield f'<t type="{_TERMINATORS[sentence.words[-1]]}"/>'
    leaves = "".join(map("({} {})".format, sentence.tags, sentence.tokens, strict=True))
    yield f"<parse>(S1(S{escape(leaves)}))</parse><props>"
    for proposition in sentence.propositions:
        yield f"<proposition lemma={quoteattr(proposition.lemma)}>"
        spans = [(f"ARG{argument.role[1:]}", argument.tokens) for argument in proposition.arguments]
        for role, tokens in [*spans, ("rel", proposition.predicate)]:
            yield f"<label>{','.join(f'{token}:0' for token in tokens)}-{role}</label>"
        yield "</proposition>"
    yield "</props>"
