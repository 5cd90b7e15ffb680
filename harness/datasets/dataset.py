"""A copy of a benchmark on disk, which may hold only some of its sequences."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from harness import registry
from harness.datasets.benchmark import Benchmark
from harness.datasets.layout import Layout, MissingTruth
from harness.datasets.sequence import Sequence
from harness.datasets.truth_fit import miss_the_frame
from harness.descriptions import resolve
from harness.errors import HarnessError, SequenceFault, UsageError, unknown
from harness.folders import subfolders
from harness.geometry.mask_rows import BadMask
from harness.media.channels import WithChannels
from harness.media.frames import Frames, ImageFiles
from harness.names import name_key

_MAX_SEARCHED = 50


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

    def counted(self, protocol: str, named: Iterable[str]) -> tuple[dict[str, int | None], int]:
        """The `catalog` and `total_sequences` that results on the `named` sequences are held against."""
        left_out = self.benchmark.left_out(protocol, named)
        catalog = {name: length for name, length in self.catalog.items() if name not in left_out}
        return catalog, self.total_sequences - len(left_out)

    def select(self, wanted: Iterable[str] | None, protocol: str | None = None) -> list[str]:
        """The sequences with these names, or all that this protocol, or else the benchmark's own, runs."""
        if wanted is None:
            left_out = self.benchmark.left_out(protocol or self.benchmark.protocol)
            return [name for name in self.names if name not in left_out]
        absent = [name for name in self.benchmark.official if name not in self.names]
        chosen = match_names(wanted, self.names + absent)
        if missing := [name for name in chosen if name in absent]:
            raise UsageError(f"{self.root} does not hold {', '.join(missing)}.")
        return chosen

    def has_truth_file(self, name: str) -> bool:
        try:
            return type(self.layout).truth_file is Layout.truth_file or self.layout.truth_file(name).exists()
        except MissingTruth:
            return False

    def annotations(self, name: str) -> Sequence:
        """Enough to score. Frames are opened only if the rules need a size that no file gives."""
        sequence = self.layout.sequence(name)
        if sequence.size is None and (self.benchmark.rules.clip or sequence.has_masks):
            try:
                sequence = replace(sequence, size=self._size(name))
            except HarnessError as error:
                raise HarnessError(f"Scoring {name} needs its frame size, but {error}") from error
        return self.with_fitting_masks(sequence)

    def with_fitting_masks(self, sequence: Sequence) -> Sequence:
        """The same sequence, unless a mask of it was made for larger frames."""
        for target in sequence.each_target:
            try:
                if sequence.size and target.truth.has_masks:
                    target.truth.masks.check_fit(sequence.size)
            except BadMask as error:
                path = self.layout.target_file(sequence.name, target.target)
                raise SequenceFault(f"{path}, line {error.row + 1}: {error}.") from None
        return sequence

    def _size(self, name: str) -> tuple[int, int]:
        try:
            return self.layout.frames(name).size()
        except HarnessError:
            if "width" not in (row := self.benchmark.official.get(name, {})):
                raise
            return int(row["width"]), int(row["height"])

    def load(self, name: str) -> tuple[Sequence, Frames]:
        """Enough to run, with the counts checked."""
        sequence, frames = self.layout.sequence(name), self.layout.frames(name)
        if len(sequence) != len(frames):
            path = self.layout.truth_file(name)
            last = f", the last being {frames.describe(len(frames) - 1)}" if len(frames) else ""
            raise HarnessError(f"{path} has {len(sequence)} rows, but {name} has {len(frames)} frames{last}.")
        is_as_published = not (self.is_own_data or sequence.has_masks) and self.benchmark.rules.overlap == "exact"
        if is_as_published and isinstance(frames, ImageFiles):  # some have such videos, and their kits take them
            frames = replace(frames, may_change_size=True)
        size = frames.size()
        if sequence.size not in (None, size):
            sizes = "is {} x {}, but the annotations say {} x {}".format(*size, *sequence.size or ())
            raise HarnessError(f"{frames.describe(0)} {sizes}.")
        if self.is_own_data and miss_the_frame(sequence.truth.boxes[sequence.has_truth], size):
            raise HarnessError(
                f"Most boxes of {self.layout.truth_file(name)} lie outside the {size[0]} x {size[1]} frame. "
                "Are they for frames of another size, or in another order than x,y,w,h?"
            )
        return self.with_fitting_masks(replace(sequence, size=size, fps=frames.fps or sequence.fps)), frames

    def with_channels(self, sequence: Sequence, frames: Frames, needs: Collection[str]) -> Frames:
        """For a tracker that `needs` more than pictures."""
        if lacking := sorted(set(needs) - {*sequence.channels, *["text"] * bool(sequence.text)}):
            raise HarnessError(f"{sequence.name} has no {' and no '.join(lacking)}.")
        channels = {name: self.layout.channel(sequence.name, name) for name in sequence.channels if name in needs}
        for name, channel in channels.items():
            if len(channel) != len(sequence):
                last = channel.describe(len(channel) - 1)
                raise HarnessError(f"{sequence.name} has {len(sequence)} frames, but its {name} ends with {last}.")
        return WithChannels(frames, channels) if channels else frames


def match_names(wanted: Iterable[str], known: Iterable[str]) -> list[str]:
    """The known names that the user means, whatever their case and punctuation."""
    exact = dict.fromkeys(known)
    chosen = []
    for name in wanted:
        # UAV123 has both car1_1 and car11.
        alike = [name] if name in exact else [other for other in exact if name_key(other) == name_key(name)]
        if len(alike) != 1:
            raise unknown("sequence", name, alike or exact)
        chosen += alike
    return list(dict.fromkeys(chosen))


def open_dataset(name: str, data: str | Path | None = None) -> Dataset:
    """The copy of a registered dataset in the folder `data`."""
    benchmark: Benchmark = registry.find("dataset", name)
    root = Path(data).expanduser().resolve() if data else None
    if root is None and benchmark.needs_data:
        fetch = f", or download it: harness fetch --dataset {benchmark.name}" if benchmark.source else "."
        raise UsageError(f"Where is {benchmark.name}? Pass its folder as --data{fetch}")
    if root and not root.is_dir():
        raise UsageError(f"{root} is not a folder.")
    layout = _find_layout(benchmark, root or Path())
    return Dataset(replace(benchmark, rules=layout.rules()), root, layout)


def _layout_of(folder: Path, benchmark: Benchmark) -> Layout | None:
    """A toolkit's copy may have the benchmark's own folders, with the truth elsewhere."""
    without_truth = None
    for layout in (resolve(kind)(folder, benchmark) for kind in (benchmark.layout, *benchmark.other_layouts)):
        copy = Dataset(benchmark, folder, layout)
        if copy.names and (not benchmark.other_layouts or any(map(copy.has_truth_file, copy.names))):
            return layout
        without_truth = without_truth or (layout if copy.names else None)
    return without_truth


def _find_layout(benchmark: Benchmark, root: Path) -> Layout:
    """The sequences lie in `root`, or in one folder a little below it, as archives leave them."""
    kind, folders = resolve(benchmark.layout), [root]
    for _ in range(3):
        found = [layout for folder in folders if (layout := _layout_of(folder, benchmark))]
        if len(found) == 1:
            return found[0]
        if found:
            raise UsageError(f"Both {found[0].root} and {found[1].root} hold sequences. Pass one of them as --data.")
        folders = [inner for folder in folders for inner in subfolders(folder)]
        if len(folders) > _MAX_SEARCHED:
            break
    raise UsageError(f"{root} holds no sequence of {benchmark.name}.{kind.expects and f' Expected: {kind.expects}.'}")
