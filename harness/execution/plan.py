"""What a run covers: the sequences, checked before anything starts, and their jobs."""

import functools
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace

from harness.datasets.contents import FramesDigest, copy_key
from harness.datasets.dataset import Dataset, open_dataset
from harness.digests import text_digest
from harness.errors import HarnessError, UsageError
from harness.execution.evidence.openings import machine_of
from harness.execution.executor import Outcome, Setup, TrackerFacts
from harness.execution.job import Job
from harness.protocols.protocol import Protocol
from harness.trackers.identity import Task
from harness.workspace.evidence import RunEvidence
from harness.workspace.manifest import COPY_KEY, Manifest
from harness.workspace.result_set import ResultSet

KEPT_JOBS, KEPT_JOBS_WITH_MASKS = 256, 4
"""Any more are read again when their turn comes, so that memory does not grow with the dataset."""


@dataclass
class Plan:
    dataset: Dataset
    protocol: Protocol
    max_frames: int | None
    repetitions: int | None
    seed: int
    needs: frozenset[str] = frozenset()
    lengths: dict[str, int] = field(default_factory=dict)
    """Of the sequences that can run."""
    problems: dict[str, str] = field(default_factory=dict)
    """Why each of the others cannot."""
    _digests: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._job = functools.lru_cache(KEPT_JOBS)(self._read_job)
        self._has_frames = functools.cache(self._find_frames)

    def job(self, name: str) -> Job:
        job = self._job(name)
        if job.sequence.has_masks and self._job.cache_info().currsize > KEPT_JOBS_WITH_MASKS:
            self._job.cache_clear()
        return job

    def _read_job(self, name: str) -> Job:
        sequence, frames = self.dataset.load(name)
        sequence, frames = self.protocol.staged(sequence), self.protocol.staged_frames(sequence, frames)
        frames = self.dataset.with_channels(sequence, frames, self.needs)
        sequence, rules, root = sequence.shortened(self.max_frames), self.dataset.benchmark.rules, self.dataset.root
        data, dataset = str(root) if root else None, self.dataset.benchmark.name
        return Job(sequence, frames, self.protocol, rules, self.repetitions, self.seed, data, dataset=dataset)

    def check(self, names: Iterable[str]) -> None:
        benchmark = self.dataset.benchmark
        if benchmark.rules.hidden_truth and self.protocol.name != benchmark.protocol:
            raise UsageError(f"{benchmark.name} gives only each first box, so it runs only under {benchmark.protocol}.")
        for name in names:
            try:
                sequence = self.job(name).sequence
                starts, *_ = map(self.protocol.starts, sequence.each_target)
            except (HarnessError, OSError) as error:
                self.problems[name] = str(error)
            else:
                if starts[0].key is not None and self.repetitions not in (None, 1):
                    raise UsageError(
                        f"{self.protocol.name} runs each of its starts once, so it takes no --repetitions."
                    )
                self.lengths[name], self._digests[name] = len(sequence), text_digest(sequence.to_json())
        if not self.lengths:
            first, *others = self.problems.values()
            raise HarnessError(first + (f" The other {len(others)} sequences cannot run either." if others else ""))

    def for_tracker(self, label: str, needs: frozenset[str]) -> "Plan":
        """Sequences that lack what it needs are among the problems."""
        if not needs:
            return self
        plan = replace(self, needs=needs, lengths={}, problems={}, _digests={})
        try:
            plan.check(self.lengths)
        except HarnessError as error:
            raise UsageError(f"{label} needs {' and '.join(sorted(needs))}, but {error}") from None
        plan.problems |= self.problems
        return plan

    def share(self, shard: int, shards: int) -> list[str]:
        """The sequences of one shard, longest first, so that no worker ends on a long one."""
        return sorted(self.lengths, key=lambda name: (-self.lengths[name], name))[shard - 1 :: shards]

    def holds(self, name: str) -> bool:
        """Whether this copy can run that sequence, even if it was not asked for."""
        with suppress(HarnessError, OSError):
            return name in self.lengths or (name in self._present and bool(self.job(name)))
        return False

    @functools.cached_property
    def _present(self) -> set[str]:
        return set(self.dataset.names)

    def evidence(self, job: Job, outcome: Outcome, is_batched: bool) -> RunEvidence:
        frames = outcome.frames
        if not any(frames):  # a replay's
            with suppress(HarnessError, OSError):
                frames = FramesDigest.of(job.frames, range(len(job.sequence)))
        machine = machine_of(outcome.provenance, is_batched)
        return RunEvidence(job.name, outcome.opening, outcome.reads, self._annotations(job.name), frames, machine)

    def data_difference(self, evidence: RunEvidence, results: ResultSet | None = None) -> str | None:
        """Which part of a sequence is not as it was, in this copy or in the set's record of it."""
        name = evidence.sequence
        digests = {evidence.annotations, self._annotations(name)}
        if results:
            digests.add(text_digest(results.stored_annotations(name)) if results.annotation_file(name).exists() else "")
        if len(digests) > 1:
            return "annotations"
        return None if self._has_frames(name, evidence.frames) else "frames"

    def _find_frames(self, name: str, digest: tuple[str, str]) -> bool:
        job = self.job(name)
        return FramesDigest(*digest).fits(job.frames, len(job.sequence))

    def _annotations(self, name: str) -> str:
        if name not in self._digests:
            self._digests[name] = text_digest(self.job(name).sequence.to_json())
        return self._digests[name]

    def job_in(self, stored: Manifest, evidence: RunEvidence) -> Job | None:
        """From the copy of a benchmark that a set was last run on, for a copy that holds other sequences."""
        with suppress(HarnessError):
            plan = replace(self, dataset=open_dataset(stored.dataset, stored.data), lengths={}, _digests={})
            if not stored.is_own_data and plan.holds(evidence.sequence) and not plan.data_difference(evidence):
                return plan.job(evidence.sequence)
        return None

    def manifest(self, label: str, facts: TrackerFacts, setup: Setup) -> Manifest:
        protocol, rules = self.protocol, asdict(self.dataset.benchmark.rules)
        by_rule = 1 if facts.deterministic or protocol.max_repetitions == 1 else f"up to {protocol.max_repetitions}"
        hardware = {key: facts.provenance.get(key) for key in ("cpu", "gpu", "threads")}
        # Workers slow one another down, so their number decides the boxes too.
        hardware["workers"] = "a cluster's" if setup.cluster else setup.workers or 1
        del rules["eao_interval"]
        task = Task(
            self.seed, self.repetitions or by_rule, protocol.settings(), rules, hardware if protocol.is_timed else None
        )
        key = copy_key(self.dataset)
        return Manifest.of(
            label, self.dataset, protocol, identity=replace(facts.identity, task=task).stored(),
            max_frames=self.max_frames, batched=facts.batch_size > 1, inputs=facts.reads,
            requested=sorted([*self.lengths, *self.problems]), provenance={COPY_KEY: key} if key else {},
        )  # fmt: skip

    @functools.cached_property
    def annotations_digest(self) -> str:
        return text_digest("".join(sorted(map(self._annotations, self.lengths))))
