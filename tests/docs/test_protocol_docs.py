"""Runs the example, and checks the table of overlaps, in the page on protocols and metrics."""

import json
import re

import pytest
from click.testing import CliRunner
from support import REPOSITORY

from harness import Regions
from harness.cli.main import main
from harness.formats.strict import parse_regions
from harness.geometry.overlap import overlap

PAGE = (REPOSITORY / "docs" / "protocols-and-metrics.md").read_text(encoding="utf-8")


def test_the_example_runs():
    run, report = (line.split()[1:] for line in re.findall(r"^harness .*", PAGE, re.MULTILINE))
    assert CliRunner().invoke(main, [*run, "--workers", "0"]).exit_code == 0
    (row,) = json.loads(CliRunner().invoke(main, report).stdout)
    assert (row["protocol"], row["overlap"]) == ("multistart", "vot2023")


def test_the_table_of_overlaps_is_true():
    rows = re.findall(r"^\| (\d+[\d.,-]+) \| ([\d.,-]+) \| (.*) \|$", PAGE, re.MULTILINE)
    assert len(rows) == 4
    for *texts, stated in rows:
        regions = [Regions.of([json.loads(f"[{text}]")]) for text in texts]
        found = [overlap(*regions, rule, (100, 80))[0] for rule in ("exact", "vot", "vot2013", "vot2023")]
        assert found == pytest.approx(list(map(float, stated.split("|"))), abs=5e-5)


def test_the_table_of_masks_is_true(tmp_path):
    rows = re.findall(r"^\| `(m[\d,]+)` \| `(m?[\d,]+)` \| (.*) \|$", PAGE, re.MULTILINE)
    assert len(rows) == 5
    for *texts, stated in rows:
        regions = [parse_regions(text, tmp_path) for text in texts]
        found = [overlap(*regions, rule, (100, 80))[0] for rule in ("exact", "vot2020", "vot2023")]
        assert found == pytest.approx(list(map(float, stated.split("|"))))
