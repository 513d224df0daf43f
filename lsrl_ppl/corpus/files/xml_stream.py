"""XML read element by element, with line numbers, a limit on nesting and no entities."""

from collections.abc import Collection, Iterator
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from lsrl_ppl.corpus.files import limits
from lsrl_ppl.corpus.readers.collector import NotACorpus
from lsrl_ppl.errors import LsrlError

_CHUNK = 2**20


def elements(text: str, path: str, root: str, wanted: Collection[str]) -> Iterator[tuple[int, Element]]:
    """The line and element of the bare root, then of each `wanted` one."""
    parser = expat.ParserCreate()
    parser.buffer_text = True
    found: list[tuple[int, Element]] = []
    builder: TreeBuilder | None = None
    depth = top = line = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal builder, depth, top, line
        depth += 1
        if depth > limits.MAX_XML_DEPTH:
            raise refusal(f"XML nested deeper than the limit of {limits.MAX_XML_DEPTH}")
        if depth == 1:
            if tag != root:
                raise NotACorpus(f"{path}: not TalkBank XML: its root is <{tag[:40]}>, not <{root}>")
            found.append((parser.CurrentLineNumber, Element(tag, attributes)))
        elif builder or tag in wanted:
            if not builder:
                builder, top, line = TreeBuilder(), depth, parser.CurrentLineNumber
                parser.CharacterDataHandler = builder.data
            builder.start(tag, attributes)

    def end(tag: str) -> None:
        nonlocal builder, depth
        if builder:
            element = builder.end(tag)
            if depth == top:
                found.append((line, element))
                builder = parser.CharacterDataHandler = None
        depth -= 1

    def refuse_entity(*declaration: object) -> None:
        raise refusal("XML entity declarations are not allowed")

    def refusal(cause: str) -> LsrlError:
        return LsrlError(f"{path}, line {parser.CurrentLineNumber}: {cause}")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.EntityDeclHandler = refuse_entity
    # XML allows nothing before its declaration, so leading blank lines move to just after it.
    body = text.lstrip()
    if body.startswith("<?xml") and len(body) < len(text):
        text = body.replace("?>", "?>" + text[: len(text) - len(body)], 1)
    for offset in range(0, len(text), _CHUNK):
        try:
            parser.Parse(text[offset : offset + _CHUNK])
        except expat.ExpatError as error:
            raise refusal(f"malformed XML: {expat.ErrorString(error.code)}") from None
        yield from found
        found.clear()
    try:
        parser.Parse("", True)
    except expat.ExpatError:
        raise refusal(f"the file is truncated: it ends before </{root}>") from None
    yield from found
