"""Stored results for the report's tests, made without running a tracker."""

import base64
import gzip
import json
import re
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import asdict
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner

import harness
from harness import registry
from harness.cli.main import main
from harness.geometry.regions import Code
from harness.workspace.manifest import Manifest
from harness.workspace.store import Workspace
from harness.workspace.trajectory import Trajectory

TRUTH = (10.0, 10.0, 20.0, 20.0)
AWKWARD_NAMES = ["<b>x</b>", "=1+1", "a_b&c%", "$x$", "</script>|[\\{", "Ωμέγα Жук"]
needs_latex = pytest.mark.skipif(
    not all(map(shutil.which, ["pdflatex", "pdftotext"])), reason="needs LaTeX and poppler"
)


def sequences(count=6, length=40, **fields):
    return [sequence(f"s{number}", length, **fields) for number in range(count)]


def sequence(name, length=40, **fields):
    return harness.Sequence(name, harness.Regions.of([TRUTH] * length), **fields)


def off_by(shift):
    """One-pass rows that are this many pixels to the right: an overlap of (20 - shift) / (20 + shift)."""
    return lambda item: [TRUTH] + [(TRUTH[0] + shift, *TRUTH[1:])] * (len(item) - 1)


def failing_at(*frames, shift=0):
    """Rows of a reset run."""

    def rows(item):
        found = [Code.INITIALISED, *off_by(shift)(item)[1:]]
        for frame in frames:
            found[frame : frame + 6] = [Code.FAILED, *[Code.SKIPPED] * 4, Code.INITIALISED]
        return found[: len(item)]

    return rows


def store(label, items, *runs, protocol="ope", workspace=None, rules=None, values=None, dataset="toy", **fields):
    """Store a run of each sequence for each of `runs`, which give the rows. Each frame takes 10 ms."""
    fields = {"catalog": {item.name: None for item in items}, "identity": {}} | fields
    manifest = Manifest(
        label, dataset, protocol, registry.find("protocol", protocol).experiment, asdict(rules or harness.Rules()),
        total_sequences=len(fields["catalog"]), **fields,
    )  # fmt: skip
    results = Workspace(workspace).open_set(manifest, lambda _: True)
    for item in items:
        seconds = np.full(len(item), 0.01)
        own = {name: np.linspace(*ends, len(item)) for name, ends in (values or {}).items()}
        made = [Trajectory(f"{n:03d}", harness.Regions.of(rows(item)), seconds, own) for n, rows in enumerate(runs, 1)]
        results.add(item, made)
    return results


@contextmanager
def plugin(**offers):
    """Register things for a while, as in `plugin(metrics=[...])`."""
    hooks = {f"harness_{kind}": harness.hookimpl(_returning(items)) for kind, items in offers.items()}
    manager = registry.plugin_manager()
    name = manager.register(type("Plugin", (), {key: staticmethod(hook) for key, hook in hooks.items()})())
    try:
        yield
    finally:
        manager.unregister(name=name)


def _returning(items):
    return lambda: items


def report(*arguments, status=0):
    """`harness report` in this process."""
    result = CliRunner().invoke(main, ["report", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return SimpleNamespace(out=result.stdout, err=result.stderr)


def configured(folder, text):
    """The arguments for a report with this configuration."""
    (folder / "paper.toml").write_text(text, encoding="utf-8")
    return "--config", folder / "paper.toml"


def table_of(workspace, stem):
    """Each row's values by its name and their headings."""
    table = json.loads((workspace / "reports" / f"{stem}.json").read_text(encoding="utf-8"))
    return {row["name"]: dict(zip(table["columns"], row["values"], strict=True)) for row in table["rows"]}


def page_data(workspace):
    """The timelines of the page's first board."""
    page = (workspace / "reports" / "index.html").read_text(encoding="utf-8")
    return json.loads(gzip.decompress(base64.b64decode(re.search('class="timelines" data-packed="(.*?)"', page)[1])))


def typeset(folder, body):
    """Make `paper.pdf` in two columns, with nothing in the margins. Returns its text."""
    start = r"\documentclass[twocolumn]{article}\usepackage[margin=0.8in]{geometry}\usepackage{booktabs,graphicx}"
    (folder / "paper.tex").write_text(rf"{start}\begin{{document}}{body}\end{{document}}", encoding="utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=folder, input=b"", capture_output=True)
    log = done.stdout.decode(errors="replace")
    assert done.returncode == 0 and not re.search("Overfull|too large", log), log[-1500:]
    return subprocess.check_output(["pdftotext", "-layout", folder / "paper.pdf", "-"], encoding="utf-8")
