"""Each tracker's colour, line style and marker, the same in every plot, page and video of a workspace."""

import itertools
import json
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from harness import files
from harness.reporting.config import Config
from harness.workspace.store import Workspace

# The first five are Okabe and Ito's, which colour-blind readers can tell apart.
_COLOURS = "#d55e00 #0072b2 #009e73 #cc79a7 #e69f00 #5d3a9b #56b4e9 #8c510a #9aaa1f #b2103c".split()  # noqa: SIM905
_DASHES = [(), (4.0, 1.5), (1.0, 1.2), (5.0, 1.2, 1.0, 1.2)]
_MARKERS = "os^Dv*PX<>p"


@dataclass(frozen=True)
class Style:
    colour: str
    dashes: tuple[float, ...]
    """Lengths of ink and gap in line widths. Empty is a solid line."""
    marker: str

    @property
    def rgb(self) -> tuple[int, int, int]:
        red, green, blue = bytes.fromhex(self.colour[1:])
        return red, green, blue


def tracker_styles(labels: Iterable[str], workspace: Workspace, remember: bool = False) -> dict[str, Style]:
    """A tracker keeps the style that a report last gave it, unless two would share a colour needlessly."""
    path = workspace.root / "reports" / ".styles.json"
    try:
        earlier = {label: int(slot) for label, slot in json.loads(path.read_text(encoding="utf-8")).items()}
    except (OSError, ValueError):
        earlier = {}
    slots = _assign(list(dict.fromkeys(labels)), earlier)
    if remember:
        files.write_text(path, json.dumps(earlier | slots))
    return {label: numbered_style(slot) for label, slot in slots.items()}


def chosen_styles(names: list[str], workspace: Workspace, config: Config) -> dict[str, Style]:
    """A renamed tracker keeps its label's style. The configuration's colours go to its rows in order."""
    labels = {name: config.labels_of(name)[0] for name in names}
    usual = tracker_styles(labels.values(), workspace, remember=True)
    in_order = [item.shown_as for item in config.trackers if item.shown_as in labels] + sorted(labels)
    colours = dict(zip(dict.fromkeys(in_order), itertools.cycle(config.figures.colours)))
    colours |= {item.shown_as: item.colour for item in config.trackers if item.colour}
    return {name: replace(usual[own], colour=colours.get(name, usual[own].colour)) for name, own in labels.items()}


def _assign(labels: list[str], earlier: dict[str, int]) -> dict[str, int]:
    most_per_colour = math.ceil(len(labels) / len(_COLOURS))
    slots: dict[str, int] = {}
    uses: Counter[int] = Counter()
    for label in sorted(labels, key=lambda label: label not in earlier):
        own = [earlier[label]] if label in earlier else []
        unclaimed = [slot for slot in range(len(_COLOURS)) if slot not in earlier.values()]
        slots[label] = next(
            slot
            for slot in itertools.chain(own, unclaimed, itertools.count())
            if uses[slot % len(_COLOURS)] < most_per_colour and slot not in slots.values()
        )
        uses[slots[label] % len(_COLOURS)] += 1
    return slots


def numbered_style(slot: int, colours: Sequence[str] = ()) -> Style:
    lap, colour = divmod(slot, len(colours := colours or _COLOURS))
    return Style(colours[colour], _DASHES[lap % len(_DASHES)], _MARKERS[slot % len(_MARKERS)])
