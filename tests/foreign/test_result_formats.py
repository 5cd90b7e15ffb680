"""Other toolkits' result folders, as `harness report --results` and `harness import` find and read them."""

import struct
import zlib

import numpy as np
import pytest
from scipy.io import savemat
from support.copies import BOXES, write_vot
from support.otb_copy import LENGTHS, make_otb, otb_boxes

import harness
from harness import registry
from harness.datasets.dataset import Dataset
from harness.foreign.file_names import SequenceNames
from harness.foreign.otb_format import read_mat, write_mat
from harness.foreign.results import find_trackers
from harness.foreign.vot_runs import read_runs
from harness.formats.vot_binary import read_binary


@pytest.fixture(scope="module")
def otb(tmp_path_factory):
    return harness.open_dataset("otb100", make_otb(tmp_path_factory.mktemp("otb")))


@pytest.fixture
def root(tmp_path):
    (tmp_path / "résults here").mkdir()
    return tmp_path / "résults here"


def put(path, rows, separator=","):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(separator.join(map(str, np.atleast_1d(row))) + "\n" for row in rows))


def put_mat(path, *runs, **fields):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_mat(path, [{"res": rows, "type": "rect", "len": len(rows)} | fields for rows in runs])


def found(root, dataset, protocol="ope"):
    return {item.label: item for item in find_trackers(root, dataset, registry.find("protocol", protocol))}


def file_boxes(results, name):
    return results.read(name)[0].regions.boxes + np.array([1, 1, 0, 0])


LAYOUTS = {
    "pysot": ("T/{}.txt", None, ["Human4-2", "Jogging-1"]),
    "got10k": ("T/{}.txt", "T/times/{}_time.txt", ["Human4", "Jogging.1"]),
    "pytracking": ("T/default_001/{}.txt", "T/default_001/{}_time.txt", ["Human4_2", "Jogging_1"]),
    "got-10k": ("T/{0}/{0}_001.txt", "T/{0}/{0}_time.txt", ["human4_2", "jogging1"]),
    "vot": ("T/unsupervised/{0}/{0}_001.txt", "T/unsupervised/{0}/{0}_001_time.value", ["Human4-2", "Jogging-1"]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_toolkits_layout_gives_the_same_boxes_and_times(root, otb, layout):
    boxes_file, times_file, spellings = LAYOUTS[layout]
    for name, spelling in zip(["Human4-2", "Jogging-1"], spellings, strict=True):
        path = root / boxes_file.format(spelling)
        put(path, otb_boxes(name), "\t" if layout == "pytracking" else ",")
        for stray in (f"._{path.name}", ".DS_Store", "README.txt", f"{spelling}_all_scores.txt", f"{spelling}.pkl"):
            (path.parent / stray).write_bytes(b"\x00\xff")
        if times_file:
            put(root / times_file.format(spelling), [0.02] * LENGTHS[name])

    (row,) = harness.report("otb100", data=otb.root, results=root, json=True)

    assert (row["tracker"], row["sequences"]) == ("T", 2)
    assert row["metrics"]["success"] == pytest.approx(20 / 21)
    assert row["metrics"]["fps"] == (pytest.approx(50) if times_file else None)


def test_trackers_are_told_apart_by_folders_and_by_suffixes(root, otb):
    for path in ("dimp/dimp18/David.txt", "dimp/dimp50/David.txt", "baseline/David.txt", "David/David.txt"):
        put(root / path, otb_boxes("David"))
    for name in ("OPE/David_KCF.mat", "OPE/david_Siam_FC.mat", "HCF/David_CF2.mat", "David_top.mat"):
        put_mat(root / name, otb_boxes("David"))
    expected = {"dimp/dimp18", "dimp/dimp50", "baseline", "David", "OPE/KCF", "OPE/Siam_FC", "HCF", "top"}
    assert set(found(root, otb)) == expected
    put_mat(root / "SiamFC_3s/David_siamfc3s.mat", otb_boxes("David"))
    assert set(found(root / "SiamFC_3s", otb)) == {"SiamFC_3s"}


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("x1,y1,x2,y2", lambda x, y, w, h: [x, y, x + w, y + h]),
        ("cx,cy,w,h", lambda x, y, w, h: [x + w / 2, y + h / 2, w, h]),
        ("y,x,h,w", lambda x, y, w, h: [y, x, h, w]),
        ("x,y,w,h,score,class", lambda x, y, w, h: [x, y, w, h, 0.9, 3]),
        ("id,x,y,w,h,score", lambda x, y, w, h: [7, x, y, w, h, 0.9]),
        (None, lambda x, y, w, h: [x / 640, y / 480, w / 640, h / 480]),
    ],
)
def test_boxes_in_another_form_are_refused_until_a_header_names_it(root, otb, header, columns):
    rows = [columns(*box) for box in otb_boxes("David")]
    put(root / "T/David.txt", rows)
    with pytest.raises(harness.HarnessError, match=r"David\.txt: the first row"):
        harness.report("otb100", data=otb.root, results=root, json=True)
    if header:
        put(root / "T/David.txt", [header, *rows])
        (row,) = harness.report("otb100", data=otb.root, results=root, json=True)
        assert row["metrics"]["success"] == pytest.approx(20 / 21)


def test_another_vot_years_results_are_not_scored_on_the_videos_that_the_years_share(root, tmp_path):
    data = write_vot(tmp_path / "vot" / "bag").parent
    for tracker, only_in_its_year in (("old", "birds2"), ("new", "ants1"), ("mine", "my_clip")):
        for name in ("bag", only_in_its_year):
            put(root / tracker / "baseline" / name / f"{name}_001.txt", [1, *BOXES[1:]])
    assert set(found(root, harness.open_dataset("vot2016", data), "reset")) == {"old", "mine"}
    with pytest.raises(harness.HarnessError, match="old has the sequences of vot2015 or vot2016"):
        harness.import_results(root / "old", "vot2017", data=data)


def test_two_files_for_one_sequence_are_refused_but_another_benchmarks_is_passed_over(root, otb):
    put(root / "T/Football1.txt", otb_boxes("Football1"))
    put(root / "T/football-1.txt", [[1, 2, 3, 4]])
    assert found(root, otb)["T"].paths["Football1"].name == "Football1.txt"
    for name in ("Jogging-1", "jogging_1"):
        put(root / f"T/{name}.txt", otb_boxes("Jogging-1"))
    with pytest.raises(harness.HarnessError, match="both results for Jogging-1"):
        found(root, otb)


class Named:
    def __init__(self, *names):
        self.names = lambda: list(names)


def test_names_that_differ_only_in_punctuation_are_not_mixed_up(root):
    uav = Dataset(registry.find("dataset", "uav123"), root, Named("car11", "car1"))
    assert SequenceNames(uav).match("car1_1").sequence == "car1_1"
    for name in ("uav_car1_1", "uav_car1", "Car1", "car-11"):
        put(root / f"T/{name}.txt", [[1, 2, 3, 4]])
    assert found(root, uav)["T"].paths == {"car1": root / "T/uav_car1.txt"}


def test_tiger1_is_lined_up_with_or_without_its_first_five_rows(root, otb):
    put(root / "official/Tiger1.txt", otb_boxes("Tiger1"))
    put(root / "got10k/Tiger1.txt", otb_boxes("Tiger1", uncut=True))
    put(root / "got10k/times/Tiger1_time.txt", np.arange(354))
    put_mat(root / "mat/Tiger1_x.mat", otb_boxes("Tiger1", uncut=True), startFrame=1, annoBegin=1)
    put_mat(root / "mislabelled/Tiger1_x.mat", otb_boxes("Tiger1"), startFrame=1, annoBegin=1)
    trackers = found(root, otb)
    assert [file_boxes(item, "Tiger1").tolist() for item in trackers.values()] == [otb_boxes("Tiger1").tolist()] * 4
    assert trackers["got10k"].read("Tiger1")[0].seconds[0] == 5


def test_a_mat_that_starts_on_another_frame_is_refused(root, otb):
    put_mat(root / "T/Tiger1_x.mat", otb_boxes("Tiger1", uncut=True)[:349], startFrame=1, annoBegin=1)
    with pytest.raises(harness.HarnessError, match="349 rows, but Tiger1 has 354 frames from its startFrame"):
        found(root, otb)["T"].read("Tiger1")


def test_zero_based_files_are_read_as_they_are(root, otb):
    put(root / "T/David.txt", otb_boxes("David") - [1, 1, 0, 0])
    assert file_boxes(found(root, otb)["T"], "David")[0, 0] == otb_boxes("David")[0, 0] - 1


def test_each_mat_serves_only_its_own_protocol(root, otb):
    boxes = otb_boxes("David")
    put_mat(root / "one/David_x.mat", boxes)
    put_mat(root / "temporal/David_x.mat", *(boxes[start:] for start in range(20)))
    put_mat(root / "spatial/David_x.mat", *(boxes + shift for shift in range(12)))
    put(root / "text/David.txt", boxes)
    served = {protocol: set(found(root, otb, protocol)) for protocol in ("ope", "tre", "sre")}
    assert served == {"ope": {"one", "temporal", "text"}, "tre": {"temporal"}, "sre": {"spatial"}}
    assert len(found(root, otb)["temporal"].read("David")) == 1

    put_mat(root / "one/Tiger1_x.mat", *[otb_boxes("Tiger1")] * 12)
    with pytest.raises(harness.HarnessError, match="holds sre results, not ope"):
        found(root, otb)["one"].read("Tiger1")


def test_an_experiments_folder_serves_only_its_own_protocol(root, otb):
    for folder in ("A/baseline", "A/realtime", "A/my_noise", "B/realtime", "C/unsupervised", "D"):
        put(root / folder / "David/David_001.txt", [1, [1, 2, 3, 4]])
    (root / "B/baseline/David").mkdir(parents=True)

    def folders(start, protocol):
        return {label: item.paths["David"].parent.name for label, item in found(start, otb, protocol).items()}

    assert folders(root, "reset") == {"A": "baseline", "D": "D"}
    assert folders(root, "realtime") == {"A": "realtime", "B": "realtime"}
    assert folders(root, "ope") == {"C": "unsupervised", "D": "D"}
    assert folders(root / "A/baseline", "reset") == {"A": "baseline"}
    assert folders(root / "A", "realtime") == {"A": "realtime"}
    for start in (root / "B", root / "B/realtime"):
        with pytest.raises(harness.HarnessError, match="B has only realtime results"):
            folders(start, "reset")


@pytest.mark.parametrize(
    ("kind", "rows", "box"),
    [
        ("rect", np.array([[250, 250, 20, 10]], np.uint8), [250, 250, 20, 10]),
        ("4corner", [[10.5, 30, 29, 11], [5, 6, 20.2, 19]], [11, 5, 21, 16]),
        ("affine", [[10, 30, 30, 10], [5, 5, 20, 20]], [10, 5, 21, 16]),
        ("LK_Aff", [[1, 0, 10], [0, 0, 20]], [12, 21, 15, 4]),
        ("SIMILARITY", [[2, np.pi / 2, 50, 20]], [42, 22, 7, 15]),
        ("ivtAff", [[50.5, 40, 2, 0, 0, 3]], [46, 28, 8, 24]),
        ("L1Aff", [[2, 0, 0, 3, 10, 20]], [23, 12, 22, 7]),
    ],
)
def test_each_type_of_mat_result_becomes_the_toolkits_box(root, kind, rows, box):
    write_mat(root / "a.mat", [{"res": np.array(rows), "type": kind, "tmplsize": [4, 8]}])
    assert read_mat(root / "a.mat", 0).runs[0].regions.boxes.tolist() == [box]


def test_a_mat_may_hold_a_bare_struct(root):
    savemat(root / "a.mat", {"results": {"res": np.ones((3, 4)), "type": "rect", "fps": 4.0}})
    assert read_mat(root / "a.mat", 1).runs[0].seconds.tolist() == [0.25] * 3


def test_bad_mats_get_one_line(root):
    put_mat(path := root / "a.mat", np.ones((3, 4)))
    whole = path.read_bytes()
    bomb = zlib.compress(struct.pack("<II", 14, 1 << 31) + bytes(1000))
    for content, cause in [
        (whole[:-9], "not an OTB result file"),
        (b"", "not an OTB result file"),
        (whole[:124] + b"\x00\x02IM", "7.3"),
        (whole[:128] + struct.pack("<II", 15, len(bomb)) + bomb, "over 256 MiB"),
    ]:
        path.write_bytes(content)
        with pytest.raises(harness.HarnessError, match=cause):
            read_mat(path, 1)


BINARY = bytes.fromhex("0100 03000000  00 01000000  01 0000803f 00000040 00004040 00008040  02 0300")
BINARY += struct.pack("<6f", 0, 0, 5, 0, 5, 5.5)


def test_binary_and_text_runs_are_read_with_their_times_and_values(root):
    put(root / "bag/bag_002.txt", [1, 2, 0])
    (root / "bag/bag_001.bin").write_bytes(BINARY)
    (root / "bag/bag_002.bin").write_bytes(b"the text file wins")
    put(root / "bag/bag_old_003.txt", [1])
    put(root / "bag/bag_time.txt", [[1, 4, 0], [2, 5, 0], [3, "NaN", 0]])
    put(root / "bag/bag_001_confidence.value", ["", 0.5, ""])
    put(root / "bag/bag_001_state.value", ["", "lost", "found"])
    first, second = read_runs(root / "bag", 0)
    assert first.regions.rows() == [[1], [1, 2, 3, 4], [0, 0, 5, 0, 5, 5.5]]
    assert second.regions.rows() == [[1], [2], [0]]
    np.testing.assert_equal([first.seconds, second.seconds], [[1, 2, 3], [4, 5, np.nan]])
    np.testing.assert_equal(first.values, {"confidence": [np.nan, 0.5, np.nan]})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (BINARY[:-1], "cut short after 2 frames"),
        (BINARY + b"\0", "goes on after its 3 frames"),
        (bytes.fromhex("0100 ffffffff 00 01000000"), "cut short after 1 frames"),
        (bytes.fromhex("0100 01000000 03"), "cut short after 0 frames"),
        (bytes.fromhex("0100 01000000 04"), "frame 1: the record is neither"),
        (b"\x80\x04a pickle", "not a VOT trajectory"),
    ],
)
def test_bad_binaries_get_one_line(root, content, cause):
    (root / "a.bin").write_bytes(content)
    with pytest.raises(harness.HarnessError, match=cause):
        read_binary(root / "a.bin")


def test_the_codes_of_2013_are_read(root):
    put(root / "bag/bag_001.txt", ["NaN,NaN,NaN,-1", "1,2,3,4", "NaN,NaN,NaN,-2", "NaN,NaN,NaN,0", "NaN,NaN,NaN,NaN"])
    assert read_runs(root / "bag", 0)[0].regions.rows() == [[1], [1, 2, 3, 4], [2], [0], [0]]
