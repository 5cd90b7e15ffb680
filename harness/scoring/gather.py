"""Collects what a report covers, from the workspace and from other toolkits' folders."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from harness import registry
from harness.datasets.dataset import Dataset, match_names, open_dataset
from harness.datasets.sequence import Sequence
from harness.errors import HarnessError, UsageError, unknown
from harness.geometry.overlap import OVERLAP_RULES
from harness.protocols.protocol import Protocol
from harness.results.foreign import find_results
from harness.results.result_set import ResultSet
from harness.results.workspace import Workspace
from harness.scoring.entry import Entry


def gather(
    workspace: Workspace,
    *,
    dataset: str | None = None,
    data: str | Path | None = None,
    protocol: str | None = None,
    results: Iterable[str | Path] = (),
    trackers: Iterable[str] = (),
    sequences: Iterable[str] | None = None,
    common: bool = False,
    overlap: str | None = None,
) -> list[Entry]:
    """The arguments are those of `harness report`."""
    folders = [Path(folder).expanduser() for folder in results]
    if (folders or data) and not dataset:
        raise UsageError("--results and --data need --dataset.")
    if overlap and overlap not in OVERLAP_RULES:
        raise unknown("overlap rule", overlap, OVERLAP_RULES)
    stored = workspace.shown()
    if dataset and all(item.manifest.dataset != dataset for item in stored):
        dataset = registry.find("dataset", dataset).name
    copy = open_dataset(dataset, data) if dataset and folders else None
    if copy and not protocol:
        protocol = copy.benchmark.protocol
    chosen = registry.find("protocol", protocol) if protocol else None

    parse = functools.cache(Sequence.from_json)  # trackers mostly share their annotations
    entries = [
        _stored_entry(item, parse)
        for item in stored
        if dataset in (None, item.manifest.dataset)
        and (chosen is None or chosen.name == item.manifest.protocol)
        and not (data and item.manifest.is_own_data and Path(item.manifest.data or "") != Path(data).resolve())
    ]
    if copy and chosen:
        entries += _foreign_entries(copy, chosen, folders)
    if not entries:
        wanted = " ".join(filter(None, [dataset, protocol]))
        raise HarnessError(f"{workspace.root} holds no {wanted + ' ' if wanted else ''}results. See `harness run`.")

    entries = _of_trackers(entries, list(trackers))
    if sequences is not None:
        names = set(match_names(sequences, [name for entry in entries for name in entry.sequences]))
        entries = [_limited_to(entry, names) for entry in entries]
    if common:
        entries = _on_common_sequences(entries)
    if overlap:
        entries = [_with_overlap(entry, overlap) for entry in entries]
    return [entry for entry in entries if entry.sequences]


def _stored_entry(results: ResultSet, parse: Callable[[str], Sequence]) -> Entry:
    manifest = results.manifest
    finished = [name for name in results.finished() if not manifest.is_own_data or name in manifest.catalog]
    return Entry(
        manifest.label,
        manifest.dataset,
        registry.find("protocol", manifest.protocol),
        results.rules,
        finished,
        manifest.catalog,
        manifest.total_sequences,
        lambda name: parse(results.annotation_file(name).read_text(encoding="utf-8")),
        results.read,
        manifest.identity.get("params", {}),
        manifest.max_frames,
        manifest.batched,
        manifest.data,
        manifest.is_own_data,
        manifest.provenance,
    )


def _foreign_entries(copy: Dataset, protocol: Protocol, folders: list[Path]) -> list[Entry]:
    annotations, rules, entries = functools.cache(copy.annotations), copy.benchmark.rules, []
    for folder in folders:
        found = find_results(folder, copy.names, protocol, rules)
        if not found:
            raise HarnessError(
                f"No subfolder of {folder} holds {protocol.name} results for {copy.benchmark.name}. "
                "--results takes a folder with one subfolder for each tracker."
            )
        entries += [
            Entry(
                item.label, copy.benchmark.name, protocol, rules, sorted(item.paths), copy.catalog,
                copy.total_sequences, annotations, item.read,
                data=str(copy.root) if copy.root else None, is_own_data=copy.is_own_data,
            )
            for item in found
        ]  # fmt: skip
    return entries


def _of_trackers(entries: list[Entry], labels: list[str]) -> list[Entry]:
    known = [entry.tracker for entry in entries]
    for label in labels:
        if label not in known:
            raise unknown("tracker", label, known)
    return [entry for entry in entries if not labels or entry.tracker in labels]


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
    return replace(entry, rules=replace(entry.rules, overlap=overlap, clip=entry.rules.clip or overlap != "exact"))
