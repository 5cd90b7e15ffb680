from dataclasses import dataclass

import pytest
from support.davis_copy import moving_objects, write_davis, write_masks

import harness
from harness import registry

DAVIS, TEXT = "davis2017-val", "Trained on these videos."
LABELS = moving_objects()


@pytest.fixture
def data(tmp_path):
    return write_davis(tmp_path / "DAVIS", {"blackswan": LABELS})


@dataclass
class Plugin:
    paper: harness.Paper

    @harness.hookimpl
    def harness_papers(self):
        return [self.paper]


@pytest.mark.parametrize(
    ("caveat", "is_said"),
    [
        (harness.Caveat(("ncc",), DAVIS, TEXT), True),
        (harness.Caveat(("other",), DAVIS, TEXT), False),
        (harness.Caveat(("ncc",), "otb100", TEXT), False),
        (harness.Caveat(("ncc",), DAVIS, TEXT, unless="search"), False),
    ],
)
def test_a_caveat_follows_its_tracker_under_any_label(data, tmp_path, caveat, is_said):
    harness.run("ncc:search=3", DAVIS, data=data, name="renamed", workers=0)
    (tmp_path / "paper.tsv").write_text("table\tdataset\tprotocol\ttracker\n")
    plugin = Plugin(harness.Paper("A paper", "*", tmp_path / "paper.tsv", (caveat,)))
    registry.plugin_manager().register(plugin)
    try:
        (row,) = harness.report(json=True)
    finally:
        registry.plugin_manager().unregister(plugin)
    assert (TEXT in row.get("note", "")) == is_said


@pytest.mark.parametrize("name", ["siammcf", "siammcf-fast", "siammcf-online", "dat", "dat-online"])
def test_the_shipped_trackers_are_said_to_have_seen_davis(data, tmp_path, name):
    write_masks(tmp_path / name / "blackswan", LABELS)
    (row,) = harness.report(dataset=DAVIS, data=data, results=tmp_path / name, json=True)
    assert "Not held out" in row["note"]


def test_the_main_table_keeps_a_caveat_when_it_drops_other_cautions(data, tmp_path, workspace):
    write_masks(tmp_path / "dat" / "blackswan", LABELS)
    (tmp_path / "paper.toml").write_text("[table]\ncautions = false\n")
    harness.report(dataset=DAVIS, data=data, results=tmp_path / "dat", config=tmp_path / "paper.toml", pictures=False)
    assert "Not held out" in (workspace / "reports/overview.md").read_text()
