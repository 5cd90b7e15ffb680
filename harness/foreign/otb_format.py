"""The OTB toolkits' result files: MATLAB's .mat, and the same fields as .json."""

import struct
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from harness.errors import HarnessError, one_line
from harness.formats.documents import read_json
from harness.formats.otb_warps import WARPS, boxes_of_warps
from harness.geometry.regions import Regions
from harness.protocols.robustness import DISTURBANCES
from harness.workspace.trajectory import Trajectory

Cell = dict[str, np.ndarray]
"""One run's fields."""
OTB_SUFFIXES = (".mat", ".json")
MAX_MAT_BYTES = 256 << 20
_HEADER_BYTES = 128
_COMPRESSED = 15


@dataclass(frozen=True)
class OtbFile:
    runs: list[Trajectory]
    first_rows: list[int | None]
    """The row of the uncut ground-truth file that each run says it starts from."""
    protocol: str
    """`ope`, whose runs are repetitions, `sre`, or `tre`, whose first run is the one-pass one."""


def read_otb_file(path: Path, pixel_base: int) -> OtbFile:
    return (read_mat if path.suffix.lower() == ".mat" else _read_json)(path, pixel_base)


def read_mat(path: Path, pixel_base: int) -> OtbFile:
    from scipy.io import loadmat

    try:
        _check_size(path)
        stored = loadmat(path, variable_names=["results"])
        if "results" not in stored:
            raise ValueError("it has no variable `results`")
        structs = [cell.flat[0] if isinstance(cell, np.ndarray) else cell for cell in stored["results"].ravel()]
        cells = [{name: cell[name] for name in cell.dtype.names if cell[name].size} for cell in structs]
        return _of_cells(cells, pixel_base, path)
    except NotImplementedError:
        raise HarnessError(f"{path} is a MATLAB 7.3 file. Save it again with -v7.") from None
    except Exception as error:  # SciPy raises many kinds on a damaged file
        raise HarnessError(f"{path} is not an OTB result file ({type(error).__name__}: {error}).") from error


def _read_json(path: Path, pixel_base: int) -> OtbFile:
    """A list of runs, one run, or only its boxes."""
    stored = read_json(path)
    structs = stored if isinstance(stored, list) and stored and isinstance(stored[0], dict) else [stored]
    try:
        return _of_cells([_json_cell(item) for item in structs], pixel_base, path)
    except (ValueError, TypeError, IndexError, OverflowError) as error:
        raise HarnessError(f"{path} is not an OTB result file ({one_line(error)}).") from error


def _json_cell(stored: Any) -> Cell:
    fields = stored if isinstance(stored, dict) else {"res": stored}
    if "res" not in fields:
        raise ValueError("it has no list of boxes `res`")
    rows = [[np.nan] * 4 if row in (None, [], [0]) else row for row in fields["res"]]
    cell = {name: np.array(value) for name in ("fps", "tmplsize") if (value := fields.get(name))}
    if fields.get("evalType") == "SRE":
        cell["shiftType"] = np.array(fields.get("shiftType"))
    return cell | {"res": np.array(rows, float), "type": np.array(fields.get("resType", fields.get("type", "rect")))}


def _of_cells(stored: list[Cell], pixel_base: int, path: Path) -> OtbFile:
    cells = [cell for stack in stored for cell in _unstacked(stack)]
    runs = [_run(cell, f"{number:03d}", pixel_base, path) for number, cell in enumerate(cells, 1)]
    is_shifted = len(runs) > 1 and ("shiftType" in cells[0] or len(stored) == len(DISTURBANCES))
    protocol = "tre" if len({len(run.regions) for run in runs}) > 1 else "sre" if is_shifted else "ope"
    return OtbFile(runs, list(map(_first_row, cells)), protocol)


def _unstacked(cell: Cell) -> list[Cell]:
    """Repetitions may share one array: runs x frames x 4 as numpy stacks them, or frames x 4 x runs as MATLAB does."""
    if "res" not in cell or (stack := cell["res"]).ndim != 3:
        return [cell]
    return [cell | {"res": rows} for rows in (np.moveaxis(stack, 2, 0) if stack.shape[1] == 4 else stack)]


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


def _run(cell: Cell, key: str, pixel_base: int, path: Path) -> Trajectory:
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


def _first_row(cell: Cell) -> int | None:
    if "startFrame" in cell and "annoBegin" in cell:
        return int(cell["startFrame"].flat[0]) - int(cell["annoBegin"].flat[0])
    return None


def write_mat(path: Path, runs: list[dict[str, Any]]) -> None:
    """Store each run's fields as a struct in the cell array `results`."""
    from scipy.io import savemat

    cells = np.empty((1, len(runs)), dtype=object)
    cells[0] = runs
    savemat(path, {"results": cells}, do_compression=True)
