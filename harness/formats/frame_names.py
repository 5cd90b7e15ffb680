"""The order of a folder's images, which are named by a count or by the time of capture."""

import os
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import pairwise
from operator import ne
from pathlib import Path
from statistics import median_low
from typing import TypeVar

from harness.errors import HarnessError

_NUMBERED_IMAGE = re.compile(r"(?!\.).*?(\d+)\D*\.(jpe?g|png|bmp|tiff?|webp|p[gp]m)", re.IGNORECASE)
_HASH = re.compile(
    r"(?:\.rf)?[-_. ]([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{6,})(?=\.\w+$)", re.IGNORECASE
)
_DATE = r"((?:19|20)\d\d)[-_.]?(0[1-9]|1[0-2])[-_.]?([0-2]\d|3[01])"
_CLOCK = r"([01]\d|2[0-3]){0}([0-5]\d){0}([0-5]\d)(?:[.,](\d+)|[-_ s](\d+)|(\d+))?"
_CALENDAR_TIMES = (
    re.compile(rf"(?<!\d){_DATE}(?:T|[-_ ]| at )?{_CLOCK.format('[-_:.hm]?')}"),
    re.compile(rf"(?<!\d){_DATE}(?:[-_T ]([01]\d|2[0-3])[-_:.h]?([0-5]\d))?(?=\D*$)"),
    re.compile(rf"(?<!\d){_CLOCK.format('[-_:.hm]')}(?=\D*$)"),
)
_SECONDS = re.compile(r"(?<!\d)(?:(\d{9,10})[-_](\d+)|(\d+)(?:[.,](\d+))?)(?=\D*$)")
_LEAST_TICKS = 10
"""Whole numbers that are unevenly spaced and never closer than this are a clock's, not a counter's."""
_LEAST_EPOCH = 10**9

Time = tuple[Decimal, ...]
Key = TypeVar("Key", int, Time)


def image_names(folder: Path) -> Iterator[re.Match[str]]:
    names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208 (thousands of Paths are slow)
    return filter(None, map(_NUMBERED_IMAGE.fullmatch, names))


def is_image_name(name: str) -> bool:
    return bool(_NUMBERED_IMAGE.fullmatch(name.lstrip("./\\")))


def without_hashes(names: list[str]) -> list[str]:
    """The file names without the hash that a service such as Roboflow has put at the end of each."""
    if not (names and _HASH.search(names[0])):
        return names
    hashes = [match[1] for name in names if (match := _HASH.search(name))]
    if len(hashes) < len(names) or len({re.sub(r"\d", "", text) for text in hashes}) < min(len(names), 2):
        return names  # a count or a time
    plain = [_HASH.sub("", name) for name in names]
    return plain if all(re.search(r"\d.*\.", name) for name in plain) and not "".join(hashes).isdecimal() else names


def frame_numbers(names: list[str]) -> list[int] | None:
    """The last number in each of these images' names, if each has one."""
    matches = list(filter(None, map(_NUMBERED_IMAGE.fullmatch, without_hashes(names))))
    return [int(match[1]) for match in matches] if len(matches) == len(names) else None


def ordered_images(folder: Path, numbers: range | None = None) -> list[str]:
    """Those with these numbers, else all. Times may be unevenly spaced, but a count may have no gap."""
    matches = list(image_names(folder))
    if not matches:
        raise HarnessError(f"{folder} has no frames.")
    names = [match[0] for match in matches]
    if (plain := without_hashes(names)) is not names:
        return _counted(folder, list(zip(frame_numbers(plain) or (), names, strict=True)), numbers)
    if numbers is None and (times := capture_times(names)):
        by_time = _one_for_each(folder, list(zip(times, names, strict=True)), "of one time")
        ordered = [by_time[time] for time in sorted(by_time)]
        _check_numbers_beside_time(folder, ordered)
        return ordered
    return _counted(folder, [(int(match[1]), match[0]) for match in matches], numbers)


def capture_times(names: list[str]) -> list[Time] | None:
    """What orders these file names, if they hold times. None if their last number counts them."""
    stems = [name.rpartition(".")[0] for name in names]
    if len(stems) < 2:
        return None
    if all(map(str.isdecimal, stems)) and len(stems[0]) < 9:  # the benchmarks' way, which must be quick
        return [(Decimal(stem),) for stem in stems] if _are_ticks(list(map(int, stems))) else None
    for pattern in _CALENDAR_TIMES:
        if (found := _in_same_setting(pattern, stems)) and len({match[0] for match in found}) > 1:
            times = list(map(_calendar_time, found))
            return times if _is_plausible(sorted(times), has_date=pattern is not _CALENDAR_TIMES[-1]) else None
    if not (found := _in_same_setting(_SECONDS, stems)):
        return None
    wholes, parts = [int(match[1] or match[3]) for match in found], [match[2] or match[4] for match in found]
    if not any(parts):
        is_time = _are_ticks(wholes)
    else:  # shot10.0001 is a count
        is_time = len(set(wholes)) > 1 or not _is_count(sorted(int(part or 0) for part in parts))
    times = [
        (Decimal(f"{whole}.{match[4] or 0}"), Decimal(match[2] or 0))
        for whole, match in zip(wholes, found, strict=True)
    ]
    return times if is_time else None


def _in_same_setting(pattern: re.Pattern[str], stems: list[str]) -> list[re.Match[str]]:
    """The pattern in each name, if the words around it are the same in all."""
    found = []
    for stem in stems:
        if not (match := pattern.search(stem)):
            return []
        found.append(match)
    words = {re.sub(r"\d", "", match.string[: match.start()] + match.string[match.end() :]) for match in found}
    return found if len(words) == 1 else []


def _calendar_time(match: re.Match[str]) -> Time:
    """Its fields from the largest down, and then any numbers that follow it."""
    fields = list(match.groups())
    if match.re is not _CALENDAR_TIMES[1]:
        fraction, whole, run_on = fields[-3:]
        fields[-3:] = [f"0.{fraction or run_on or 0}", whole]
    return tuple(Decimal(field or 0) for field in fields + re.findall(r"\d+", match.string[match.end() :]))


def _is_plausible(times: list[Time], has_date: bool) -> bool:
    if has_date:  # 20240131_000001 is a date and a count
        return times[0][:3] != times[-1][:3] or any(times[0][3:5]) or any(time[6:] != times[0][6:] for time in times)
    return all(later[0] - earlier[0] < 12 for earlier, later in pairwise(times))  # else midnight may lie between


def _is_count(numbers: list[int]) -> bool:
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    return min(steps) == 1 and 2 * steps.count(1) >= len(steps)


def _are_ticks(numbers: list[int]) -> bool:
    steps = [later - earlier for earlier, later in pairwise(sorted(numbers))]
    if min(numbers) >= _LEAST_EPOCH:
        return median_low(steps) > 1 or max(numbers) < 2 * _LEAST_EPOCH
    least = min(steps)
    return least >= _LEAST_TICKS and any(step % least for step in steps)


def _check_numbers_beside_time(folder: Path, ordered: list[str]) -> None:
    """Those before it may not fall as it rises. One that counts the frames, as in 12_4100.86.png, may have no gap."""
    around = [_around_time(name.rpartition(".")[0]) for name in ordered]
    for place, (earlier, later) in enumerate(pairwise(before for before, _ in around)):
        # Where several change at once, as in 31-01-2024, nothing says which is the largest unit.
        if later < earlier or sum(map(ne, earlier, later)) > 1:
            raise HarnessError(
                f"{folder}: {ordered[place]} may come before or after {ordered[place + 1]}. Number them."
            )
    rows = [before + after for before, after in around]
    for column in zip(*rows, strict=False):
        if _is_count(sorted(column)):
            _counted(folder, list(zip(column, ordered, strict=True)))


def _around_time(stem: str) -> list[list[int]]:
    """The numbers before it, and those after it."""
    match = next(filter(None, (pattern.search(stem) for pattern in (*_CALENDAR_TIMES, _SECONDS))))
    # A number that is set apart after the seconds may be a count.
    end = match.start(8) if match.re is _CALENDAR_TIMES[0] and match[8] else match.end()
    return [list(map(int, re.findall(r"\d+", text))) for text in (stem[: match.start()], stem[end:])]


def _counted(folder: Path, numbered: list[tuple[int, str]], numbers: range | None = None) -> list[str]:
    by_number = _one_for_each(folder, numbered, "numbered {}")
    wanted = numbers or _evenly_spaced(sorted(by_number))
    missing = next((number for number in wanted if number not in by_number), None)
    if missing is not None:
        found, total = sum(number in wanted for number in by_number), (wanted[-1] - wanted[0]) // wanted.step + 1
        raise HarnessError(f"{folder} has {found} of {total} frames: number {missing} is missing.")
    return [by_number[number] for number in wanted]


def _one_for_each(folder: Path, keyed: list[tuple[Key, str]], sameness: str) -> dict[Key, str]:
    by_key: dict[Key, str] = {}
    for key, name in keyed:
        if (other := by_key.setdefault(key, name)) != name:
            first, second = sorted([other, name], reverse=True)
            raise HarnessError(f"{folder} has two frames {sameness.format(key)}: {first} and {second}.")
    return by_key


def _evenly_spaced(numbers: list[int]) -> range:
    """Every number from the first to the last, or every n-th where that is just what there is."""
    step = numbers[1] - numbers[0] if len(numbers) > 2 else 1
    is_even = numbers == [numbers[0] + step * place for place in range(len(numbers))]
    return range(numbers[0], numbers[-1] + 1, step if is_even else 1)
