import re

from support import cli, report_rows
from support.manual import blocks, text_of


def test_the_readmes_tracker_runs_as_it_says(tmp_path):
    (tmp_path / "still.py").write_text(blocks("README.md", "python")[0])
    cli(*re.search(r"`harness (run --tracker still.py.*?)`", text_of("README.md"))[1].split(), cwd=tmp_path)
    (row,) = report_rows()
    assert row["complete"] and row["metrics"]["failures"] > 0
