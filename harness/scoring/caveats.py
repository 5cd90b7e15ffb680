"""What plugins want said beside their trackers' scores."""

from harness import registry
from harness.scoring.entry import Entry


def caveats_on(entry: Entry) -> list[str]:
    name = entry.registered_name or entry.tracker  # exported results have only their folder's name
    return [
        caveat.text
        for paper in registry.described("paper")
        for caveat in paper.caveats
        if caveat.dataset == entry.dataset and name in caveat.trackers and not entry.params.get(caveat.unless)
    ]
