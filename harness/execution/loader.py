"""Keeps one tracker loaded while it goes from one dataset to the next."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from harness.execution.executor import Executor, Setup

if TYPE_CHECKING:
    from harness.execution.evidence.replay import Replayer
    from harness.execution.plan import Plan


class Loader:
    def __init__(self, executor_for: Callable[[Setup], Executor]) -> None:
        self._executor_for = executor_for
        self._setup: Setup | None = None
        self._executor: Executor
        self._replayer: Replayer | None = None

    def start(self, setup: Setup) -> None:
        """Begin to load that tracker in place of the last, unless it is the same."""
        if setup is not self._setup:
            self.close()
            self._executor, self._setup = self._executor_for(setup), setup

    def replayer(self, label: str, plan: Plan) -> Replayer:
        """Wait until it is loaded."""
        from harness.execution.evidence.replay import Replayer

        self._replayer = self._replayer or Replayer(label, plan, self._executor, self._executor_for)
        self._replayer.move_to(plan)
        return self._replayer

    def close(self) -> None:
        if self._setup:
            executor = self._replayer.executor if self._replayer else self._executor
            self._setup = self._replayer = None
            executor.close()
