"""Which figures a board has, and what they show."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from harness.metrics.metric import Metric
from harness.reporting.config import Config
from harness.reporting.figures.chart import PRECISION_RECALL, QUOTED, Chart, Series
from harness.reporting.figures.sweeps import sweeps
from harness.reporting.styles import Style
from harness.reporting.tables.content import formatted, spelled_out, subset_heading
from harness.reporting.tables.quoted import Quotation
from harness.scoring.board import Board, badness
from harness.scoring.measurement import Measurement
from harness.wording import counted

MOST_RANKED, MOST_TRACKERS, MOST_ON_A_SUBSET, MOST_ON_A_RADAR = 40, 15, 10, 6
SENSITIVITY = 30
"""VOT's S: reliability is the chance of lasting this many frames."""
_FEWEST_SPOKES = 3


def charts(board: Board, styles: Mapping[str, Style], quoted: list[Quotation], config: Config) -> list[Chart]:
    plots = _Plots(board, styles, config)
    found = [*plots.curves(), *plots.accuracy_robustness()]
    if metric := board.ranking:
        found += [plots.ranking(metric, quoted), *plots.speeds(metric), *sweeps(board, metric, config.figures.colours)]
        found += [*plots.radars(metric), *plots.subsets(metric)]
    # What is left of the choices has been applied, and must not make a chart look changed.
    look = replace(config.figures, top=None, highlight="", colours=[])
    found = [replace(chart, look=look) for chart in found if chart.series]
    if look.titles:
        return found
    score = board.typical
    is_usual = score.complete and score.entry.has_own_rules
    return [replace(chart, subtitle="") for chart in found] if is_usual else found


@dataclass(frozen=True)
class _Plots:
    board: Board
    styles: Mapping[str, Style]
    config: Config

    def _series(self, label: str, x: object, y: object) -> Series:
        across, up = np.array(x, float, ndmin=1), np.array(y, float, ndmin=1)
        return Series(label, self.styles[label], across, up, is_highlighted=label == self.config.highlighted)

    def _best(self, series: list[Series], usual: int) -> tuple[list[Series], str]:
        """The first few and the highlighted one. The note has no total, so a further tracker leaves it as it is."""
        most = self.config.figures.top or usual
        kept = series[:most] + [item for item in series[most:] if item.is_highlighted]
        extra = f", and {self.config.highlighted}" * (len(kept) > most)
        return kept, f"Only the best {counted(most, 'tracker')}{extra}." * (len(kept) < len(series))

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
            replace(
                self._series(label, *own[name].curve),
                label=f"[{formatted(headline, own[scalar].value)}] {label}" if headline else label,
                marked=int(own["f_score_curve"].curve[1].argmax()) if scalar == "f_score" else None,
            )
            for label, own in drawn
        ]
        series, footnote = self._best(series, most)
        assert metric.axis
        title = f"{headline.summary} plot" if headline and scalar != "eao" else metric.summary
        chart = Chart(
            name, "curves", title, self.board.title, metric.axis.label, metric.summary, series,
            self.board.heading(headline) if headline else "", footnote=footnote,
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
            self._series(score.entry.tracker, x, y)
            for score in self.board.scores
            if (x := score.metrics[across.name]) is not None and (y := score.metrics[up.name]) is not None
        ]
        not_shown = f"Not shown: trackers with no {across.summary}." * (len(series) < len(self.board.scores))
        series, footnote = self._best(series, MOST_TRACKERS)
        x_label, y_label = map(self.board.heading, (across, up))
        return Chart(
            name, "points", title, self.board.title, x_label, y_label, series, footnote=_sentences(footnote, not_shown)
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

    def ranking(self, metric: Metric, quoted: list[Quotation]) -> Chart:
        quoted = [item for item in quoted if metric.name in item.scores]
        measured = [
            replace(self._series(score.entry.tracker, value, 0), interval=score.intervals.get(metric.name))
            for score in self.board.scores
            if (value := score.metrics[metric.name]) is not None
        ]
        ranked, footnote = self._best(measured, MOST_RANKED)
        ranked += [
            Series(item.label, QUOTED, np.array([item.scores[metric.name]], float), np.zeros(1)) for item in quoted
        ]
        ranked.sort(key=lambda item: badness(metric, item.x[0]))
        series = [
            replace(item, label=formatted(metric, item.x[0]), y=np.array([row])) for row, item in enumerate(ranked)
        ]
        notes = [
            "Bars: 95% intervals over sequences." * any(item.interval for item in series),
            *dict.fromkeys(f"{item.mark} Quoted from {item.source}." for item in quoted),
            footnote,
        ]
        return Chart(
            f"{metric.name}_rank", "ranking", f"{metric.summary} ranking", self.board.title,
            self.board.heading(metric), "", series, rows=[item.label for item in ranked], footnote=_sentences(*notes),
        )  # fmt: skip

    def radars(self, metric: Metric) -> Iterator[Chart]:
        """As in the papers, each spoke has its own scale, from the worst of these trackers to the best."""
        for kind, subsets in self.board.subsets.items():
            names = [name for name in subsets[0] if all(own[name].metrics[metric.name] is not None for own in subsets)]
            if len(names) < _FEWEST_SPOKES or len(subsets) < 2:
                continue
            every = [
                self._series(score.entry.tracker, range(len(names)), [own[name].metrics[metric.name] for name in names])
                for score, own in zip(self.board.scores, subsets, strict=True)
            ]
            series, footnote = self._best(every, MOST_ON_A_RADAR)
            heights = np.array([item.y for item in series])
            worst, best = np.sort(heights, axis=0)[[0, -1] if metric.higher_is_better else [-1, 0]]
            shares = np.divide(heights - worst, best - worst, out=np.ones(heights.shape), where=best != worst)
            cut = [name for name in names if metric.name == "eao" and subsets[0][name].eao_caveat]
            ticks = [
                f"{name}{'*' * (name in cut)}\n{formatted(metric, low)}, {formatted(metric, high)}"
                for name, low, high in zip(names, worst, best, strict=True)
            ]
            notes = [f"* {name}: {subsets[0][name].eao_caveat}." for name in cut]
            yield Chart(
                f"radar_{kind}", "radar", f"{metric.summary} by {kind}", self.board.title, "", "",
                [replace(item, y=own) for item, own in zip(series, shares, strict=True)], self.board.heading(metric),
                ticks=ticks, footnote=_sentences("Each spoke runs from the worst score to the best.", *notes, footnote),
            )  # fmt: skip

    def subsets(self, metric: Metric) -> Iterator[Chart]:
        for kind, subsets in self.board.subsets.items():
            names = list(subsets[0])
            headings = [subset_heading(spelled_out(self.board, name), subsets[0][name], metric) for name in names]
            every = [
                self._series(
                    score.entry.tracker,
                    [score.metrics[metric.name], *(own[name].metrics[metric.name] for name in names)],
                    range(len(names) + 1),
                )
                for score, own in zip(self.board.scores, subsets, strict=True)
            ]
            series, footnote = self._best(every, MOST_ON_A_SUBSET)
            yield Chart(
                f"{metric.name}_by_{kind}", "rows", f"{metric.summary} by {kind}", self.board.title,
                self.board.heading(metric), "", series, rows=["Overall", *headings], footnote=footnote,
            )  # fmt: skip
            curve = f"{metric.name}_curve"
            for name, heading in zip(names, headings, strict=True):
                # A subset's expected overlap is not defined for all the lengths that the plot would show.
                if curve in subsets[0][name].measurements and metric.name != "eao":
                    chart = self._curves(curve, [own[name].measurements for own in subsets], MOST_ON_A_SUBSET)
                    yield replace(chart, name=f"{curve}_{name}", title=heading, is_detail=True)


def _sentences(*texts: str | None) -> str:
    return " ".join(filter(None, texts))
