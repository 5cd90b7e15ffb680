"""What this process may use of the machine, within the limits of a container or a Slurm job."""

import functools
import os
import platform
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_CGROUPS = Path("/sys/fs/cgroup")
THREAD_VARIABLES = (
    "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMEXPR_NUM_THREADS", "NUMBA_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM",
)  # fmt: skip


def cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [*_cgroup_numbers("", "cpu.max"), *_cgroup_numbers("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return max(min([allowed, *(quota // period for quota, period in quotas if quota > 0)]), 1)


def decoding_threads(workers: int, compute_threads: int, batch_size: int) -> int:
    """For each worker: the cores that the trackers leave free, as far as decoding can use them."""
    return max(min(cores() // workers - compute_threads, 4 * batch_size, 32), 0)


def may_have_gpu() -> bool:
    return bool(shutil.which("nvidia-smi")) or Path("/dev/nvidiactl").exists()


def available_memory() -> int:
    import psutil

    limits = [*_cgroup_numbers("", "memory.max"), *_cgroup_numbers("memory", "memory.limit_in_bytes")]
    return min([psutil.virtual_memory().available, *(limit for (limit,) in limits)])


def _cgroup_numbers(controller: str, *names: str) -> Iterator[list[int]]:
    """The numbers in these files, for this process's control group and each one above it that sets them."""
    for line in _text("/proc/self/cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        if controller in controllers.split(","):
            own = Path(group.lstrip("/"))
            for folder in (_CGROUPS / controller / part for part in (own, *own.parents)):
                with suppress(OSError, ValueError):  # no such file, or "max"
                    yield [int(word) for name in names for word in (folder / name).read_text().split()]


@functools.cache
def processor() -> str:
    model = re.search(r"model name\s*: (.+)", _text("/proc/cpuinfo"))
    return model[1] if model else platform.processor() or platform.machine()


def _text(path: str) -> str:
    return Path(path).read_text() if Path(path).exists() else ""
