"""What a whole run makes of being killed, and of a GPU that is nearly full."""

import re
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import torch

from benchmarks.whole_runs import output_of, run_command, whole_run
from harness.workspace.store import Workspace

KILLED_AFTER = 3
"""Stored sequences."""
FREE_BYTES = 2 << 30


def killed_and_continued(**options: object) -> dict[str, Any]:
    """A run goes on in the same set only if its replay repeats a stored sequence's start."""
    with tempfile.TemporaryDirectory() as folder:
        command, workspace = run_command(**options, workspace=folder), Workspace(Path(folder))

        def stored() -> list[int]:
            return [len(results.finished()) for results in workspace.result_sets()]

        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None and sum(stored()) < KILLED_AFTER:
                time.sleep(0.02)
            process.kill()
        before, output = stored(), output_of(command)
        return {"sequences_when_killed": before, "sequences_afterwards": stored(), "output": output}


def on_a_full_gpu(**options: object) -> dict[str, Any]:
    torch.cuda.empty_cache()
    taken = torch.empty(torch.cuda.mem_get_info()[0] - FREE_BYTES, dtype=torch.uint8, device="cuda")
    try:
        run = whole_run(**options)
    finally:
        del taken
        torch.cuda.empty_cache()
    sizes = list(map(int, re.findall(r"going on with batches of (\d+)", run.output)))
    return {"free_mib": FREE_BYTES >> 20, "batches": sizes, "sequences": run.report["sequences"], "output": run.output}
