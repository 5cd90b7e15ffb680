"""`harness.render`."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from harness import written
from harness.arguments import sequence_names
from harness.datasets.dataset import Dataset, match_names
from harness.errors import UsageError
from harness.media.encoding import VIDEO_SUFFIXES, write_video
from harness.progress_bar import with_progress
from harness.reporting.overlays import drawing
from harness.reporting.overlays.scene import Scene
from harness.reporting.overlays.strips import MOST_TILES, legend, strip, tiles
from harness.reporting.styles import Style, tracker_styles
from harness.scoring.entry import Entry
from harness.scoring.gather import gather
from harness.video.outputs import IMAGE_SUFFIXES, check_beside_dataset, check_fps, check_suffix, default_path
from harness.workspace.dataset_copies import find_dataset
from harness.workspace.store import Workspace

STRIP_SUFFIXES = (*IMAGE_SUFFIXES, ".pdf")
STRIP_COLUMNS = 5
_NARROWEST_VIDEO = 640


def render(
    dataset: str,
    *,
    sequences: str | Iterable[str] | None = None,
    tracker: str | Iterable[str] = (),
    output: str | Path | None = None,
    frames: Iterable[int] | None = None,
    fps: float | None = None,
    data: str | Path | None = None,
    protocol: str | None = None,
    results: str | Path | Iterable[str | Path] = (),
    workspace: str | Path | None = None,
) -> list[Path]:
    """Do what `harness render` does, and return the files written."""
    check_fps(fps)
    store, path = Workspace(workspace), Path(output).expanduser() if output else None
    is_strip = check_suffix(path, VIDEO_SUFFIXES + STRIP_SUFFIXES) in STRIP_SUFFIXES if path else frames is not None
    if frames is not None and not is_strip:
        raise UsageError("--frames picks the columns of a strip. End --output in .png, .jpg or .pdf.")
    wanted = sequence_names(sequences)
    entries = gather(
        store, dataset=dataset, data=data, protocol=protocol, results=results, trackers=tracker, sequences=wanted
    )
    copy = _copy_with_frames(store, entries, data)
    entries = _one_for_each_tracker(entries, copy.benchmark.protocol)
    names = _in_order(entries, wanted, copy)
    if path and not is_strip and len(names) > 1:
        raise UsageError(f"A video holds one sequence, not {len(names)}. Choose it with --sequences, or omit --output.")
    styles = tracker_styles([entry.tracker for entry in entries], store)
    if path:
        check_beside_dataset(path, copy, store)
    scenes = (Scene.of(name, copy, entries, styles) for name in names)  # one sequence's masks at a time

    if is_strip:
        path = path or default_path(store, f"{copy.benchmark.name}-strip", ".png")
        numbers = None if frames is None else list(frames)
        if not 0 < len(names) * (STRIP_COLUMNS if numbers is None else len(numbers)) <= MOST_TILES:
            raise UsageError(f"A strip holds 1 to {MOST_TILES} frames. Choose them with --sequences and --frames.")
        _write_strip(path, scenes, styles, numbers)
        return [path]
    return [
        _write_scene(path or default_path(store, f"{copy.benchmark.name}-{scene.sequence.name}", ".mp4"), scene, fps)
        for scene in scenes
    ]


def _copy_with_frames(store: Workspace, entries: list[Entry], data: str | Path | None) -> Dataset:
    if len(own := sorted({str(entry.data) for entry in entries if entry.is_own_data})) > 1:
        raise UsageError(f"There are results for {' and '.join(own)}. Choose one with --data.")
    used = next((entry.data for entry in entries if entry.data and Path(entry.data).is_dir()), None)
    if own and not (data or used):
        raise UsageError(f"The frames were in {own[0]}, which is gone.")
    return find_dataset(store, entries[0].dataset, data or used)


def _one_for_each_tracker(entries: list[Entry], usual_protocol: str) -> list[Entry]:
    """Under one protocol, and from the longest run."""
    protocols = sorted({entry.protocol.name for entry in entries})
    if len(protocols) > 1:
        kept = [entry for entry in entries if entry.protocol.name == usual_protocol]
        if {entry.tracker for entry in kept} != {entry.tracker for entry in entries}:
            raise UsageError(f"These trackers were run under {' and '.join(protocols)}. Choose one with --protocol.")
        entries = kept
    by_length = sorted(entries, key=lambda entry: (entry.tracker, entry.max_frames or np.inf))
    return list({entry.tracker: entry for entry in by_length}.values())


def _in_order(entries: list[Entry], wanted: list[str] | None, copy: Dataset) -> list[str]:
    stored = sorted({name for entry in entries for name in entry.sequences})
    if wanted is not None:
        return copy.select(match_names(wanted, stored))
    return copy.select([name for name in stored if name in copy.names] or stored)


def _write_scene(path: Path, scene: Scene, fps: float | None) -> Path:
    width = max(scene.frames.size()[0], _NARROWEST_VIDEO)
    text_size = drawing.text_size(width)
    band = legend({trace.label: trace.style for trace in scene.traces}, width, text_size)
    indices = with_progress(range(len(scene.sequence)), len(scene.sequence), scene.sequence.name)
    images = (np.vstack([scene.picture(index, width, text_size, scene.sequence.name), band]) for index in indices)
    with written.replacing(path) as scratch:
        write_video(scratch, images, fps or scene.sequence.fps)
    return path


def _write_strip(path: Path, scenes: Iterable[Scene], styles: dict[str, Style], numbers: list[int] | None) -> None:
    """A row for each sequence."""

    def evenly_spaced(scene: Scene) -> list[int]:
        # The first frame is left out, since every tracker is given the answer there.
        return np.ceil(np.linspace(0, len(scene.sequence), STRIP_COLUMNS + 1)[1:]).astype(int).tolist()

    picture = strip((tiles(scene, numbers or evenly_spaced(scene)) for scene in scenes), styles)
    with written.replacing(path) as scratch:
        picture.save(scratch, quality=95, dpi=(300, 300))
