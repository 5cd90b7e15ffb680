"""The built-in benchmarks."""

from harness.datasets.benchmark import Benchmark, Rules
from harness.hookspecs import hookimpl


def _otb(name: str, summary: str, *aliases: str) -> Benchmark:
    rules = Rules(pixel_base=1)
    return Benchmark(name, "harness.datasets.otb:OtbLayout", summary, "ope", rules, aliases, "otb.tsv")


def _vot(year: int, eao_interval: tuple[int, int], table: str) -> Benchmark:
    rules = Rules("vot", True, eao_interval, first_row_is_code=True, repeat_previous_box=False)
    summary = f"The VOT{year} challenge"
    return Benchmark(f"vot{year}", "harness.datasets.vot:VotLayout", summary, "reset", rules, table=table)


@hookimpl
def harness_datasets() -> list[Benchmark]:
    return [
        Benchmark("smoke", "harness.datasets.smoke:SmokeLayout", "Tiny generated videos", "reset", needs_data=False),
        _otb("otb2013", "OTB-2013, 51 targets"),
        _otb("otb50", "TB-50, which is not OTB-2013"),
        _otb("otb100", "OTB-100", "otb2015"),
        _vot(2016, (108, 371), "vot2016.tsv"),
        _vot(2017, (100, 356), "vot2017.tsv"),
    ]
