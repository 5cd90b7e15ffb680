"""VOT's unit of time, the equivalent filter operation (EFO).

VOT times a plain C maximum filter, 21 x 21 over a 600 x 600 image of doubles. Installing the harness
needs no compiler, so SciPy's general C loop does the same comparisons here.
"""

import functools
import hashlib
import platform
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from harness import files, machine


@functools.cache
def unit() -> float:
    """Seconds for one operation. It is measured once a machine, so that all trackers share one unit."""
    name = hashlib.sha256(f"{platform.node()} {machine.processor()}".encode()).hexdigest()[:16]
    cache = Path(f"~/.cache/tracking-harness/efo-{name}").expanduser()
    with suppress(OSError, ValueError):
        return float(cache.read_text())
    seconds = measure()
    with suppress(OSError):
        files.write_text(cache, f"{seconds}\n")
    return seconds


def measure(calls: int = 3) -> float:
    from scipy import ndimage

    image, window = np.random.default_rng(0).random((600, 600)), np.ones((21, 21), bool)
    window[0, 0] = False  # SciPy would filter a full window row by row and column by column, which is far less work
    began = time.thread_time()
    for _ in range(calls):
        ndimage.maximum_filter(image, footprint=window)
    return (time.thread_time() - began) / calls
