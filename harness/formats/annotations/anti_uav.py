"""Anti-UAV's JSON: a box and a flag for each frame."""

from harness.formats.annotations.reader import AnnotationFile
from harness.formats.annotations.tracks import NO_SHAPE, Annotations, Track


def read(file: AnnotationFile) -> list[Annotations]:
    if not (isinstance(file.json, dict) and isinstance(boxes := file.json.get("gt_rect"), list)):
        return []
    flags, track = file.json.get("exist", [1] * len(boxes)), Track()
    if len(flags) != len(boxes):
        raise ValueError(f"exist has {len(flags)} entries, and gt_rect has {len(boxes)}")
    for frame, (exists, box) in enumerate(zip(flags, boxes, strict=True)):
        if exists and box and len(box) != 4:
            raise ValueError(f"entry {frame + 1} of gt_rect is not x, y, w, h")
        track.shapes[frame] = tuple(map(float, box)) if exists and box else NO_SHAPE
    return [Annotations({"": track}, first_number=0, span=range(len(boxes)), length_tolerance=0)]
