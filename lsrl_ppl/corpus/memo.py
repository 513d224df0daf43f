"""Remembering a function of one word, where it is asked for millions of times."""

from collections.abc import Callable

_MOST = 2**16


class _Memo[Value](dict[str, Value]):
    def __init__(self, function: Callable[[str], Value]) -> None:
        self.function = function

    def __missing__(self, word: str) -> Value:
        if len(self) >= _MOST:
            self.clear()
        value = self[word] = self.function(word)
        return value


def memo[Value](function: Callable[[str], Value]) -> Callable[[str], Value]:
    """Quicker than `lru_cache`, since it keeps no order: when it is full, it forgets everything."""
    return _Memo(function).__getitem__
