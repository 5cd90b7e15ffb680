import re

from support import REPOSITORY, cli, report_rows

PAGES = [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md"), *REPOSITORY.glob("trackers_*/README.md")]


def test_the_readmes_tracker_runs_as_it_says(tmp_path):
    readme = (REPOSITORY / "README.md").read_text()
    (tmp_path / "still.py").write_text(re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1])
    cli(*re.search(r"`harness (run --tracker still.py.*?)`", readme)[1].split(), cwd=tmp_path)
    (row,) = report_rows()
    assert row["complete"] and row["metrics"]["failures"] > 0


def test_every_link_in_the_manual_leads_to_a_file():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
