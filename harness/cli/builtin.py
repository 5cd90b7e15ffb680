"""The built-in commands."""

from harness.descriptions import Lazy
from harness.hookspecs import hookimpl

_COMMANDS = {
    "run": ("run", "Run trackers on a dataset."),
    "report": ("report", "Score results, and write tables, plots and a page."),
    "list": ("listing", "Show trackers, datasets, protocols and stored results."),
    "remove": ("remove", "Delete stored results."),
    "fetch": ("fetch", "Download a dataset, or a tracker's weights."),
    "check": ("check", "Show how a copy of a dataset is read, and what is wrong with it."),
    "import": ("importing", "Take another toolkit's results into the workspace."),
    "export": ("export", "Write results for another toolkit or an evaluation server."),
    "track": ("track", "Track one object in a video, with no dataset."),
    "render": ("render", "Draw stored results on their frames."),
    "tune": ("tune", "Search a tracker's parameters."),
    "new-plugin": ("new_plugin", "Write an installable package with a working tracker."),
}


@hookimpl
def harness_commands() -> list[Lazy]:
    return [Lazy(name, summary, f"harness.cli.{module}:command") for name, (module, summary) in _COMMANDS.items()]
