"""One tracker's imported results, between their check and the workspace."""

import hashlib
import pickle
from collections.abc import Iterator
from pathlib import Path

from harness.datasets.sequence import Sequence
from harness.foreign.first_rows import in_the_truths_numbering
from harness.foreign.results import ForeignResults
from harness.geometry.regions import Regions
from harness.scoring.alignment import align
from harness.workspace.result_set import Finished
from harness.workspace.trajectory import Trajectory, remarks_in_words


class CheckedResults:
    """Nothing is stored until every file has passed, so the runs wait in a scratch file, and not in memory."""

    def __init__(self, source: ForeignResults, scratch: Path) -> None:
        self.source = source
        self.names: list[str] = []
        self.remarks: dict[str, list[str]] = {}
        """What was noticed in each sequence's files."""
        self._scratch = scratch
        self._digest = hashlib.sha256()
        self._as_scored: dict[str, list[Trajectory]] = {}

    def check(self, sequence: Sequence, annotations: str) -> None:
        name, protocol, dataset = sequence.name, self.source.protocol, self.source.dataset
        rules = dataset.benchmark.rules
        runs = [run.trajectory for run in align(sequence, self.source.read(name), protocol, rules)]
        with self._scratch.open("ab") as file:
            pickle.dump(Finished(name, annotations, runs), file)
        self.names.append(name)
        for run in runs:
            self._digest_run(name, run)
        if said := sorted({remark for run in runs for remark in run.remarks}):
            self.remarks[name] = said
        as_scored = in_the_truths_numbering(runs, sequence, protocol, rules.pixel_base, dataset.is_own_data)
        self._as_scored[name] = [
            Trajectory(run.key, Regions.of([]), remarks=run.remarks) for run in as_scored if run.remarks
        ]

    def __iter__(self) -> Iterator[Finished]:
        with self._scratch.open("rb") as file:
            for _ in self.names:
                yield pickle.load(file)  # only ever what `check` wrote

    def warnings(self) -> list[str]:
        return remarks_in_words(self._as_scored)

    def digest(self) -> str:
        """The same files, imported again, continue their set. Others never mix with it."""
        return self._digest.hexdigest()

    def _digest_run(self, name: str, run: Trajectory) -> None:
        self._digest.update(f"{name}/{run.key}/{sorted(run.values)}".encode())
        self._digest.update(run.target.encode() + run.regions.to_bytes())
        for numbers in (run.seconds, *(run.values[key] for key in sorted(run.values))):
            self._digest.update(b"" if numbers is None else numbers.tobytes())
