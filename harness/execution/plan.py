"""What a run covers: the sequences, checked before anything starts, and their jobs."""

import functools
import hashlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from harness.datasets.dataset import Dataset
from harness.errors import HarnessError, UsageError
from harness.execution.executor import Order, Profile
from harness.execution.job import Job
from harness.protocols.protocol import Protocol
from harness.results.manifest import Manifest
from harness.results.result_set import ResultSet

KEPT_JOBS = 256
"""Any more are read again when their turn comes, so that memory does not grow with the dataset."""


@dataclass
class Plan:
    dataset: Dataset
    protocol: Protocol
    max_frames: int | None
    repetitions: int | None
    seed: int
    lengths: dict[str, int] = field(default_factory=dict)
    """Of the sequences that can run."""
    problems: dict[str, str] = field(default_factory=dict)
    """Why each of the others cannot."""
    _digests: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.job = functools.lru_cache(KEPT_JOBS)(self._read_job)

    def _read_job(self, name: str) -> Job:
        sequence, frames = self.dataset.load(name)
        rules = self.dataset.benchmark.rules
        return Job(sequence.shortened(self.max_frames), frames, self.protocol, rules, self.repetitions, self.seed)

    def check(self, names: Iterable[str]) -> None:
        benchmark = self.dataset.benchmark
        if benchmark.rules.hidden_truth and self.protocol.name != benchmark.protocol:
            raise UsageError(f"{benchmark.name} gives only each first box, so it runs only under {benchmark.protocol}.")
        for name in names:
            try:
                sequence = self.job(name).sequence
                starts = self.protocol.starts(sequence)
            except (HarnessError, OSError) as error:
                self.problems[name] = str(error)
            else:
                if starts[0].key is not None and self.repetitions not in (None, 1):
                    raise UsageError(
                        f"{self.protocol.name} runs each of its starts once, so it takes no --repetitions."
                    )
                self.lengths[name], self._digests[name] = len(sequence), _digest(sequence.to_json())
        if not self.lengths:
            first, *others = self.problems.values()
            raise HarnessError(first + (f" The other {len(others)} sequences cannot run either." if others else ""))

    def share(self, shard: int, shards: int) -> list[str]:
        """The sequences of one shard, longest first, so that no worker ends on a long one."""
        return sorted(self.lengths, key=lambda name: (-self.lengths[name], name))[shard - 1 :: shards]

    def changed_annotations(self, results: ResultSet) -> list[str]:
        def is_same(name: str) -> bool:
            is_there = results.annotation_file(name).exists()
            return is_there and _digest(results.stored_annotations(name)) == self._digests[name]

        return [name for name in results.finished() if name in self._digests and not is_same(name)]

    def manifest(self, label: str, profile: Profile, order: Order) -> Manifest:
        protocol, rules = self.protocol, asdict(self.dataset.benchmark.rules)
        by_rule = 1 if profile.deterministic or protocol.max_repetitions == 1 else f"up to {protocol.max_repetitions}"
        identity: dict[str, Any] = profile.identity | {
            "seed": self.seed,
            "repetitions": self.repetitions or by_rule,
            "protocol": protocol.settings(),
            "rules": {key: value for key, value in rules.items() if key != "eao_interval"},
        }
        if protocol.is_timed:
            identity["hardware"] = {key: profile.provenance.get(key) for key in ("cpu", "gpu", "threads")}
            # Workers slow one another down, so their number decides the boxes too.
            identity["workers"] = "a cluster's" if order.cluster else order.workers or 1
        return Manifest.of(
            label, self.dataset, protocol, identity=identity, max_frames=self.max_frames,
            batched=profile.batch_size > 1, requested=sorted([*self.lengths, *self.problems]), inputs=profile.inputs,
        )  # fmt: skip

    @property
    def annotations_digest(self) -> str:
        return _digest("".join(sorted(self._digests.values())))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
