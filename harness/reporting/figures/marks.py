"""What each kind of chart puts on its axes. The first lines are the series', in order, for the legend to take."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from harness.reporting.figures.chart import PRECISION_RECALL, QUOTED, Chart, Series

_MARKERS_ON_A_CURVE = 5
_RADAR_HUB, _UNCROWDED_SPOKES = 0.25, 14


def _marker(series: Series, size: float) -> dict[str, Any]:
    """Markers tell trackers apart where colours cannot, as in grey print."""
    style = series.style
    face, edge = ("white", style.colour) if style == QUOTED else (style.colour, "white")
    size *= 1.45 if style.marker == "*" else 0.85 if style.marker in "sD" else 1
    if series.is_highlighted:
        return {"marker": style.marker, "ms": 1.25 * size, "mfc": face, "mec": "black", "mew": 0.7, "zorder": 4}
    return {"marker": style.marker, "ms": size, "mfc": face, "mec": edge, "mew": 0.9 if style == QUOTED else 0.3}


def _line(chart: Chart, rank: int) -> dict[str, Any]:
    series = chart.series[rank]
    width = (1.1 if len(chart.series) <= 10 else 0.9) * (1.8 if series.is_highlighted else 1)
    dashes = (0, series.style.dashes) if series.style.dashes else "solid"
    on_top = 3 - rank / len(chart.series)
    line = {"color": series.style.colour, "ls": dashes, "lw": width, "zorder": on_top, "clip_on": False}
    return line | _marker(series, 5.2)


def _dots(axes: Axes, series: Series, y: np.ndarray, size: float) -> None:
    axes.plot(series.x, y, ls="", clip_on=False, **_marker(series, size))


def _curves(axes: Axes, chart: Chart) -> None:
    for rank, series in enumerate(chart.series):
        # Each curve has its markers elsewhere, so that close curves do not hide them.
        shares = (np.arange(_MARKERS_ON_A_CURVE) + (0.5 + 0.38 * rank) % 1) / _MARKERS_ON_A_CURVE
        places = len(series.x) ** shares if chart.is_x_logarithmic else len(series.x) * shares
        marked = (
            np.minimum(places.astype(int), len(series.x) - 1).tolist() if series.marked is None else [series.marked]
        )
        axes.plot(series.x, series.y, markevery=marked, **_line(chart, rank))
    if chart.band:
        axes.axvspan(
            chart.band[0] - 0.5, chart.band[1] + 0.5, facecolor="#ececec", edgecolor="#cccccc", lw=0.5, zorder=0
        )
    axes.margins(x=0)
    if chart.name.startswith(PRECISION_RECALL):
        axes.set_xlim(0, 1)
    if _are_shares(np.concatenate([series.y for series in chart.series])):
        axes.set_ylim(0, 1)


def _points(axes: Axes, chart: Chart) -> None:
    axes.set_autoscale_on(False)
    for series in chart.series:
        _dots(axes, series, series.y, 7 if len(chart.series) <= 12 else 6)
    across, up = (np.concatenate([getattr(series, axis) for series in chart.series]) for axis in "xy")
    if chart.is_x_logarithmic:
        axes.set_xlim(10 ** math.floor(math.log10(across.min() / 1.1)), 10 ** math.ceil(math.log10(across.max() * 1.1)))
    else:
        axes.set_xlim(_limits(across))
    axes.set_ylim(_limits(up))


def _sweep(axes: Axes, chart: Chart) -> None:
    for rank, series in enumerate(chart.series):
        axes.plot(series.x, series.y, **_line(chart, rank))
    axes.set_ylim(_limits(np.concatenate([series.y for series in chart.series]), narrowest=0.05))
    if chart.ticks:
        step = math.ceil(len(chart.ticks) / (4 * chart.look.width))
        slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
        labels = [text if len(text) <= 24 else f"{text[:8]}…{text[-15:]}" for text in chart.ticks[::step]]
        axes.set_xticks(range(0, len(chart.ticks), step), labels, **slant)


def _ranking(axes: Axes, chart: Chart) -> None:
    ends = [end for series in chart.series for end in (*series.x, *(series.interval or ()))]
    low, high = _limits(np.array(ends))
    for series, name in zip(chart.series, axes.get_yticklabels(), strict=True):
        if series.interval:
            axes.plot(np.clip(series.interval, low, high), series.y.repeat(2), color=series.style.colour, lw=1.1)
        _dots(axes, series, series.y, 4.5 if series.style == QUOTED else 6)
        beside = axes.get_yaxis_transform()
        score = axes.text(1.03, series.y[0], series.label, transform=beside, va="center_baseline", size="small")
        for text in (name, score) if series.is_highlighted else ():
            text.set_fontweight("bold")
    axes.set_xlim(low, high)


def _rows(axes: Axes, chart: Chart) -> None:
    count = len(chart.series)
    # Each tracker has a lane within the row, so that equal scores do not hide one another.
    lanes = (np.arange(count) - (count - 1) / 2) * min(0.1, 0.65 / count)
    for series, lane in zip(chart.series, lanes, strict=True):
        _dots(axes, series, series.y + lane, 5)
    axes.set_xlim(_limits(np.concatenate([series.x for series in chart.series])))


def _radar(axes: Axes, chart: Chart) -> None:
    around = np.arange(len(chart.ticks) + 1) % len(chart.ticks)
    x, y = np.sin(angles := 2 * np.pi * around / len(chart.ticks)), np.cos(angles)
    for rank, series in enumerate(chart.series):
        radii = _RADAR_HUB + (1 - _RADAR_HUB) * series.y[around]
        axes.plot(radii * x, radii * y, **_line(chart, rank))
    rings = np.linspace(_RADAR_HUB, 1, 4)
    axes.plot(np.outer(x, rings), np.outer(y, rings), color="#d8d8d8", lw=0.5, zorder=0)
    axes.plot(np.outer([0, 1], x[1:]), np.outer([0, 1], y[1:]), color="#d8d8d8", lw=0.5, zorder=0)
    for label, angle, across, up in zip(chart.ticks, angles, x, y, strict=False):
        side = "center" if abs(across) < 0.01 else "left" if across > 0 else "right"
        height = up * (1.3 if side == "center" else 1.1)
        if len(chart.ticks) > _UNCROWDED_SPOKES and side != "center":  # they would meet near the top and the bottom
            height = 1.36 * (2 * abs(angle / np.pi - 1) - 1)
            across = np.sign(across) * max(1 - max(abs(height) - 0.15, 0) ** 2, 0.06) ** 0.5
        beside = 1.06 * across + 0.08 * np.sign(across) * (side != "center")
        axes.text(beside, height, label, ha=side, va="center", multialignment="center", size="small")
    axes.set(xlim=(-1, 1), ylim=(-1, 1))
    axes.set_axis_off()


def _are_shares(values: np.ndarray) -> bool:
    return bool(np.all((values >= 0) & (values <= 1 + 1e-9)))


def _limits(values: np.ndarray, narrowest: float = 0.2) -> tuple[float, float]:
    """With room around the values, and never so close that a small gap looks large."""
    values = values[np.isfinite(values)]
    low, high = float(values.min()), float(values.max())
    is_share = _are_shares(values)
    margin = max((high - low) * 0.08, ((narrowest if is_share else narrowest * abs(high) or 1) - (high - low)) / 2)
    return max(low - margin, 0 if low >= 0 else -math.inf), min(high + margin, 1 if is_share else math.inf)


MARKS: dict[str, Callable[[Axes, Chart], None]] = {
    "curves": _curves, "points": _points, "ranking": _ranking, "rows": _rows, "radar": _radar, "sweep": _sweep,
}  # fmt: skip
