"""Which sequence a result file is for, however its toolkit spells the name."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from harness.datasets.dataset import Dataset
from harness.names import name_key

# pytracking keeps every benchmark's results in one folder, and tells these apart by a prefix.
_PYTRACKING_PREFIXES = {"uav123": "uav_", "uav20l": "uav_", "nfs30": "nfs_", "nfs240": "nfs_", "tcolor128": "tpl_"}
# got10k drops the number of a video's only target.
_OTHER_SPELLINGS = {"Human4": "Human4-2"}


class Match(NamedTuple):
    distance: int
    """Of two files for one sequence, the nearer is meant: OTB's Car2 is `Car2.txt`, not LaSOT's `car-2.txt`."""
    sequence: str


def _words(name: str) -> str:
    return "-".join(map(name_key, re.split(r"[-_. ]", name)))


def _unambiguous(names: Iterable[str], key: Callable[[str], str]) -> dict[str, str]:
    counts = Counter(map(key, names))
    return {key(name): name for name in names if counts[key(name)] == 1}


class SequenceNames:
    """Knows the whole benchmark, so that a file of a sequence that the copy lacks is not taken for another's."""

    def __init__(self, dataset: Dataset) -> None:
        self.present = set(dataset.names)
        self.dataset = dataset
        self.prefix = _PYTRACKING_PREFIXES.get(dataset.benchmark.name)
        self._all = self.present | set(dataset.catalog)
        others = {_words(other): name for other, name in _OTHER_SPELLINGS.items() if name in self._all}
        self._by_words = others | _unambiguous(self._all, _words)
        self._by_letters = _unambiguous(self._all, name_key)

    def match(self, text: str) -> Match | None:
        if name := text if text in self._all else self._by_words.get(_words(text)):
            return Match(0, name)
        name = self._by_letters.get(name_key(text))
        return Match(1, name) if name else None

    def split(self, stem: str) -> tuple[Match | None, str]:
        """The parts of `<target>_<tracker>`. Both may hold underscores, so the longest known target wins."""
        parts = stem.split("_")
        for end in range(len(parts), 0, -1):
            if match := self.match("_".join(parts[:end])):
                return match, "_".join(parts[end:])
        return None, ""
