"""The results that a report's options and its configuration choose, under the names that it gives them."""

from collections.abc import Iterable
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness import registry
from harness.errors import HarnessError, UsageError, unknown
from harness.reporting.config import BenchmarkChoice, Config
from harness.scoring.entry import Entry
from harness.scoring.gather import Omissions, gather
from harness.workspace.several_datasets import Data, requests
from harness.workspace.store import Workspace

if TYPE_CHECKING:
    from harness.reporting.tables.quoted import Quotation

_likeness = attrgetter("tracker", "dataset", "protocol.name", "origin", "rules", "max_frames", "sequences")


def narrowed(config: Config, datasets: list[str], data: Data, options: dict[str, Any], workspace: Workspace) -> Config:
    """`--dataset` picks among the configuration's benchmarks, and the other options override their keys."""
    listed = [replace(item, dataset=_proper_name(item.dataset, workspace)) for item in config.benchmarks]
    strips = [replace(item, dataset=_proper_name(item.dataset, workspace)) for item in config.strips]
    if datasets:
        names = dict.fromkeys(_proper_name(name, workspace) for name in datasets)
        listed = [
            item for name in names for item in [own for own in listed if own.dataset == name] or [BenchmarkChoice(name)]
        ]
        strips = [item for item in strips if item.dataset in names]
    names = dict.fromkeys(item.dataset for item in listed)
    if not names and (data or options["results"]):
        raise UsageError("--results and --data need --dataset.")
    if len(names) > 1 and options["results"]:
        raise UsageError("--results takes one dataset. Give each its `results` in a --config file.")
    given = dict.fromkeys(names, options)
    if data or (len(names) > 1 and options["sequences"]):
        for benchmark, folder, sequences in requests(workspace, names, data, options["sequences"]):
            place = folder and str(Path(folder).expanduser().resolve())
            given[benchmark.name] = options | {"data": place, "sequences": sequences}
    chosen = [replace(item, **{key: own for key, own in given[item.dataset].items() if own}) for item in listed]
    return replace(config, benchmarks=chosen, strips=strips)


def _proper_name(dataset: str, workspace: Workspace) -> str:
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
    quoted: list["Quotation"],
    omissions: Omissions,
) -> list[Entry]:
    """A benchmark without results costs only its own columns."""
    listed = [item.shown_as for item in config.trackers] + [name for _, name in config.references()]
    labels = [label for name in trackers or listed * config.only_listed for label in config.labels_of(name)]
    calls = [{key: getattr(item, key) for key in ("dataset", "data", *options)} for item in config.benchmarks]
    is_lenient = len(calls) > 1 or bool(config.trackers)
    entries: list[Entry] = []
    for number, call in enumerate(calls or [options]):
        found = gather(
            workspace, **call, trackers=labels, common=common, omissions=omissions, is_one_of_several=is_lenient
        )
        place = call.get("dataset") or workspace.root
        if calls:
            _check_has_own_columns(config.benchmarks[number], found, config)
        if not (found or trackers or any(item.dataset == place and not item.is_from_plugin for item in quoted)):
            omissions.errors.append(f"There are no results to report for {place}.")
        if is_lenient:  # a gate must not pass a tracker on a benchmark that it was never run on
            present = {config.name_of(entry.tracker) for entry in found}
            lacking = [name for name in trackers if config.name_of(name) not in present]
            omissions.empty += [f"{name} has no results for {place}." for name in lacking]
        # A dataset that is listed twice, as with two folders of results, has its stored results once.
        earlier = [_likeness(entry) for entry in entries]
        entries += [entry for entry in found if _likeness(entry) not in earlier]
    if is_lenient and trackers and not omissions.errors:
        known = {entry.tracker for entry in entries} | {item.manifest.label for item in workspace.result_sets()}
        for name in trackers:
            if known.isdisjoint(config.labels_of(name)):
                raise unknown("tracker", name, known)
    if not entries:
        raise HarnessError("\n".join([*omissions.errors, *omissions.empty]) or "There are only quoted scores.")
    omissions.errors[:] = dict.fromkeys(omissions.errors)
    return entries


def _check_has_own_columns(choice: BenchmarkChoice, entries: list[Entry], config: Config) -> None:
    """Two subsets of one benchmark would share columns, with the scores of either under the first one's name."""
    for first in map(config.benchmark_of, entries):
        if first in config.benchmarks and (first.sequences != choice.sequences or choice.name not in ("", first.name)):
            raise UsageError(
                f"benchmarks: {choice.dataset} is listed again with other `sequences` or another `name`, but would "
                "share its columns. Give each its `protocol` or `rules`, or make a report for each."
            )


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


def misnamed(config: Config, labels: Iterable[str], quoted: list["Quotation"]) -> list[str]:
    """A line for each tracker that the configuration names, and that the report does not have."""
    measured = {name for label in labels for name in (label, config.name_of(label))}
    known = measured | {item.tracker for item in quoted}
    return [
        f"trackers[{number}].label: {unknown('tracker', label, known)}"
        for number, item in enumerate(config.trackers, 1)
        for label in item.labels
        if label not in known
    ] + [f"{key}: {unknown('tracker', name, measured)}" for key, name in config.references() if name not in measured]
