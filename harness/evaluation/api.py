"""`harness.evaluate`."""

from collections import deque
from collections.abc import Iterable
from pathlib import Path

from harness import machine, registry
from harness.arguments import check_least, checked_device, sequence_names
from harness.errors import HarnessError, UsageError
from harness.evaluation.drivers import driver_for
from harness.evaluation.kept_frames import FrameStore
from harness.execution.driver import Driver
from harness.execution.job import Job
from harness.execution.plan import Plan
from harness.scoring.entry import Entry
from harness.scoring.measurement import Values
from harness.scoring.score import Score
from harness.trackers.interface import batch_width
from harness.trackers.spec import TrackerLike
from harness.workspace.dataset_copies import find_dataset
from harness.workspace.store import Workspace
from harness.workspace.trajectory import Trajectory

CACHE_BYTES = 2 << 30
_frames = FrameStore()


def evaluate(
    tracker: TrackerLike,
    dataset: str,
    *,
    data: str | Path | None = None,
    protocol: str | None = None,
    sequences: str | Iterable[str] | None = None,
    max_frames: int | None = None,
    repetitions: int | None = None,
    seed: int = 0,
    device: str = "auto",
    cache_bytes: int = CACHE_BYTES,
    workspace: str | Path | None = None,
) -> Values:
    """Run a tracker in this process, store nothing, and return its scores by metric.

    An instance is left as it was, and so are the generators. `device` is for a class or a SPEC. Decoded frames are
    kept for later calls, up to `cache_bytes` in all. A sequence that fails raises, so no score is of fewer.
    """
    check_least(max_frames=(max_frames, 2), repetitions=(repetitions, 1))
    if cache_bytes < 0:
        raise UsageError(f"cache_bytes must be at least 0, not {cache_bytes}.")
    copy = find_dataset(Workspace(workspace), dataset, data)
    if copy.benchmark.rules.hidden_truth:
        raise UsageError(f"{copy.benchmark.name} withholds its ground truth, so only its server can score.")
    plan = Plan(copy, registry.find("protocol", protocol or copy.benchmark.protocol), max_frames, repetitions, seed)
    plan.check(copy.select(sequence_names(sequences), plan.protocol.name))
    with driver_for(tracker, checked_device(device).split(",")[0], seed) as driver:
        built = driver.loaded.tracker
        plan = plan.for_tracker(type(built).__name__, frozenset(getattr(built, "needs", ())))
        _raise_any(f"{name}: {problem}" for name, problem in plan.problems.items())
        jobs = _frames.serving(map(plan.job, plan.share(1, 1)), cache_bytes)
        width = 1 if plan.protocol.is_timed else batch_width(built)
        runs = _track(driver, jobs, width)
    truth = {job.name: job.sequence for job in jobs}
    entry = Entry(
        type(built).__name__, copy.benchmark.name, plan.protocol, copy.benchmark.rules, sorted(truth),
        *copy.counted(plan.protocol.name, truth), truth.__getitem__, runs.__getitem__, max_frames=max_frames,
        batched=width > 1,
    )  # fmt: skip
    score = Score(entry)
    _raise_any(score.problems if score.has_truth else [str(score.truth_note)])
    return score.metrics


def _track(driver: Driver, jobs: list[Job], width: int) -> dict[str, list[Trajectory]]:
    tracker = driver.loaded.tracker
    traits = bool(getattr(tracker, "deterministic", False)), bool(getattr(tracker, "multi_target", False))
    done: dict[str, list[Trajectory]] = {job.name: [] for job in jobs}
    runs = {job.name: job.needed(job.runs(*traits), done[job.name]) for job in jobs}
    waiting = deque(runs)
    driver.decode_with(0 if all(map(_frames.is_quick, jobs)) else machine.decoding_threads(1, 1, width))
    while waiting or driver.streams:
        while waiting and len(driver.streams) < width:
            if run := next(runs[waiting.popleft()], None):
                driver.add(run)
        for ending in driver.advance():
            if isinstance(ending.tracked, str):
                raise HarnessError(f"{ending.sequence}: {ending.tracked}")
            done[ending.sequence] += ending.tracked.trajectories
            waiting.appendleft(ending.sequence)
    return done


def _raise_any(problems: Iterable[str]) -> None:
    if text := "\n".join(problems):
        raise HarnessError(text)
