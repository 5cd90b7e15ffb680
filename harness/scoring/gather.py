"""Collects what a report covers, from the workspace and from other toolkits' folders."""

import logging
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness import registry
from harness.arguments import one_or_many, sequence_names
from harness.datasets.benchmark import Rules
from harness.datasets.contents import FramesDigest, copy_key
from harness.datasets.dataset import Dataset, match_names, open_dataset
from harness.datasets.sequence import Sequence
from harness.errors import HarnessError, UsageError, unknown
from harness.foreign.first_rows import in_the_truths_numbering
from harness.foreign.results import find_trackers
from harness.geometry.overlap import OVERLAP_RULES
from harness.protocols.protocol import Protocol
from harness.scoring.annotation_cache import read_once
from harness.scoring.corrections import CurrentAnnotations
from harness.scoring.entry import Entry
from harness.scoring.toolkits import TOOLKITS, as_in_pytracking, with_missing_files
from harness.wording import listed
from harness.workspace.dataset_copies import find_dataset
from harness.workspace.result_set import ResultSet
from harness.workspace.store import Workspace
from harness.workspace.trajectory import Trajectory

log = logging.getLogger(__name__)


@dataclass
class Omissions:
    """What a report was asked for and does not show, in words."""

    errors: list[str] = field(default_factory=list)
    """Results that are there but could not be scored."""
    empty: list[str] = field(default_factory=list)
    """Runs with nothing to score."""


def gather(
    workspace: Workspace,
    *,
    dataset: str | None = None,
    data: str | Path | None = None,
    protocol: str | None = None,
    results: str | Path | Iterable[str | Path] = (),
    trackers: str | Iterable[str] = (),
    sequences: str | Iterable[str] | None = None,
    common: bool = False,
    overlap: str | None = None,
    rules: str | None = None,
    omissions: Omissions | None = None,
    is_one_of_several: bool = False,
) -> list[Entry]:
    """The arguments are those of `harness report`. Without `omissions` to record it in, an error is raised.

    A dataset that `is_one_of_several` may lack some of the trackers, or all.
    """
    given = [results] if isinstance(results, str | Path) else results
    folders = list(dict.fromkeys(Path(folder).expanduser().resolve() for folder in given))
    labels, names = one_or_many(trackers), sequence_names(sequences)
    if (folders or data) and not dataset:
        raise UsageError("--results and --data need --dataset.")
    if overlap and overlap not in OVERLAP_RULES:
        raise unknown("overlap rule", overlap, OVERLAP_RULES)
    if rules and rules not in TOOLKITS:
        raise unknown("toolkit for --rules", rules, TOOLKITS)
    shown = workspace.shown(labels)
    stored = shown + _fruitless(workspace)
    if dataset and all(item.manifest.dataset != dataset for item in stored):
        dataset = registry.find("dataset", dataset).name
    copy = find_dataset(workspace, dataset, data) if dataset and folders else None
    if copy and not protocol:
        protocol = copy.benchmark.protocol
    chosen = registry.find("protocol", protocol) if protocol else None
    place = str(Path(data).expanduser().resolve()) if data else None
    if place and not Path(place).is_dir():
        raise UsageError(f"{place} is not a folder.")

    stored = [
        item
        for item in stored
        if dataset in (None, item.manifest.dataset) and (chosen is None or chosen.name == item.manifest.protocol)
    ]
    if place:
        stored = _made_on(place, stored)
    foreign = _foreign_entries(copy, chosen, folders) if copy and chosen else []
    if copy and copy.benchmark.rules.missing_files == "zeros" and not (rules or copy.benchmark.rules.hidden_truth):
        foreign = [with_missing_files(entry, copy.names) for entry in foreign]
    if not (stored or foreign or is_one_of_several):
        wanted = " ".join(filter(None, [dataset, protocol]))
        raise HarnessError(f"{workspace.root} holds no {wanted + ' ' if wanted else ''}results. See `harness run`.")
    known = [item.manifest.label for item in stored] + [entry.tracker for entry in foreign]
    for label in labels:
        if label not in known and not is_one_of_several:
            raise unknown("tracker", label, known)

    left_out = omissions or Omissions()
    left_out.errors += [
        f"{folder} is not scored: its manifest is damaged. It may be its tracker's newest run."
        for folder in workspace.damaged(labels, dataset)
    ]
    entries = _stored_entries([item for item in stored if item.manifest.label in (labels or known)], place, left_out)
    entries += [
        replace(entry, notes=[]) if labels else entry for entry in foreign if entry.tracker in (labels or known)
    ]
    if names and entries:
        entries = _on_sequences(entries, names, left_out)
    entries = [_with_first_rows_read(entry) for entry in _up_to_date(entries, left_out)]
    if rules:
        others = [describe(e.tracker, e.dataset, e.protocol.name) for e in entries if e.protocol.family != "one-pass"]
        left_out.empty += [f"{who} is left out: {rules} scores only one-pass results." for who in others]
        entries = [as_in_pytracking(entry) for entry in entries if entry.protocol.family == "one-pass"]
    if (left_out.errors and not omissions) or not (entries or is_one_of_several):
        raise HarnessError([*left_out.errors, *left_out.empty][0])
    if common:
        entries = _on_common_sequences(entries)
    return [_with_overlap(entry, overlap) for entry in entries] if overlap else entries


def describe(label: str, dataset: str, protocol: str) -> str:
    return f"{label} on {dataset}, {protocol}"


def _made_on(place: str, stored: list[ResultSet]) -> list[ResultSet]:
    """A folder of one's own with other contents is another dataset. That is no surprise unless the first is gone."""
    elsewhere = [item for item in stored if item.manifest.is_own_data and item.manifest.data != place]
    others = [item for item in elsewhere if not _is_copy(place, item)]
    for gone in sorted({str(item.manifest.data) for item in others}):
        if not Path(gone).is_dir():
            log.warning("Results that were made on %s are left out. To score them, omit --data.", gone)
    return [item for item in stored if item not in others]


def _is_copy(place: str, results: ResultSet) -> bool:
    with suppress(HarnessError):
        copy, limit = open_dataset(results.manifest.dataset, place), results.manifest.max_frames or math.inf
        return results.manifest.copy_key == copy_key(copy) and all(
            FramesDigest(*item.frames).fits(frames := copy.layout.frames(item.sequence), int(min(len(frames), limit)))
            for item in results.all_evidence()
        )
    return False


def _fruitless(workspace: Workspace) -> list[ResultSet]:
    """Newest runs that have no result yet. Older results may stand in for them, but not in silence."""
    newest = {item.manifest.slot: item for item in reversed(workspace.result_sets())}
    return [item for item in newest.values() if not item.finished()]


def _stored_entries(stored: list[ResultSet], data: str | None, omissions: Omissions) -> list[Entry]:
    parse = read_once(Sequence.from_json)
    entries = []
    for item in stored:
        manifest = item.manifest
        who = describe(manifest.label, manifest.dataset, manifest.protocol)
        finished = item.scorable()
        if not finished:
            omissions.empty.append(f"The newest run of {who} has finished no sequence.")
            continue
        try:
            entries.append(_stored_entry(item, finished, data, parse))
        except HarnessError as error:
            omissions.errors.append(f"{who} is not scored: {error}")
    return entries


def _stored_entry(results: ResultSet, finished: list[str], data: str | None, parse: Callable[[str], Sequence]) -> Entry:
    def annotations(name: str) -> Sequence:
        try:
            return parse(results.stored_annotations(name))
        except (ValueError, KeyError, TypeError) as error:
            raise HarnessError(f"{results.annotation_file(name)} is damaged ({error}).") from error

    def runs(name: str) -> list[Trajectory]:
        return [run.remarked(*remarks.get(name, ())) for run in results.read(name)]

    results.all_reads()
    manifest = results.manifest
    provenance = dict(manifest.provenance)
    remarks = provenance.pop("remarks", {})
    return Entry(
        manifest.label,
        manifest.dataset,
        registry.find("protocol", manifest.protocol),
        _with_todays_rules(results),
        finished,
        manifest.catalog,
        manifest.total_sequences,
        annotations,
        runs,
        manifest.identity.get("params", {}),
        manifest.max_frames,
        manifest.batched,
        data or manifest.data,
        manifest.is_own_data,
        provenance,
        results.unfinished(),
        _lacking(manifest.catalog, finished),
        origin=manifest.data if manifest.is_own_data and manifest.data else "workspace",
        is_foreign="imported_from" in provenance,
        is_stored=True,
        registered_name=manifest.identity.get("tracker", ""),
    )


def _with_todays_rules(results: ResultSet) -> Rules:
    """Those that were not known on its day, and the rule for a lost target, which decides no box."""
    stored, manifest = results.rules, results.manifest
    today = next((item.rules for item in registry.described("dataset") if item.name == manifest.dataset), stored)
    unknown_then = {name: value for name, value in vars(today).items() if name not in manifest.rules}
    return replace(
        replace(stored, **unknown_then), repeat_previous_box=stored.repeat_previous_box and today.repeat_previous_box
    )


def _lacking(catalog: Iterable[str], present: Iterable[str]) -> list[str]:
    return sorted(set(catalog).difference(present))


def _up_to_date(entries: list[Entry], omissions: Omissions) -> Iterator[Entry]:
    annotations = CurrentAnnotations()
    for entry in entries:
        who = describe(entry.tracker, entry.dataset, entry.protocol.name)
        try:
            current, outdated = annotations.applied_to(entry) if entry.is_stored else (entry, {})
        except HarnessError as error:
            omissions.errors.append(f"{who} is not scored: {error}")
            continue
        by_reason = defaultdict(list)
        for name, reason in outdated.items():
            by_reason[reason].append(name)
        if outdated:
            reasons = " ".join(f"{listed(names)}: {reason}" for reason, names in by_reason.items())
            omissions.errors.append(f"{who} must be run again, and is not scored, on {reasons}")
        if current.sequences:
            yield current


def _with_first_rows_read(entry: Entry) -> Entry:
    def runs(name: str) -> list[Trajectory]:
        return in_the_truths_numbering(
            entry.runs(name), entry.annotations(name), entry.protocol, entry.rules.pixel_base, entry.is_own_data
        )

    return replace(entry, runs=runs) if entry.is_foreign else entry


def _foreign_entries(copy: Dataset, protocol: Protocol, folders: list[Path]) -> list[Entry]:
    annotations = read_once(lambda name: protocol.staged(copy.annotations(name)))
    return [
        Entry(
            item.label, copy.benchmark.name, protocol, copy.benchmark.rules, sorted(item.paths), catalog,
            total, annotations, item.read, data=str(copy.root) if copy.root else None,
            is_own_data=copy.is_own_data, origin=str(folder), is_foreign=True,
            missing=_lacking(catalog, item.paths), notes=list(item.passed_over),
        )
        for folder in folders
        for item in find_trackers(folder, copy, protocol)
        for catalog, total in [copy.counted(protocol.name, item.paths)]
    ]  # fmt: skip


def _on_sequences(entries: list[Entry], wanted: Iterable[str], omissions: Omissions) -> list[Entry]:
    names = set(match_names(wanted, [name for entry in entries for name in entry.sequences + entry.unfinished]))
    limited = []
    for entry in entries:
        # A sequence that was asked for by name and is not there is as good as failed.
        owed = sorted(names.intersection([*entry.catalog, *entry.unfinished]).difference(entry.sequences))
        if names.intersection(entry.sequences):
            limited.append(replace(_limited_to(entry, names), unfinished=owed, missing=None))
        elif owed:
            who = describe(entry.tracker, entry.dataset, entry.protocol.name)
            omissions.empty.append(f"{who} has no result for {listed(owed)}.")
    return limited


def _limited_to(entry: Entry, names: set[str]) -> Entry:
    return replace(entry, sequences=[name for name in entry.sequences if name in names])


def _on_common_sequences(entries: list[Entry]) -> list[Entry]:
    rivals = defaultdict(list)
    for entry in entries:
        rivals[entry.dataset, entry.protocol.name, entry.max_frames, entry.is_own_data and entry.data].append(entry)
    limited = []
    for group in rivals.values():
        shared = set.intersection(*(set(entry.sequences) for entry in group))
        if not shared:
            labels = ", ".join(entry.tracker for entry in group)
            raise HarnessError(f"{labels} share no sequence of {group[0].dataset}. Choose some with --tracker.")
        limited += [_limited_to(entry, shared) for entry in group]
    return limited


def _with_overlap(entry: Entry, overlap: str) -> Entry:
    rules = replace(entry.rules, overlap=overlap, clip=entry.rules.clip or overlap != "exact")
    return entry if overlap == entry.rules.overlap else replace(entry, rules=rules, has_own_overlap=False)
