"""pytracking keeps each repetition of a run in a folder of its own: `dimp50_000`, `dimp50_001`."""

import re
from collections import defaultdict
from collections.abc import Iterable

Trail = tuple[str, ...]
_NUMBERED = re.compile(r"(?:(.+)_)?(0\d\d)")


def repeated_trails(trails: Iterable[Trail]) -> dict[Trail, Trail]:
    """For each trail that leads to a repetition, the trail of its tracker."""
    known = set(trails)
    numbers: dict[Trail, dict[Trail, str]] = defaultdict(dict)
    for trail in sorted(known):
        if trail and (match := _NUMBERED.fullmatch(trail[-1])):
            numbers[(*trail[:-1], match[1]) if match[1] else trail[:-1]][trail] = match[2]
    trackers: dict[Trail, Trail] = {}
    for tracker, own in numbers.items():
        first, *others = own.values()
        # Runs are counted from the start. `epoch_010` and `epoch_020` are two trackers.
        if int(first) <= 1 and int(max(own.values())) <= 2 * len(own) and (others or tracker == min(own)[:-1]):
            distinct = (*min(own)[:-1], "-".join([min(own)[-1], *others[-1:]]))
            trackers |= dict.fromkeys(own, distinct if tracker in known else tracker)
    return trackers
