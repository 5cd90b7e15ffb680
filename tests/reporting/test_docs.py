"""Runs the examples in docs/reports.md and docs/papers.md."""

import json
import re
import shlex
import typing

from click.testing import CliRunner
from support import REPOSITORY
from support.manual import blocks, shell_lines, text_of
from support.reports import needs_latex, typeset

from harness.cli.main import main
from harness.reporting.config import Config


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


@needs_latex
def test_the_papers_example_runs_and_compiles(tmp_path, monkeypatch):
    page = "docs/papers.md"
    monkeypatch.chdir(tmp_path)
    for name, language in {"paper.toml": "toml", "quoted.csv": "csv"}.items():
        (tmp_path / name).write_text(blocks(page, language)[0], encoding="utf-8")
    for words in shell_lines(page):
        result = CliRunner().invoke(main, words[1:] + ["--workers", "0"] * ("run" in words))
        assert result.exit_code == 0, result.output
    text = typeset(tmp_path, blocks(page, "latex")[0])
    assert all(words in text for words in ("This paper", "TrackingNet", "41.2", "Overlap threshold"))


def test_every_key_of_the_configuration_is_described():
    tables = text_of("docs/papers.md").split("\n\n")
    for section, hint in typing.get_type_hints(Config).items():
        kind = (typing.get_args(hint) or [hint])[0]
        is_table = hasattr(kind, "__dataclass_fields__")
        [table] = [text for text in tables if re.match(rf"\| `\[+{section}\]" if is_table else r"\| Above the", text)]
        assert all(f"`{key}`" in table for key in (kind.__dataclass_fields__ if is_table else [section]))
