"""Which sequence a result file is for, however its toolkit spells the name and whatever it puts around it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import combinations_with_replacement
from typing import NamedTuple

from harness.datasets.dataset import Dataset
from harness.foreign.other_benchmarks import PYTRACKING_PREFIXES, OtherBenchmarks, benchmark_words
from harness.names import name_key

# got10k drops the number of a video's only target.
_OTHER_SPELLINGS = {"Human4": "Human4-2"}
_WORD = re.compile(r"[^-_. ]+")
_FILLER = re.compile(r"results?|res|pred(s|ictions?|icted)?|out(puts?)?|track(s|ing|ed)?|bounding|b?box(es)?|rects?")
_NO_RESULT = re.compile(
    r"\b(times?|timings?|fps|speed|scores?|confidences?|all boxes|gt|ground ?truth|att(rs?|ributes?)?|absent|"
    r"occlusion|out of view|init|readme|log)\b"
)


class Match(NamedTuple):
    distance: int
    """Of two files for one sequence, the nearer is meant: OTB's Car2 is `Car2.txt`, not LaSOT's `car-2.txt`."""
    sequence: str


class Parts(NamedTuple):
    """Of a file's stem."""

    before: str
    spelling: str
    after: str
    match: Match

    @property
    def affixes(self) -> tuple[str, str]:
        return self.before, self.after


def words_of(text: str) -> list[str]:
    return list(map(name_key, _WORD.findall(text)))


def names_no_result(text: str) -> bool:
    """As the files do that toolkits keep beside results: `kite_time`, `kite_all_scores`, `groundtruth`."""
    return bool(_NO_RESULT.search(" ".join(words_of(text))))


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
        self.prefix = PYTRACKING_PREFIXES.get(dataset.benchmark.name, "")
        self.others = OtherBenchmarks(dataset.benchmark)
        self._own_words = benchmark_words(dataset.benchmark)
        self._all = self.present | set(dataset.catalog)
        others = {_words(other): name for other, name in _OTHER_SPELLINGS.items() if name in self._all}
        self._by_words = others | _unambiguous(self._all, _words)
        self._by_letters = _unambiguous(self._all, name_key)

    def match(self, text: str) -> Match | None:
        if text in self._all:
            return Match(0, text)
        for distance, name in enumerate([self._by_words.get(_words(text)), self._by_letters.get(name_key(text))]):
            if name and not self.others.tell_apart(text, name):
                return Match(distance, name)
        return None

    def splits(self, stem: str) -> list[Parts]:
        """Each way to read it as a sequence's name among other words. A name inside a longer one is no name."""
        if match := self.match(stem):
            return [Parts("", stem, "", match)]
        if not self.tracker_in(stem):  # `bounding_box` is not OTB's Box
            return []
        spans = [(first.start(), last.end()) for first, last in combinations_with_replacement(_WORD.finditer(stem), 2)]
        matches = {(start, end): match for start, end in spans if (match := self.match(stem[start:end]))}
        known = [(start, end) for start, end in spans if stem[start:end] in self.others.sequences] + list(matches)
        return [
            Parts(stem[:start], stem[start:end], stem[end:], match)
            for (start, end), match in matches.items()
            if not any(low <= start and end <= high and high - low > end - start for low, high in known)
            and self.others.words.isdisjoint(words_of(stem[:start])[-1:] + words_of(stem[end:])[:1])
        ]

    def tracker_in(self, text: str) -> str:
        """Without the words at its ends that any result may have: `KCF` for `otb_KCF_results`."""
        words = [word for word in _WORD.finditer(text) if not self._is_filler(name_key(word[0]))]
        return text[words[0].start() : words[-1].end()] if words else ""

    def _is_filler(self, word: str) -> bool:
        return word in self._own_words or bool(_FILLER.fullmatch(word))
