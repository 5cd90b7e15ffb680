"""What a check of a dataset's copy found."""

from dataclasses import dataclass, field


@dataclass
class SequenceFindings:
    """What could not be found out is None."""

    name: str
    truth_file: str | None = None
    truth_format: str | None = None
    """Of one's own data, such as `CVAT for video`."""
    first_image: str | None = None
    frames: int | None = None
    """By the ground truth."""
    size: tuple[int, int] | None = None
    regions: str | None = None
    """`boxes`, `polygons` or `masks`."""
    targets: int | None = None
    frames_with_truth: int | None = None
    """Of any target."""
    first_frame: int | None = None
    """The first with truth, counted from 1."""
    first_box: list[float] | None = None
    """x,y,w,h around the first region, with pixels numbered as in the dataset's files."""
    extras: list[str] = field(default_factory=list)
    """Which of attributes, tags, text and channels it has."""
    problems: list[str] = field(default_factory=list)


@dataclass
class Findings:
    dataset: str
    folder: str | None
    """Where the sequences lie, which may be below the folder that was given."""
    protocol: str
    pixel_base: int
    total_sequences: int
    missing: list[str]
    """The benchmark's sequences that the copy lacks, which is no problem."""
    has_frames: bool
    sequences: list[SequenceFindings]
    sheets: list[str]

    @property
    def problems(self) -> list[str]:
        return [f"{item.name}: {problem}" for item in self.sequences for problem in item.problems]
