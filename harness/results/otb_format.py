"""The OTB toolkit's .mat result files."""

from pathlib import Path

import numpy as np

from harness.errors import HarnessError
from harness.geometry.regions import Regions
from harness.results.trajectory import Trajectory


def read_mat(path: Path, pixel_base: int) -> list[Trajectory]:
    """Every run in the file: one for OPE, 20 for TRE, 12 for SRE."""
    from scipy.io import loadmat

    try:
        cells = [cell[0, 0] for cell in loadmat(path, variable_names=["results"])["results"].ravel()]
        kinds = {str(cell["type"][0]) for cell in cells}
        boxes = [np.asarray(cell["res"], dtype=float) for cell in cells]
    except Exception as error:  # SciPy raises many kinds on a damaged file
        raise HarnessError(f"{path} is not an OTB result file ({type(error).__name__}: {error}).") from error
    if kinds != {"rect"} or any(rows.ndim != 2 or rows.shape[1] != 4 for rows in boxes):
        raise HarnessError(f"{path} holds results of type {', '.join(kinds)}; only N x 4 rect can be read.")
    runs = []
    for number, (cell, rows) in enumerate(zip(cells, boxes, strict=True), 1):
        fps = float(cell["fps"].flat[0]) if "fps" in cell.dtype.names and cell["fps"].size else 0.0
        seconds = np.full(len(rows), 1 / fps) if fps > 0 else None
        regions = Regions.from_boxes(rows).shifted(-pixel_base)
        runs.append(Trajectory(f"{number:03d}", regions, seconds, origin=str(path)))
    return runs
