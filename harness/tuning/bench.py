"""Runs and scores variants of one tracker with the ordinary runner, apart from the user's own results."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness.errors import HarnessError
from harness.execution.api import run
from harness.scoring.gather import gather
from harness.scoring.score import Score
from harness.trackers.inputs.reads import is_hint
from harness.trackers.spec import TrackerSpec
from harness.workspace.result_set import ResultSet
from harness.workspace.store import Workspace


class Changed(HarnessError):
    """What the search measures is no longer what it began with."""


class Bench:
    def __init__(self, spec: TrackerSpec, folder: Path, search: list[str], options: Mapping[str, Any]) -> None:
        """Runs the defaults. `options` are passed to each `harness.run`."""
        self.spec, self.options, self._search = spec, options, search
        self.defaults_workspace = folder / "defaults"
        self.defaults = self._run_defaults()
        self._harmless = [_apart_from_parameters(self.defaults)]

    def variant(self, settings: Mapping[str, str]) -> TrackerSpec:
        return self.spec.with_settings(settings)

    def run(self, settings: Mapping[str, str], sequences: list[str], workspace: Path) -> None:
        try:
            [results] = run(self.variant(settings), sequences=sequences, workspace=workspace, **self.options)
        except HarnessError:
            self._require_same_defaults()  # else it is not these settings that failed
            raise
        shared = filter(self.defaults.has, sequences)
        same_truth = all(results.stored_annotations(name) == self.defaults.stored_annotations(name) for name in shared)
        if not (same_truth and _apart_from_parameters(results) in self._harmless):
            self._require_same_defaults()  # a searched parameter may itself choose the weights or the precision
            self._harmless.append(_apart_from_parameters(results))

    def score(self, settings: Mapping[str, str], sequences: list[str], workspace: Path) -> Score:
        [entry] = gather(Workspace(workspace), trackers=[self.variant(settings).text], sequences=sequences)
        return Score(entry)

    def _run_defaults(self) -> ResultSet:
        return run(self.spec, sequences=self._search, workspace=self.defaults_workspace, **self.options)[0]

    def _require_same_defaults(self) -> None:
        try:
            is_same = self._run_defaults().folder == self.defaults.folder
        except HarnessError as error:
            raise Changed(f"The defaults no longer run: {error}") from error
        if not is_same:
            raise Changed("The tracker or the data changed during the search. Run the command again to start anew.")


def _apart_from_parameters(results: ResultSet) -> dict[str, Any]:
    inputs = {key: value for key, value in results.manifest.inputs.items() if not is_hint(key)}
    return results.manifest.identity | {"params": None, "inputs": inputs}
