"""Seeds by sequence and repetition, so that boxes do not depend on which worker ran what before."""

import random
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

from harness.trackers.portable.generators import late_seeder, seed_generators


def seed_everything(seed: int, sequence: str, run: str) -> None:
    seed_generators(zlib.crc32(f"{seed}/{sequence}/{run}".encode()))


@contextmanager
def generators_kept() -> Iterator[None]:
    """Afterwards the caller's generators are as they were, but for OpenCV's, which cannot be read."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        if torch := sys.modules.get("torch"):
            gpus = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
            stack.enter_context(torch.random.fork_rng(gpus, device_type="cuda"))
            if waiting := getattr(torch.cuda, "_lazy_seed_tracker", None):  # seeds that wait for CUDA's first use
                stack.callback(vars(waiting).update, dict(vars(waiting)))
        try:
            yield
        finally:
            if late_seeder in sys.meta_path:
                sys.meta_path.remove(late_seeder)
