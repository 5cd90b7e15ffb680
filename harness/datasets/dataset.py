"""A copy of a benchmark on disk, which may hold only some of its sequences."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from harness import registry
from harness.datasets.benchmark import Benchmark
from harness.datasets.frames import Frames
from harness.datasets.sequence import Sequence, name_key
from harness.descriptions import resolve
from harness.errors import HarnessError, UsageError, unknown


class Layout(ABC):
    """Reads one arrangement of files. It never writes, and reads a sequence only when asked."""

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

    def truth_file(self, name: str) -> Path:
        """The file that a message about the ground truth names."""
        return self.root / name


@dataclass(frozen=True)
class Dataset:
    benchmark: Benchmark
    root: Path | None
    layout: Layout

    @cached_property
    def names(self) -> list[str]:
        return self.layout.names()

    @cached_property
    def catalog(self) -> dict[str, int | None]:
        """The whole benchmark's sequences, with their official lengths where those are known."""
        official = {name: int(row.get("length") or 0) or None for name, row in self.benchmark.official.items()}
        return official or dict.fromkeys(self.names)

    @property
    def total_sequences(self) -> int:
        return self.benchmark.size or len(self.catalog)

    @property
    def is_own_data(self) -> bool:
        """Nothing but the folder says what this dataset holds."""
        return self.root is not None and not (self.benchmark.table or self.benchmark.size)

    def select(self, wanted: Iterable[str] | None) -> list[str]:
        """The sequences with these names, or all."""
        if wanted is None:
            return self.names
        absent = [name for name in self.benchmark.official if name not in self.names]
        chosen = match_names(wanted, self.names + absent)
        if missing := [name for name in chosen if name in absent]:
            raise UsageError(f"{self.root} does not hold {', '.join(missing)}.")
        return chosen

    def annotations(self, name: str) -> Sequence:
        """Enough to score. Frames are opened only if the rules need a size that no file gives."""
        sequence = self.layout.sequence(name)
        if sequence.size is None and self.benchmark.rules.clip:
            try:
                return replace(sequence, size=self.layout.frames(name).size())
            except HarnessError as error:
                raise HarnessError(f"Scoring {name} needs its frame size, but {error}") from error
        return sequence

    def load(self, name: str) -> tuple[Sequence, Frames]:
        """Enough to run, with the counts checked."""
        sequence, frames = self.layout.sequence(name), self.layout.frames(name)
        if len(sequence) != len(frames):
            path = self.layout.truth_file(name)
            raise HarnessError(f"{path} has {len(sequence)} rows, but {name} has {len(frames)} frames.")
        return replace(sequence, size=sequence.size or frames.size()), frames


def match_names(wanted: Iterable[str], known: Iterable[str]) -> list[str]:
    """The known names that the user means, whatever their case and punctuation."""
    exact = dict.fromkeys(known)
    by_key = {name_key(name): name for name in exact}
    chosen = []
    for name in wanted:
        if name not in exact and name_key(name) not in by_key:
            raise unknown("sequence", name, exact)
        chosen.append(name if name in exact else by_key[name_key(name)])
    return list(dict.fromkeys(chosen))


def open_dataset(name: str, data: str | Path | None = None) -> Dataset:
    """The copy of a registered dataset in the folder `data`."""
    benchmark: Benchmark = registry.find("dataset", name)
    root = Path(data).expanduser().resolve() if data else None
    if root is None and benchmark.needs_data:
        raise UsageError(f"Where is {benchmark.name}? Pass its folder as --data.")
    if root and not root.is_dir():
        raise UsageError(f"{root} is not a folder.")
    dataset = Dataset(benchmark, root, resolve(benchmark.layout)(root or Path(), benchmark))
    if not dataset.names:
        raise UsageError(f"{root} holds no sequence of {benchmark.name}.")
    return dataset
