"""Small copies of VOT's recent challenges, and a tracker for them whose answers are of every kind."""

import cv2
import numpy as np

import harness
from harness.formats.strict import format_regions
from support.copies import HEIGHT, WIDTH, write, write_frames, write_rows
from support.running import tracker_file

LENGTH = 30
ABSENCE = range(14, 26)

# The confidence is blank, NaN or a number that needs all its digits.
SLIDING = """
class T(harness.Tracker):
    deterministic, first_region = True, "annotated"

    def init(self, image, first):
        self.first, self.step = first, 0

    def update(self, image):
        self.step += 1
        if self.step % 7 == 0:
            region = None
        elif isinstance(self.first, harness.Mask):
            region = np.roll(np.asarray(self.first), self.step // 2, axis=1)
        else:
            region = self.first._replace(x=self.first.x + self.step // 2)
        values = [{}, {"confidence": np.nan}, *[{"confidence": 1 - self.step * 1e-12}] * 3][self.step % 5]
        return harness.Prediction(region, values)
"""


def sliding_tracker(folder):
    return tracker_file(folder, SLIDING)


def discs(row):
    """A target that crosses the frame along this row, and is away for a while."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    radii = [0 if frame in ABSENCE else 7 for frame in range(LENGTH)]
    return [harness.Mask.of(np.hypot(x - 12 - frame * 0.7, y - row) < radius) for frame, radius in enumerate(radii)]


def write_regions(path, rows):
    write(path, format_regions(harness.Regions.of(rows)))


def write_sequence(folder, targets, channels=("color",)):
    """`targets` has the rows of each by its id, or under "" those of the only one."""
    for name, rows in targets.items():
        write_regions(folder / (f"groundtruth_{name}.txt" if name else "groundtruth.txt"), rows)
    patterns = {channel: "%08d.png" if channel == "depth" else "%08d.jpg" for channel in channels}
    write(folder / "sequence", "".join(f"channels.{key}={key}/{pattern}\n" for key, pattern in patterns.items()))
    for channel in channels:
        if channel != "depth":
            write_frames(folder / channel, range(1, LENGTH + 1))
            continue
        for number in range(1, LENGTH + 1):
            depths = np.full((HEIGHT, WIDTH), 1000 * number, np.uint16)
            write(folder / f"depth/{number:08d}.png", cv2.imencode(".png", depths)[1].tobytes())
    return folder


def short_term(root, channels=("color",)):
    for name, row in (("high", 12), ("low", 30)):
        write_sequence(root / name, {"": discs(row)}, channels)
        write_rows(root / name / "anchor.value", [{0: 1, 10: 1, 29: -1}.get(frame, 0) for frame in range(LENGTH)])
    return root


def long_term(root, channels=("color",)):
    for name, row in (("high", 12), ("low", 30)):
        boxes = [mask.enclosing_box() if mask.is_valid else (np.nan,) * 4 for mask in discs(row)]
        write_sequence(root / name, {"": boxes}, channels)
    return root


def several_targets(root, length=LENGTH):
    """With a `length` of 1 it is a test set."""
    write_sequence(root / "pair", {"1": discs(12)[:length], "obj_2": discs(30)[:length]})
    write_sequence(root / "single", {"1": discs(20)[:length]})
    return root


def transforming(root):
    """As VOTSt's validation set: only some frames count, and some pixels never do."""
    for folder in several_targets(root).iterdir():
        write_rows(folder / "evaluation.tag", [frame % 3 != 1 for frame in range(LENGTH)])
        write_regions(folder / "groundtruth__ignore.txt", discs(17))
    return root
