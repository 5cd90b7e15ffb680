"""Run by the peers' Python: evaluates the first tracker named, and prints the toolkit's scores for each.

This goes through the toolkit's API, since its command line asks the internet for updates.
"""

import json
import sys

from vot.experiment import run_experiment
from vot.workspace import Workspace

folder, *names = sys.argv[1:]
workspace = Workspace.load(folder)
found = {name: {} for name in names}
for experiment in workspace.stack:
    run_experiment(experiment, workspace.registry[names[0]], workspace.dataset)
    for name, experiments in found.items():
        tracker = workspace.registry[name]
        experiments[experiment.identifier] = {
            "complete": all(experiment.scan(tracker, sequence)[0] for sequence in workspace.dataset),
            "scores": [
                list(analysis.run(experiment, [tracker], list(workspace.dataset))[0, 0])[:2]
                for analysis in experiment.analyses
            ],
        }
print("\n" + json.dumps(found, default=float))
