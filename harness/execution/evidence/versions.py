"""Whether two stored sets, perhaps under two protocols, were made by one version of a tracker."""

from harness.execution.evidence import openings
from harness.trackers.identity import tracker_differences
from harness.trackers.inputs.reads import (
    ABSENT,
    ARRAYS_HINT,
    HINT,
    NEW,
    PACKAGE,
    SERIES,
    VARIABLE,
    Reads,
    is_hint,
    merge,
)
from harness.workspace.result_set import ResultSet


def version_differences(first: ResultSet, second: ResultSet) -> list[str]:
    """In words. Empty if the evidence shows none."""
    found = tracker_differences(first.manifest.identity, second.manifest.identity)
    old, new = first.all_reads(), second.all_reads()
    # Contents count, not paths, and one protocol may have had no need of a file that another read.
    only_old, only_new = (_contents(ours) - _contents(theirs) for ours, theirs in ((old, new), (new, old)))
    found += [key for key, value in new.items() if only_old and value in only_new and key not in old]
    seeds = {results.manifest.identity.get("task", {}).get("seed") for results in (first, second)}
    is_alike = len(seeds) == 1 and openings.same_processor(first.manifest.provenance, second.manifest.provenance)
    found += [
        key.removeprefix("hint ") for key in merge(old, new) if not is_hint(key) or (is_alike and key == ARRAYS_HINT)
    ]
    one, other = first.probe(), second.probe()
    if one and other and len(seeds) == 1 and not found:
        for name in sorted(set(first.finished()) & set(second.finished()))[:1]:
            ours, theirs = first.evidence(name), second.evidence(name)
            if ours and theirs and first.read(name)[0].key == second.read(name)[0].key:
                is_exact = bool(ours.machine) and ours.machine == theirs.machine
                probe = max(one, other, key=lambda item: item.spread)
                if difference := openings.difference(ours.opening, theirs.opening, probe, is_exact):
                    found.append(f"{difference} at the start of {name}")
    return found


def _contents(reads: Reads) -> set[str]:
    files = [value for key, value in reads.items() if value and not key.startswith((HINT, PACKAGE, SERIES, VARIABLE))]
    return {value for value in files if not value.startswith(NEW)} - {ABSENT}
