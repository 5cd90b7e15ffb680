"""The results that a report's options and its configuration choose, under the names that it gives them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from harness import registry
from harness.errors import HarnessError, UsageError, unknown
from harness.reporting.config import BenchmarkChoice, Config
from harness.reporting.tables.quoted import Quotation
from harness.scoring.entry import Entry
from harness.scoring.gather import Omissions, gather
from harness.workspace.store import Workspace


def chosen_benchmarks(
    config: Config, datasets: list[str], options: dict[str, Any], workspace: Workspace
) -> list[BenchmarkChoice]:
    """`--dataset` picks among those of the configuration, and the other options override its keys."""
    if not datasets and len(config.benchmarks) != 1 and (options["data"] or options["results"]):
        raise UsageError("--results and --data need --dataset.")
    chosen = [replace(item, dataset=proper_name(item.dataset, workspace)) for item in config.benchmarks]
    if datasets:
        names = dict.fromkeys(proper_name(name, workspace) for name in datasets)
        chosen = [
            item for name in names for item in [own for own in chosen if own.dataset == name] or [BenchmarkChoice(name)]
        ]
    return [replace(item, **{key: value for key, value in options.items() if value}) for item in chosen]


def proper_name(dataset: str, workspace: Workspace) -> str:
    """For an alias. Stored results outlive the plugin that registered their dataset."""
    try:
        return registry.find("dataset", dataset).name
    except UsageError:
        if any(item.manifest.dataset == dataset for item in workspace.result_sets()):
            return dataset
        raise


def chosen_entries(
    workspace: Workspace,
    config: Config,
    options: dict[str, Any],
    trackers: list[str],
    common: bool,
    quoted: list[Quotation],
    omissions: Omissions,
) -> list[Entry]:
    """A benchmark without results costs only its own columns."""
    listed = [item.shown_as for item in config.trackers] + [name for _, name in config.references()]
    labels = [label for name in trackers or listed * config.only_listed for label in config.labels_of(name)]
    calls = [{key: getattr(item, key) for key in ("dataset", *options)} for item in config.benchmarks] or [options]
    is_lenient = len(calls) > 1 or bool(config.trackers)
    entries: list[Entry] = []
    for call in calls:
        found = gather(
            workspace, **call, trackers=labels, common=common, omissions=omissions, is_one_of_several=is_lenient
        )
        dataset = call.get("dataset")
        if not (found or trackers or any(item.dataset == dataset for item in quoted)):
            omissions.errors.append(f"There are no results to report for {dataset or workspace.root}.")
        entries += found
    names = {config.name_of(entry.tracker) for entry in entries}
    for name in trackers:
        if config.name_of(name) not in names and not (omissions.errors or omissions.empty):
            raise unknown("tracker", name, names | {item.manifest.label for item in workspace.shown()} - {name})
    if not entries:
        raise HarnessError("\n".join([*omissions.errors, *omissions.empty]) or "There are only quoted scores.")
    omissions.errors[:] = dict.fromkeys(omissions.errors)
    return entries


def renamed(entries: list[Entry], config: Config) -> list[Entry]:
    seen: dict[tuple[Any, ...], Entry] = {}
    for entry in entries:
        name = config.name_of(entry.tracker)
        first = seen.setdefault((name, entry.dataset, entry.protocol.name), entry)
        if first.tracker != entry.tracker:
            raise UsageError(
                f"trackers: {first.tracker} and {entry.tracker} would both be {name!r} on {entry.dataset}. Rename one."
            )
    return [replace(entry, tracker=config.name_of(entry.tracker)) for entry in entries]


def misnamed(config: Config, labels: Iterable[str], quoted: list[Quotation]) -> list[str]:
    """A line for each tracker that the configuration names, and that the report does not have."""
    measured = {name for label in labels for name in (label, config.name_of(label))}
    known = measured | {item.tracker for item in quoted}
    return [
        f"trackers[{number}].label: {unknown('tracker', label, known)}"
        for number, item in enumerate(config.trackers, 1)
        for label in item.labels
        if label not in known
    ] + [f"{key}: {unknown('tracker', name, measured)}" for key, name in config.references() if name not in measured]
