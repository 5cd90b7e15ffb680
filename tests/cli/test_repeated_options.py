"""An option that is given twice loses no value."""

import click
import pytest
from support.copies import command

import harness
from harness.cli.main import main


def parsed(line):
    name, *words = line.split()
    return main.get_command(click.Context(main), name).make_context(name, words).params


@pytest.mark.parametrize(
    ("line", "name", "value"),
    [
        ("fetch --sequences a,b --sequences c", "sequences", "a,b,c"),
        ("tune --tracker a --dataset b --held-out a --held-out=b", "held_out", "a,b"),
        ("render --dataset a --frames 1,2 --frames 9", "frames", [1, 2, 9]),
        ("report --fail-under a=1 --fail-under b=2", "fail_under", ("a=1", "b=2")),
        ("report --json --json", "json", True),
        ("report --no-pictures", "pictures", False),
        ("run --tracker a --dataset b --seed 3 --seed 3", "seed", 3),
        ("run --tracker a --dataset b", "seed", 0),
    ],
)
def test_lists_add_up_and_a_value_may_be_said_again(line, name, value):
    assert parsed(line)[name] == value


@pytest.mark.parametrize(
    "line",
    [
        "tune --tracker static --dataset smoke --dataset otb100",
        "run --tracker static --dataset smoke --seed 1 --seed 2 --seed 1",
        "export --tracker a --tracker b",
        "export -o a.zip --output b.zip",
        "remove a --protocol ope --protocol reset",
        "report --pictures --no-pictures",
        "track . --tracker static --box 1,1,5,5 --box 2,2,5,5",
    ],
)
def test_two_values_for_one_setting_are_refused(workspace, line):
    assert "Keep one" in command(*line.split(), status=2).stderr
    assert not workspace.exists()


def test_a_wrappers_data_and_workers_can_be_overridden_aloud(capsys):
    given = parsed("run --tracker a --dataset b --data one --workers 1 --data two --workers 2")
    assert (given["data"].name, given["workers"]) == ("two", 2)
    assert capsys.readouterr().err.count("Using the last") == 2


def test_a_run_covers_every_sequence_that_was_named():
    command("run", "--tracker", "static", "--dataset", "smoke", "--sequences", "jump", "--sequences", "spin")
    assert harness.report(json=True)[0]["sequences"] == 2
