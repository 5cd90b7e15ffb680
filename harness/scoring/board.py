"""Scores that may be ranked against each other: the same sequences under the same rules."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from harness.geometry.overlap import OVERLAP_RULES
from harness.metrics.metric import Metric
from harness.scoring.measurement import SIDE_TIMES, SPEEDS
from harness.scoring.score import Score
from harness.scoring.statistics import ERROR_RATE, holm, paired_p
from harness.scoring.subsets import Subset
from harness.wording import listed, span


class Comparison(NamedTuple):
    baseline: str
    metric: str
    difference: float
    """The tracker's score less the baseline's."""
    p: float
    """Corrected for the number of comparisons."""
    verdict: str
    """`better`, `worse` or `noise`."""


@dataclass(frozen=True)
class Board:
    scores: list[Score]
    """Best first."""
    columns: list[Metric]
    """The metrics that any of the scores has a number for."""
    chosen_baseline: str | None = None
    has_namesake: bool = False
    """Another board has the same title."""

    @cached_property
    def typical(self) -> Score:
        """Stands for all in what they share. If a folder grew between their runs, it is one that knows."""
        return max(self.scores, key=lambda score: (not score.complete, score.entry.total_sequences))

    @property
    def ranking(self) -> Metric | None:
        return _ranking(self.columns)

    @property
    def title(self) -> str:
        entry = self.typical.entry
        folders = sorted({Path(score.entry.data or "").name for score in self.scores}) if entry.is_own_data else []
        folder = f" ({', '.join(folders)})" if folders else ""
        overlap = "" if entry.has_own_overlap else f", {entry.rules.overlap} overlap"
        toolkit = entry.rules.toolkit and f", {entry.rules.toolkit}'s rules"
        return f"{entry.dataset}{folder}, {entry.protocol.name}{overlap}{toolkit}: {self.typical.coverage}"

    def heading(self, metric: Metric) -> str:
        """What a metric is called. An EAO that is not the benchmark's own says which lengths it is over."""
        lengths = self.typical.eao_lengths
        if metric.name != "eao" or not (lengths and self.typical.eao_note):
            return metric.summary
        opening = "cut to" if self.typical.is_eao_cut else "lengths" if len(lengths) > 1 else "length"
        return f"{metric.summary} ({opening} {span(lengths)})"

    @property
    def notes(self) -> list[str]:
        typical = self.typical
        notes = [typical.truth_note]
        if typical.has_truth and not typical.complete:
            is_part = len(typical.evidence) < typical.entry.total_sequences
            names = f" Sequences: {listed([item.sequence.name for item in typical.evidence])}."
            notes.append("Partial: not comparable with scores on the whole benchmark." + names * is_part)
        notes += [typical.eao_note, typical.protocol_note]
        if self.has_namesake:
            notes.append("Not comparable with the other table of this title: the sequences, truth or rules differ.")
        if disputed := sorted({name for kind in typical.subsets for name in self._disputed(kind)}):
            notes.append(f"No scores for {listed(disputed)}: these runs' annotations differ in which frames have it.")
        if self.ranking and self.ranking is not self.columns[0]:
            notes.append(f"Ranked by {self.ranking.summary.lower()}.")
        notes += self.cautions
        if any(metric.name == "batched_fps" for metric in self.columns):
            notes.append("Batched fps is the throughput of several sequences at once, not the speed of one.")
        if typical.has_truth:
            notes.append(f"Overlap: {OVERLAP_RULES[typical.entry.rules.overlap].summary}.")
        return [note for note in notes if note]

    @cached_property
    def cautions(self) -> list[str]:
        """What qualifies single trackers' scores, said once for all that it is true of."""
        notes = [
            f"{score.entry.tracker} has no result for {listed(score.entry.unfinished)}."
            for score in self.scores
            if score.entry.unfinished
        ]
        labels = defaultdict(list)
        for score in self.scores:
            others = [name for name in score.entry.missing or () if name not in score.entry.unfinished]
            for caution in [f"The score lacks {listed(others)}."] * bool(others) + score.cautions:
                labels[caution].append(score.entry.tracker)
        return notes + [f"{', '.join(trackers)}: {caution}" for caution, trackers in labels.items()]

    @cached_property
    def subsets(self) -> dict[str, list[dict[str, Subset]]]:
        """Attributes and tags, where there are any: each score's subsets by name."""
        shared = {}
        for kind, first in self.scores[0].subsets.items():
            if names := sorted(first.keys() - self._disputed(kind)):
                shared[kind] = [{name: score.subsets[kind][name] for name in names} for score in self.scores]
        return shared

    def _disputed(self, kind: str) -> set[str]:
        """A tag or an attribute may have been edited between two trackers' runs."""
        found = Counter((name, item.frames) for score in self.scores for name, item in score.subsets[kind].items())
        return {name for (name, _), count in found.items() if count < len(self.scores)}

    @property
    def has_foreign_times(self) -> bool:
        return any(score.entry.is_foreign and score.metrics.get("fps") for score in self.scores)

    @cached_property
    def baseline(self) -> Score:
        """The tracker that the others are compared with: the one asked for, else the leader."""
        return next((score for score in self.scores if score.entry.tracker == self.chosen_baseline), self.scores[0])

    @property
    def comparisons_corrected_for(self) -> int:
        """A leader is picked after the fact, so then any pair might have been the one compared."""
        count = len(self.scores)
        return count - 1 if self.baseline.entry.tracker == self.chosen_baseline else math.comb(count, 2)

    @cached_property
    def comparisons(self) -> dict[str, Comparison]:
        """Of each other tracker with the baseline, on the metric that ranks."""
        metric, baseline = self.ranking, self.baseline
        if metric is None or (level := baseline.metrics[metric.name]) is None:
            return {}
        gaps = {
            score: value - level
            for score in self.scores
            if score is not baseline and (value := score.metrics[metric.name]) is not None
        }
        raw = [paired_p(score.measurements[metric.name], baseline.measurements[metric.name]) for score in gaps]
        comparisons = {}
        for (score, gap), p in zip(gaps.items(), holm(raw, self.comparisons_corrected_for), strict=True):
            verdict = "noise" if p >= ERROR_RATE else "better" if (gap > 0) == metric.higher_is_better else "worse"
            comparisons[score.entry.tracker] = Comparison(baseline.entry.tracker, metric.name, gap, p, verdict)
        return comparisons


def boards(scores: Iterable[Score], baseline: str | None = None) -> list[Board]:
    groups = defaultdict(list)
    for score in scores:
        groups[score.comparison_key].append(score)

    def order(board: Board) -> tuple[object, ...]:
        typical = board.typical
        entry = typical.entry
        return entry.dataset, entry.protocol.name, not typical.complete, -len(typical.evidence), board.title

    ranked = sorted((_ranked(group, baseline) for group in groups.values()), key=order)
    titles = Counter(board.title for board in ranked)
    return [replace(board, has_namesake=titles[board.title] > 1) for board in ranked]


def _ranking(columns: list[Metric]) -> Metric | None:
    quality = {metric.name: metric for metric in columns if metric.name not in SPEEDS}
    # Where there is no EAO, accuracy alone would favour a tracker that is often put back on the target.
    return quality["failures"] if "failures" in quality and "eao" not in quality else next(iter(quality.values()), None)


def _tell_apart(scores: list[Score]) -> None:
    """Entries with one label get their folder's name too, or its whole path where that is not enough."""
    labels = Counter(score.entry.tracker for score in scores)
    names = Counter((score.entry.tracker, Path(score.entry.origin).name) for score in scores)
    for score in scores:
        label, origin = score.entry.tracker, Path(score.entry.origin)
        if labels[label] > 1 and score.entry.origin:
            score.entry = replace(
                score.entry, tracker=f"{label} ({origin if names[label, origin.name] > 1 else origin.name})"
            )


def _ranked(scores: list[Score], baseline: str | None) -> Board:
    _tell_apart(scores)
    columns = [
        scores[0].measurements[name].metric
        for name in scores[0].metrics
        if name not in SIDE_TIMES and any(score.metrics[name] is not None for score in scores)
    ]
    criteria = [metric for metric in (_ranking(columns), *columns) if metric and metric.name not in SPEEDS]

    def rank(score: Score) -> tuple[list[float], str]:
        return [badness(metric, score.metrics[metric.name]) for metric in criteria], score.entry.tracker

    return Board(sorted(scores, key=rank), columns, baseline)


def badness(metric: Metric, value: float | None) -> float:
    """Sorts the best first, and a missing value last."""
    return math.inf if value is None else -value if metric.higher_is_better else value
