"""Messages are written once, with the command's flags. Python's users read them with keywords."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager

_SWITCHES = "allow-test-text growing-hmm no-function-words overwrite trust-model"
# A word after one of these is its value.
_CHOICES = "arguments device distractors encoding learner method predicates roles-from structure test"
_OTHERS = """alignments condition draws exclude features format function-words hmm hmms jobs keys language
model nouns out parallel restarts runs scene-seed scheduler second seed-nouns speakers svi-steps text using
epochs points start templates utterances drop-arguments against effect"""
_PHRASES = {
    "`lsrl hmm fit`": "`lsrl.hmm.fit`",
    "`lsrl hmm fit --model`": "`lsrl.hmm.fit(model=...)`",
    "`lsrl probe`": "`lsrl.probe`",
    "--json lists them": "the result's `record()` lists them",
}

_FLAGS = "|".join(f"{_SWITCHES} {_CHOICES} {_OTHERS}".split())
_START, _END = r"(?<![^\s(])--", r"(?=[.,;:)]?(?:\s|$))(?! \S*[/\\])"
_PARTS = re.compile(
    "|".join(
        (
            f"(?P<phrase>{'|'.join(_PHRASES)})",
            # The user's own text is passed over: a quotation, a line of code, a path, or a leading name.
            r"""(?<!\w)(?P<quote>['"`]).*?(?P=quote)(?!\w)""",
            r"\n .*",
            r"(?<!\S)\S*[/\\]\S*(?: --\S+)*",
            r"\A[^\s:]+ --\S+(?: \S+)?(?=: )",
            rf"{_START}[\w-]+ \((?P<both>`\w+`)\)",
            rf"{_START}(?P<choice>{'|'.join(_CHOICES.split())}) (?P<word>\w[\w-]*(?::\d+)?){_END}",
            rf"{_START}(?P<flag>{_FLAGS})(?: (?P<value>\d+|'[^'\n]*'))?{_END}",
        )
    )
)
_in_shell = False


def in_shell() -> bool:
    return _in_shell


@contextmanager
def for_shell(shell: bool = True) -> Iterator[None]:
    """Keep the flags, in every thread."""
    global _in_shell
    before, _in_shell = _in_shell, shell
    try:
        yield
    finally:
        _in_shell = before


def worded(message: str) -> str:
    """The message for its reader: in Python, `pass --runs 20` becomes `pass runs=20`."""
    return message if _in_shell else _PARTS.sub(_keyword, message)


def _keyword(match: re.Match[str]) -> str:
    if match["choice"]:
        return f"{match['choice'].replace('-', '_')}='{match['word']}'"
    if flag := match["flag"]:
        return f"{flag.replace('-', '_')}={match['value'] or 'True' * (flag in _SWITCHES.split())}"
    return match["both"] or _PHRASES.get(match["phrase"], match[0])


class _Notes(logging.Handler):
    """Rewords each of our log records before the user's handlers get it."""

    def emit(self, record: logging.LogRecord) -> None:
        record.msg, record.args = worded(record.getMessage()), ()
        alone = _log.handlers == [self] and not logging.root.handlers
        if alone and logging.lastResort and record.levelno >= logging.lastResort.level:
            logging.lastResort.handle(record)


_log = logging.getLogger("lsrl_ppl")
_log.handlers.insert(0, _Notes())
