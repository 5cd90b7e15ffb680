"""The Python VOT toolkit's .bin trajectories: a version, a count, then a typed record for each frame."""

import struct
from pathlib import Path

from harness.errors import HarnessError
from harness.geometry.regions import Regions

MAX_BINARY_BYTES = 64 << 20
_HEADER = struct.Struct("<hI")
_CODE, _RECTANGLE, _POLYGON, _MASK = range(4)


def read_binary(path: Path) -> Regions:
    if path.stat().st_size > MAX_BINARY_BYTES:
        raise HarnessError(f"{path} is over {MAX_BINARY_BYTES >> 20} MiB, so it is no trajectory.")
    content = path.read_bytes()
    rows: list[tuple[float, ...]] = []
    try:
        version, count = _HEADER.unpack_from(content)
        if version != 1:
            raise HarnessError(f"{path} is not a VOT trajectory of version 1.")
        offset = _HEADER.size
        while len(rows) < count:
            layout = _record_layout(content, offset, f"{path}, frame {len(rows) + 1}")
            rows.append(struct.unpack_from(layout, content, offset))
            offset += struct.calcsize(layout)
    except (struct.error, IndexError):
        raise HarnessError(f"{path} is cut short after {len(rows)} frames.") from None
    if offset != len(content):
        raise HarnessError(f"{path} goes on after its {count} frames.")
    return Regions.of(rows)


def _record_layout(content: bytes, offset: int, place: str) -> str:
    kind = content[offset]
    if kind in (_CODE, _RECTANGLE):
        return "<xI" if kind == _CODE else "<x4f"
    if kind == _POLYGON and (corners := struct.unpack_from("<xH", content, offset)[0]) >= 3:
        return f"<3x{2 * corners}f"
    raise HarnessError(f"{place}: {'a mask' if kind == _MASK else 'the record'} is neither a box nor a polygon.")
