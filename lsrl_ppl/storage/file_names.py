"""File names as text. A name need not be UTF-8, and Python then keeps its bytes as lone surrogates."""

import re

_UNDECODED = re.compile(r"[\udc80-\udcff]")


def legible(text: object) -> str:
    """Text that can be saved and shown: the undecodable bytes of a name are read as Latin-1."""
    return _UNDECODED.sub(lambda byte: chr(ord(byte[0]) - 0xDC00), str(text))
