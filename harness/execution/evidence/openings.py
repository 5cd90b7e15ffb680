"""Whether two plays of one opening are the same tracker's."""

import math
from collections.abc import Iterable, Mapping
from itertools import combinations, takewhile
from typing import Any

import numpy as np

from harness.digests import text_digest
from harness.geometry.regions import Regions
from harness.geometry.shapes import region_from_numbers
from harness.workspace.evidence import Probe, Step

TOLERANCE = 0.01
"""Pixels by which two runs may differ on one kind of machine."""
SHARE_OF_TARGET = 0.1
"""Another processor or a batch rounds differently, which may move a peak by a cell or a scale by a step."""
SPREADS = 2
"""A few plays show only a part of the range that a tracker's answers have."""
_VALUE_TOLERANCE = 1e-3


def machine_of(provenance: Mapping[str, Any], is_batched: bool = False) -> str:
    """Equal where a deterministic tracker repeats itself exactly. Empty for a batch, whose company varies."""
    return "" if is_batched else text_digest(repr([provenance.get(key) for key in ("cpu", "gpu", "threads")]))[:16]


def same_processor(one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    """Of two provenances."""
    return "cpu" in one and all(one.get(key) == other.get(key) for key in ("cpu", "gpu"))


def gap(first: Iterable[float], second: Iterable[float]) -> float:
    """The largest difference of two rows of numbers."""
    ones, others = np.asarray(first, float), np.asarray(second, float)
    if ones.shape != others.shape:
        return math.inf
    differs = (ones != others) & ~(np.isnan(ones) & np.isnan(others))
    return float(np.nan_to_num(np.abs(ones[differs] - others[differs]), nan=math.inf, posinf=math.inf).max(initial=0))


def are_same(then: Regions | None, now: Regions) -> bool:
    """Of two whole runs on one kind of machine."""
    if then is None or gap(then.corners, now.corners) > TOLERANCE or (then.is_code != now.is_code).any():
        return False
    return bool(then.matches(now)[now.is_mask].all())


def distance(first: list[Step], second: list[Step]) -> float:
    """In pixels."""
    return max((gap(one.region, other.region) for one, other in _same_calls(first, second)), default=0.0)


def _same_calls(first: list[Step], second: list[Step]) -> Iterable[tuple[Step, Step]]:
    """Two protocols make the same calls until one of them starts the tracker again."""
    return takewhile(lambda pair: pair[0].call == pair[1].call, zip(first, second, strict=False))


def spread_of(openings: list[list[Step]]) -> float:
    widest = max((distance(*pair) for pair in combinations(openings, 2)), default=0.0)
    return widest if widest > TOLERANCE else 0.0


def unsteady_values(openings: list[list[Step]]) -> list[str]:
    """Those that are not the same to the last digit, as a time is not."""
    return sorted({name for pair in combinations(openings, 2) for name in _differing_values(*pair, 0.0)})


def difference(stored: list[Step], played: list[Step], probe: Probe, is_exact: bool) -> str | None:
    """In words, if it is more than the tracker's own spread and the machines explain."""
    size = max(region_from_numbers(stored[0].region).enclosing_box()[2:])
    allowed = SPREADS * probe.spread + (TOLERANCE if is_exact else max(SHARE_OF_TARGET * size, 1))
    if (found := distance(stored, played)) > allowed:
        return f"boxes{f' {found:.3g} px away' if math.isfinite(found) else ' of another kind'}"
    names = _differing_values(stored, played, _VALUE_TOLERANCE) - set(probe.unsteady)
    return f"another {min(names)}" if names and is_exact and not probe.spread else None


def _differing_values(first: list[Step], second: list[Step], share: float) -> set[str]:
    return {
        name
        for one, other in _same_calls(first, second)
        for name in one.values | other.values
        if gap([value := one.values.get(name, math.nan)], [other.values.get(name, math.nan)])
        > (share * abs(value) if math.isfinite(value) else 0)
    }
