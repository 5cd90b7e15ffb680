"""Multi-start's accuracy, robustness and EAO: by hand, and against vot-toolkit."""

import json
import os
import subprocess

import numpy as np
import pytest
from support import REPOSITORY
from support.random_regions import rotated
from support.scripted import TARGET, write_rows, write_vot_annotations

import harness

PEERS = os.environ.get("HARNESS_PEERS_PYTHON")


def score(root, dataset="vot2022", **options):
    arguments = {"data": root / "data", "results": root / "results", "protocol": "multistart", "json": True}
    return harness.report(dataset, **arguments, **options)


def write_run(root, name, anchor, rows, tracker="t"):
    write_rows(root / "results" / tracker / "baseline" / name / f"{name}_{anchor:08d}.txt", [1, *rows])


def with_overlaps(*overlaps):
    return [(10, 10, 20, 20 * overlap) for overlap in overlaps]


def test_by_hand(tmp_path):
    write_vot_annotations(tmp_path / "data" / "agility", [TARGET] * 117, anchors={0: 1, 19: -1})
    # Nine low frames are no failure. Ten are, from the first of them, and what follows is not counted.
    write_run(tmp_path, "agility", 0, with_overlaps(0.5, *[0.1] * 9, *[0.5] * 106))
    write_run(tmp_path, "agility", 19, with_overlaps(1, 1, 1, *[0.1] * 10, *[1] * 6))
    (row,) = score(tmp_path)
    assert row["metrics"]["accuracy"] == pytest.approx((54.4 + 3) / (117 + 4))
    assert row["metrics"]["robustness"] == pytest.approx((117 + 4) / (117 + 20))
    assert row["metrics"]["eao"] == pytest.approx(np.mean([53.9 / 115, 3 / 114, 54.4 / 116, 3 / 115]))
    assert "not the benchmark's EAO" in row["eao_note"]


def test_frames_without_truth_interrupt_a_failure(tmp_path):
    truth = [(0, 0, 0, 0) if frame == 8 else TARGET for frame in range(18)]
    write_vot_annotations(tmp_path / "data" / "agility", truth, anchors={0: 1})
    write_run(tmp_path, "agility", 0, with_overlaps(*[0.1] * 17))
    assert score(tmp_path)[0]["metrics"]["robustness"] == 1


def test_its_robustness_is_better_when_higher():
    directions = {
        m.families: m.higher_is_better for m in harness.registry.described("metric") if m.name == "robustness"
    }
    assert directions == {("reset",): False, ("multistart",): True, ("vots",): True}


def wandering(random, truth):
    """Near the truth, with lapses of about the length that makes a failure, and some odd rows."""
    rows, lapse = [], 0
    for box in truth:
        lapse = random.integers(7, 12) if random.random() < 0.006 else max(lapse - 1, 0)
        near = np.round(np.add(box, random.normal(0, 2.5, 4)) + np.array([45, 0, 0, 0]) * (lapse > 0), 1).tolist()
        odd = [0, (0, 0, 0, 0), (np.nan,) * 4, (30, 30, -5, 4), np.round(rotated(random), 2).tolist()]
        rows.append(odd[random.integers(len(odd))] if random.random() < 0.05 else near)
    return rows


@pytest.mark.skipif(not PEERS, reason="HARNESS_PEERS_PYTHON is not set")
def test_scores_equal_vot_toolkits(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(REPOSITORY)
    from benchmarks.scoring import VOT_TOOLKIT, write_vot_workspace

    random = np.random.default_rng(0)
    for name, length in (("agility", 800), ("animal", 260), ("ants1", 90)):
        anchors = {frame: 1 if frame < length / 2 else -1 for frame in (*range(0, length, 70), length - 1)}
        centres = 40 + 45 * np.sin(np.arange(length)[:, None] / [31, 47])
        truth = [(*np.round(centre, 2), 25.5, 20.5) for centre in centres]
        truth[20:32] = [(0, 0, 0, 0)] * 6 + [(np.nan,) * 4] * 6
        write_vot_annotations(tmp_path / "data" / name, truth, anchors, size=(100, 100))
        for anchor, direction in anchors.items():
            write_run(tmp_path, name, anchor, wandering(random, truth[anchor::direction][1:]))
    analyses = [{"type": "multistart_eao_score", "low": 115, "high": 755}, {"type": "multistart_average_ar"}]
    write_vot_workspace(tmp_path, tmp_path / "data", {"type": "multistart", "analyses": analyses}, ["t"])
    subprocess.run([PEERS, "-c", VOT_TOOLKIT, tmp_path], check=True, capture_output=True)

    eao, pair = json.loads((tmp_path / "analysis" / "scores.json").read_text())["results"]["baseline"]["results"]
    metrics = score(tmp_path)[0]["metrics"]
    assert 0.2 < metrics["robustness"] < 0.95
    assert [metrics[name] for name in ("eao", "accuracy", "robustness")] == pytest.approx(
        [eao[0][0], *pair[0][:2]], abs=1e-9
    )
