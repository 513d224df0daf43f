"""Readers, the sentence type, word lists and generated speech. No torch.

The package is also the function of the command `lsrl corpus`:

    lsrl.corpus(paths, *, encoding, exclude, speakers, language)

It is `read.read_corpus`, and gives a corpus to summarise or to train on.
"""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any


class _CallablePackage(ModuleType):
    @property
    def __wrapped__(self) -> Callable[..., Any]:
        """By this name, `inspect` and editors find the signature."""
        from lsrl_ppl.corpus.read import read_corpus

        return read_corpus

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.__wrapped__(*arguments, **keywords)


sys.modules[__name__].__class__ = _CallablePackage
