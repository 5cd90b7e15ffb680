"""Runs the examples in the pages on checkouts and on training."""

import shlex
import sys

import pytest
from support import checkouts
from support.copies import command
from support.manual import blocks

import harness


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_line(line):
    return command(*shlex.split(line)[1:], *["--workers", "0"] * (" run " in line)).stdout


def test_each_kind_of_checkout_reaches_a_table_in_three_commands(tmp_path):
    checkouts.one_otb_video(tmp_path / "OTB")
    checkouts.pysot(nano := tmp_path / "NanoTrack")
    checkouts.write_files(nano, {"models/config/configv3.yaml": "{}", "models/pretrained/nanotrackv3.pth": "1"})
    checkouts.pytracking(tmp_path / "pytracking")
    checkouts.stark(tmp_path / "OSTrack", "vitb_256_mae_ce_32x4_ep300")
    checkouts.got10k(tmp_path / "siamfc-pytorch")
    checkouts.write_files(tmp_path, {"envs/ostrack/bin/python": f'#!/bin/sh\nexec {sys.executable} "$@"'})
    (tmp_path / "envs/ostrack/bin/python").chmod(0o755)
    *_, table = map(run_line, blocks("docs/checkouts.md", "sh"))
    scores = {row["tracker"]: row["metrics"]["success"] for row in harness.report(json=True)}
    assert sorted(scores, key=scores.get) == ["dimp", "ostrack", "siamfc", "nanotrack"]
    assert all(name in table and f"{score:.3f}" in table for name, score in scores.items())


def test_the_training_examples_run(capsys):
    exec(*blocks("docs/training.md", "python"), {})
    scores = [float(line.split()[1]) for line in capsys.readouterr().out.splitlines()]
    assert scores == sorted(set(scores)) and len(scores) == 3
    run, report = blocks("docs/training.md", "sh")[0].splitlines()
    run_line(run)
    assert run_line(report + " --json").count('"tracker": "ncc:rate=') == 6
