"""What a figure shows, as plain data. `drawing` turns it into files."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from harness.reporting.config import FigureChoice
from harness.reporting.styles import Style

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
    is_highlighted: bool = False


@dataclass(frozen=True)
class Chart:
    name: str
    kind: Literal["curves", "points", "ranking", "rows", "radar", "sweep"]
    title: str
    subtitle: str
    """It says what was scored, and goes wherever the figure goes."""
    x_label: str
    y_label: str
    series: list[Series]
    legend_title: str = ""
    rows: list[str] = field(default_factory=list)
    """The labels down the side of a `ranking` or of `rows`, where y is a row's number."""
    ticks: list[str] = field(default_factory=list)
    """The labels of a `radar`'s spokes or of a `sweep`'s texts, where x is a label's number."""
    is_x_logarithmic: bool = False
    band: tuple[int, int] | None = None
    footnote: str = ""
    is_detail: bool = False
    """The page keeps it folded away."""
    look: FigureChoice = field(default_factory=FigureChoice)
