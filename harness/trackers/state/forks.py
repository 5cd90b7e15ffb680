"""Forking a process, which copies all of it, and knowing when that is safe."""

import io
import os
import signal
import sys
import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

IS_AVAILABLE = sys.platform == "linux"
"""Windows cannot fork, and macOS's own libraries do not survive it."""
_GPU_DEVICES = ("/dev/nvidia", "/dev/dxg", "/dev/kfd", "/dev/dri/", "/dev/accel")


def fork() -> int:
    sys.stdout.flush()  # else it would be printed twice
    sys.stderr.flush()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # about threads, which the caller has weighed
        return os.fork()


def flush(files: Iterable[io.IOBase]) -> None:
    for file in files:
        with suppress(OSError, ValueError):
            file.flush()


def descriptors() -> dict[int, str]:
    """What each of this process's open descriptors leads to."""
    found = {}
    for link in Path("/proc/self/fd").iterdir() if IS_AVAILABLE else ():
        with suppress(OSError):
            found[int(link.name)] = str(link.readlink())
    return found


def holds_gpu() -> bool:
    """A forked process cannot use a GPU that its parent has opened."""
    return any(target.startswith(_GPU_DEVICES) for target in descriptors().values())


def connections() -> set[str]:
    """Whatever is at their other ends would not know a fork from its parent."""
    return {target for target in descriptors().values() if target.startswith(("socket:", "pipe:"))}


def thread_count() -> int:
    """Compiled code's too. A forked process has none but the one that forked."""
    return len(os.listdir("/proc/self/task")) if IS_AVAILABLE else 0  # noqa: PTH208


def has_children() -> bool:
    if not IS_AVAILABLE:
        import psutil

        return bool(psutil.Process().children())
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def has_exited(pid: int) -> bool:
    """Its status is left to be collected."""
    return os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None


def end_children(pid: int, gently: bool = False) -> None:
    import psutil

    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            child.terminate() if gently else child.kill()


def ending(status: int) -> str:
    if status >= 0:
        return f"its process exited with status {status}"
    name = next((known.name for known in signal.Signals if known == -status), f"signal {-status}")
    return f"its process was killed by {name}" + (", perhaps for lack of memory" if name == "SIGKILL" else "")
