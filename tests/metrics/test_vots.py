"""VOTS's scores, on cases that are worked out here."""

import pytest
from support.masks import BLANK, block, report, write_run, write_sequence, write_text

from harness.scoring.gather import gather
from harness.scoring.score import Score
from harness.workspace.store import Workspace

TRUE, HALF, OFF = block(2, 2, 10, 10), block(2, 2, 10, 5), block(25, 15, 5, 5)
SCORES = "quality", "accuracy", "robustness", "nre", "dre", "adq"


def add(root, name, **targets):
    """Each target is a list of (truth, answer)."""
    folder = write_sequence(root / "sequences" / name, {key: [row[0] for row in rows] for key, rows in targets.items()})
    for key, rows in targets.items():
        write_run(root, name, [row[1] for row in rows], suffix=f"{key}_001" if len(targets) > 1 else "001")
    return folder


def scores(root):
    (row,) = report(root, "vots")
    return pytest.approx([row["metrics"][name] for name in SCORES])


def test_each_class_of_frame(tmp_path):
    present = [(TRUE, 1), (TRUE, TRUE), (TRUE, HALF), (TRUE, BLANK), (TRUE, [0, 0, 0, 0]), (TRUE, OFF)]
    absent = [(1, BLANK), (BLANK, [0, 0, 0, 0]), (1, OFF)] * 4
    add(tmp_path, "a", x=[*present, *absent, (0, TRUE), (0, BLANK)])
    assert scores(tmp_path) == [(1.5 + 8) / 18, 1.5 / 3, 2 / 6, 3 / 6, 1 / 6, 8 / 12]


@pytest.mark.parametrize(("absent", "adq"), [(10, None), (11, 1)])
def test_adq_needs_over_ten_absent_frames(tmp_path, absent, adq):
    add(tmp_path, "a", x=[(TRUE, 1), *[(1, BLANK)] * absent])
    assert scores(tmp_path) == [absent / (absent + 1), 0, 0, 1, 0, adq]


def test_targets_are_averaged_and_then_the_sequences_that_have_a_value(tmp_path):
    add(tmp_path, "a", x=[(TRUE, 1), *[(TRUE, TRUE)] * 11], y=[(TRUE, 1), *[(1, OFF)] * 10, (1, BLANK)])
    add(tmp_path, "b", x=[(TRUE, 1), (TRUE, OFF)])
    assert scores(tmp_path) == [1 / 4, 11 / 48, 11 / 48, (13 / 24 + 1 / 2) / 2, 1 / 4, 1 / 11]


def test_the_code_2_is_left_out_of_the_means_but_is_a_miss(tmp_path):
    add(tmp_path, "a", x=[(TRUE, 1), (TRUE, TRUE), (TRUE, 2), (TRUE, 2)])
    assert scores(tmp_path) == [1 / 2, 1 / 2, 1 / 4, 3 / 4, 0, None]


def test_a_late_target_counts_from_its_start(tmp_path):
    add(tmp_path, "a", x=[(TRUE, 1), *[(TRUE, TRUE)] * 3], y=[(0, 0), (0, 0), (TRUE, 1), (TRUE, HALF)])
    assert scores(tmp_path) == [
        (3 / 4 + 1 / 4) / 2,
        (3 / 4 + 1 / 4) / 2,
        (3 / 4 + 1 / 2) / 2,
        (1 / 4 + 1 / 2) / 2,
        0,
        None,
    ]


def test_a_mask_one_pixel_thick_is_empty(tmp_path):
    add(
        tmp_path, "a", x=[(TRUE, 1), (TRUE, block(25, 15, 5, 1)), (TRUE, block(2, 2, 10, 1)), (block(2, 2, 10, 1), OFF)]
    )
    assert scores(tmp_path) == [0.1 / 4, 0.1 / 2, 1 / 3, 2 / 3, 0, None]


def test_ignored_pixels_and_frames_without_the_tag_count_for_nothing(tmp_path):
    folder = add(tmp_path, "a", x=[(TRUE, 1), (TRUE, HALF), (TRUE, HALF), (TRUE, OFF)])
    write_text(folder / "groundtruth__ignore.txt", [0, block(0, 7, 20, 20)])
    write_text(folder / "evaluation.tag", [0, 1, 1, 0])
    assert scores(tmp_path) == [3 / 4, 3 / 4, 1, 0, 0, None]


def test_the_quality_plot_and_that_no_pixels_are_kept(tmp_path):
    add(tmp_path, "a", x=[(TRUE, 1), (TRUE, TRUE), (TRUE, HALF), (1, BLANK)])
    folders = {"data": tmp_path / "sequences", "results": tmp_path / "results"}
    score = Score(*gather(Workspace(None), dataset="vot-folder", protocol="vots", **folders))
    thresholds, shares = score.measurements["quality_curve"].curve
    assert (thresholds[0], thresholds[-1], shares.tolist()) == (0, 1, [3 / 4] * 50 + [2 / 4] * 50)
    (run,) = score.evidence[0].runs
    assert [own.masks.kept_spans for own in (run.regions, run.truth, score.evidence[0].sequence.truth)] == [None] * 3
