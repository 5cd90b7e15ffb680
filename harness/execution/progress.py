"""One progress display: a bar on a terminal or in a notebook, else a plain line now and then."""

import logging
import time
from contextlib import ExitStack
from datetime import timedelta

from harness.execution.executor import Progress
from harness.progress_bar import can_show_bar, progress_bar

log = logging.getLogger(__name__)

LINE_SECONDS = 10.0
BAR_SECONDS = 0.1


class ProgressDisplay(ExitStack):
    def __init__(self, label: str, lengths: dict[str, int], allows_bar: bool) -> None:
        super().__init__()
        self._label, self._lengths, self._total = label, lengths, sum(lengths.values())
        self._sequences_done = self._frames_done = 0
        self._progress = Progress(0, 0)
        self._began = self._last_shown = time.monotonic()
        is_silenced = logging.getLogger("harness.execution").level > logging.INFO
        has_bar = allows_bar and not is_silenced and can_show_bar()
        self._bar = self.enter_context(progress_bar(label, self._total)) if has_bar else None

    def finish(self, sequence: str) -> None:
        self._sequences_done += 1
        self._frames_done += self._lengths[sequence]

    def show(self, progress: Progress) -> None:
        self._progress, now = progress, time.monotonic()
        if now - self._last_shown < (BAR_SECONDS if self._bar else LINE_SECONDS):
            return
        self._last_shown, done = now, min(self._frames_done + progress.underway, self._total)
        left = timedelta(seconds=round((now - self._began) * (self._total - done) / done)) if done else "?"
        line = f"{self._label}: {self._sequences_done} of {len(self._lengths)} sequences, {self._rate}"
        if self._bar:
            self._bar(done, line)
        else:
            log.info("%s, %s left", line, left)

    @property
    def _rate(self) -> str:
        return f"{self._progress.frames / max(time.monotonic() - self._began, 1e-3):,.1f} frames a second"

    @property
    def summary(self) -> str:
        return f"{self._progress.frames:,} frames in {time.monotonic() - self._began:,.1f} s, {self._rate} overall"
