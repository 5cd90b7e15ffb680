"""What a format's reader is given, and how a file finds its reader."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from harness.descriptions import AnnotationFormat, resolve
from harness.errors import HarnessError
from harness.files import read_text
from harness.formats.annotations.tracks import Annotations
from harness.formats.cells import is_number, split_cells
from harness.formats.documents import read_json, read_xml
from harness.formats.headers import is_caption, is_comment

TEXT_SUFFIXES = (".txt", ".csv", ".tsv")
DOCUMENT_SUFFIXES = (".json", ".xml")
_OPENING_CHARACTERS = 16_384


@dataclass(frozen=True)
class AnnotationFile:
    """Is parsed once for all readers. What it is not, it has none of."""

    path: Path
    box_form: str | None = None
    """The user's setting, for formats that leave open what a box's four numbers are."""

    @cached_property
    def json(self) -> Any:
        return read_json(self.path) if self.path.suffix.lower() == ".json" else None

    @cached_property
    def xml(self) -> Element:
        return read_xml(self.path) if self.path.suffix.lower() == ".xml" else Element("")

    @cached_property
    def captions(self) -> list[str]:
        """The lines above the first row."""
        return [line for line in islice(self._opening, self._first_row) if split_cells(line)]

    @cached_property
    def first_line(self) -> str:
        return "".join(self._opening[self._first_row : self._first_row + 1])

    @cached_property
    def first_cells(self) -> list[str]:
        """Enough to turn most files down without reading them."""
        return table_cells(self.first_line)

    @cached_property
    def lines(self) -> dict[int, str]:
        """The rows by their line numbers, without blank lines and comments. Words in a cell are joined by _."""
        numbered = islice(enumerate(read_text(self.path).split("\n"), 1), self._first_row, None)
        rows = ((number, line) for number, line in numbered if split_cells(line) and not is_comment(line))
        return {number: _with_joined_words(line.partition(" #")[0]) for number, line in rows}

    @cached_property
    def rows(self) -> dict[int, list[str]]:
        return {number: split_cells(line) for number, line in self.lines.items()}

    @cached_property
    def _opening(self) -> list[str]:
        if self.path.suffix.lower() not in TEXT_SUFFIXES:
            return []
        try:
            with self.path.open(encoding="utf-8-sig") as file:
                return file.read(_OPENING_CHARACTERS).split("\n")
        except (OSError, UnicodeDecodeError):  # named by whoever reads all of it
            return []

    @cached_property
    def _first_row(self) -> int:
        are_rows = (split_cells(line) and not is_caption(line) for line in self._opening)
        return next((place for place, is_row in enumerate(are_rows) if is_row), len(self._opening))


def recognise(file: AnnotationFile, formats: Iterable[AnnotationFormat]) -> tuple[str, list[Annotations]]:
    """The format that the file's structure shows, and what it holds. No name if there is no such format."""
    found = {}
    for item in formats:
        try:
            if videos := resolve(item.read)(file):
                found[item.name] = videos
        except KeyError as error:
            raise HarnessError(f"{file.path} seems to be {item.name}, but an entry lacks {error}.") from None
        except (ValueError, TypeError, IndexError, AttributeError, OverflowError) as error:
            raise HarnessError(f"{file.path}, read as {item.name}: {str(error)[:300]}.") from None
    if len(found) > 1:
        raise HarnessError(
            f"{file.path} may be {' or '.join(found)}. Name its columns in a header, or remove a plugin."
        )
    return next(iter(found.items()), ("", []))


def table_cells(line: str) -> list[str]:
    return split_cells(_with_joined_words(line))


def _with_joined_words(line: str) -> str:
    """Between other separators, a label or a file's name may hold spaces."""
    has_both = re.search(r"[^\S\t]", line) and re.search(r"[,;\t]", line.strip())
    return re.sub(r"[^,;\t\"]+", _joined_words, line) if has_both else line


def _joined_words(cell: re.Match[str]) -> str:
    words = cell[0].split()
    return cell[0] if all(is_number(word.strip("[]()'")) for word in words) else "_".join(words)
