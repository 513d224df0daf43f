"""Sentences as JSON, for the cache and for saved runs. The layout follows the dataclasses' fields.

A sentence's parts are lists of their fields, so a new field goes last, with a default for older files.
Values are converted a field at a time, which keeps the loops in C.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from functools import cache
from itertools import chain, islice, repeat
from operator import attrgetter
from typing import Any, get_args, get_origin, get_type_hints

from lsrl_ppl.corpus.sentence import Sentence


def as_rows(sentences: Sequence[Sentence]) -> list[Any]:
    return list(_plain(Sentence, sentences))


def from_rows(rows: Sequence[Any]) -> tuple[Sentence, ...]:
    return tuple(_restored(Sentence, rows))


def as_records(sentences: Sequence[Sentence]) -> list[dict[str, Any]]:
    """Rows with their fields' names."""
    return [dict(zip(_hints(Sentence), row, strict=True)) for row in as_rows(sentences)]


def from_records(records: Iterable[Mapping[str, Any]]) -> tuple[Sentence, ...]:
    return from_rows([[record[name] for name in _hints(Sentence) if name in record] for record in records])


def _plain(hint: Any, values: Sequence[Any]) -> Iterable[Any]:
    if isinstance(hint, type) and is_dataclass(hint):
        columns = (_plain(kind, list(map(attrgetter(name), values))) for name, kind in _hints(hint).items())
        return zip(*columns, strict=True)
    return _each_item(_plain, hint, values) if any(map(is_dataclass, get_args(hint))) else values


def _restored(hint: Any, values: Sequence[Any]) -> Iterable[Any]:
    if values and isinstance(hint, type) and is_dataclass(hint):
        return map(
            hint,
            *map(_restored, _hints(hint).values(), zip(*values, strict=True), strict=False),
            strict=False,
        )
    if get_origin(hint) is not tuple:
        return values
    return map(tuple, values) if get_args(hint)[0] in (str, int) else _each_item(_restored, hint, values)


def _each_item(convert: Callable[..., Iterable[Any]], hint: Any, values: Sequence[Any]) -> Iterable[Any]:
    """Convert the items of all these tuples at once, and deal them back."""
    items = iter(convert(get_args(hint)[0], list(chain.from_iterable(values))))
    return map(tuple, map(islice, repeat(items), map(len, values)))


@cache
def _hints(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in fields(kind)}
