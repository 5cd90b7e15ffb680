"""Draws charts with matplotlib, at the size of a paper's column, and leaves pyplot's state alone."""

import io
import math
import re
import textwrap
import warnings
from dataclasses import replace
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from harness.reporting.figures.charts import PRECISION_RECALL, QUOTED, Chart, Series

_WIDTH, _HEIGHT, _ROW_HEIGHT = 3.4, 2.8, 0.19
"""Of the axes, in inches. The figure grows around them to hold the labels."""
_LEGEND_ROWS = 20
_LONGEST_LINE = 40
_SETTINGS = {
    "font.size": 8.5, "legend.fontsize": 7.5, "legend.title_fontsize": 7.5, "xtick.labelsize": 8, "ytick.labelsize": 8,
    "axes.grid": True, "axes.axisbelow": True, "axes.spines.top": False, "axes.spines.right": False,
    "axes.linewidth": 0.6, "grid.color": "#e4e4e4", "grid.linewidth": 0.5, "axes.formatter.useoffset": False,
    "text.parse_math": False, "text.hinting": "no_hinting",
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.fonttype": "none", "svg.hashsalt": "harness",
}  # fmt: skip
_SAVING: dict[str, dict[str, Any]] = {
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {"dpi": 200, "pil_kwargs": {"compress_level": 3}},
}


def draw(chart: Chart) -> dict[str, bytes]:
    """The contents of a file in each format."""
    with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # the page and the SVG use the reader's fonts
        figure = _figure(chart)
        bounds = figure.get_tightbbox(FigureCanvasAgg(figure).get_renderer()).padded(0.06)
        drawn = {}
        for suffix, options in _SAVING.items():
            buffer = io.BytesIO()
            figure.savefig(buffer, format=suffix, bbox_inches=bounds, **options)
            drawn[suffix] = buffer.getvalue()
    return drawn


def _figure(chart: Chart) -> Figure:
    rows = [_wrapped(row) for row in chart.rows]
    row_height = _ROW_HEIGHT * max([1.5 if chart.kind == "rows" else 1, *(0.7 * (row.count("\n") + 1) for row in rows)])
    figure = Figure((_WIDTH, row_height * max(len(chart.rows), 2) if chart.rows else _HEIGHT))
    axes = figure.add_axes((0, 0, 1, 1))
    if chart.is_x_logarithmic:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(lambda x, _: f"{x:g}" if x < 1000 else ticker.EngFormatter(sep="")(x))
        axes.xaxis.set_minor_locator(ticker.NullLocator())
    for axis in [axes.yaxis] if chart.is_x_logarithmic else [axes.xaxis, axes.yaxis]:
        axis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
    {"curves": _curves, "points": _points, "ranking": _ranking, "rows": _rows}[chart.kind](axes, chart)
    if chart.is_x_logarithmic and np.divide(*axes.get_xlim()) >= 0.01:  # two decades or less
        axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    if chart.rows:
        axes.set_yticks(range(len(chart.rows)), rows)
        axes.set_ylim(len(chart.rows) - 0.5, -0.5)
        axes.tick_params(axis="y", length=0, pad=6)
        axes.grid(False, axis="y")
        for row in range(0, len(chart.rows), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="#f4f4f4", lw=0, zorder=0)
    if chart.kind != "ranking":
        _legend(axes, chart)

    subtitle = textwrap.fill(chart.subtitle, 72)
    above: dict[str, Any] = {"xy": (0, 1), "xycoords": "axes fraction", "textcoords": "offset points", "va": "bottom"}
    axes.annotate(subtitle, xytext=(0, 6), size=7.5, color="#444444", **above)
    axes.annotate(chart.title, xytext=(0, 18 + 9 * subtitle.count("\n")), size=10.5, **above)
    if chart.footnote:
        below: dict[str, Any] = above | {"xy": (0, 0), "va": "top"}
        axes.annotate(textwrap.fill(chart.footnote, 72), xytext=(0, -35), size=6.5, color="#444444", **below)
    return figure


def _wrapped(label: str) -> str:
    """A long label breaks after a space, or between a tracker's parameters."""
    return "\n".join(
        line.strip()
        for line in re.findall(rf".{{1,{_LONGEST_LINE}}}(?:$|(?<=[,;: ]))|.{{{_LONGEST_LINE}}}", label, re.S)
    )


def _legend(axes: Axes, chart: Chart) -> None:
    """Beside the axes, where it hides nothing."""
    count = len(chart.series)
    axes.legend(
        axes.lines[:count], [_wrapped(series.label) for series in chart.series],
        title=chart.legend_title or None, alignment="left", loc="upper left", bbox_to_anchor=(1.04, 1), frameon=False,
        ncols=math.ceil(count / _LEGEND_ROWS), borderaxespad=0, labelspacing=0.25 if count > 12 else 0.5,
        columnspacing=1, handlelength=2.8 if chart.kind == "curves" else 1,
    )  # fmt: skip


def _curves(axes: Axes, chart: Chart) -> None:
    width = 1.5 if len(chart.series) <= 10 else 1.0
    for rank, series in enumerate(chart.series):
        dashes = (0, series.style.dashes) if series.style.dashes else "solid"
        on_top = 3 - rank / len(chart.series)
        axes.plot(series.x, series.y, color=series.style.colour, ls=dashes, lw=width, zorder=on_top, clip_on=False)
    for series in chart.series:  # after the curves, which the legend takes from the front
        if series.marked is not None:
            _mark(axes, replace(series, x=series.x[[series.marked]]), series.y[[series.marked]], 6)
    if chart.band:
        axes.axvspan(
            chart.band[0] - 0.5, chart.band[1] + 0.5, facecolor="#ececec", edgecolor="#cccccc", lw=0.5, zorder=0
        )
    axes.margins(x=0)
    if chart.name.startswith(PRECISION_RECALL):
        axes.set_xlim(0, 1)
    if _are_shares(np.concatenate([series.y for series in chart.series])):
        axes.set_ylim(0, 1)


def _mark(axes: Axes, series: Series, y: np.ndarray, size: float) -> None:
    style = series.style
    face, edge = ("white", style.colour) if style == QUOTED else (style.colour, "white")
    size *= 1.45 if style.marker == "*" else 0.85 if style.marker in "sD" else 1
    edge_width = 0.9 if style == QUOTED else 0.4
    axes.plot(series.x, y, ls="", marker=style.marker, ms=size, mfc=face, mec=edge, mew=edge_width, clip_on=False)


def _points(axes: Axes, chart: Chart) -> None:
    axes.set_autoscale_on(False)
    for series in chart.series:
        _mark(axes, series, series.y, 8 if len(chart.series) <= 12 else 6)
    across, up = (np.concatenate([getattr(series, axis) for series in chart.series]) for axis in "xy")
    if chart.is_x_logarithmic:
        axes.set_xlim(10 ** math.floor(math.log10(across.min() / 1.1)), 10 ** math.ceil(math.log10(across.max() * 1.1)))
    else:
        axes.set_xlim(_limits(across))
    axes.set_ylim(_limits(up))


def _ranking(axes: Axes, chart: Chart) -> None:
    ends = [end for series in chart.series for end in (*series.x, *(series.interval or ()))]
    low, high = _limits(np.array(ends))
    for series in chart.series:
        if series.interval:
            axes.plot(np.clip(series.interval, low, high), series.y.repeat(2), color=series.style.colour, lw=1.1)
        _mark(axes, series, series.y, 5 if series.style == QUOTED else 7)
        beside = axes.get_yaxis_transform()
        axes.text(1.03, series.y[0], series.label, transform=beside, va="center_baseline", size=8)
    axes.set_xlim(low, high)


def _rows(axes: Axes, chart: Chart) -> None:
    count = len(chart.series)
    # Each tracker has a lane within the row, so that equal scores do not hide one another.
    lanes = (np.arange(count) - (count - 1) / 2) * min(0.1, 0.65 / count)
    for series, lane in zip(chart.series, lanes, strict=True):
        _mark(axes, series, series.y + lane, 6)
    axes.set_xlim(_limits(np.concatenate([series.x for series in chart.series])))


def _are_shares(values: np.ndarray) -> bool:
    return bool(np.all((values >= 0) & (values <= 1 + 1e-9)))


def _limits(values: np.ndarray) -> tuple[float, float]:
    """With room around the values, and never so close that a small gap looks large."""
    values = values[np.isfinite(values)]
    low, high = float(values.min()), float(values.max())
    is_share = _are_shares(values)
    margin = max((high - low) * 0.08, ((0.2 if is_share else 0.2 * abs(high) or 1) - (high - low)) / 2)
    return max(low - margin, 0 if low >= 0 else -math.inf), min(high + margin, 1 if is_share else math.inf)
