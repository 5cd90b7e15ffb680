"""Benchmarks whose files lie where a pattern says, in their downloads and in their kits' flat folders."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from harness.datasets.layout import Layout
from harness.datasets.layouts.annotations import kit_sequence, read_per_frame, read_prompt, with_attributes
from harness.datasets.sequence import Sequence
from harness.errors import HarnessError
from harness.formats.frame_names import image_names
from harness.formats.region_files import read_truth
from harness.geometry.regions import Regions
from harness.media.frames import Frames, ImageFiles

_KIT_FOLDERS = ("annos/{name}.txt", "anno/{name}.txt", "{name}.txt")


class PatternLayout(Layout):
    """Names are matched exactly, as TNL2K has some that differ only in punctuation. `kind` is a name's class."""

    truths: tuple[str, ...]
    images: tuple[str, ...] = ()
    takes_other_splits = True

    @cached_property
    def _found(self) -> dict[str, Path]:
        """By the first pattern that the copy follows."""
        for pattern in self.truths:
            if (self.root / pattern.partition("{")[0].rpartition("/")[0]).is_dir():
                paths = {name: self._path(pattern, name) for name in self.benchmark.official}
                if found := {name: path for name, path in paths.items() if self._holds(path)}:
                    return found
        return self._other_split() if self.takes_other_splits else {}

    def _other_split(self) -> dict[str, Path]:
        """Such as VisDrone's val. Its scores say that these are not the benchmark's own sequences."""
        before, _, after = self.truths[0].replace("{kind}", "*").partition("{name}")
        names = (
            path.relative_to(self.root).parts[before.count("/")] for path in self.root.glob(f"{before}[!.]*{after}")
        )
        own = {name.removesuffix(after) for name in names}
        return {name: path for name in sorted(own) if (path := self._path(self.truths[0], name)).exists()}

    def _holds(self, truth: Path) -> bool:
        """A sequence's folder without its truth is named, and not passed over."""
        return truth.exists() or (truth.parent.name in self.benchmark.official and truth.parent.exists())

    def _path(self, pattern: str, name: str) -> Path:
        return self.root / pattern.format(name=name, kind=name.rpartition("-")[0])

    def names(self) -> list[str]:
        return list(self._found)

    def truth_file(self, name: str) -> Path:
        return self._found.get(name) or self._path(self.truths[0], name)

    def flagged(self, name: str, rows: Regions) -> np.ndarray | None:
        return None

    def sequence(self, name: str) -> Sequence:
        rows = read_truth(self.truth_file(name), polygons=False)
        sequence = kit_sequence(name, rows, self.benchmark, flagged=self.flagged(name, rows))
        return replace(sequence, text=read_prompt(self.truth_file(name).parent))

    def image_folder(self, name: str) -> Path:
        folders = [self._path(pattern, name) for pattern in self.images]
        if found := next(filter(Path.is_dir, folders), None):
            return found
        raise HarnessError(f"{folders[0]} is missing." if folders else f"{self.root} holds only annotations.")

    def frames(self, name: str) -> Frames:
        return ImageFiles.in_folder(self.image_folder(name))


class LasotKitLayout(PatternLayout):
    truths = _KIT_FOLDERS
    takes_other_splits = False

    def flagged(self, name: str, rows: Regions) -> np.ndarray:
        return read_per_frame(self.truth_file(name).parent / "absent" / f"{name}.txt", len(rows), name) > 0


class _AbsentAsZeros(PatternLayout):
    def flagged(self, name: str, rows: Regions) -> np.ndarray:
        return np.count_nonzero(rows.boxes, axis=1) == 0


class Tnl2kLayout(_AbsentAsZeros):
    expects = "<sequence>/groundtruth.txt and imgs/, or the kit's annos/gt_rect/"
    truths, images = ("{name}/groundtruth.txt", "annos/gt_rect/{name}.txt", *_KIT_FOLDERS), ("{name}/imgs",)

    def frames(self, name: str) -> Frames:
        """In the order of their names, whose numbers have gaps."""
        folder = self.image_folder(name)
        if not (names := sorted(match[0] for match in image_names(folder))):
            raise HarnessError(f"{folder} has no frames.")
        return ImageFiles(folder, names)


class VastTrackLayout(_AbsentAsZeros):
    expects = "<class>/<class>-<k>/Groundtruth.txt and imgs/, or the kit's annos/"
    truths = ("{kind}/{name}/Groundtruth.txt", "{name}/Groundtruth.txt", *_KIT_FOLDERS)
    images = ("{kind}/{name}/imgs", "{kind}/{name}/img", "{name}/imgs", "{name}/img")


class Dtb70Layout(PatternLayout):
    expects = "<sequence>/groundtruth_rect.txt and img/, or the kit's anno/"
    truths, images = ("{name}/groundtruth_rect.txt", *_KIT_FOLDERS), ("{name}/img",)


class UavdtLayout(PatternLayout):
    expects = "anno/<sequence>_gt.txt, and UAV-benchmark-S/<sequence>/"
    truths = ("anno/{name}_gt.txt", "UAV-benchmark-SOT_v1.0/anno/{name}_gt.txt", "{name}_gt.txt")
    images = ("UAV-benchmark-S/{name}", "../UAV-benchmark-S/{name}", "{name}")


class VisDroneLayout(PatternLayout):
    expects = "annotations/<sequence>.txt and sequences/<sequence>/, of test-dev"
    truths, images = ("annotations/{name}.txt", *_KIT_FOLDERS), ("sequences/{name}",)

    def sequence(self, name: str) -> Sequence:
        attributes = ("ARC", "BC", "CM", "FM", "FOC", "IV", "LR", "OV", "POC", "SOB", "SV", "VC")
        return with_attributes(super().sequence(name), self.root / "attributes" / f"{name}_attr.txt", attributes)


class RepackedNfsLayout(PatternLayout):
    """pytracking's copy at 30 fps, whose rows are x,y,w,h. A folder may have more images than it uses."""

    truths, images = ("anno/nfs_{name}.txt", "nfs_{name}.txt"), ("sequences/{name}",)
    takes_other_splits = False

    def sequence(self, name: str) -> Sequence:
        return Sequence(name, read_truth(self.truth_file(name), polygons=False))

    def frames(self, name: str) -> Frames:
        return ImageFiles.in_folder(self.image_folder(name), range(1, len(self.sequence(name)) + 1))
