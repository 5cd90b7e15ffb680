"""Published trackers' raw results must get their published scores."""

import csv

import pytest
from support import SHARED, needs_shared_data, report_rows

PUBLISHED = SHARED / "published"
CASES = [
    ("otb2013", "ope"), ("otb50", "ope"), ("otb100", "ope"), ("otb2013", "tre"), ("otb100", "tre"),
    ("vot2016", "reset"), ("vot2017", "reset"), ("vot2017", "realtime"),
]  # fmt: skip


def expected_rows(dataset, protocol):
    with (PUBLISHED / f"{dataset[:3]}-expected.tsv").open() as file:
        rows = csv.DictReader(file, delimiter="\t")
        return [row for row in rows if (row.pop("dataset"), row.pop("protocol")) == (dataset, protocol)]


@needs_shared_data
@pytest.mark.parametrize(("dataset", "protocol"), CASES)
def test_every_expected_row_is_reproduced(dataset, protocol):
    folder = PUBLISHED / ("otb" if dataset.startswith("otb") else dataset)
    expected = expected_rows(dataset, protocol)
    arguments = ["--dataset", dataset, "--protocol", protocol, "--data", folder / "sequences"]
    for results in folder.glob("results*" if protocol == "reset" else "results"):
        arguments += ["--results", results]
    for row in expected:
        arguments += ["--tracker", row["tracker"]]
    scored = {row["tracker"]: row for row in report_rows(*arguments)}

    assert expected
    for row in expected:
        tracker = row.pop("tracker")
        assert scored[tracker]["complete"] == (tracker != "ECOCPP")
        for metric, value in row.items():
            if value and not metric.startswith("published_"):
                assert scored[tracker]["metrics"][metric] == pytest.approx(float(value), abs=1e-4), (
                    tracker,
                    metric,
                )
