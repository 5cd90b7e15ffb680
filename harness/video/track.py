"""`harness.track`."""

import itertools
import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np

from harness import written
from harness.errors import UsageError
from harness.formats.strict import format_regions
from harness.geometry.overlap import overlap
from harness.geometry.regions import Regions
from harness.geometry.shapes import Region, as_region
from harness.media.encoding import VIDEO_SUFFIXES, write_video
from harness.media.pyav import import_av
from harness.media.video_frames import open_frames
from harness.progress_bar import with_progress
from harness.reporting.styles import Style, tracker_styles
from harness.trackers.direct import Step, follow, opened
from harness.trackers.seeding import seed_everything
from harness.trackers.spec import TrackerLike, TrackerSpec
from harness.video import drawing
from harness.video.outputs import check_fps, check_output, check_suffix, default_path
from harness.workspace.store import Workspace

log = logging.getLogger(__name__)


class Tracked(NamedTuple):
    boxes: Path
    """A text file with a region for each frame, in pixels from 0."""
    video: Path


def track(
    video: str | Path,
    box: Any,
    tracker: TrackerLike,
    *,
    output: str | Path | None = None,
    overwrite: bool = False,
    max_frames: int | None = None,
    fps: float | None = None,
    seed: int = 0,
    device: str = "auto",
    workspace: str | Path | None = None,
) -> Tracked:
    """Do what `harness track` does. `box` is x, y, w, h or a polygon's corners, as numbers or as text."""
    check_fps(fps)
    import_av()  # before any file is made
    source, spec, store = Path(video).expanduser().resolve(), TrackerSpec.of(tracker), Workspace(workspace)
    frames = open_frames(source)
    region = _first_region(box, frames.size())
    path = Path(output).expanduser() if output else default_path(store, f"{source.stem}-{spec.name}", ".mp4")
    check_suffix(path, VIDEO_SUFFIXES)
    outputs = Tracked(path.with_suffix(".txt"), path)
    for file in reversed(outputs):
        check_output(file, [frames], store)
        if file.exists() and not overwrite:
            raise UsageError(f"{file} exists. Choose another --output, or pass --overwrite.")

    with opened(spec, device, seed) as ready:
        seed_everything(seed, "", "")
        count = min(len(frames), max_frames or len(frames))
        steps = itertools.islice(follow(ready, frames, region), count)
        first = next(steps)  # a tracker that cannot start leaves no file behind
        path.parent.mkdir(parents=True, exist_ok=True)
        written.check_replaceable(*outputs)  # loading may have taken long
        for file in outputs if overwrite else ():
            file.unlink(missing_ok=True)  # writing into it would change its hard links too
        with outputs.boxes.open("x", encoding="utf-8", newline="\n", buffering=1) as boxes:
            rest = with_progress(steps, count - 1, source.name)
            overlays = _record(itertools.chain([first], rest), boxes, tracker_styles([spec.text], store)[spec.text])
            try:
                write_video(path, overlays, fps or frames.fps or 30.0)
            except BaseException:
                log.warning("The boxes so far are in %s, and the video so far is in %s.", *outputs)
                raise
            finally:
                written.note(outputs)
    return outputs


def _first_region(box: Any, size: tuple[int, int]) -> Region:
    try:
        region = as_region(re.split(r"[,;\s]+", box.strip("[]() \t\r\n")) if isinstance(box, str) else box)
    except TypeError:
        raise UsageError(f"Write --box as x,y,w,h, or as a polygon's x1,y1,x2,y2,..., not {box!r}.") from None
    if not overlap(Regions.of([region]), Regions.from_boxes([0, 0, *size]))[0] > 0:
        raise UsageError(f"--box {box} covers none of the first frame, which is {size[0]} x {size[1]} pixels.")
    return region


def _record(steps: Iterable[Step], boxes: TextIO, style: Style) -> Iterator[np.ndarray]:
    """Write each region as soon as it is known, and yield its frame with it drawn on."""
    for number, (image, prediction) in enumerate(steps, 1):
        boxes.write(format_regions(Regions.of([prediction.region])))
        drawing.draw_region(image, prediction.region, style)
        lines = [f"#{number}", *(f"{name} {value:.3g}" for name, value in prediction.values.items())]
        drawing.draw_captions(image, [(line, drawing.INK) for line in lines], drawing.text_size(image.shape[1]))
        yield image
