"""Where results are label images, targets that were followed apart are scored as such an image would hold them."""

from dataclasses import replace

from harness.geometry.exact import Size
from harness.geometry.label_images import without_shared_pixels
from harness.metrics.evidence import Run

_REMARK = "Where objects overlap, the smaller one gets the pixels, since a DAVIS result has one object in each"


def with_exclusive_targets(runs: list[Run], size: Size) -> list[Run]:
    settled = list(runs)
    for key in {run.trajectory.key for run in runs}:
        places = [place for place, run in enumerate(runs) if run.trajectory.key == key]
        if apart := without_shared_pixels([runs[place].regions for place in places], size):
            for place, regions in zip(places, apart, strict=True):
                trajectory = replace(runs[place].trajectory, regions=regions).remarked(_REMARK)
                settled[place] = replace(runs[place], trajectory=trajectory, _measured={})
    return settled
