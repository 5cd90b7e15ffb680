"""JSON that people bring, within limits."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from harness.errors import HarnessError
from harness.files import read_text

MAX_JSON_BYTES = 64 << 20
MAX_JSON_DEPTH = 32
_ESCAPE = re.compile(rb"\\.")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


def read_json(path: Path) -> Any:
    if path.is_file() and path.stat().st_size > MAX_JSON_BYTES:
        raise HarnessError(f"{path} is over the limit of {MAX_JSON_BYTES >> 20} MiB for JSON.")
    text = read_text(path)
    if _is_too_deep(text):
        raise HarnessError(f"{path} is nested over the limit of {MAX_JSON_DEPTH} levels for JSON.")
    try:
        return json.loads(text)
    except ValueError as error:
        raise HarnessError(f"{path} is not JSON: {error}.") from None


def _is_too_deep(text: str) -> bool:
    marks = np.frombuffer(_ESCAPE.sub(b"", text.encode()).translate(None, _NOT_STRUCTURE), np.uint8)
    is_quote = marks == ord('"')
    brackets = marks[~(is_quote | np.logical_xor.accumulate(is_quote))]
    steps = np.where((brackets == ord("[")) | (brackets == ord("{")), np.int8(1), np.int8(-1))
    return bool(steps.cumsum(dtype=np.int32).max(initial=0) > MAX_JSON_DEPTH)
