"""One tracker's turn: find the results that it continues, run what is missing, and store it."""

import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from harness import files
from harness.errors import HarnessError
from harness.execution import efo
from harness.execution.evidence.continuation import OpenSet, open_set
from harness.execution.evidence.replay import Replayer, ReplayFailure
from harness.execution.executor import LoadFailure, Outcome, Progress
from harness.execution.grid import Variant
from harness.execution.job import Job
from harness.execution.loader import Loader
from harness.execution.plan import Plan
from harness.execution.progress import ProgressDisplay
from harness.trackers.inputs.reads import PACKAGE, is_hint, merge
from harness.trackers.portable.costs import largest
from harness.wording import listed
from harness.workspace.evidence import RunEvidence
from harness.workspace.result_set import ResultSet
from harness.workspace.store import Workspace
from harness.workspace.trajectory import UNIT_COLUMN

log = logging.getLogger(__name__)

COST = "cost"


@dataclass
class Session:
    variant: Variant
    plan: Plan
    workspace: Workspace
    force: bool = False
    failed: list[str] = field(default_factory=list)
    has_loaded: bool = False
    _cost: dict[str, int] = field(default_factory=dict)
    _added: list[str] = field(default_factory=list)
    _before_failures: list[str] = field(default_factory=list)
    _underway: dict[str, Job] = field(default_factory=dict)
    _last_provenance: Any = None
    _has_printed: bool = False
    _has_doubt: bool = False
    """A hint has changed during the run."""

    @property
    def label(self) -> str:
        return self.variant.label

    def run(self, loader: Loader, names: list[str]) -> ResultSet:
        load_log = self.workspace.load_log_file(self.label)
        try:
            replayer = loader.replayer(self.label, self.plan)
            self.has_loaded = True
            self.plan = replayer.plan = self.plan.for_tracker(self.label, replayer.facts.needs)
            self.failed += [name for name in names if name in self.plan.problems]
            for name in self.failed:
                log.error("%s cannot run on %s: %s", self.label, name, self.plan.problems[name])
            names = [name for name in names if name not in self.failed]
            load_log.unlink(missing_ok=True)
            identity, gpu = replayer.facts.identity, replayer.facts.provenance.get("gpu")
            if identity.precision or identity.device != "cpu":
                log.info("%s: on %s.", self.label, ", ".join(filter(None, [identity.device, gpu, identity.precision])))
            manifest = self.plan.manifest(self.label, replayer.facts, replayer.executor.setup)
            manifest.provenance |= (grid := self.variant.provenance(identity))
            opened = open_set(self.workspace, manifest, replayer, names, self.force)
            if not grid.items() <= opened.results.manifest.provenance.items():  # it was first run by itself
                with opened.results.updating() as stored:
                    stored.provenance |= grid
            self._fill(opened, replayer, names)
            return opened.results
        except LoadFailure as failure:
            files.write_text(load_log, f"{failure.output}\n{failure}\n")
            raise HarnessError(f"{self.label} cannot be loaded: {failure}. See {load_log}") from failure

    def _fill(self, opened: OpenSet, replayer: Replayer, names: list[str]) -> None:
        results = opened.results
        missing = [name for name in names if not results.has(name)]
        if not missing:
            state = f"all {len(names)} sequences are already done" if names else "this shard has no sequence"
            log.info("%s: %s.", self.label, state)
            return
        if len(missing) < len(names):
            log.info("%s: %d of %d sequences are already done.", self.label, len(names) - len(missing), len(names))
        if not opened.is_new and (opened.probe is None or replayer.facts.may_remember):
            probe = replayer.probe(missing)
            if probe and opened.probe is None:
                results.save_probe(probe)
                opened.probe, opened.reference = probe, (self.plan.job(probe.evidence.sequence), probe.evidence)
        for name in missing:
            if name in replayer.failures:
                self._store(replayer.failures[name], self.plan.job(name), opened, replayer)
        try:
            self._run(opened, replayer, missing)
            self._confirm(opened, replayer)
            self._count(opened, replayer)
        finally:
            self._record_cost(results)
        if self._has_printed:
            log.info("%s: what it printed is in %s", self.label, results.log_file(names[0]).parent)

    def _run(self, opened: OpenSet, replayer: Replayer, names: list[str]) -> None:
        efo.unit()  # measured now, so that it and the tracker do not slow each other down
        lengths = {name: self.plan.lengths[name] for name in names if name not in self.failed}
        executor = replayer.executor
        # A bar would draw over a debugger's prompt.
        with ProgressDisplay(self.label, lengths, allows_bar=executor.setup.workers != 0) as display:
            for event in executor.run(self._jobs(list(lengths), opened.results), len(lengths)) if lengths else ():
                if isinstance(event, Progress):
                    display.show(event)
                else:
                    self._store(event, self._underway.pop(event.sequence), opened, replayer)
                    display.finish(event.sequence)
        done = len(set(names) - set(self.failed))
        log.info("%s: finished %d of %d sequences (%s).", self.label, done, len(names), display.summary)

    def _confirm(self, opened: OpenSet, replayer: Replayer) -> None:
        """The tracker must end as it began, or something that nobody saw has changed it on the way."""
        facts, results, probe = replayer.facts, opened.results, opened.probe
        if not (self._added and probe and opened.reference) or (facts.identity.weights and not facts.may_remember):
            return

        def differs(job: Job, evidence: RunEvidence | None) -> bool:
            if evidence and facts.identity.device != "cpu":  # each GPU's library chooses its own kernels
                evidence = replace(evidence, machine="")
            return evidence is None or bool(replayer.difference(job, evidence, probe))

        def own_start_differs(name: str) -> bool:
            return differs(self.plan.job(name), results.evidence(name))

        if self._has_doubt:
            replayer.executor.renew()
        try:
            # A worker that failed took its memory with it, so what it stored last is put to a new one.
            if not (
                differs(*opened.reference) or any(map(own_start_differs, self._before_failures * facts.may_remember))
            ):
                return
            if not replayer.executor.setup.reloads and replayer.isolate() and not differs(*opened.reference):
                results.withdraw(added := self._added.copy())
                replayer.say_isolated()
                self._added.clear()
                return self._run(opened, replayer, added)
            # A sequence whose start it no longer repeats was run before the change.
            later = [name for name in self._added if not own_start_differs(name)]
        except ReplayFailure as failure:
            log.warning("%s failed on its closing replay of %s: %s", self.label, failure.outcome.sequence, failure)
            return
        complaint = (
            f"{self.label} changed while it was running: it no longer repeats the start of {opened.reference[0].name}."
        )
        if not later and (probe.spread or facts.takes_batches):  # it may be chance, or state that is its own affair
            return log.warning("%s", complaint)
        later = later or self._added
        raise HarnessError(
            f"{complaint} The boxes of {listed(later)} were moved to {results.withdraw(later)}. Run again."
        )

    def _count(self, opened: OpenSet, replayer: Replayer) -> None:
        """Last, and in a run of its own, so that it can change no box and no time."""
        is_counted = {"parameters", "flops"} & opened.results.manifest.provenance.get(COST, {}).keys()
        if self._added and opened.reference and f"{PACKAGE} torch" in opened.known and not is_counted:
            try:
                self._cost = replayer.count(*opened.reference) | self._cost
            except ReplayFailure as failure:
                log.info("%s: its parameters and FLOPs could not be counted (%s).", self.label, failure)

    def _record_cost(self, results: ResultSet) -> None:
        if self._cost:
            with results.updating() as manifest:
                manifest.provenance[COST] = largest(manifest.provenance.get(COST, {}), self._cost)

    def _jobs(self, names: list[str], results: ResultSet) -> Iterator[Job]:
        for name in names:
            if not results.has(name):  # another run may have finished it meanwhile
                self._underway[name] = self.plan.job(name)
                yield self._underway[name]

    def _store(self, outcome: Outcome, job: Job, opened: OpenSet, replayer: Replayer) -> None:
        name, results = outcome.sequence, opened.results
        self._record(outcome.provenance, results)
        log_file = results.log_file(name)
        if outcome.error:
            self.failed.append(name)
            self._before_failures = self._added[-1:]
            files.write_text(log_file, f"{outcome.output}\n{name} failed: {outcome.error}\n".lstrip())
            log.error("%s failed on %s: %s. See %s", self.label, name, outcome.error.rstrip("."), log_file)
            return
        for key in merge(opened.known, outcome.reads):
            if not is_hint(key):
                raise replayer.changed_meanwhile(key)
            self._has_doubt = True
        for run in outcome.runs:
            run.values[UNIT_COLUMN] = np.full(len(run.regions), np.nan)
            run.values[UNIT_COLUMN][0] = outcome.efo_unit or efo.unit()
        replayer.note(outcome.reads)
        own_reads = dict((replayer.earlier_reads | outcome.reads).items() - results.manifest.inputs.items())
        evidence = self.plan.evidence(job, replace(outcome, reads=own_reads), replayer.facts.batch_size > 1)
        results.add(job.sequence, outcome.runs, replace(evidence, stored_at=time.time()))
        self._added.append(name)
        self._cost = largest(self._cost, outcome.cost)
        if outcome.output:
            self._has_printed = True
            files.write_text(log_file, outcome.output)
        else:
            log_file.unlink(missing_ok=True)

    def _record(self, provenance: dict[str, Any], results: ResultSet) -> None:
        if provenance and provenance != self._last_provenance:
            with results.updating() as manifest:
                manifest.record(provenance | {"annotations": self.plan.annotations_digest[:16]})
            self._last_provenance = provenance
