"""`harness.check`."""

from collections.abc import Iterable
from pathlib import Path

from harness import written
from harness.arguments import sequence_names
from harness.checking.contact_sheet import TILES_PER_SHEET, sheet_paths, tile, write_sheet
from harness.checking.findings import Findings
from harness.checking.inspection import has_frames, inspect
from harness.progress_bar import with_progress
from harness.video.outputs import IMAGE_SUFFIXES, check_beside_dataset, check_suffix
from harness.workspace.dataset_copies import find_dataset
from harness.workspace.store import Workspace


def check(
    dataset: str,
    *,
    data: str | Path | None = None,
    sequences: str | Iterable[str] | None = None,
    every_frame: bool = False,
    output: str | Path | None = None,
    workspace: str | Path | None = None,
) -> Findings:
    """Do what `harness check` does, but print nothing. A sequence's problems are returned, never raised."""
    store = Workspace(workspace)
    copy = find_dataset(store, dataset, data)
    benchmark, names = copy.benchmark, copy.names if sequences is None else copy.select(sequence_names(sequences))
    path = Path(output).expanduser() if output else store.root / "checks" / f"{benchmark.name}.jpg"
    check_suffix(path, IMAGE_SUFFIXES)
    sheets = sheet_paths(path, len(names))
    check_beside_dataset(sheets[0], copy, store)
    written.check_replaceable(*sheets)

    findings = Findings(
        benchmark.name, str(copy.layout.root) if copy.root else None, benchmark.protocol, benchmark.rules.pixel_base,
        copy.total_sequences, sorted(copy.catalog.keys() - copy.names), has_frames(copy), [], list(map(str, sheets)),
    )  # fmt: skip
    unwritten, tiles = iter(sheets), []
    for count, name in enumerate(with_progress(names, len(names), "Checking"), 1):
        inspection = inspect(copy, name, findings.has_frames, every_frame)
        findings.sequences.append(inspection.findings)
        tiles.append(tile(inspection))
        if len(tiles) == TILES_PER_SHEET or count == len(names):
            write_sheet(next(unwritten), tiles)
            tiles = []
    return findings
