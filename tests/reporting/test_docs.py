"""Runs the examples in docs/reports.md."""

import json
import re
import shlex

from click.testing import CliRunner
from support import REPOSITORY

from harness.cli.main import main


def test_the_examples_run(charts, capsys):
    text = (REPOSITORY / "docs" / "reports.md").read_text(encoding="utf-8")
    printed = []
    for language, example in re.findall(r"^```(sh|python)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        if language == "python":
            exec(example, {})
            continue
        for line in example.splitlines():
            result = CliRunner().invoke(main, shlex.split(line)[1:] + ["--workers", "0"] * (" run " in line))
            assert result.exit_code == 0, result.output
            printed.append(result.stdout)
    assert capsys.readouterr().out.startswith("ncc ")
    assert all(f"`{key}`" in text for key in json.loads(printed[2])[0])
