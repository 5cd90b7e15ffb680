"""Masks, long-term tracking and VOTS on the research data, against the scores of vot-toolkit."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from support import SHARED, needs_shared_data

import harness
from harness.scoring.gather import gather
from harness.scoring.measurement import Measurement
from harness.scoring.score import Score
from harness.workspace.store import Workspace

pytestmark = needs_shared_data
DATA = SHARED / "masks"
TABLE = (DATA / "expected.tsv").read_text().splitlines() if DATA.is_dir() else []
ROWS = [row for row in csv.DictReader(TABLE, delimiter="\t") if row["scored_by"].startswith("vot-toolkit")]
NOT_METRICS = {"folder", "dataset", "options", "tracker", "sequences", "scored_by"}


def each(rows):
    return pytest.mark.parametrize("row", rows, ids=lambda row: f"{row['folder']} {row['tracker']} {row['options']}")


def options(row):
    words = row["options"].replace("--", "").split()
    given = {"dataset": row["dataset"], "data": DATA / row["folder"] / "sequences"}
    return given | dict(zip(words[::2], words[1::2], strict=True))


def assert_scores(row, **more):
    score = Score(*gather(Workspace(None), **options(row), **more))
    found = dict(score.metrics)
    if row["eao_uncut"]:  # the toolkit goes on past the longest sequence, where the report cuts the interval
        whole = [replace(item, longest=max(item.longest, 755), eao_lengths=range(115, 756)) for item in score.evidence]
        found["eao_uncut"] = Measurement.of(score.measurements["eao"].metric, whole).value
    expected = {name: float(value) for name, value in row.items() if value and name not in NOT_METRICS}
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-6)
    assert (len(score.evidence), score.problems) == (int(row["sequences"]), {})


@each(ROWS)
def test_result_files(row):
    assert_scores(row, results=DATA / row["folder"] / "results" / row["tracker"])


class StaticBox(harness.Tracker):
    def init(self, image, box):
        self.box = box

    def update(self, image):
        return harness.Prediction(self.box, {"confidence": 1})


class StaticMask(harness.Tracker):
    first_region = "mask"

    def init(self, image, box):
        self.pixels = np.asarray(box)

    def update(self, image):
        return self.pixels


@each([row for row in ROWS if row["tracker"].startswith("static-")])
def test_live_runs_of_a_tracker_that_repeats_its_first_region(row):
    harness.run(StaticMask if row["tracker"] == "static-mask" else StaticBox, workers=0, **options(row))
    assert_scores(row)
