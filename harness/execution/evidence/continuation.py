"""Finds the stored results that a run may continue: those whose identity it has, and whose start it repeats."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

from harness.digests import text_digest
from harness.execution.evidence import openings
from harness.execution.evidence.replay import Replayer, ReplayFailure
from harness.execution.job import Job
from harness.execution.plan import Plan
from harness.trackers.identity import without_paths
from harness.trackers.inputs.reads import ARRAYS_HINT, Reads, changes, is_hint, merge
from harness.wording import listed
from harness.workspace.evidence import Probe, RunEvidence
from harness.workspace.manifest import Manifest
from harness.workspace.result_set import ResultSet
from harness.workspace.store import Workspace

log = logging.getLogger(__name__)

FORCED = "forced"


@dataclass
class OpenSet:
    results: ResultSet
    known: Reads
    """All that the set's tracker has read."""
    probe: Probe | None = None
    reference: tuple[Job, RunEvidence] | None = None
    """An opening that the tracker must repeat for as long as it adds to the set."""
    is_new: bool = False


class Differs(Exception):
    """Its arguments say which evidence."""


def open_set(workspace: Workspace, manifest: Manifest, replayer: Replayer, names: list[str], force: bool) -> OpenSet:
    """`names` are this run's share. With `force`, it joins only what other shards of a forced run have begun."""
    reasons: dict[Path, tuple[str, ...]] = {}
    rivals = _rivals(workspace, manifest, replayer.plan)
    shown = next((old for old in rivals if old.finished()), None)
    probe, is_probed, opened = None, False, None
    while not opened:
        # A run that failed everywhere must not stand in the way of one that is finished.
        for old in sorted(rivals, key=lambda old: not (old.finished() or FORCED in old.manifest.provenance)):
            if old.folder not in reasons and not opened:
                try:
                    if force and (FORCED not in old.manifest.provenance or any(map(old.has, names))):
                        raise Differs
                    opened = _checked(old, manifest, replayer)
                except Differs as differs:
                    reasons[old.folder] = differs.args
        if not (opened or is_probed):
            # The same sequence in every shard, so that each can repeat the others'.
            probe, is_probed = replayer.probe([*replayer.plan.share(1, 1)[:1], *names]), True
        with workspace.choosing():
            rivals = _rivals(workspace, manifest, replayer.plan)  # another shard may have begun a set meanwhile
            if opened:
                opened.results.continued(manifest)
            elif all(old.folder in reasons for old in rivals):
                opened = _new(workspace, manifest, replayer, probe, force)
    for old in (old for old in rivals if old.manifest.slot != manifest.slot):
        with old.updating() as stored:  # copies are one dataset, which lies where it was last seen
            stored.data = manifest.data
    if shown and shown.folder != opened.results.folder:
        found = reasons.get(shown.folder)
        what = f"Going back to {opened.results.address}" if opened.results.finished() else "Running afresh"
        why = f"changed: {listed(list(found))}. " if found else ""
        log.warning("%s: %s%s; the other results stay as %s.", manifest.label, why, what, shown.address)
    return opened


def _rivals(workspace: Workspace, manifest: Manifest, plan: Plan) -> list[ResultSet]:
    """A set from another folder of one's own is one only if this folder has the frames and the truth that it had."""
    return [
        old
        for old in workspace.rivals(manifest)
        if old.manifest.slot == manifest.slot
        or all(plan.holds(item.sequence) and not plan.data_difference(item) for item in old.all_evidence())
    ]


def _new(workspace: Workspace, manifest: Manifest, replayer: Replayer, probe: Probe | None, force: bool) -> OpenSet:
    if force:
        manifest.provenance[FORCED] = True
    if probe is None:
        return OpenSet(workspace.new_set(manifest), dict(manifest.inputs), is_new=True)
    evidence = probe.evidence
    facts = [
        manifest.slot[:-1],
        without_paths(manifest.identity),
        sorted(value or "" for key, value in evidence.reads.items() if not is_hint(key)),
        [evidence.annotations, evidence.frames[0], None if probe.spread else [step[:3] for step in evidence.opening]],
    ]
    results = workspace.new_set(manifest, probe, text_digest(repr(facts)))
    return OpenSet(results, dict(evidence.reads), probe, (replayer.plan.job(evidence.sequence), evidence), True)


def _checked(old: ResultSet, manifest: Manifest, replayer: Replayer) -> OpenSet:
    """Raises `Differs` at the first kind of evidence that does, the cheapest first."""
    finished, probe = old.finished(), old.probe()
    stored = [evidence for name in finished if (evidence := old.evidence(name))]
    if len(stored) < len(finished) or (finished and not probe):
        raise Differs("what the stored results depend on is not recorded")
    if found := manifest.differences(old.manifest):
        raise Differs(*found)
    known = dict(old.manifest.inputs)
    if probe is None:
        _compare_reads(known, replayer.facts.reads, replayer)
        return OpenSet(old, known)
    plan = replayer.plan
    usable = _with_same_data(old, [evidence for evidence in stored if plan.holds(evidence.sequence)], replayer)
    if plan.holds(probe.evidence.sequence) and not plan.data_difference(probe.evidence):
        usable.insert(0, probe.evidence)
    for evidence in [probe.evidence, *usable]:
        if mixed := [key for key in merge(known, evidence.reads) if not is_hint(key)]:
            raise Differs(*map(replayer.facts.surroundings.describe, mixed))
    _compare_reads(known, replayer.facts.reads, replayer)

    # The latest sequence is the one most in doubt, as a run that was cut off made no closing replay.
    evidence = max((item for item in usable if item.machine), key=lambda item: item.stored_at, default=None)
    evidence = evidence or (usable[0] if usable else probe.evidence)
    job = plan.job(evidence.sequence) if usable else plan.job_in(old.manifest, evidence)
    if job is None:
        raise Differs("the data, which holds none of the stored sequences")
    try:
        played = replayer.first_play(job, evidence)
        doubts = _compare_reads(known, played.reads, replayer)
        if found_in_replay := replayer.difference(job, evidence, probe, played):
            raise Differs(f"the replay of {job.name} gave {found_in_replay}")
        if doubts:
            # Only another processor could explain other weights, by rounding as they are prepared.
            if ARRAYS_HINT in doubts and openings.same_processor(old.manifest.provenance, played.provenance):
                raise Differs(replayer.facts.surroundings.describe(ARRAYS_HINT))
            _settle(doubts, old, probe, usable, openings.machine_of(played.provenance), known, replayer)
    except ReplayFailure as failure:
        raise Differs(f"the replay of {failure.outcome.sequence} failed ({failure})") from failure
    known |= {key: value for key, value in played.reads.items() if is_hint(key) and known.get(key)}
    return OpenSet(old, known, probe, (job, evidence))


def _with_same_data(old: ResultSet, stored: list[RunEvidence], replayer: Replayer) -> list[RunEvidence]:
    changed: dict[str, list[str]] = {}
    for evidence in stored:
        if part := replayer.plan.data_difference(evidence, old):
            changed.setdefault(part, []).append(evidence.sequence)
    if changed:
        raise Differs(*(f"the {part} of {listed(names)}" for part, names in changed.items()))
    return stored


def _compare_reads(known: Reads, seen: Reads, replayer: Replayer) -> list[str]:
    """Return the hints that differ."""
    found = changes(known, seen, replayer.facts.surroundings)
    if found.certain:
        raise Differs(*dict.fromkeys(map(replayer.facts.surroundings.describe, found.certain)))
    return found.possible


def _settle(
    doubts: list[str], old: ResultSet, probe: Probe, usable: list[RunEvidence], machine: str, known: Reads,
    replayer: Replayer,
) -> None:  # fmt: skip
    """Something differs that may matter only late, so a whole run is repeated, where that can be expected."""
    plan, describe = replayer.plan, replayer.facts.surroundings.describe
    whole = [item.sequence for item in usable if item.machine == machine and old.has(item.sequence)]
    if not whole or probe.spread or plan.protocol.is_timed or old.manifest.batched:
        return
    name = whole[0]
    log.info("%s: repeating %s, to see whether this matters: %s.", replayer.label, name, describe(doubts[0]))
    outcome = replayer.run(replace(plan.job(name), most_runs=1))
    _compare_reads(known, outcome.reads, replayer)
    stored = {(run.target, run.key): run.regions for run in old.read(name)}
    if not all(openings.are_same(stored.get((run.target, run.key)), run.regions) for run in outcome.runs):
        raise Differs(*map(describe, doubts), f"the replay of {name} gave other boxes")
