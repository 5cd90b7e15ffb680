"""DAVIS's layout: a palette PNG for each frame, whose indices are the objects."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path

from harness.datasets.layout import Layout
from harness.datasets.sequence import Sequence
from harness.errors import SequenceFault
from harness.files import read_text
from harness.geometry.regions import Regions
from harness.media.frames import Frames, ImageFiles
from harness.media.mask_images import VOID, numbered_masks, read_masks

TOP_FOLDER = "DAVIS"
"""The archive's."""


class DavisLayout(Layout):
    expects = "Annotations/480p/<sequence>/00000.png and JPEGImages/480p/<sequence>/00000.jpg"
    has_mask_files = True

    @cached_property
    def _top(self) -> Path:
        return self.root / TOP_FOLDER if (self.root / TOP_FOLDER / "Annotations").is_dir() else self.root

    def names(self) -> list[str]:
        index = self._top / "ImageSets" / "2017" / "val.txt"
        listed = read_text(index).split() if index.is_file() else self.benchmark.official
        return [name for name in dict.fromkeys(listed) if self.truth_file(name).is_dir() or self._images(name).is_dir()]

    def truth_file(self, name: str) -> Path:
        return self._top / "Annotations" / "480p" / name

    def _images(self, name: str) -> Path:
        return self._top / "JPEGImages" / "480p" / name

    def frames(self, name: str) -> Frames:
        return ImageFiles.in_folder(self._images(name))

    def sequence(self, name: str) -> Sequence:
        return self._latest(name)

    @cached_property
    def _latest(self) -> Callable[[str], Sequence]:
        return lru_cache(1)(self._read)  # reading a result's masks needs their sequence again

    def _read(self, name: str) -> Sequence:
        files = numbered_masks(folder := self.truth_file(name))
        if (lacking := min(set(range(len(files) + 1)) - files.keys())) < max(len(files), 1):
            raise SequenceFault(f"{folder / f'{lacking:05d}.png'} is missing.")
        frames = list(read_masks(files.values()))
        first = frames[0].values
        if not (count := int(first[first < VOID].max(initial=0))):
            raise SequenceFault(f"{files[0]} has no object: 0 and {VOID} are background. Is it from DAVIS 2016?")
        targets = {str(index): Regions.of(frame.mask(index) for frame in frames) for index in range(1, count + 1)}
        return Sequence(
            name, targets["1"], frames[0].size, fps=24.0, first_frame=0, targets=targets if count > 1 else {}
        )
