"""What the figures of a board show, as plain data. `drawing` turns them into files."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from harness.metrics.metric import Metric
from harness.reporting.styles import Style
from harness.reporting.tables.content import formatted, spelled_out, subset_heading
from harness.reporting.tables.quoted import references
from harness.scoring.board import Board, badness
from harness.scoring.measurement import Measurement

MOST_TRACKERS = 40
MOST_TRACKERS_ON_A_SUBSET = 10
SENSITIVITY = 30
"""VOT's S: reliability is the chance of lasting this many frames."""
PRECISION_RECALL = "precision_recall_curve"
QUOTED = Style("#777777", (), "o")


@dataclass(frozen=True)
class Series:
    label: str
    style: Style
    x: np.ndarray
    y: np.ndarray
    interval: tuple[float, float] | None = None
    """Along x."""
    marked: int | None = None
    """The point of a curve that its score is taken at."""


@dataclass(frozen=True)
class Chart:
    name: str
    kind: Literal["curves", "points", "ranking", "rows"]
    title: str
    subtitle: str
    """It says what was scored, and goes wherever the figure goes."""
    x_label: str
    y_label: str
    series: list[Series]
    legend_title: str = ""
    rows: list[str] = field(default_factory=list)
    """The labels down the side of a `ranking` or of `rows`, where y is a row's number."""
    is_x_logarithmic: bool = False
    band: tuple[int, int] | None = None
    footnote: str = ""
    is_detail: bool = False
    """The page keeps it folded away."""


def charts(board: Board, styles: Mapping[str, Style]) -> list[Chart]:
    plots = _Plots(board, styles)
    found = [*plots.curves(), *plots.accuracy_robustness()]
    if metric := board.ranking:
        found += [plots.ranking(metric), *plots.speeds(metric), *plots.subsets(metric)]
    return [chart for chart in found if chart.series]


@dataclass(frozen=True)
class _Plots:
    board: Board
    styles: Mapping[str, Style]

    def curves(self) -> Iterator[Chart]:
        for name, measurement in self.board.typical.measurements.items():
            if measurement.metric.axis:
                yield self._curves(name, [score.measurements for score in self.board.scores], MOST_TRACKERS)

    def _curves(self, name: str, measured: list[dict[str, Measurement]], most: int) -> Chart:
        """The curve `x_curve` carries the score `x` in its legend, as in the papers."""
        metric = measured[0][name].metric
        scalar = "f_score" if name == PRECISION_RECALL else name.removesuffix("_curve")
        headline = next((column for column in self.board.columns if column.name == scalar), None)
        pairs = zip((score.entry.tracker for score in self.board.scores), measured, strict=True)
        drawn = [(label, own) for label, own in pairs if own[name].denominators.any()]
        if headline:
            drawn.sort(key=lambda pair: badness(headline, pair[1][scalar].value))
        series = [
            Series(
                f"[{formatted(headline, own[scalar].value)}] {label}" if headline else label,
                self.styles[label],
                *own[name].curve,
                marked=int(own["f_score_curve"].curve[1].argmax()) if scalar == "f_score" else None,
            )
            for label, own in drawn[:most]
        ]
        assert metric.axis
        title = f"{headline.summary} plot" if headline and scalar != "eao" else metric.summary
        chart = Chart(
            name, "curves", title, self.board.title, metric.axis.label, metric.summary, series,
            self.board.heading(headline) if headline else "", footnote=_best_of(most, len(drawn)),
        )  # fmt: skip
        if scalar == "f_score":
            title = "Precision and recall" if name == PRECISION_RECALL else title
            return replace(chart, title=title, footnote=_sentences("Marked: the best threshold.", chart.footnote))
        if scalar != "eao":
            return chart
        lengths, note = self.board.typical.eao_lengths, self.board.typical.eao_note
        band = (lengths[0], lengths[-1]) if lengths else None
        footnote = _sentences("Shaded: the lengths that EAO averages." if band else "", note, chart.footnote)
        return replace(chart, is_x_logarithmic=True, band=band, footnote=footnote)

    def _points(self, name: str, title: str, across: Metric, up: Metric) -> Chart:
        series = [
            Series(score.entry.tracker, self.styles[score.entry.tracker], np.array([x]), np.array([y]))
            for score in self.board.scores
            if (x := score.metrics[across.name]) is not None and (y := score.metrics[up.name]) is not None
        ]
        unmeasured = len(self.board.scores) - len(series)
        not_shown = f"Not shown: {unmeasured} with no {across.summary}." if unmeasured else ""
        footnote = _sentences(_best_of(MOST_TRACKERS, len(series)), not_shown)
        x_label, y_label = map(self.board.heading, (across, up))
        return Chart(
            name, "points", title, self.board.title, x_label, y_label, series[:MOST_TRACKERS], footnote=footnote
        )

    def accuracy_robustness(self) -> Iterator[Chart]:
        columns = {metric.name: metric for metric in self.board.columns}
        if "accuracy" not in columns or "robustness" not in columns:
            return
        chart = self._points(
            "accuracy_robustness", "Accuracy and robustness", columns["robustness"], columns["accuracy"]
        )
        if not columns["robustness"].higher_is_better:  # failures per 100 frames
            series = [replace(item, x=np.exp(-SENSITIVITY * item.x / 100)) for item in chart.series]
            chart = replace(chart, series=series, x_label=f"Robustness (S = {SENSITIVITY})")
        yield chart

    def speeds(self, metric: Metric) -> Iterator[Chart]:
        kinds = {"fps": ("Speed", "Frames per second"), "batched_fps": ("Throughput", "Frames per second, batched")}
        for speed in self.board.columns:
            if speed.name in kinds:
                word, x_label = kinds[speed.name]
                chart = self._points(word.lower(), f"{word} and quality", speed, metric)
                caveat = "Outside results were timed on their authors' machines. " * self.board.has_foreign_times
                yield replace(chart, x_label=x_label, is_x_logarithmic=True, footnote=caveat + chart.footnote)

    def ranking(self, metric: Metric) -> Chart:
        measured = [score for score in self.board.scores if score.metrics[metric.name] is not None]
        quoted = [item for item in references(self.board) if metric.name in item.scores]
        entries = [
            (label, self.styles[label], score.metrics[metric.name], score.intervals.get(metric.name))
            for score in measured[:MOST_TRACKERS]
            for label in [score.entry.tracker]
        ] + [(item.label, QUOTED, float(item.scores[metric.name]), None) for item in quoted]
        entries.sort(key=lambda entry: badness(metric, entry[2]))
        series = [
            Series(formatted(metric, value), style, np.array([value]), np.array([row]), interval)
            for row, (_, style, value, interval) in enumerate(entries)
        ]
        notes = [
            "Bars: 95% intervals over sequences." * any(item.interval for item in series),
            *dict.fromkeys(f"{item.mark} Quoted from {item.source}." for item in quoted),
            _best_of(MOST_TRACKERS, len(measured)),
        ]
        return Chart(
            f"{metric.name}_rank", "ranking", f"{metric.summary} ranking", self.board.title,
            self.board.heading(metric), "", series, rows=[entry[0] for entry in entries],
            footnote=_sentences(*notes),
        )  # fmt: skip

    def subsets(self, metric: Metric) -> Iterator[Chart]:
        for kind, subsets in self.board.subsets.items():
            names = list(subsets[0])
            headings = [subset_heading(spelled_out(self.board, name), subsets[0][name], metric) for name in names]
            series = [
                Series(
                    score.entry.tracker,
                    self.styles[score.entry.tracker],
                    np.array([score.metrics[metric.name], *(own[name].metrics[metric.name] for name in names)], float),
                    np.arange(len(names) + 1),
                )
                for score, own in zip(self.board.scores, subsets, strict=True)
            ]
            yield Chart(
                f"{metric.name}_by_{kind}", "rows", f"{metric.summary} by {kind}", self.board.title,
                self.board.heading(metric), "", series[:MOST_TRACKERS_ON_A_SUBSET], rows=["Overall", *headings],
                footnote=_best_of(MOST_TRACKERS_ON_A_SUBSET, len(series)),
            )  # fmt: skip
            curve = f"{metric.name}_curve"
            for name, heading in zip(names, headings, strict=True):
                # A subset's expected overlap is not defined for all the lengths that the plot would show.
                if curve in subsets[0][name].measurements and metric.name != "eao":
                    chart = self._curves(curve, [own[name].measurements for own in subsets], MOST_TRACKERS_ON_A_SUBSET)
                    yield replace(chart, name=f"{curve}_{name}", title=heading, is_detail=True)


def _sentences(*texts: str | None) -> str:
    return " ".join(filter(None, texts))


def _best_of(shown: int, count: int) -> str:
    return f"The best {shown} of {count} trackers." if count > shown else ""
