"""A job: all the runs of one tracker through one sequence."""

from collections.abc import Iterator
from dataclasses import dataclass

from harness.datasets.benchmark import Rules
from harness.datasets.sequence import Sequence
from harness.geometry.overlap import OVERLAP_RULES, overlap
from harness.media.frames import Frames
from harness.protocols.protocol import Protocol, Start
from harness.workspace.evidence import Step
from harness.workspace.trajectory import Trajectory

AGREEING_RUNS = 3


@dataclass(frozen=True)
class PlannedRun:
    job: "Job"
    targets: list[Sequence]
    """Those that the tracker follows together."""
    start: Start
    key: str


@dataclass(frozen=True)
class Job:
    sequence: Sequence
    frames: Frames
    protocol: Protocol
    rules: Rules
    repetitions: int | None
    seed: int
    data: str | None = None
    """The dataset's folder."""
    most_runs: int | None = None
    replay: tuple[Step, ...] | None = None
    """Make only the calls of this opening, or if it is empty the protocol's first ones."""
    dataset: str = ""
    is_counted: bool = False
    """It is a replay that serves only to count the tracker's parameters and FLOPs."""

    @property
    def name(self) -> str:
        return self.sequence.name

    def keeps_masks(self, target: Sequence) -> bool:
        """Otherwise a tracker's mask stands for its enclosing box."""
        return target.has_masks or OVERLAP_RULES[self.rules.overlap].keeps_masks

    def runs(self, deterministic: bool, multi_target: bool) -> list[PlannedRun]:
        """The most that it may take."""
        runs: dict[object, PlannedRun] = {}
        for target in self.sequence.each_target:
            starts = self.protocol.starts(target)
            if starts[0].key is None:
                starts = starts * (self.repetitions or (1 if deterministic else self.protocol.max_repetitions))
            for number, start in enumerate(starts, 1):
                key, company = start.key or f"{number:03d}", target.target
                if multi_target and self.protocol.joins_targets:
                    company = repr([start.frames, next(self.protocol.steps(target, start, self.rules)).frame])
                runs.setdefault((company, key), PlannedRun(self, [], start, key)).targets.append(target)
        return list(runs.values())[: self.most_runs if self.replay is None else 1]

    def needed(self, runs: list[PlannedRun], done: list[Trajectory]) -> Iterator[PlannedRun]:
        """The taker adds each run's trajectories to `done` before it takes the next."""
        for run in runs:
            earlier = [] if run.start.key or self.repetitions else done
            own = [trajectory for trajectory in earlier if trajectory.target == run.targets[0].target]
            if not (len(own) == AGREEING_RUNS and _agree(own)):
                yield run


def _agree(runs: list[Trajectory]) -> bool:
    """VOT's test for a deterministic tracker: the same codes, and overlap above 0.999 elsewhere."""
    first = runs[0].regions
    return all(
        (
            (overlap(first, run.regions) > 0.999)
            | (first.is_code & run.regions.is_code & (first.boxes[:, 0] == run.regions.boxes[:, 0]))
            | ~(first.is_valid | first.is_code | run.regions.is_valid | run.regions.is_code)
        ).all()
        for run in runs[1:]
    )
