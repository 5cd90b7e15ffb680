import re

from support import cli, report_rows
from support.manual import blocks, text_of


def test_the_readmes_tracker_runs_as_it_says(tmp_path):
    (tmp_path / "still.py").write_text(blocks("README.md", "python")[0])
    cli(*re.search(r"`harness (run --tracker still.py.*?)`", text_of("README.md"))[1].split(), cwd=tmp_path)
    (row,) = report_rows()
    assert row["complete"] and row["metrics"]["failures"] > 0


def test_the_readmes_accuracy_is_the_confirming_column_of_the_trackers_pages():
    row = re.compile(r"^\| ([^|]+) \| (0\.\d+ / 0\.\d+) \|", re.MULTILINE)
    held_out = []
    for page in ("trackers_siammcf/README.md", "trackers_dat/README.md"):
        table = re.search(r"^\| Tracker \| Choosing half.*?\n\n", text_of(page), re.S | re.M)[0]
        held_out += re.findall(r"^\| ([^|]+) \|[^|]+\| (0\.\d+ / 0\.\d+) \|$", table, re.M)
    assert row.findall(text_of("README.md")) == held_out != []
