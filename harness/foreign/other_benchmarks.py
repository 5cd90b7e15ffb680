"""What the names of files show to be another benchmark's. Many have a Basketball, a car1 or a dog."""

from functools import cached_property

from harness import registry
from harness.datasets.benchmark import Benchmark
from harness.names import name_key

# pytracking keeps every benchmark's results in one folder, and tells these apart by a prefix.
PYTRACKING_PREFIXES = {"uav123": "uav_", "uav20l": "uav_", "nfs30": "nfs_", "nfs240": "nfs_", "tcolor128": "tpl_"}


def benchmark_words(benchmark: Benchmark) -> set[str]:
    """What a file's name may call it: `otb100`, `otb`."""
    keys = {
        name_key(name) for name in (benchmark.name, *benchmark.aliases, PYTRACKING_PREFIXES.get(benchmark.name, ""))
    }
    return (keys | {key.rstrip("0123456789") for key in keys}) - {""}


class OtherBenchmarks:
    """The published ones. Those with this one's layout are its kin, and share its videos."""

    def __init__(self, own: Benchmark) -> None:
        self._own = own
        self._published: list[Benchmark] = [other for other in registry.described("dataset") if other.table]
        self._strangers = [other for other in self._published if other.layout != own.layout]

    @cached_property
    def words(self) -> set[str]:
        return {word for other in self._strangers for word in benchmark_words(other)} - benchmark_words(self._own)

    @cached_property
    def sequences(self) -> set[str]:
        return {name for other in self._published for name in other.official}

    def tell_apart(self, one: str, another: str) -> bool:
        """Whether a benchmark has a sequence of each name, however alike they look."""
        return any(one in other.official and another in other.official for other in self._published)

    def shown_by(self, unmatched: set[str]) -> list[Benchmark]:
        """Those whose results a folder with these names holds, the likeliest first."""
        alien = unmatched.difference(*(kin.official for kin in self._published if kin.layout == self._own.layout))
        shown = [other for other in self._strangers if other.official.keys() & alien]
        return sorted(shown, key=lambda other: -len(other.official.keys() & alien))
