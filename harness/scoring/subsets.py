"""Scores on the sequences with one attribute, or on the frames with one tag."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from harness.metrics.evidence import Evidence
from harness.metrics.metric import Metric
from harness.scoring.measurement import Measurement, Values, values_of
from harness.wording import counted, span

Measurements = dict[str, Measurement]
Measure = Callable[[Metric, list[Evidence]], Measurement]


@dataclass(frozen=True)
class Subset:
    size: str
    frames: int
    """A hash of which frames it holds."""
    measurements: Measurements
    eao_caveat: str | None
    """How its EAO falls short of the whole set's."""

    @cached_property
    def metrics(self) -> Values:
        return values_of(self.measurements)


def by_attribute(evidence: list[Evidence], whole: Measurements, measure: Measure) -> dict[str, Subset]:
    subsets = {}
    for attribute in sorted({name for item in evidence for name in item.sequence.attributes}):
        rows = np.flatnonzero([attribute in item.sequence.attributes for item in evidence])
        measured = {name: item[rows] for name, item in whole.items()}
        subsets[attribute] = _subset(counted(len(rows), "sequence"), [evidence[row] for row in rows], measured, measure)
    return subsets


def by_tag(evidence: list[Evidence], whole: Measurements, measure: Measure) -> dict[str, Subset]:
    subsets = {}
    for tag in sorted({tag for item in evidence for tag, flags in item.sequence.tags.items() if flags.any()}):
        tagged = [
            replace(item, selected=item.sequence.tags[tag])
            for item in evidence
            if np.any(item.sequence.tags.get(tag, False))
        ]
        measured = {name: measure(item.metric, tagged) for name, item in whole.items()}
        size = counted(sum(int(item.selected.sum()) for item in tagged), "frame")
        subsets[tag] = _subset(size, tagged, measured, measure)
    return subsets


def _subset(size: str, evidence: list[Evidence], measured: Measurements, measure: Measure) -> Subset:
    """Past a subset's longest sequence only failed segments would count, so its EAO stops there."""
    frames = hash(tuple((item.sequence.name, item.selected.tobytes()) for item in evidence))
    whole, longest = evidence[0].eao_lengths, max(len(item.sequence) for item in evidence)
    lengths = range(whole.start, min(whole.stop, longest + 1))
    if "eao" not in measured or lengths == whole:
        return Subset(size, frames, measured, None)
    eao = measure(measured["eao"].metric, [replace(item, eao_lengths=lengths) for item in evidence])
    caveat = f"EAO cut to lengths {span(lengths)}" if lengths else "too short for EAO"
    return Subset(size, frames, measured | {"eao": eao}, caveat)
