"""One line of a file of numbers, as people and spreadsheets write it."""

import math
import re
from collections.abc import Callable
from pathlib import Path

from harness.errors import HarnessError

_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|[+-]?inf(inity)?", re.IGNORECASE)
_NO_VALUE = re.compile(r"[+-]?nan(\(\w*\))?|#?n/?a|null|none", re.IGNORECASE)
_SEPARATOR = re.compile(r"\s*[,;]\s*|\s+")
_QUOTED = re.compile(r"\"([^\"]*)\"|'([^']*)'")
_QUOTED_ROW = re.compile(r"\"([^\"]*[,;\s][^\"]*[,;\s][^\"]*)\"[,;\s]*")
DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")

Fits = Callable[[int], bool]
"""Whether that many numbers make a row."""


class BadLine(ValueError):
    """Says what is wrong with a line. Whoever catches it adds the file and the line's number."""


def line_refusal(path: Path, line: int, cause: str) -> HarnessError:
    return HarnessError(f"{path}, line {line}: {cause}.")


def split_cells(line: str, decimal_comma: bool = False) -> list[str]:
    """The cells, unquoted, without the empty ones at the end."""
    line = line.strip().replace("\N{MINUS SIGN}", "-")
    line = DECIMAL_COMMA.sub(".", line) if decimal_comma else line
    if '"' in line or "'" in line:
        whole = _QUOTED_ROW.fullmatch(line)
        line = whole[1] if whole else _QUOTED.sub(_unquoted, line)
    if line[:1] + line.rstrip(",; ")[-1:] in ("[]", "()"):
        line = line.rstrip(",; ")[1:-1]
    line = line.rstrip(",; \t").strip()
    return _SEPARATOR.split(line) if line else []


def _unquoted(match: re.Match[str]) -> str:
    """One cell stays one: a comma within it is a decimal comma, or part of a label."""
    return _SEPARATOR.sub("_", DECIMAL_COMMA.sub(".", match[0][1:-1].strip()))


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or _NO_VALUE.fullmatch(cell))


def to_number(cell: str) -> float:
    if _NUMBER.fullmatch(cell):
        return float(cell)
    if _NO_VALUE.fullmatch(cell):
        return math.nan
    if re.fullmatch(r"m-?\d+", cell):
        raise BadLine("a mask is read only in a file of regions, from a line that starts with its `m`")
    raise BadLine(f"{cell[:30]!r} is not a number" if cell else "a cell is empty. Write NaN where there is no value")
