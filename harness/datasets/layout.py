"""What a loader of one arrangement of files implements."""

from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path

from harness.datasets.benchmark import Benchmark, Rules
from harness.datasets.sequence import Sequence
from harness.errors import HarnessError
from harness.folders import subfolders, unnested
from harness.media.frames import Frames
from harness.media.mask_images import Reading, indices
from harness.names import name_key


class MissingTruth(HarnessError):
    """A sequence has no ground-truth file."""


class Layout(ABC):
    """Reads one arrangement of files. It never writes, and reads a sequence only when asked."""

    expects: str = ""
    """The arrangement in a few words, for the user whose folder has another."""
    has_mask_files: bool = False
    """The truth is a PNG for each frame, and so results may be too."""

    def __init__(self, root: Path, benchmark: Benchmark) -> None:
        self.root = root
        self.benchmark = benchmark

    @abstractmethod
    def names(self) -> list[str]:
        """The sequences that are there."""

    @abstractmethod
    def sequence(self, name: str) -> Sequence:
        """The annotations, which must load without the frames."""

    @abstractmethod
    def frames(self, name: str) -> Frames: ...

    def channel(self, name: str, channel: str) -> Frames:
        """The frames of one of the sequence's `channels`."""
        raise HarnessError(f"{name} has no {channel} channel.")

    def truth_file(self, name: str) -> Path:
        """The file that a message about the ground truth names."""
        return self.root / name

    def target_file(self, name: str, target: str) -> Path:
        """As `truth_file`, for one of several targets."""
        return self.truth_file(name)

    def mask_reading(self) -> Reading:
        """How the pixels of those files are meant."""
        return indices

    def rules(self) -> Rules:
        """The benchmark's, unless the copy has a say."""
        return self.benchmark.rules


class FolderPerSequence(Layout):
    """A layout with a folder for each sequence, named in any case and punctuation."""

    @abstractmethod
    def holds_sequence(self, folder: Path) -> bool:
        """Also if the sequence is broken, so that it is named and not passed over."""

    def candidates(self) -> list[Path]:
        return subfolders(self.root)

    @cached_property
    def folders(self) -> dict[str, Path]:
        official = {name_key(name): name for name in self.benchmark.official}
        found: dict[str, Path] = {}
        for folder in filter(self.holds_sequence, map(unnested, self.candidates())):
            name = official.get(name_key(folder.name), folder.name)
            if found.setdefault(name, folder) != folder:
                raise HarnessError(f"{found[name]} and {folder} are both the sequence {name}. Remove one.")
        return found

    def names(self) -> list[str]:
        return list(self.folders)

    def folder(self, name: str) -> Path:
        return self.folders.get(name, self.root / name)
