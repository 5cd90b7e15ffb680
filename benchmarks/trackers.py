"""SiamMCF and DAT on a CPU, beside plain PyTorch: whole runs, and agreement with float32.

`--data` is a copy of OTB (any of its videos), and `--baseline` a script that prints the frames a
second of each paper's network in eager float32 PyTorch.
"""

from collections.abc import Iterator
from pathlib import Path

import click
import torch

import harness
from benchmarks.agreement import agreement
from benchmarks.whole_runs import baseline_fps, paper_of, whole_run

TRACKERS = ["siammcf", "siammcf-fast", "siammcf-online", "dat", "dat-online"]


def speed(spec: str, otb: Path, baseline: Path) -> Iterator[str]:
    plain = baseline_fps(baseline, paper_of(spec) or spec, "cpu")
    yield f"plain PyTorch: {plain:.1f} fps"
    seconds, frames, _, row, _ = whole_run(tracker=spec, dataset="otb100", data=otb, device="cpu")
    yield f"whole run: {seconds:.0f} s, {frames / seconds:.1f} fps, {frames / seconds / plain:.1f}x"
    yield f"{row['coverage']}: precision {row['metrics']['precision']:.3f}, success {row['metrics']['success']:.3f}"
    yield ", ".join(f"{name} {s['precision']:.4f}/{s['success']:.4f}" for name, s in row["by_sequence"].items())


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--baseline", type=click.Path(exists=True, path_type=Path), help="Without it, nothing is timed.")
@click.option("--tracker", "specs", multiple=True, default=TRACKERS)
@click.option("--starts", default=4, show_default=True, help="A video, for agreement. 0 leaves that out.")
def main(data: Path, baseline: Path | None, specs: list[str], starts: int) -> None:
    click.echo(f"PyTorch {torch.__version__}")
    for spec in specs:
        for line in speed(spec, data, baseline) if baseline else ():
            click.echo(f"{spec}: {line}")
        if starts:
            click.echo(f"{spec}: {agreement(spec, harness.open_dataset('otb100', data), 'cpu', starts)}")


if __name__ == "__main__":
    main()
