"""One tracker's turn: find the results that it continues, run what is missing, and store it."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from harness import files
from harness.errors import HarnessError
from harness.execution import efo
from harness.execution.columns import UNIT_COLUMN
from harness.execution.executor import Executor, LoadFailure, Order, Outcome, Profile, Progress
from harness.execution.inputs import changed_inputs
from harness.execution.job import Job
from harness.execution.plan import Plan
from harness.execution.progress import ProgressDisplay
from harness.results.manifest import Manifest
from harness.results.result_set import ResultSet
from harness.results.workspace import Workspace
from harness.wording import listed

log = logging.getLogger(__name__)


@dataclass
class Session:
    label: str
    plan: Plan
    workspace: Workspace
    failed: list[str] = field(default_factory=list)
    _underway: dict[str, Job] = field(default_factory=dict)
    _last_recorded: Any = None
    _has_printed: bool = False

    def run(self, executor: Executor, names: list[str]) -> ResultSet:
        try:
            profile = executor.profile()
            if "precision" in profile.identity or profile.identity["device"] != "cpu":
                facts = [profile.identity["device"], profile.provenance.get("gpu"), profile.identity.get("precision")]
                log.info("%s: on %s.", self.label, ", ".join(filter(None, facts)))
            results = self._open(profile, executor.order)
            self._run_missing(executor, results, names)
        except LoadFailure as failure:
            path = self.workspace.load_log_file(self.label)
            files.write_text(path, f"{failure.output}\n{failure}\n")
            raise HarnessError(f"{self.label} cannot be loaded: {failure}. See {path}") from failure
        return results

    def _open(self, profile: Profile, order: Order) -> ResultSet:
        manifest = self.plan.manifest(self.label, profile, order)
        newest = next((old for old in self.workspace.rivals(manifest) if old.finished()), None)
        results = self.workspace.open_set(manifest, lambda old: not self._changes(old, manifest, profile))
        if newest and newest.folder != results.folder:
            changes = ", ".join(self._changes(newest, manifest, profile))
            what = f"Going back to {results.address}" if results.finished() else "Running afresh"
            log.warning("%s: changed: %s. %s; the other results stay as %s.", self.label, changes, what, newest.address)
        return results

    def _changes(self, old: ResultSet, manifest: Manifest, profile: Profile) -> list[str]:
        annotations = self.plan.changed_annotations(old)
        return [
            *manifest.differences(old.manifest),
            *changed_inputs(old.manifest.inputs, profile.inputs, profile.home),
            *([f"the annotations of {listed(annotations)}"] if annotations else []),
        ]

    def _run_missing(self, executor: Executor, results: ResultSet, names: list[str]) -> None:
        missing = {name: self.plan.lengths[name] for name in names if not results.has(name)}
        if not missing:
            state = f"all {len(names)} sequences are already done" if names else "this shard has no sequence"
            log.info("%s: %s.", self.label, state)
            return
        efo.unit()  # measured now, so that it and the tracker do not slow each other down
        if len(missing) < len(names):
            log.info("%s: %d of %d sequences are already done.", self.label, len(names) - len(missing), len(names))
        # A bar would draw over a debugger's prompt.
        with ProgressDisplay(self.label, missing, allows_bar=executor.order.workers != 0) as display:
            for event in executor.run(self._jobs(list(missing), results), len(missing)):
                if isinstance(event, Progress):
                    display.show(event)
                else:
                    self._store(event, results)
                    display.finish(event.sequence)
        done = len(missing) - len(self.failed)
        log.info("%s: finished %d of %d sequences (%s).", self.label, done, len(missing), display.summary)
        if self._has_printed:
            log.info("%s: what it printed is in %s", self.label, results.log_file(names[0]).parent)

    def _jobs(self, names: list[str], results: ResultSet) -> Iterator[Job]:
        for name in names:
            if not results.has(name):  # another run may have finished it meanwhile
                self._underway[name] = self.plan.job(name)
                yield self._underway[name]

    def _store(self, outcome: Outcome, results: ResultSet) -> None:
        name, job = outcome.sequence, self._underway.pop(outcome.sequence)
        self._record(outcome, results)
        log_file = results.log_file(name)
        if outcome.error:
            self.failed.append(name)
            files.write_text(log_file, f"{outcome.output}\n{name} failed: {outcome.error}\n".lstrip())
            log.error("%s failed on %s: %s. See %s", self.label, name, outcome.error.rstrip("."), log_file)
            return
        for run in outcome.runs:
            run.values[UNIT_COLUMN] = np.full(len(run.regions), np.nan)
            run.values[UNIT_COLUMN][0] = outcome.efo_unit or efo.unit()
        results.add(job.sequence, outcome.runs)
        if outcome.output:
            self._has_printed = True
            files.write_text(log_file, outcome.output)
        else:
            log_file.unlink(missing_ok=True)

    def _record(self, outcome: Outcome, results: ResultSet) -> None:
        """Before the boxes are stored, so that no result is ever without the files that it depends on."""
        if (outcome.inputs, outcome.provenance) == self._last_recorded:
            return
        with results.updating() as manifest:
            for path, digest in outcome.inputs.items():
                known = manifest.inputs.setdefault(path, digest)
                if known and digest and known != digest:
                    raise HarnessError(f"{path} changed while {self.label} was running. Run again.")
                manifest.inputs[path] = known and digest
            if outcome.provenance:
                manifest.record(outcome.provenance | {"annotations": self.plan.annotations_digest[:16]})
        self._last_recorded = outcome.inputs, outcome.provenance
