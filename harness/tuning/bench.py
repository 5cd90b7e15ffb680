"""Runs and scores variants of one tracker with the ordinary runner, apart from the user's own results."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import harness
from harness.errors import HarnessError
from harness.execution.spec import TrackerSpec
from harness.results.result_set import ResultSet
from harness.results.workspace import Workspace
from harness.scoring.gather import gather
from harness.scoring.score import Score


class Changed(HarnessError):
    """What the search measures is no longer what it began with."""


class Bench:
    def __init__(self, spec: TrackerSpec, folder: Path, search: list[str], options: Mapping[str, Any]) -> None:
        """Runs the defaults. `options` are passed to each `harness.run`."""
        self.spec, self.options, self._search = spec, options, search
        self.defaults_workspace = folder / "defaults"
        self.defaults = self._run_defaults()
        self._harmless = [_apart_from_parameters(self.defaults)]

    def spec_with(self, settings: Mapping[str, str]) -> str:
        added = ",".join(f"{name}={text}" for name, text in settings.items())
        return self.spec.text.rstrip(":, ") + ("," if self.spec.settings else ":") + added if added else self.spec.text

    def run(self, settings: Mapping[str, str], sequences: list[str], workspace: Path) -> None:
        [results] = harness.run(self.spec_with(settings), sequences=sequences, workspace=workspace, **self.options)
        same_truth = all(self.defaults.agrees_with(results.sequence(name)) for name in sequences)
        if same_truth and _apart_from_parameters(results) in self._harmless:
            return
        # A searched parameter may itself choose the weights or the precision, so ask the defaults again.
        if self._run_defaults().folder != self.defaults.folder:
            raise Changed("The tracker or the data changed during the search. Run the command again to start anew.")
        self._harmless.append(_apart_from_parameters(results))

    def score(self, settings: Mapping[str, str], sequences: list[str], workspace: Path) -> Score:
        [entry] = gather(Workspace(workspace), trackers=[self.spec_with(settings)], sequences=sequences)
        return Score(entry)

    def _run_defaults(self) -> ResultSet:
        return harness.run(self.spec.text, sequences=self._search, workspace=self.defaults_workspace, **self.options)[0]


def _apart_from_parameters(results: ResultSet) -> dict[str, Any]:
    return results.manifest.identity | {"params": None}
