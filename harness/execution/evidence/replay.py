"""Asks the tracker itself what no inspection can tell, by having it run the start of a sequence again."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import replace

from harness.errors import HarnessError
from harness.execution.conversation import OPENING_CALLS
from harness.execution.evidence import openings
from harness.execution.executor import Executor, Outcome, Setup
from harness.execution.job import Job
from harness.execution.plan import Plan
from harness.trackers.inputs.reads import UNSTEADY, Reads, has_just_changed, is_hint, merge
from harness.trackers.state import forks
from harness.workspace.evidence import Probe, RunEvidence, Step

log = logging.getLogger(__name__)

SAMPLES = 5
"""Of a tracker that has answered one start in two ways."""
TRIES = 3


class ReplayFailure(HarnessError):
    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome.error)
        self.outcome = outcome


class Replayer:
    """It owns the executor, since what a replay shows may call for another."""

    def __init__(self, label: str, plan: Plan, executor: Executor, start: Callable[[Setup], Executor]) -> None:
        self.label, self.plan, self.executor = label, plan, executor
        self.facts = executor.facts()
        self.failures: dict[str, Outcome] = {}
        """Of the sequences that were tried as the probe."""
        self._setup, self._start = executor.setup, start
        self._played: dict[str, Outcome] = {}
        self.earlier_reads: Reads = {}
        """What it read on other datasets and may still hold, as it does a model that it loads on first use."""
        self._reads: Reads = {}
        self._is_steady = False
        """Two processes have given the same answers, so another dataset needs no second one."""

    def move_to(self, plan: Plan) -> None:
        self.plan, self.failures, self._played = plan, {}, {}
        self.earlier_reads = dict(self._reads)

    def note(self, reads: Reads) -> None:
        if self.facts.may_remember or self.facts.takes_batches:
            self._reads |= {key: value for key, value in reads.items() if not (is_hint(key) or "<data>" in key)}

    def run(self, job: Job) -> Outcome:
        [outcome] = [event for event in self.executor.run(iter([job]), 1) if isinstance(event, Outcome)]
        self.note({} if job.is_counted else outcome.reads)
        if outcome.error:
            raise ReplayFailure(outcome)
        return outcome

    def play(self, job: Job, evidence: RunEvidence | Outcome | None = None) -> Outcome:
        """The calls of an earlier opening, or else the protocol's."""
        return self.run(replace(job, replay=tuple(evidence.opening) if evidence else ()))

    def count(self, job: Job, evidence: RunEvidence) -> dict[str, int]:
        """Its parameters and FLOPs, from that opening's start and the frames after it, with no restart."""
        first, frames = evidence.opening[0], job.runs(self.facts.deterministic, self.facts.multi_target)[0].start.frames
        updates = [Step(frame, False, [], {}) for frame in frames[frames.index(first.frame) + 1 :][: OPENING_CALLS - 1]]
        return self.run(replace(job, replay=(first, *updates), is_counted=True)).cost

    def first_play(self, job: Job, evidence: RunEvidence) -> Outcome:
        """One serves for all the stored sets that began with the same calls."""
        calls = repr([job.name, [step.call for step in evidence.opening]])
        if calls not in self._played:
            self._played[calls] = self.play(job, evidence)
        return self._played[calls]

    def difference(self, job: Job, evidence: RunEvidence, probe: Probe, played: Outcome | None = None) -> str | None:
        """How the tracker now differs from that opening. One that is seldom unsteady gets another try."""
        played = played or self.play(job, evidence)
        for _ in range(TRIES):
            is_exact = evidence.machine == openings.machine_of(played.provenance)
            found = openings.difference(evidence.opening, played.opening, probe, is_exact)
            if found is None or not (probe.spread or self.facts.identity.device != "cpu"):
                break
            played = self.play(job, evidence)
        return found

    def probe(self, names: Iterable[str]) -> Probe | None:
        """From the first of these sequences that the tracker can start on."""
        for name in names:
            if name not in self.failures:
                try:
                    return self._probe(self.plan.job(name))
                except ReplayFailure as failure:
                    self.failures[failure.outcome.sequence] = failure.outcome
        return None

    def _probe(self, job: Job) -> Probe:
        """Runs one start twice, and in two processes, since a tracker may draw its chances as it is built."""
        plays = [self.play(job)]
        if self.facts.may_remember and not self._is_steady:
            job, plays = self._after_another(job, plays[0])
        if len(plays) == 1:
            if self.facts.identity.weights is None and not self._is_steady:
                self.executor.renew()
            plays.append(self.play(job, plays[0]))
        known = self._shared_reads(plays)
        spread = openings.spread_of([play.opening for play in plays])
        if spread and self.isolate():
            plays, spread = self._tell_chance_from_memory(job, plays)
        elif spread:
            plays += [self.play(job, plays[0]) for _ in range(SAMPLES)]
            spread = openings.spread_of([play.opening for play in plays])
        if spread and self.facts.deterministic:
            log.warning(
                "%s declares that it is deterministic, but it is not: its boxes on %s differed by %.3g px.",
                self.label, job.name, spread,
            )  # fmt: skip
        self._is_steady = not spread
        evidence = self.plan.evidence(job, replace(plays[0], reads=known), is_batched=False)
        return Probe(evidence, spread, openings.unsteady_values([play.opening for play in plays]))

    def _after_another(self, job: Job, first: Outcome) -> tuple[Job, list[Outcome]]:
        """A copy must repeat the tracker itself. If it does, what it answered second must bear a new process."""
        other = next((name for name in self.plan.share(1, 1) if name not in (job.name, *self.failures)), job.name)
        try:
            between = self.play(self.plan.job(other))
        except ReplayFailure as failure:
            self.failures[other], between = failure.outcome, None
        again = self.play(job, first)
        if between is None or openings.spread_of([first.opening, again.opening]):
            return job, [first, again]
        self.executor.renew()
        anew = self.play(self.plan.job(other), between)
        if openings.spread_of([between.opening, anew.opening]):
            return self.plan.job(other), [between, anew]
        self._shared_reads([between, anew])
        return job, [first, again]

    def _tell_chance_from_memory(self, job: Job, plays: list[Outcome]) -> tuple[list[Outcome], float]:
        """With a new process for each play, only chance is left."""
        alone = [self.play(job, plays[0]) for _ in range(SAMPLES)]
        self._shared_reads(plays + alone)
        spread = openings.spread_of([play.opening for play in alone])
        whole = openings.spread_of([play.opening for play in plays + alone])
        if self.facts.may_remember and whole > (openings.SPREADS + 1) * spread:
            self.say_isolated()
            return alone, spread
        self._use(self._setup)
        return (plays + alone, whole) if spread else (alone, 0.0)

    def _shared_reads(self, plays: list[Outcome]) -> Reads:
        """A hint that differs between two plays can tell nothing."""
        known = dict(self.facts.reads)
        for key in {key for play in plays for key, value in play.reads.items() if value == UNSTEADY}:
            if all(has_just_changed(play.reads.get(key)) for play in plays):
                known[key] = None  # it changes whenever the tracker runs, so compiled code or a program writes it
        for key in [key for play in plays for key in merge(known, play.reads)]:
            if not is_hint(key):
                raise self.changed_meanwhile(key)
            known[key] = None
        return known

    def changed_meanwhile(self, key: str) -> HarnessError:
        what = self.facts.surroundings.describe(key)
        return HarnessError(f"{what[0].upper()}{what[1:]} changed while {self.label} was running. Run again.")

    def isolate(self) -> bool:
        """If it can be done, load the tracker in a new process for each run from now on."""
        setup, given = self._setup, self._setup.spec.given
        if (
            not forks.IS_AVAILABLE
            or self.facts.takes_batches
            or (given and not setup.cluster and not given.can_fork(setup.threads))
        ):
            return False
        self._use(replace(setup, reloads=self.facts, workers=1 if setup.workers == 0 else setup.workers))
        return True

    def say_isolated(self) -> None:
        if self._setup.spec.given and self._setup.workers == 0:  # a fork of this process would remember too
            raise HarnessError(
                f"{self.label} remembers earlier runs where no copy reaches, so it cannot run in this process. "
                "Start a new one, and leave `workers` out or pass the tracker as file.py:Class."
            )
        log.warning("%s remembers earlier runs where no copy reaches, so each run loads it anew.", self.label)

    def _use(self, setup: Setup) -> None:
        self.executor.close()
        self.executor = self._start(setup)
        self.facts.check_same(self.executor.facts())
