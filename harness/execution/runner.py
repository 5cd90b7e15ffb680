"""Takes jobs apart into runs for a driver, and puts the runs together into outcomes."""

from collections import deque
from collections.abc import Iterator

from harness.datasets.contents import CHANGED, FramesDigest
from harness.digests import STAMP_BYTES, file_clock
from harness.errors import HarnessError
from harness.execution.driver import SERVED, Driver, Ending
from harness.execution.executor import Outcome, Progress, TrackerFacts
from harness.execution.job import Job
from harness.execution.workers.forking_driver import ForkingDriver
from harness.media.frames import Marks
from harness.trackers.inputs.reads import UNSTEADY, Reads, is_hint, merge
from harness.trackers.portable.costs import largest
from harness.workspace.evidence import Step
from harness.workspace.trajectory import Trajectory, frames_served


class _Underway:
    def __init__(self, job: Job, facts: TrackerFacts) -> None:
        runs = job.runs(facts.deterministic, facts.multi_target)
        self.job, self.began = job, file_clock()
        self.planned = sum(len(run.start.frames) for run in runs)
        self.done: list[Trajectory] = []
        self.runs = job.needed(runs, self.done)
        self.opening: list[Step] = []
        self.reads: Reads = {}
        self.cost: dict[str, int] = {}
        self._marks: Marks = {}
        self._frames_changed = False

    def saw(self, marks: Marks) -> None:
        old = self._marks
        self._frames_changed |= any(old[key][STAMP_BYTES:] != marks[key][STAMP_BYTES:] for key in old.keys() & marks)
        old |= marks

    def outcome(self) -> Outcome:
        job = self.job
        if job.replay is not None:
            return Outcome(job.name, reads=self.reads, opening=self.opening, cost=self.cost)
        try:
            frames = FramesDigest.of(job.frames, range(len(job.sequence)), self._marks, self.began)
        except (HarnessError, OSError) as error:
            return Outcome(job.name, error=str(error))
        return Outcome(
            job.name,
            self.done,
            reads=self.reads,
            opening=self.opening,
            frames=CHANGED if self._frames_changed else frames,
            cost=self.cost,
        )


class Runner:
    """Takes jobs from `waiting` as it has room."""

    def __init__(self, driver: Driver | ForkingDriver, facts: TrackerFacts) -> None:
        self.driver, self.width = driver, facts.batch_size
        self.waiting: deque[Job] = deque()
        self.underway: dict[str, _Underway] = {}
        self._facts = facts
        self._frames_of_ended_jobs = 0

    @property
    def is_idle(self) -> bool:
        return not (self.underway or self.waiting)

    def progress(self) -> Progress:
        jobs, served = list(self.underway.values()), self.driver.tally[SERVED]
        share = (served - self._frames_of_ended_jobs) / (sum(item.planned for item in jobs) or 1)
        return Progress(served, min(share, 1) * sum(len(item.job.sequence) for item in jobs))

    def advance(self) -> Iterator[Outcome]:
        if not self.underway:
            self._frames_of_ended_jobs = self.driver.tally[SERVED]
        while self.waiting and len(self.underway) < self.width:
            job = self.waiting.popleft()
            self.underway[job.name] = _Underway(job, self._facts)
            self.driver.add(next(self.underway[job.name].runs))
        for ending in self.driver.advance():
            if outcome := self._take_in(ending):
                ended = self.underway.pop(ending.sequence).done
                self._frames_of_ended_jobs += frames_served(ended)
                yield outcome

    def _take_in(self, ending: Ending) -> Outcome | None:
        if isinstance(ending.tracked, str):
            return Outcome(ending.sequence, error=ending.tracked)
        item = self.underway[ending.sequence]
        item.reads |= {key: UNSTEADY for key in merge(item.reads, ending.reads) if not is_hint(key)}
        item.saw(ending.marks or {})
        item.cost = largest(item.cost, ending.cost or {})
        item.opening = item.opening or ending.tracked.opening
        item.done += ending.tracked.trajectories
        if run := next(item.runs, None):
            self.driver.add(run)
            return None
        return item.outcome()
