"""A few of OTB's targets with generated annotations and no frames."""

import numpy as np

LENGTHS = {"David": 471, "Football1": 74, "Human4-2": 667, "Jogging-1": 307, "Jogging-2": 307, "Tiger1": 349}


def otb_boxes(name, uncut=False):
    """1-based, and different in every frame."""
    skipped = 5 * (name == "Tiger1")
    rows = np.arange(LENGTHS[name] + skipped)[0 if uncut else skipped :, None]
    return np.array([20, 30, 40, 50]) + rows * [3, 1, 0, 0] % 200


def make_otb(root):
    for name in LENGTHS:
        video, _, target = name.partition("-")
        (root / video).mkdir(parents=True, exist_ok=True)
        path = root / video / ".".join(filter(None, ["groundtruth_rect", target, "txt"]))
        np.savetxt(path, otb_boxes(name, uncut=True), fmt="%d", delimiter=",")
    return root
