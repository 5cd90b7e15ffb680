"""A benchmark's name and metrics as papers give them."""

from dataclasses import dataclass, replace
from pathlib import Path

from harness import registry
from harness.datasets.benchmark import Benchmark
from harness.errors import UsageError, unknown
from harness.metrics.metric import Metric
from harness.reporting.config import BenchmarkChoice
from harness.scoring.board import Board
from harness.scoring.measurement import SPEEDS

_METRICS_WITHOUT_A_CUSTOM = 2


@dataclass(frozen=True)
class Column:
    metric: Metric
    name: str
    in_percent: bool

    @property
    def heading(self) -> str:
        return self.name + " (%)" * self.in_percent + " ↓" * (not self.metric.higher_is_better)


def _benchmark(dataset: str) -> Benchmark:
    """Its plugin may be gone."""
    return next((item for item in registry.described("dataset") if item.name == dataset), Benchmark(dataset, None))


def metrics_of(dataset: str, protocol: str) -> dict[str, Metric]:
    """All that are numbers, with those that only the benchmark's server can measure."""
    family, rules = registry.find("protocol", protocol).family, replace(_benchmark(dataset).rules, hidden_truth=False)
    return {
        metric.name: metric
        for metric in registry.described("metric")
        if not metric.axis and family in (metric.families or [family]) and (not metric.applies or metric.applies(rules))
    }


def columns_of(choice: BenchmarkChoice, protocol: str, board: Board | None) -> list[Column]:
    """Those that were chosen, else the customary ones, else the first of the protocol's."""
    benchmark, metrics = _benchmark(choice.dataset), metrics_of(choice.dataset, protocol)
    if board and board.ranking:  # its rules may be another toolkit's
        metrics = {name: item.metric for name, item in board.typical.measurements.items() if not item.metric.axis}
    for key, names in {"metrics": choice.metrics, "headings": choice.headings}.items():
        for name in (name for name in names if name not in metrics):
            raise UsageError(
                f"benchmarks.{key}, for {choice.dataset} under {protocol}: {unknown('metric', name, metrics)}"
            )
    customary = dict(benchmark.customary_metrics)
    if not customary.keys() <= metrics.keys():
        customary = {}
    in_order = [metric.name for metric in (board.ranking, *board.columns)] if board and board.ranking else metrics
    usual = [name for name in dict.fromkeys(in_order) if name not in SPEEDS][:_METRICS_WITHOUT_A_CUSTOM]
    in_percent = benchmark.in_percent and bool(customary) if choice.percent is None else choice.percent
    columns = []
    for metric in (metrics[name] for name in choice.metrics or customary or usual):
        name = (customary | choice.headings).get(metric.name, metric.summary)
        caveat = board.heading(metric).removeprefix(metric.summary) if board else ""
        columns.append(Column(metric, name + caveat, in_percent and metric.is_share))
    return columns


def title_of(choice: BenchmarkChoice, protocol: str, board: Board | None) -> str:
    """With whatever is not as the benchmark has it, even under a name that was chosen."""
    benchmark = _benchmark(choice.dataset)
    name, remarks = benchmark.title or benchmark.name, []
    if protocol != benchmark.protocol and protocol not in choice.name.lower():
        remarks.append(protocol)
    if board:
        entry = board.typical.entry
        name = Path(entry.data).name if entry.is_own_data and entry.data else name
        remarks += [f"{entry.rules.overlap} overlap"] * (not entry.has_own_overlap)
        remarks += [f"{entry.rules.toolkit}'s rules"] * bool(entry.rules.toolkit)
    return ", ".join([choice.name or name, *remarks])
