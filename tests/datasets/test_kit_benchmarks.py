"""The benchmarks of a current paper's table, on small generated copies, and the copies that toolkits make."""

import json
import zipfile

import pytest
from PIL import Image
from support import SHARED, needs_shared_data
from support.scripted import write_frames, write_rows

import harness

BOX, AWAY, ZEROS = (10, 10, 20, 20), (60, 50, 20, 20), (0, 0, 0, 0)
# The sequence, its truth, its images, and the exported file.
COPIES = {
    "lasot-ext": ("atv-1", "atv/atv-1/groundtruth.txt", "atv/atv-1/img", "static_tracking_result/atv-1.txt"),
    "tnl2k": ("Assian_video_Z03_done", "{}/groundtruth.txt", "{}/imgs", "static_tracking_result/{}.txt"),
    "vasttrack": ("Aardwolf-1", "Aardwolf/{}/Groundtruth.txt", "Aardwolf/{}/imgs", "static_tracking_result/{}.txt"),
    "dtb70": ("Animal1", "{}/groundtruth_rect.txt", "{}/img", "{}_static.mat"),
    "uav123-10fps": ("uav2", "anno/UAV123_10fps/{}.txt", "data_seq/UAV123_10fps/{}", "{}_static.mat"),
    "uavdt": ("S0101", "anno/{}_gt.txt", "UAV-benchmark-S/{}", "{}_static.mat"),
    "visdrone": ("uav0000011_00000_s", "annotations/{}.txt", "sequences/{}", "{}_static.mat"),
}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.fixture
def score(tmp_path):
    def score(dataset, name, rows, **options):
        write_rows(tmp_path / f"results/mine/{name}.txt", rows)
        (row,) = harness.report(dataset, data=tmp_path / "data", results=tmp_path / "results", json=True, **options)
        return row

    return score


def shares(row):
    return tuple(round(row["metrics"][name], 4) for name in ("mean_overlap", "precision", "normalised_precision"))


@pytest.mark.parametrize("dataset", COPIES)
def test_each_runs_live_and_exports_as_its_kit_reads(tmp_path, dataset):
    name, *paths = COPIES[dataset]
    truth, images, exported = (path.format(name) for path in paths)
    data = tmp_path / "data"
    length = int(harness.registry.find("dataset", dataset).official[name]["length"]) if "10fps" in dataset else 4
    write_rows(data / truth, [BOX] * (length - 1) + [AWAY])
    write_frames(data / images, length)
    for flags in ("full_occlusion.txt", "out_of_view.txt"):
        write((data / truth).with_name(flags), ",".join("0" * length))
    harness.run("static", dataset, data=data, workers=0)
    (row,) = harness.report(json=True)
    assert row["metrics"]["mean_overlap"] == pytest.approx(1 - 1 / length)
    harness.export_results("static", dataset, output=tmp_path / "out")
    assert (tmp_path / "out" / exported).is_file()
    (again,) = harness.report(dataset, data=data, results=tmp_path / "out", workspace=tmp_path / "other", json=True)
    assert again["metrics"]["success"] == row["metrics"]["success"]


def test_names_that_differ_only_in_punctuation_are_two_sequences_with_their_prompts_and_attributes(tmp_path):
    names = ["SuperMan_video_01-Done", "SuperMan_video_01_done"]
    for name in names:
        write_rows(tmp_path / name / "groundtruth.txt", [BOX] * 2)
        write(tmp_path / name / "language.txt", f"the man of {name}\n")
    copy = harness.open_dataset("tnl2k", tmp_path)
    assert [copy.annotations(name).text for name in sorted(copy.names)] == [f"the man of {name}" for name in names]
    assert all(copy.annotations(name).attributes for name in names)


def test_a_kits_flat_folder_has_its_absences_and_surplus_rows_are_cut(tmp_path, score):
    write_rows(tmp_path / "data/annos/zebra-17.txt", [BOX] * 4)
    write(tmp_path / "data/annos/absent/zebra-17.txt", "0\n0\n1\n0\n")
    row = score("lasot", "zebra-17", [BOX] * 4 + [AWAY])
    assert shares(row) == (0.75, 0.75, 0.75) and "cut" in row["note"]
    with pytest.raises(harness.HarnessError, match="has 3 rows"):
        score("lasot", "zebra-17", [BOX] * 3)


def test_pytrackings_rules_differ_on_frames_without_a_target_and_say_so(tmp_path, score, capsys):
    name, on_edge = "Assian_video_Z03_done", (0, 10, 20, 20)
    write_rows(tmp_path / f"data/{name}/groundtruth.txt", [BOX, ZEROS, on_edge, BOX])
    rows = [BOX, BOX, AWAY, ZEROS]
    assert shares(score("tnl2k", name, rows)) == (0.25, 0.5, 0.5)
    row = score("tnl2k", name, rows, rules="pytracking")
    assert shares(row) == (0.25, 0.25, 0.5) and row["rules"] == "pytracking"
    assert "0,0,0,0" in score("tnl2k", name, rows[:3], rules="pytracking")["note"]
    harness.report("tnl2k", data=tmp_path / "data", results=tmp_path / "results", rules="pytracking")
    assert "pytracking's rules" in capsys.readouterr().out
    with pytest.raises(harness.HarnessError, match="line 2: pytracking refuses"):
        score("tnl2k", name, [BOX, (1, 1, -5, 5), BOX, BOX], rules="pytracking")


def test_tcolor_measures_every_row_and_a_short_file_on_its_own_length(tmp_path, score):
    on_edge = (0, 10, 20, 20)
    write_rows(tmp_path / "data/Bolt/Bolt_gt.txt", [BOX, on_edge, on_edge, BOX])
    write(tmp_path / "data/Bolt/Bolt_frames.txt", "1,4")
    assert shares(score("tcolor128", "Bolt", [BOX, on_edge, AWAY, BOX])) == (0.75, 0.75, 0.75)
    assert shares(score("tcolor128", "Bolt", [BOX, AWAY])) == (0.5, 0.5, 0.5)


def test_pytrackings_nfs_may_have_more_images_than_rows(tmp_path):
    write_rows(tmp_path / "anno/nfs_tiger.txt", [BOX] * 3)
    write_frames(tmp_path / "sequences/tiger", 5, digits=5)
    sequence, frames = harness.open_dataset("nfs30", tmp_path).load("tiger")
    assert (sequence.truth.region(0), len(frames)) == (BOX, 3)


def test_in_pysots_lasot_an_absent_flag_of_1_means_visible(tmp_path, score):
    images = [f"zebra-17/img/{number:08d}.png" for number in (1, 2, 3, 4)]
    entry = {"gt_rect": [BOX] * 4, "absent": [1, 1, 0, 1], "img_names": images}
    write(tmp_path / "data/LaSOT.json", json.dumps({"zebra-17": entry}))
    write_frames(tmp_path / "data/zebra-17/img", 4)
    assert shares(score("lasot", "zebra-17", [BOX] * 4)) == (0.75, 0.75, 0.75)
    assert harness.run("static", "lasot", data=tmp_path / "data", workers=0)[0].finished() == ["zebra-17"]
    write(tmp_path / "data/LaSOT.json", "[" * 100_000)
    with pytest.raises(harness.HarnessError, match=r"LaSOT\.json.*64"):
        harness.open_dataset("lasot", tmp_path / "data")


def test_vot_without_frames_or_sizes_takes_them_from_the_table(tmp_path):
    write_rows(tmp_path / "bag/groundtruth.txt", [BOX] * 2)
    assert harness.open_dataset("vot2018", tmp_path).annotations("bag").size == (480, 360)


def test_trackingnet_runs_from_its_zips_and_counts_what_is_missing_as_its_kit_does(tmp_path, score):
    chunk = tmp_path / "data/TRAIN_0"
    write_frames(tmp_path / "frames", 12)
    (chunk / "zips").mkdir(parents=True)
    for name in "ab":
        write_rows(chunk / f"anno/{name}.txt", [BOX] * 12)
        with zipfile.ZipFile(chunk / f"zips/{name}.zip", "w") as archive:
            for number, path in reversed(list(enumerate(sorted((tmp_path / "frames").iterdir())))):
                archive.write(path, f"{number}.jpg")
    frames = harness.open_dataset("trackingnet-train", chunk).load("a")[1]
    assert [image[0, 0, 0] for image in frames] == list(range(12))
    assert harness.run("static", "trackingnet-train", data=chunk, workspace=tmp_path / "live")[0].finished() == [
        "a",
        "b",
    ]
    row = score("trackingnet-train", "a", [BOX] * 6)
    assert row["sequences"] == 2 and row["metrics"]["mean_overlap"] == pytest.approx(7 / 24)
    assert "ends early" in row["note"] and "no file" in row["note"]


def test_a_benchmarks_frames_may_change_size_part_way(tmp_path):
    write_rows(tmp_path / "Animal1/groundtruth_rect.txt", [BOX] * 3)
    write_frames(tmp_path / "Animal1/img", 3)
    Image.new("RGB", (48, 36)).save(max((tmp_path / "Animal1/img").iterdir()))
    assert harness.run("static", "dtb70", data=tmp_path, workers=0)[0].finished() == ["Animal1"]
    assert harness.render("dtb70", output=tmp_path / "strip.png")


@needs_shared_data
@pytest.mark.parametrize(
    ("dataset", "tracker", "rules", "expected"),
    [
        ("dtb70", "AutoTrack", None, (0.4785, 0.7172, 0.5648)),
        ("tnl2k", "first-box", None, (0.1997, 0.1302, 0.2051)),
        ("tnl2k", "first-box", "pytracking", (0.2045, 0.1031, 0.2655)),
        ("uav123", "SiamFC-pytracking", "pytracking", (0.4858, 0.7096, 0.6527)),
        ("trackingnet-train", "dummy_subm", None, (0.8808, 0.8780, 0.8780)),
    ],
)
def test_raw_results_get_their_kits_scores(dataset, tracker, rules, expected):
    folder = SHARED / "benchmarks" / dataset
    (row,) = harness.report(
        dataset, data=folder / "sequences", results=folder / "results" / tracker, rules=rules, json=True
    )
    scores = [row["metrics"][name] for name in ("success", "precision", "normalised_precision")]
    assert scores == pytest.approx(expected, abs=5e-5)


def test_another_split_is_scored_and_said_not_to_be_the_benchmark(tmp_path, score):
    write_rows(tmp_path / "data/annotations/uav0000024_00000_s.txt", [BOX] * 2)
    assert "unlike visdrone's own" in score("visdrone", "uav0000024_00000_s", [BOX] * 2)["coverage"]


def test_a_set_from_before_a_rule_was_known_is_scored_by_todays(tmp_path):
    write_rows(tmp_path / "data/Bolt/Bolt_gt.txt", [BOX, BOX, (0, 10, 30, 20)])
    write(tmp_path / "data/Bolt/Bolt_frames.txt", "1,3")
    write_frames(tmp_path / "data/Bolt/img", 3)
    path = harness.run("static", "tcolor128", data=tmp_path / "data", workers=0)[0].folder / "manifest.json"
    manifest = json.loads(path.read_text())
    del manifest["rules"]["invalid_truth"]
    path.write_text(json.dumps(manifest))
    assert harness.report(json=True)[0]["metrics"]["mean_overlap"] == pytest.approx((2 + 2 / 3) / 3)


def test_a_short_file_keeps_its_score_through_import_and_export(tmp_path, score):
    write_rows(tmp_path / "data/Bolt/Bolt_gt.txt", [BOX] * 3 + [AWAY] * 2)
    write(tmp_path / "data/Bolt/Bolt_frames.txt", "1,5")
    before = shares(score("tcolor128", "Bolt", [BOX] * 3))
    harness.import_results(tmp_path / "results", "tcolor128", data=tmp_path / "data")
    harness.export_results("mine", "tcolor128", format="lasot", output=tmp_path / "out")
    (row,) = harness.report(
        "tcolor128", data=tmp_path / "data", results=tmp_path / "out", workspace=tmp_path / "w", json=True
    )
    assert shares(row) == before == (1, 1, 1)


@pytest.mark.parametrize(
    ("protocol", "rules", "metric"), [("multistart", None, "eao"), ("ope", "pytracking", "mean_overlap")]
)
def test_frames_that_nobody_annotated_cost_a_perfect_tracker_nothing(tmp_path, protocol, rules, metric):
    rows = "".join(f"{frame},10,10,20,20\n" for frame in range(1, 62, 5))
    write(tmp_path / "data/a/groundtruth.txt", "frame,x,y,w,h\n" + rows)
    write_frames(tmp_path / "data/a", 61)
    harness.run("static", "folder", data=tmp_path / "data", protocol=protocol, workers=0)
    assert harness.report(rules=rules, json=True)[0]["metrics"][metric] == pytest.approx(1)


def test_a_late_track_with_one_box_is_not_scored(tmp_path):
    write(tmp_path / "data/a/groundtruth.txt", "frame,x,y,w,h\n4,10,10,20,20\n")
    write(tmp_path / "data/harness.json", '{"first_frame": 1}')
    write_frames(tmp_path / "data/a", 6)
    harness.run("static", "folder", data=tmp_path / "data", workers=0)
    assert "success" not in harness.report(json=True)[0]["metrics"]
