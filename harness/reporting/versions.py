"""Whether one row of the main table was made by one version of its tracker."""

from harness.reporting.config import Config
from harness.scoring.entry import Entry
from harness.trackers.inputs.reads import FILE, Reads, merge
from harness.workspace.result_set import ResultSet
from harness.workspace.store import Workspace


def mixed_versions(entries: list[Entry], config: Config, workspace: Workspace) -> set[str]:
    """The trackers whose code, weights or files changed between their runs, as when only one benchmark is run again."""
    stored = {results.manifest.slot: results for results in workspace.shown()}
    sets: dict[str, list[ResultSet]] = {}
    for entry in (entry for entry in entries if not entry.is_foreign):
        for label in config.labels_of(entry.tracker):
            slot = label, entry.dataset, entry.protocol.name, entry.max_frames, entry.is_own_data and entry.data
            if slot in stored:
                sets.setdefault(entry.tracker, []).append(stored[slot])
    return {name for name, own in sets.items() if len(own) > 1 and _differ(own)}


def _differ(sets: list[ResultSet]) -> bool:
    known: Reads = {}
    changed = [key for results in sets for key in merge(known, results.all_reads()) if key.startswith(FILE)]
    codes = {(results.manifest.identity.get("source"), results.manifest.identity.get("weights")) for results in sets}
    return bool(changed) or len(codes) > 1
