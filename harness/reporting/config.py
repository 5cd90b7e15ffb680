"""What `harness report --config` can choose. Each field is a key of the TOML file, and holds its default."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from harness.arguments import one_or_many
from harness.scoring.entry import Entry


def _check_within(low: float, high: float, **values: float | None) -> None:
    for key, value in values.items():
        if value is not None and not low <= value <= high:
            raise ValueError(f"`{key}` takes {low:g} to {high:g}, not {value:g}")


@dataclass(frozen=True)
class BenchmarkChoice:
    dataset: str
    name: str = ""
    protocol: str | None = None
    data: str | None = None
    results: str | list[str] = field(default_factory=list)
    sequences: str | list[str] | None = None
    overlap: str | None = None
    rules: str | None = None
    metrics: list[str] = field(default_factory=list)
    headings: dict[str, str] = field(default_factory=dict)
    percent: bool | None = None

    def covers(self, entry: Entry) -> bool:
        return (
            self.dataset == entry.dataset
            and self.protocol in (None, entry.protocol.name)
            and (self.rules or "") == entry.rules.toolkit
            and (self.overlap == entry.rules.overlap if self.overlap else entry.has_own_overlap)
            and (not entry.is_own_data or self.data in (None, entry.data))
        )


@dataclass(frozen=True)
class TrackerChoice:
    label: str | list[str]
    """Several, where one tracker's results have other labels on other benchmarks."""
    name: str = ""
    group: str = ""
    colour: str = ""

    def __post_init__(self) -> None:
        if not self.label:
            raise ValueError("`label` is empty")
        if not self.name.isprintable():
            raise ValueError("`name` must be one line of text")

    @property
    def labels(self) -> list[str]:
        return one_or_many(self.label)

    @property
    def shown_as(self) -> str:
        return self.name or self.labels[0]


@dataclass(frozen=True)
class TableChoice:
    caption: str = ""
    columns: list[str] | None = None
    """Of speed and cost. None is all that are known."""
    digits: int = 1
    """After the point of a percentage."""
    cautions: bool = True
    """Whether it repeats the leaderboards' notes on how results were read."""

    def __post_init__(self) -> None:
        _check_within(0, 6, digits=self.digits)


@dataclass(frozen=True)
class AblationChoice:
    baseline: str = ""
    trackers: list[str] = field(default_factory=list)
    caption: str = ""
    headings: dict[str, str] = field(default_factory=dict)
    """By parameter."""


@dataclass(frozen=True)
class FigureChoice:
    width: float = 3.3
    """In inches, with all labels: one column of a two-column paper."""
    height: float = 2.0
    """Of the axes."""
    font: str | list[str] = "DejaVu Sans"
    font_size: float = 8.0
    colours: list[str] = field(default_factory=list)
    top: int | None = None
    highlight: str = ""
    titles: bool = True

    def __post_init__(self) -> None:
        _check_within(2, 20, width=self.width)
        _check_within(0.5, 20, height=self.height)
        _check_within(4, 30, font_size=self.font_size)
        _check_within(1, 200, top=self.top)


@dataclass(frozen=True)
class StripChoice:
    dataset: str
    trackers: list[str] = field(default_factory=list)
    frames: dict[str, list[int]] = field(default_factory=dict)
    """By sequence. What is left empty is chosen where the trackers differ most."""
    rows: int = 3
    columns: int = 5

    def __post_init__(self) -> None:
        _check_within(1, 14, rows=self.rows, columns=self.columns)


@dataclass(frozen=True)
class LossChoice:
    trackers: list[str] = field(default_factory=list)
    count: int = 5
    """Of sequences."""

    def __post_init__(self) -> None:
        _check_within(0, 50, count=self.count)


@dataclass(frozen=True)
class Config:
    baseline: str = ""
    only_listed: bool = False
    quoted: str | list[str] = field(default_factory=list)
    papers: bool | None = None
    """Whether the scores that plugins quote are shown. None keeps them out of table files only."""
    benchmarks: list[BenchmarkChoice] = field(default_factory=list)
    trackers: list[TrackerChoice] = field(default_factory=list)
    table: TableChoice = TableChoice()
    ablation: AblationChoice = AblationChoice()
    figures: FigureChoice = FigureChoice()
    strips: list[StripChoice] = field(default_factory=list)
    losses: LossChoice = LossChoice()

    def name_of(self, label: str) -> str:
        return next((item.shown_as for item in self.trackers if label in item.labels), label)

    def labels_of(self, name: str) -> list[str]:
        return next((item.labels for item in self.trackers if name == item.shown_as), [name])

    def is_shown(self, name: str) -> bool:
        return not self.only_listed or any(name == item.shown_as for item in self.trackers)

    def benchmark_of(self, entry: Entry) -> BenchmarkChoice:
        return next((item for item in self.benchmarks if item.covers(entry)), BenchmarkChoice(entry.dataset))

    @property
    def highlighted(self) -> str:
        return self.name_of(self.figures.highlight)

    def references(self) -> Iterator[tuple[str, str]]:
        """Each key that picks a tracker by its label or its name, with what it says."""
        keys = {
            "baseline": [self.baseline],
            "ablation.baseline": [self.ablation.baseline],
            "ablation.trackers": self.ablation.trackers,
            "figures.highlight": [self.figures.highlight],
            "strips.trackers": [name for strip in self.strips for name in strip.trackers],
            "losses.trackers": self.losses.trackers,
        }
        return ((key, name) for key, names in keys.items() for name in names if name)
