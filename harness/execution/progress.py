"""One progress display: a bar on a terminal or in a notebook, else a plain line now and then."""

import logging
import sys
import time
from datetime import timedelta
from typing import Any

from harness.execution.executor import Progress

log = logging.getLogger(__name__)

LINE_SECONDS = 10.0
BAR_SECONDS = 0.1


class ProgressDisplay:
    def __init__(self, label: str, lengths: dict[str, int], allows_bar: bool) -> None:
        self._label, self._lengths, self._total = label, lengths, sum(lengths.values())
        self._sequences_done = self._frames_done = 0
        self._progress = Progress(0, 0)
        self._began = self._last_shown = time.monotonic()
        self._bar: Any = None
        is_silenced = logging.getLogger("harness.execution").level > logging.INFO
        if allows_bar and not is_silenced and (sys.stderr.isatty() or "ipykernel" in sys.modules):
            from rich import console, progress

            text = progress.TextColumn("{task.description}", markup=False)
            self._bar = progress.Progress(
                progress.BarColumn(20),
                text,
                console=console.Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            self._task = self._bar.add_task(label, total=self._total)

    def __enter__(self) -> "ProgressDisplay":
        if self._bar:
            self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar:
            self._bar.stop()

    def finish(self, sequence: str) -> None:
        self._sequences_done += 1
        self._frames_done += self._lengths[sequence]

    def show(self, progress: Progress) -> None:
        self._progress, now = progress, time.monotonic()
        if now - self._last_shown < (BAR_SECONDS if self._bar else LINE_SECONDS):
            return
        self._last_shown, done = now, min(self._frames_done + progress.underway, self._total)
        left = timedelta(seconds=round((now - self._began) * (self._total - done) / done)) if done else "?"
        line = f"{self._label}: {self._sequences_done} of {len(self._lengths)} sequences, {self._rate}, {left} left"
        if self._bar:
            self._bar.update(self._task, completed=done, description=line)
        else:
            log.info("%s", line)

    @property
    def _rate(self) -> str:
        return f"{self._progress.frames / max(time.monotonic() - self._began, 1e-3):,.1f} frames a second"

    @property
    def summary(self) -> str:
        return f"{self._progress.frames:,} frames in {time.monotonic() - self._began:,.1f} s, {self._rate} overall"
