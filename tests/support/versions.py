"""A small dataset in the current folder, versions of one tracker to run on it, and what lies on the disk."""

from pathlib import Path

import harness
from support.running import tracker_file

SHIFTING = """
class T(harness.Tracker):
    deterministic = True

    def __init__(self, shift: int = 0, fails: str = ""):
        assert fails != "loading"
        self.shift, self.fails = shift, fails

    def init(self, image, box):
        assert self.fails != "tracking"
        self.box = box

    def update(self, image):
        return self.box._replace(y=self.box.y + self.shift)
"""


def run_version(shift=0, fails="", name="mine", **options):
    """On the dataset in ./clips."""
    spec = f"{tracker_file(Path.cwd(), SHIFTING)}:shift={shift}" + f",fails={fails}" * bool(fails)
    return harness.run(spec, "folder", data="clips", name=name, workers=0, **options)[0]


def snapshot(folder):
    """The contents of every file below, by its relative name."""
    paths = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != ".lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
