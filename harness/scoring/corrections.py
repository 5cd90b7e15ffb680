"""Stored results meet the annotations as they are now, which may have been corrected since the run."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from harness.datasets.dataset import open_dataset
from harness.datasets.sequence import Sequence
from harness.errors import HarnessError, UsageError
from harness.protocols.protocol import Protocol
from harness.scoring.alignment import align
from harness.scoring.annotation_cache import read_once
from harness.scoring.entry import Entry
from harness.wording import listed
from harness.workspace.trajectory import Trajectory

_AS_STORED = "Scored against the annotations of the run"


class CurrentAnnotations:
    """Reads each copy and each of its sequences once, for all trackers."""

    def __init__(self) -> None:
        self._copy = cache(open_dataset)
        self._read = read_once(self._read_now)

    def applied_to(self, entry: Entry) -> tuple[Entry, dict[str, str]]:
        """The entry under today's annotations, less the sequences whose boxes do not hold for them, and why not."""
        if entry.rules.hidden_truth or not (entry.data and Path(entry.data).is_dir()):
            return entry, {}
        try:
            copy = self._copy(entry.dataset, data := entry.data)
        except UsageError as error:  # the folder may be empty by now, or the plugin that reads it gone
            return replace(entry, notes=[*entry.notes, f"{_AS_STORED}, as the data cannot be read: {error}"]), {}
        base = copy.benchmark.rules.pixel_base
        # Another toolkit's files count as the annotation files do, whatever that is now said to mean.
        shift = entry.rules.pixel_base - base if entry.is_foreign else 0
        runs = _shifted(entry.runs, shift)
        entry = replace(entry, runs=runs, rules=replace(entry.rules, pixel_base=base))
        stored, changed, unread, outdated = entry.annotations, [], [], {}
        current: dict[str, Callable[[], Sequence | None]] = {}

        def as_then(name: str) -> Sequence:
            return stored(name).with_regions(lambda regions: regions.shifted(shift)) if shift else stored(name)

        for name in entry.sequences:
            try:
                then = as_then(name)
            except (HarnessError, OSError):
                continue  # scoring names the damaged file
            read_now = partial(
                self._read, entry.dataset, data, entry.protocol, name, then.size, then.fps, entry.max_frames
            )
            try:
                if not (now := read_now()):
                    unread.append(name)
                elif (is_reworded := then.text not in ("", now.text)) or not now.same_as(then):
                    _check_boxes_hold(entry, then, now)
                    current[name] = read_now
                    # Attributes that a benchmark has gained since are no correction.
                    if not replace(now, attributes=then.attributes and now.attributes).same_as(then) or is_reworded:
                        changed.append(name)
            except (HarnessError, OSError) as error:
                outdated[name] = str(error)

        notes = [f"Scored against annotations that have changed since the run ({listed(changed)})."] * bool(changed)
        if unread:
            notes.append(f"{_AS_STORED}, as the data now lacks them ({listed(unread)}).")
        if outdated:
            notes.append(f"Results that do not hold for today's annotations are left out ({listed(list(outdated))}).")
        added = [name for name in copy.names if name not in entry.catalog] if entry.is_own_data else []
        return replace(
            entry,
            sequences=[name for name in entry.sequences if name not in outdated],
            annotations=lambda name: (name in current and current[name]()) or as_then(name),
            catalog=entry.catalog | dict.fromkeys(added),
            total_sequences=entry.total_sequences + len(added),
            unfinished=sorted({*entry.unfinished, *outdated}),
            missing=entry.missing if entry.missing is None else [*entry.missing, *added],
            notes=[*entry.notes, *notes],
        ), outdated

    def _read_now(
        self,
        dataset: str,
        data: str,
        protocol: Protocol,
        name: str,
        size: tuple[int, int] | None,
        fps: float,
        max_frames: int | None,
    ) -> Sequence | None:
        """None if the copy lacks it. `size` and `fps` are the run's, and stand in for frames that are gone."""
        copy = self._copy(dataset, data)
        if not (name in copy.names and copy.has_truth_file(name)):
            return None
        sequence = copy.layout.sequence(name)
        if (copy.is_own_data or type(protocol).staged is not Protocol.staged) and size and not sequence.size:
            with suppress(HarnessError):
                size = copy.layout.frames(name).size()
        sequence = copy.with_fitting_masks(replace(sequence, size=sequence.size or size, fps=fps))
        return protocol.staged(sequence).shortened(max_frames)


def _shifted(read: Callable[[str], list[Trajectory]], shift: int) -> Callable[[str], list[Trajectory]]:
    return (lambda name: [replace(run, regions=run.regions.shifted(shift)) for run in read(name)]) if shift else read


def _check_boxes_hold(entry: Entry, then: Sequence, now: Sequence) -> None:
    if len(now) != len(then):
        raise HarnessError(f"it had {len(then)} rows of ground truth, and now has {len(now)}.")
    if then.size and now.size and then.size != now.size:
        raise HarnessError("its frames were {} x {}, and are now {} x {}.".format(*then.size, *now.size))
    if list(now.targets) != list(then.targets):
        raise HarnessError("it now has other targets.")
    pairs = list(zip(then.each_target, now.each_target, strict=True))
    if any(new.changed_frames(old).any() for old, new in pairs) or not now.has_same_values(then):
        runs = align(then, entry.runs(now.name), entry.protocol, entry.rules)
        for old, new in pairs:
            own = [run.regions for run in runs if run.sequence is old]
            if reason := entry.protocol.outdated_by(old, new, own, entry.rules):
                raise HarnessError(f"{reason}.")
