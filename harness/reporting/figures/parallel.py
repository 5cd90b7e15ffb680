"""Shares the drawing of many charts among the cores."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from harness.errors import HarnessError
from harness.machine import cores
from harness.reporting.figures.chart import Chart

_CHARTS_WORTH_A_PROCESS = 4


def draw_all(charts: list[Chart]) -> list[dict[str, bytes]]:
    """Each chart's files, in order."""
    if not charts:  # spares importing matplotlib
        return []
    shares = max(min(cores(), len(charts) // _CHARTS_WORTH_A_PROCESS, 8), 1)
    with ThreadPoolExecutor(shares) as threads:
        elsewhere = threads.map(_draw_in_a_process, [charts[first::shares] for first in range(1, shares)])
        drawn = [_draw(charts[::shares]), *elsewhere]
    return [drawn[index % shares][index // shares] for index in range(len(charts))]


def _draw(charts: list[Chart]) -> list[dict[str, bytes]]:
    from harness.reporting.figures.drawing import draw

    return [draw(chart) for chart in charts]


def _draw_in_a_process(charts: list[Chart]) -> list[dict[str, bytes]]:
    # Not multiprocessing, which would run the script that called `harness.report` again.
    program = f"import sys; sys.path[:] = {list(map(str, sys.path))!r}; from {__name__} import serve; serve()"
    done = subprocess.run([sys.executable, "-c", program], input=pickle.dumps(charts), capture_output=True)
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"status {done.returncode}"
        raise HarnessError(f"Drawing the figures failed: {reason}")
    return pickle.loads(done.stdout)


def serve() -> None:
    pickle.dump(_draw(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
