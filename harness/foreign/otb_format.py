"""The OTB toolkit's .mat result files."""

import struct
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from harness.errors import HarnessError
from harness.formats.otb_warps import WARPS, boxes_of_warps
from harness.geometry.regions import Regions
from harness.protocols.robustness import DISTURBANCES
from harness.workspace.trajectory import Trajectory

MAX_MAT_BYTES = 256 << 20
_HEADER_BYTES = 128
_COMPRESSED = 15


@dataclass(frozen=True)
class MatFile:
    runs: list[Trajectory]
    first_rows: list[int | None]
    """The row of the uncut ground-truth file that each run says it starts from."""
    protocol: str
    """`ope`, `sre`, or `tre`, whose first run is the one-pass one."""


def read_mat(path: Path, pixel_base: int) -> MatFile:
    from scipy.io import loadmat

    try:
        _check_size(path)
        stored = loadmat(path, variable_names=["results"])
        if "results" not in stored:
            raise ValueError("it has no variable `results`")
        structs = [cell.flat[0] if isinstance(cell, np.ndarray) else cell for cell in stored["results"].ravel()]
        cells = [{name: cell[name] for name in cell.dtype.names if cell[name].size} for cell in structs]
        runs = [_run(cell, f"{number:03d}", pixel_base, path) for number, cell in enumerate(cells, 1)]
        first_rows = [_first_row(cell) for cell in cells]
        is_shifted = "shiftType" in cells[0] or len(runs) == len(DISTURBANCES)
    except NotImplementedError:
        raise HarnessError(f"{path} is a MATLAB 7.3 file. Save it again with -v7.") from None
    except Exception as error:  # SciPy raises many kinds on a damaged file
        raise HarnessError(f"{path} is not an OTB result file ({type(error).__name__}: {error}).") from error
    is_sre = is_shifted and len({len(run.regions) for run in runs}) == 1
    return MatFile(runs, first_rows, "ope" if len(runs) == 1 else "sre" if is_sre else "tre")


def _check_size(path: Path) -> None:
    """Each variable's tag gives its unpacked size, so a huge one is refused before it is inflated."""
    size = path.stat().st_size
    with path.open("rb") as file:
        order = ">" if file.read(_HEADER_BYTES).endswith(b"MI") else "<"
        while size <= MAX_MAT_BYTES and len(tag := file.read(8)) == 8:
            kind, length = struct.unpack(f"{order}II", tag)
            following = file.tell() + length
            if kind == _COMPRESSED:
                size += struct.unpack(f"{order}II", zlib.decompressobj().decompress(file.read(4096), 8))[1]
            file.seek(following)
    if size > MAX_MAT_BYTES:
        raise ValueError(f"it unpacks to over {MAX_MAT_BYTES >> 20} MiB")


def _run(cell: dict[str, np.ndarray], key: str, pixel_base: int, path: Path) -> Trajectory:
    kind, rows = str(cell["type"].flat[0]), cell.get("res", np.empty((0, 4)))
    # To the toolkit, a row that is not real is no box.
    rows = np.where(np.iscomplex(rows).any(axis=1, keepdims=True), np.nan, rows.real.astype(float))
    if kind in WARPS:
        rows = boxes_of_warps(kind, rows, cell.get("tmplsize", np.empty(0)).astype(float).ravel())
    elif kind != "rect" or rows.shape[1:] != (4,):
        raise ValueError(f"{rows.shape[1]} columns of type {kind!r} are neither rect nor {', '.join(WARPS)}")
    fps = float(cell["fps"].flat[0]) if "fps" in cell else 0.0
    seconds = np.full(len(rows), 1 / fps) if fps > 0 else None
    return Trajectory(key, Regions.from_boxes(rows).shifted(-pixel_base), seconds, origin=str(path))


def _first_row(cell: dict[str, np.ndarray]) -> int | None:
    if "startFrame" in cell and "annoBegin" in cell:
        return int(cell["startFrame"].flat[0]) - int(cell["annoBegin"].flat[0])
    return None


def write_mat(path: Path, runs: list[dict[str, Any]]) -> None:
    """Store each run's fields as a struct in the cell array `results`."""
    from scipy.io import savemat

    cells = np.empty((1, len(runs)), dtype=object)
    cells[0] = runs
    savemat(path, {"results": cells}, do_compression=True)
