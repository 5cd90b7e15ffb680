"""`harness trax`."""

import secrets
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import click

from harness.cli import options

tracker_option = click.option("--tracker", required=True, metavar="SPEC", help="As for `harness run`.")


@click.group("trax")
def command() -> None:
    """Serve a tracker to the VOT toolkit."""


@command.command()
@tracker_option
@options.device
def serve(tracker: str, device: str) -> None:
    """Answer TraX messages. The toolkit starts this."""
    from harness.trackers.direct import opened
    from harness.trackers.spec import TrackerSpec
    from harness_trax import server

    # The toolkit starts a process for each repetition, so one seed would make them all the same run.
    seed = secrets.randbits(32)
    with server.connection() as (requests, replies), ExitStack() as trackers:
        spec = TrackerSpec.parse(tracker)
        server.serve(lambda: trackers.enter_context(opened(spec, device, seed)), tracker, requests, replies)


@command.command()
@tracker_option
@options.device
def ini(tracker: str, device: str) -> None:
    """Print the tracker's section for the toolkit's trackers.ini."""
    from harness.interchange.writers import identifier
    from harness.trackers.parameters import resolve_values
    from harness.trackers.spec import TrackerSpec

    spec = TrackerSpec.parse(tracker)
    values = resolve_values(spec.describe().parameters, spec.settings)
    # The toolkit starts trackers in a scratch folder, so paths are written in full.
    settings = [
        f"{key}={values[key].resolve() if isinstance(values[key], Path) else text}"
        for key, text in spec.settings.items()
    ]
    full_spec = ":".join(filter(None, [str(spec.file or ""), spec.name, ",".join(settings)]))
    words = [sys.executable, "-m", "harness", "trax", "serve", "--tracker", full_spec, "--device", device]
    line = subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
    label = ":".join(filter(None, [spec.name, ",".join(map("=".join, spec.settings.items()))]))
    click.echo(f"[{identifier(label)}]\nlabel = {label}\nprotocol = trax\ncommand = {line}\n".replace("%", "%%"))
