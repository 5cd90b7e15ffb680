"""Draws charts with matplotlib, and leaves pyplot's state alone.

A figure is as wide as was asked for, labels and all, so that a paper need not shrink its letters. It grows downwards.
"""

import io
import re
import textwrap
import warnings
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from harness.arguments import one_or_many
from harness.errors import unknown
from harness.reporting.config import FigureChoice
from harness.reporting.figures.chart import Chart
from harness.reporting.figures.marks import MARKS

_MARGIN = 0.04
"""In inches, as all lengths here."""
_SMALL = 0.875
_SETTINGS = {
    "axes.grid": True, "axes.axisbelow": True, "axes.spines.top": False, "axes.spines.right": False,
    "axes.linewidth": 0.6, "grid.color": "#e4e4e4", "grid.linewidth": 0.5, "axes.formatter.useoffset": False,
    "text.parse_math": False, "text.hinting": "no_hinting",
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.fonttype": "none", "svg.hashsalt": "harness",
}  # fmt: skip
_SAVING: dict[str, dict[str, Any]] = {
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {"dpi": 300, "pil_kwargs": {"compress_level": 3}},
}


def check_fonts(look: FigureChoice) -> None:
    installed = font_manager.get_font_names()
    for name in one_or_many(look.font):
        if name not in (*installed, "serif", "sans-serif", "monospace"):
            raise unknown("figures.font", name, installed)


def draw(chart: Chart) -> dict[str, bytes]:
    """The contents of a file in each format."""
    look = chart.look
    fonts = {"font.family": [*one_or_many(look.font), "DejaVu Sans", "sans-serif"], "font.size": look.font_size}
    small = dict.fromkeys(
        ["legend.fontsize", "legend.title_fontsize", "xtick.labelsize", "ytick.labelsize"], _SMALL * look.font_size
    )
    with matplotlib.style.context(["default", _SETTINGS, fonts, small]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # the page and the SVG use the reader's fonts
        axes = _axes(chart)
        bounds = _surround(axes, chart, _fit(axes, chart))
        drawn = {}
        for suffix, options in _SAVING.items():
            buffer = io.BytesIO()
            axes.figure.canvas.print_figure(buffer, format=suffix, bbox_inches=bounds, **options)
            drawn[suffix] = buffer.getvalue()
    return drawn


def _letters(look: FigureChoice, share: float = 1, scale: float = _SMALL) -> int:
    """About how many fit in this share of the width."""
    return max(int(share * look.width * 72 / (0.56 * scale * look.font_size)), 8)


def _axes(chart: Chart) -> Axes:
    """On a figure of one square inch, so that its positions are inches."""
    look, figure = chart.look, Figure((1, 1))
    FigureCanvasAgg(figure)
    rows = [_wrapped(row, _letters(look, 0.45)) for row in chart.rows]
    lines = max([1.8 if chart.kind == "rows" else 1.2, *(row.count("\n") + 1.2 for row in rows)])
    height = 1.1 * lines * look.font_size / 72 * max(len(rows), 2) if rows else look.height
    axes = figure.add_axes((0, 0, look.width * (0.5 if rows or chart.kind == "radar" else 0.85), height))
    if chart.is_x_logarithmic:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(lambda x, _: f"{x:g}" if x < 1000 else ticker.EngFormatter(sep="")(x))
        axes.xaxis.set_minor_locator(ticker.NullLocator())
    for axis in [axes.yaxis] if chart.is_x_logarithmic else [axes.xaxis, axes.yaxis]:
        axis.set_major_locator(ticker.MaxNLocator(4 if rows else 6, steps=[1, 2, 5, 10]))
    if rows:
        axes.set_yticks(range(len(rows)), rows)
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.tick_params(axis="y", length=0, pad=4)
        axes.grid(False, axis="y")
        for row in range(0, len(rows), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="#f4f4f4", lw=0, zorder=0)
    MARKS[chart.kind](axes, chart)
    if chart.is_x_logarithmic and np.divide(*axes.get_xlim()) >= 0.01:  # two decades or less
        axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    return axes


def _extent(artist: Any) -> Bbox:
    return artist.get_tightbbox().transformed(artist.figure.transFigure.inverted())


def _fit(axes: Axes, chart: Chart) -> Bbox:
    """Give the axes the width that their labels leave. Returns the extent of both."""
    for _ in range(2 if chart.kind == "radar" else 1):  # a radar's labels move with its size
        inner, outer = axes.get_position(), _extent(axes)
        width = max(chart.look.width - 2 * _MARGIN - (outer.width - inner.width), chart.look.width / 4)
        axes.set_position((_MARGIN + inner.x0 - outer.x0, 0, width, width if chart.kind == "radar" else inner.height))
    return _extent(axes)


def _surround(axes: Axes, chart: Chart, inner: Bbox) -> Bbox:
    """Put titles above, and the legend and the footnote below, where they hide nothing. Returns the whole extent."""
    look, parts = chart.look, [inner]

    def write(text: str, scale: float, is_above: bool, colour: str) -> None:
        if text:
            so_far = Bbox.union(parts)
            y, side = (so_far.y1 + _MARGIN, "bottom") if is_above else (so_far.y0 - _MARGIN, "top")
            lines = textwrap.fill(text, _letters(look, scale=scale))
            parts.append(_extent(axes.figure.text(_MARGIN, y, lines, va=side, size=scale * look.font_size, c=colour)))

    write(chart.subtitle, _SMALL, True, "#444444")
    write(chart.title * (look.titles or chart.is_detail), 1.15, True, "black")
    if chart.kind != "ranking":
        parts.append(_legend(axes, chart, inner.y0))
    write(chart.footnote, 0.8, False, "#444444")
    whole = Bbox.union(parts)
    return Bbox([[min(whole.x0, 0), whole.y0 - _MARGIN], [max(whole.x1, look.width), whole.y1 + _MARGIN]])


def _wrapped(label: str, letters: int) -> str:
    """A long label breaks before a bracket, after a space, or between a tracker's parameters."""
    lines = re.findall(
        rf".{{1,{letters}}}$|.{{1,{letters}}}(?= \()|.{{1,{letters}}}(?<=[,;: ])|.{{{letters}}}", label, re.S
    )
    return "\n".join(line.strip() for line in lines)


def _legend(axes: Axes, chart: Chart, top: float) -> Bbox:
    """In as many columns as fit."""
    labels = [_wrapped(series.label, _letters(chart.look, 0.8)) for series in chart.series]
    handle = 1 if chart.kind in ("points", "rows") else 2.4
    longest = max(len(line) for label in labels for line in label.split("\n"))
    columns = max(int(_letters(chart.look) / (longest + 2 * handle + 1)), 1)
    while True:
        # The labels are set afterwards, since matplotlib before 3.10 drops those that start with an underscore.
        legend = axes.figure.legend(
            axes.lines[: len(labels)], [" "] * len(labels), title=chart.legend_title or None, loc="upper center",
            bbox_to_anchor=(chart.look.width / 2, top), ncols=columns, borderaxespad=0.4, borderpad=0, labelspacing=0.3,
            columnspacing=1, handlelength=handle, handletextpad=0.5, frameon=False,
        )  # fmt: skip
        for text, label, series in zip(legend.get_texts(), labels, chart.series, strict=True):
            text.set(text=label, fontweight="bold" if series.is_highlighted else "normal")
        if (extent := _extent(legend)).width <= chart.look.width or columns == 1:
            return extent
        legend.remove()
        columns -= 1
