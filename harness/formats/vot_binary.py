"""The Python VOT toolkit's .bin trajectories: a version, a count, then a typed record for each frame."""

import struct
from pathlib import Path

import numpy as np

from harness.errors import HarnessError, SequenceFault
from harness.geometry.mask_rows import BadMask, Encoded, MaskRows
from harness.geometry.number_rows import NumberRows
from harness.geometry.regions import Regions
from harness.geometry.shapes import ABSENT

MAX_BINARY_BYTES = 64 << 20
_HEADER, _MASK_HEAD = struct.Struct("<hI"), struct.Struct("<x2h3H")
_CODE, _RECTANGLE, _POLYGON, _MASK = range(4)


def read_binary(path: Path) -> Regions:
    if path.stat().st_size > MAX_BINARY_BYTES:
        raise HarnessError(f"{path} is over {MAX_BINARY_BYTES >> 20} MiB, so it is no trajectory.")
    content = path.read_bytes()
    rows: list[tuple[float, ...]] = []
    patches, runs, places = [], [], []
    try:
        version, count = _HEADER.unpack_from(content)
        if version != 1:
            raise HarnessError(f"{path} is not a VOT trajectory of version 1.")
        offset = _HEADER.size
        while len(rows) < count:
            if content[offset] == _MASK:
                patches.append(head := _MASK_HEAD.unpack_from(content, offset))
                start, offset = offset + _MASK_HEAD.size, offset + _MASK_HEAD.size + 2 * head[4]
                if offset > len(content):
                    raise IndexError
                runs.append(content[start:offset])
                places.append(len(rows))
                rows.append(ABSENT)
            else:
                layout = _record_layout(content, offset, f"{path}, frame {len(rows) + 1}")
                rows.append(struct.unpack_from(layout, content, offset))
                offset += struct.calcsize(layout)
    except (struct.error, IndexError):
        raise SequenceFault(f"{path} is cut short after {len(rows)} frames.") from None
    if offset != len(content):
        raise SequenceFault(f"{path} goes on after its {count} frames.")

    def encoded(some: slice) -> Encoded:
        heads = np.array(patches[some])
        return Encoded(heads[:, :4], np.frombuffer(b"".join(runs[some]), "<u2"), heads[:, 4])

    regions = Regions(NumberRows.of(rows))
    try:
        masks = MaskRows.decoded(encoded, len(places), is_text=False)
    except BadMask as error:
        raise SequenceFault(f"{path}, frame {places[error.row] + 1}: {error}.") from None
    return regions.with_masks(masks, np.isin(np.arange(count), places)) if places else regions


def _record_layout(content: bytes, offset: int, place: str) -> str:
    kind = content[offset]
    if kind in (_CODE, _RECTANGLE):
        return "<xI" if kind == _CODE else "<x4f"
    if kind == _POLYGON and (corners := struct.unpack_from("<xH", content, offset)[0]) >= 3:
        return f"<3x{2 * corners}f"
    raise SequenceFault(f"{place}: the record is neither a box, a polygon nor a mask.")
