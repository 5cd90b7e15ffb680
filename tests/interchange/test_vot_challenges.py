"""Masks, confidences and several targets, on their way out and back in."""

import json
import re
import shutil
import tracemalloc
import zipfile
from functools import partial

import numpy as np
import pytest
from scipy.io import loadmat
from support import vot_challenges as copies
from support.copies import command, write
from support.interchange import scores

import harness

RGBD, RGBT = ("color", "depth"), ("color", "ir")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(tmp_path):
    def run(dataset, write_copy, protocol=None):
        data = tmp_path / "data"
        if not data.exists():
            write_copy(data)
        tracker = copies.sliding_tracker(tmp_path)
        return harness.run(tracker, dataset, data=data, protocol=protocol, name="mine", workspace="runs", workers=0)[0]

    return run


def export(*options, status=0):
    return command("export", "--workspace", "runs", "--partial", *options, status=status)


def manifest_of(archive):
    lines = archive.read("manifest.yml").decode().splitlines()
    return {key: json.loads(value) for key, _, value in (line.partition(": ") for line in lines)}


@pytest.mark.parametrize(
    ("dataset", "write_copy", "protocol", "experiment", "stack"),
    [
        ("vot2020", copies.short_term, None, "baseline", "vot2020/shortterm"),
        ("vot2021", copies.short_term, "multistart-realtime", "realtime", "vot2021/shortterm"),
        ("vot2022-sts", copies.short_term, "unsupervised", "unsupervised", "vot2022/shortterm"),
        ("vot2022-depth", partial(copies.short_term, channels=["depth"]), None, "baseline", "vot2022/depth"),
        ("vot2020-rgbt", partial(copies.short_term, channels=RGBT), None, "baseline", "vot2020/rgbtir"),
        ("vot2021-rgbd", partial(copies.long_term, channels=RGBD), None, "rgbd-unsupervised", "vot2021/rgbd"),
        ("votlt2020", copies.long_term, None, "longterm", "vot2020/longterm"),
        ("votlt2022", copies.long_term, "redetection", "redetection", "vot2022/longterm"),
        ("votst-val", copies.transforming, None, "baseline", "vots2024/votstval"),
        ("vot-folder", copies.several_targets, "vots", "baseline", "vot-folder"),
    ],
)
def test_export_then_import_gives_the_same_scores(run, dataset, write_copy, protocol, experiment, stack):
    run(dataset, write_copy, protocol)
    with zipfile.ZipFile(path := export().stdout.strip()) as archive:
        assert {name.partition("/")[0] for name in archive.namelist()} == {experiment, "manifest.yml"}
        assert manifest_of(archive)["stack"] == stack
    harness.import_results(path, dataset, data="data", protocol=protocol)
    assert scores() == scores(workspace="runs") != {}


def test_a_confidence_stays_blank_or_nan_or_exact(run):
    run("votlt2018", copies.long_term)
    harness.import_results(export().stdout.strip(), "votlt2018", data="data")
    folder = harness.export_results(output="again", partial=True)
    lines = (folder / "longterm/low/low_001_confidence.value").read_text().splitlines()
    assert lines[:6] == ["", "nan", *(repr(1 - step * 1e-12) for step in (2, 3, 4)), ""]


def test_a_long_term_archive_says_when_it_lacks_redetection(run):
    run("votlt2019", copies.long_term)
    assert "lacks redetection, which a submission to vot2019/longterm needs" in export("-o", "one.zip").stderr
    run("votlt2019", copies.long_term, "redetection")
    assert "lacks" not in export("-o", "both.zip").stderr
    for protocol in ("longterm", "redetection"):
        harness.import_results("both.zip", "votlt2019", data="data", protocol=protocol)
    assert scores() == scores(workspace="runs")


def test_a_test_set_becomes_the_challenges_archive(run):
    run("vots2024", partial(copies.several_targets, length=1))
    assert "cover 2 of its 144" in command("export", "--workspace", "runs", status=1).stderr
    stems = ["pair/pair_1_001", "pair/pair_obj_2_001", "single/single_001"]
    with zipfile.ZipFile(path := export().stdout.strip()) as archive:
        assert set(archive.namelist()) == {"manifest.yml"} | {
            f"baseline/{stem}{end}" for stem in stems for end in (".txt", "_time.value", "_confidence.value")
        }
        assert {member.compress_type for member in archive.infolist()} == {zipfile.ZIP_STORED}
        manifest, runs = manifest_of(archive), {stem: archive.read(f"baseline/{stem}.txt").decode() for stem in stems}
    assert all(text.startswith("1\nm") and text.count("\n") == copies.LENGTH for text in runs.values())
    assert list(manifest) == ["identifier", "configuration", "timestamp", "platform", "python", "toolkit", "stack"]
    assert manifest["configuration"].keys() == {"command", "label", "protocol", "arguments", "env"}
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d\.\d{6}", manifest["timestamp"])
    assert (manifest["identifier"], manifest["stack"]) == ("mine", "vots2024/main")

    harness.import_results(path, "vots2024", data="data")
    again = harness.export_results(output="again", partial=True)
    assert {stem: (again / f"baseline/{stem}.txt").read_text() for stem in stems} == runs


@pytest.mark.parametrize(
    ("format", "file"), [("got10k", "low/low_001.txt"), ("trackingnet", "low.txt"), ("otb", "low_mine.mat")]
)
def test_a_box_format_gets_enclosing_boxes_and_a_warning(run, tmp_path, format, file):
    run("vot2020", copies.short_term, "ope")
    assert "Masks become their enclosing boxes" in export("--format", format, "-o", "boxes").stderr
    path = tmp_path / "boxes" / file
    boxes = loadmat(path)["results"][0, 0][0, 0]["res"] if format == "otb" else np.loadtxt(path, delimiter=",")
    assert boxes[[0, 4, 7]].tolist() == [[6, 24, 13, 13], [8, 24, 13, 13], [0, 0, 0, 0]]


@pytest.mark.parametrize("protocol", ["ope", "vots"])
@pytest.mark.parametrize("format", ["got10k", "trackingnet", "otb"])
def test_a_box_format_refuses_several_targets(run, tmp_path, format, protocol):
    run("vots-dev", copies.several_targets, protocol)
    message = export("--format", format, "-o", "boxes", status=2).stderr
    assert "pair has 2 targets" in message and "--format vot" in message
    assert not (tmp_path / "boxes").exists()


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("pair_obj_2_001.txt", "1\nm1,2,3\n", r"pair_obj_2_001.txt, line 2"),
        ("pair_9_001.txt", "1\n", r"pair_9_001.txt is for the unknown target 9"),
    ],
)
def test_a_bad_target_file_is_named_and_nothing_is_stored(run, tmp_path, workspace, file, text, message):
    run("vots-dev", copies.several_targets)
    export("-o", "theirs")
    write(tmp_path / "theirs/baseline/pair" / file, text)
    with pytest.raises(harness.HarnessError, match=message):
        harness.import_results("theirs", "vots-dev", data="data")
    assert not workspace.exists()


def test_an_import_holds_one_sequence_at_a_time(tmp_path):
    masks = [harness.Mask.of(np.random.default_rng(0).random((48, 64)) < 0.5)] * 8
    copies.write_regions(tmp_path / "masks.txt", masks)
    peaks = []
    for count in (1, 2, 8):  # the first loads the modules
        for name in map("s{}".format, range(count)):
            write(tmp_path / f"data/{name}/sequence", "width=64\nheight=48\n")
            (runs := tmp_path / f"theirs/baseline/{name}").mkdir(parents=True, exist_ok=True)
            for path in (f"data/{name}/groundtruth.txt", runs / f"{name}_001.txt"):
                shutil.copy("masks.txt", path)
        if count > 1:
            tracemalloc.start()
        harness.import_results("theirs", "vot-folder", data="data", protocol="vots", workspace=f"of-{count}")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.15 * peaks[1]
