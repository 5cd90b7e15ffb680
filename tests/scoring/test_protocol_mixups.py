"""One protocol's results are refused as another's."""

import math

import pytest
from support import SHARED, needs_shared_data
from support.scripted import AWAY, TARGET, write_rows, write_vot_annotations

import harness
from harness import registry

LENGTH = 38
GOOD = [1, *[TARGET] * (LENGTH - 1)]
RESULTS = {
    "ope": {"001": [TARGET] * LENGTH},
    "unsupervised": {"001": [1, *[TARGET] * 20, *[AWAY] * 17]},
    "gave-up": {"001": [1, *[TARGET] * 20, *[(math.nan,) * 4] * 17]},
    "reset": {"001": [1, 2, 0, 0, 0, 0, *GOOD[:-6]]},
    "twelve": {f"{run:03d}": GOOD for run in range(1, 13)},
    "sre": {f"{run:03d}": [(run, 10, 20, 20)] * LENGTH for run in range(1, 13)},
    "tre": {f"{run + 1:03d}": [TARGET] * (LENGTH - min(run, 18)) for run in range(20)},
    "multistart": {"00000000": GOOD},
}
ACCEPTED = {
    "ope": {"ope", "unsupervised", "gave-up", "twelve"},
    "reset": {"reset", "twelve"},
    "tre": {"tre"},
    "sre": {"sre"},
    "multistart": {"multistart"},
}


def score(tmp_path, kind, protocol, folder=None):
    folder = folder or f"results/tracker/{registry.find('protocol', protocol).experiment}"
    write_vot_annotations(tmp_path / "data" / "bag", [TARGET] * LENGTH, anchors={0: 1})
    for key, rows in RESULTS[kind].items():
        write_rows(tmp_path / folder / "bag" / f"bag_{key}.txt", rows)
    return harness.report("vot2016", data=tmp_path / "data", results=tmp_path / "results", protocol=protocol, json=True)


@pytest.mark.parametrize("protocol", ACCEPTED)
@pytest.mark.parametrize("kind", RESULTS)
def test_files_are_scored_only_as_what_they_can_be(tmp_path, kind, protocol):
    if kind in ACCEPTED[protocol]:
        assert [row["protocol"] for row in score(tmp_path, kind, protocol)] == [protocol]
    else:
        with pytest.raises(harness.HarnessError, match=r"bag_\d+\.txt"):
            score(tmp_path, kind, protocol)


@pytest.mark.parametrize(("folder", "protocol"), [("realtime", "reset"), ("baseline", "realtime")])
@pytest.mark.parametrize("under", ["results", "results/tracker"])
def test_real_time_and_reset_are_told_apart_by_their_folder(tmp_path, under, folder, protocol):
    with pytest.raises(harness.HarnessError):
        score(tmp_path, "reset", protocol, f"{under}/{folder}")


@needs_shared_data
def test_published_one_pass_files_are_refused_as_reset_results(tmp_path):
    year = SHARED / "published" / "vot2017"
    (tmp_path / "results").mkdir()
    (tmp_path / "results" / "SiamFC").symlink_to(year / "results" / "SiamFC" / "unsupervised")
    with pytest.raises(harness.HarnessError, match=r"one-pass|--protocol ope"):
        harness.report("vot2017", data=year / "sequences", results=tmp_path / "results", json=True)
