"""`harness.track`."""

import itertools
import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np

from harness import written
from harness.errors import UsageError
from harness.formats.strict import format_regions
from harness.geometry.regions import Regions
from harness.geometry.shapes import Region
from harness.media.encoding import VIDEO_SUFFIXES, write_video
from harness.media.frames import Frames
from harness.media.pyav import import_av
from harness.media.video_frames import open_frames
from harness.progress_bar import with_progress
from harness.reporting.overlays import drawing
from harness.reporting.styles import Style, tracker_styles
from harness.trackers.direct import Step, follow, opened
from harness.trackers.interface import Prediction
from harness.trackers.seeding import seed_everything
from harness.trackers.spec import TrackerLike, TrackerSpec
from harness.video.first_regions import first_regions
from harness.video.outputs import check_fps, check_output, check_suffix, default_path
from harness.wording import listed
from harness.workspace.store import Workspace

log = logging.getLogger(__name__)


class Tracked(NamedTuple):
    boxes: Path | dict[str, Path]
    """A text file with a region for each frame, in pixels from 0. For several targets, each one's by its id."""
    video: Path


def track(
    video: str | Path,
    box: Any,
    tracker: TrackerLike,
    *,
    text: str = "",
    output: str | Path | None = None,
    overwrite: bool = False,
    max_frames: int | None = None,
    fps: float | None = None,
    seed: int = 0,
    device: str = "auto",
    workspace: str | Path | None = None,
) -> Tracked:
    """Do what `harness track` does.

    `box` is x, y, w, h or a polygon's corners, as numbers or as text. Or it is a mask, or the path of a PNG of masks.
    """
    check_fps(fps)
    import_av()  # before any file is made
    source, spec, store = Path(video).expanduser().resolve(), TrackerSpec.of(tracker), Workspace(workspace)
    frames = open_frames(source)
    regions = first_regions(box, frames.size())
    path = Path(output).expanduser() if output else default_path(store, f"{source.stem}-{spec.name}", ".mp4")
    check_suffix(path, VIDEO_SUFFIXES)
    is_one = len(regions) == 1
    texts = {target: path.with_name(f"{path.stem}{'' if is_one else f'_{target}'}.txt") for target in regions}
    outputs = [path, *texts.values()]
    for file in outputs:
        check_output(file, [frames], store)
        if file.exists() and not overwrite:
            raise UsageError(f"{file} exists. Choose another --output, or pass --overwrite.")

    with opened(spec, device, seed) as ready, ExitStack() as stack:
        if "text" in getattr(ready, "needs", ()) and not text:
            raise UsageError(f"{spec.text} needs the target in words. Pass them as --text.")
        count = min(len(frames), max_frames or len(frames))
        steps = _passes(ready, frames, regions, text, count, seed)
        first = next(steps)  # a tracker that cannot start leaves no file behind
        path.parent.mkdir(parents=True, exist_ok=True)
        written.check_replaceable(*outputs)  # loading may have taken long
        for file in outputs if overwrite else ():
            file.unlink(missing_ok=True)  # writing into it would change its hard links too
        stack.callback(written.note, outputs)
        files = {
            target: stack.enter_context(file.open("x", encoding="utf-8", newline="\n", buffering=1))
            for target, file in texts.items()
        }
        rest = with_progress(steps, count * len(_groups(ready, regions)) - 1, source.name)
        style = tracker_styles([spec.text], store)[spec.text]
        overlays = (_overlay(*step, style) for step in _record(itertools.chain([first], rest), files, count))
        try:
            write_video(path, overlays, fps or frames.fps or 30.0)
        except BaseException:
            video_so_far = f", and the video so far is in {path}" * path.exists()
            log.warning("The boxes so far are in %s%s.", listed(list(map(str, texts.values()))), video_so_far)
            raise
    return Tracked(outputs[1] if is_one else texts, path)


def _groups(tracker: Any, regions: dict[str, Region]) -> list[dict[str, Region]]:
    """The targets that are followed together."""
    return [regions] if getattr(tracker, "multi_target", False) else [dict([item]) for item in regions.items()]


def _passes(
    tracker: Any, frames: Frames, regions: dict[str, Region], text: str, count: int, seed: int
) -> Iterator[Step]:
    """Through the first `count` frames, once for each group."""
    for group in _groups(tracker, regions):
        seed_everything(seed, "", "")
        yield from itertools.islice(follow(tracker, frames, group, text), count)


def _record(
    steps: Iterable[Step], files: Mapping[str, TextIO], count: int
) -> Iterator[tuple[int, np.ndarray, dict[str, Prediction]]]:
    """Write each region as soon as it is known, and yield a frame, with its index, once all of its targets are."""
    waiting: dict[int, dict[str, Prediction]] = {}
    for number, (image, predictions) in enumerate(steps):
        index = number % count
        for target, prediction in predictions.items():
            files[target].write(format_regions(Regions.of([prediction.region])))
        waiting.setdefault(index, {}).update(predictions)
        if len(waiting[index]) == len(files):
            yield index, image, waiting.pop(index)


def _overlay(index: int, image: np.ndarray, predictions: dict[str, Prediction], style: Style) -> np.ndarray:
    named = {target * (len(predictions) > 1): prediction for target, prediction in predictions.items()}
    size, lines = drawing.text_size(image.shape[1]), [f"#{index + 1}"]
    for target, prediction in named.items():
        lines += [f"{target and f'{target}:'} {name} {value:.3g}" for name, value in prediction.values.items()]
    if absent := [target for target, prediction in named.items() if not prediction.region.is_valid]:
        lines.append(drawing.absence(absent))
    for prediction in named.values():
        if prediction.mask is not None:
            drawing.draw_region(image, prediction.mask, style)
    drawing.draw_layers(image, [(style, {target: prediction.region for target, prediction in named.items()})], size)
    drawing.draw_captions(image, [(line, drawing.INK) for line in lines], size)
    return image
