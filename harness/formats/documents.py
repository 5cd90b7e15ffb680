"""JSON and XML from other people, read within limits."""

import json
from pathlib import Path
from typing import Any, NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from harness.errors import HarnessError
from harness.files import read_text

MAX_DOCUMENT_BYTES = 128 * 2**20
MAX_DEPTH = 64


def read_json(path: Path) -> Any:
    try:
        document = json.loads(_text(path))
    except RecursionError:
        raise _too_deep(path) from None
    except ValueError as error:
        raise HarnessError(f"{path} is not valid JSON: {error}.") from None
    level = [document]
    for _ in range(MAX_DEPTH):
        contents = (item.values() if type(item) is dict else item for item in level if type(item) in (dict, list))
        level = [inner for content in contents for inner in content if type(inner) in (dict, list)]
    if level:
        raise _too_deep(path)
    return document


def read_xml(path: Path) -> Element:
    builder, parser, open_tags = TreeBuilder(), expat.ParserCreate(), list[str]()

    def start(tag: str, attributes: dict[str, str]) -> None:
        open_tags.append(tag)
        if len(open_tags) > MAX_DEPTH:
            raise _too_deep(path)
        builder.start(tag, attributes)

    def refuse_declaration(*_: object) -> NoReturn:
        raise HarnessError(
            f"{path} declares XML entities or default attributes, which are not read. Remove its DOCTYPE."
        )

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: builder.end(open_tags.pop())
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.AttlistDeclHandler = refuse_declaration
    try:
        parser.Parse(_text(path).lstrip(), True)
    except expat.ExpatError as error:
        raise HarnessError(f"{path} is not valid XML: {error}.") from None
    return builder.close()


def _text(path: Path) -> str:
    if path.is_file() and path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise HarnessError(f"{path} is over the limit of {MAX_DOCUMENT_BYTES >> 20} MB for JSON and XML.")
    return read_text(path)


def _too_deep(path: Path) -> HarnessError:
    return HarnessError(f"{path} is nested deeper than the limit of {MAX_DEPTH} levels.")
