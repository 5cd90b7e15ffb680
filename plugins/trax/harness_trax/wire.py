"""TraX messages: `@@TRAX:<kind>`, quoted arguments, then quoted `key=value` properties, on one line."""

import base64
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import harness
from harness.geometry.shapes import Region, region_from_numbers

PREFIX = "@@TRAX:"
_TOKEN = re.compile(r'"((?:[^"\\]|\\.)*)"|(\S+)')
_PROPERTY = re.compile(r"([\w.]{1,64})=(.*)", re.DOTALL | re.ASCII)
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})
NO_REGION = harness.Box(0, 0, 0, 0)


@dataclass(frozen=True)
class Message:
    kind: str
    arguments: list[str] = field(default_factory=list)
    properties: dict[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, line: bytes) -> "Message | None":
        """None for any other output."""
        _, prefix, text = line.decode(errors="surrogateescape").partition(PREFIX)
        tokens = [_unescaped(quoted) or bare for quoted, bare in _TOKEN.findall(text)]
        if not prefix or not tokens:
            return None
        matches = [(token, _PROPERTY.fullmatch(token)) for token in tokens[1:]]
        properties = {match[1]: match[2] for _, match in matches if match}
        return cls(tokens[0].lower(), [token for token, match in matches if not match], properties)

    def __bytes__(self) -> bytes:
        tokens = [*self.arguments, *(f"{key}={value}" for key, value in self.properties.items())]
        quoted = "".join(f'"{token.translate(_ESCAPES)}" ' for token in tokens)
        return f"{PREFIX}{self.kind} {quoted}\n".encode(errors="surrogateescape")

    def listed(self, key: str) -> list[str]:
        return [item for item in self.properties.get(key, "").split(";") if item]


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: "\n" if match[1] == "n" else match[1], text)


def format_region(region: Region) -> str:
    return ",".join(f"{number:.4f}" for number in (region if region.is_valid else NO_REGION).numbers)


def format_mask(region: Region) -> str:
    """The filled enclosing box, for a tracker that takes nothing else."""
    x, y, w, h = map(round, region.enclosing_box())
    return f"mask:{x},{y},{w},{h},0,{w * h}"


def parse_region(text: str) -> Region:
    """A code stands for no region, and a mask for its enclosing box."""
    try:
        if not text.startswith("mask:"):
            numbers = [float(number) for number in text.split(",")]
            return NO_REGION if len(numbers) == 1 else region_from_numbers(numbers)
        x, y, width, _, *runs = map(int, text.removeprefix("mask:").split(","))
    except ValueError:
        raise harness.HarnessError(f"{text[:60]!r} is not a TraX region.") from None
    ends = np.cumsum(runs)
    filled = [(int(end) - run, int(end) - 1) for end, run in zip(ends[1::2], runs[1::2], strict=True) if run]
    if not filled or width < 1:
        return NO_REGION
    # A run that passes the end of a row touches both sides.
    spans = [
        (first % width, last % width) if first // width == last // width else (0, width - 1) for first, last in filled
    ]
    left, right = min(span[0] for span in spans), max(span[1] for span in spans)
    top, bottom = filled[0][0] // width, filled[-1][1] // width
    return harness.Box(x + left, y + top, right - left + 1, bottom - top + 1)


def format_image(image: np.ndarray, formats: list[str], file: Path) -> str:
    """The frame, without loss, in one of the formats that the tracker reads."""
    import cv2

    if "path" not in formats and "memory" in formats:
        return f"image:{image.shape[1]};{image.shape[0]};rgb;{base64.b64encode(image.tobytes()).decode()}"
    pixels = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    if "path" not in formats:
        return f"data:image/png;{base64.b64encode(cv2.imencode('.png', pixels)[1].tobytes()).decode()}"
    file.write_bytes(cv2.imencode(".bmp", pixels)[1].data)
    return f"file://{file}"
