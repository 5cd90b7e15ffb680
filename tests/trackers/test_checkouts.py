"""A checkout of each toolkit runs unedited, here and in another Python."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import checkouts
from support.checkouts import BLUE, RED, write_files
from support.copies import command
from support.masks import block, write_sequence

import harness
from harness import registry
from harness.trackers import portable
from harness.trackers.portable.checkout import Checkout

PYTHON = os.environ.get("HARNESS_PEERS_PYTHON", sys.executable)
OUTSIDE = f",python={PYTHON}"
either_python = pytest.mark.parametrize("python", ["", OUTSIDE], ids=["here", "outside"])


@pytest.fixture(scope="module")
def otb(tmp_path_factory):
    return checkouts.one_otb_video(tmp_path_factory.mktemp("otb"))


def run(spec, data, dataset="otb100", workers=0, **options):
    return harness.run(spec, dataset, data=data, max_frames=3, workers=workers, **options)[0]


def rows(results, name="Football1"):
    """As they are stored, in the benchmark's numbering."""
    (file,) = results.folder.glob(f"*/{name}/{name}_001.txt")
    return [[float(number) for number in line.split(",")] for line in file.read_text().split()]


def edit(file, old, new):
    """As quickly as a .pyc file would not notice."""
    before = file.stat()
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


@either_python
@pytest.mark.parametrize(
    ("toolkit", "expected", "confidence"),
    [
        (checkouts.pysot, [[20.5, 30.5], [22.5, 33.5], [22.5, 33.5]], BLUE + 0.25),
        (checkouts.pytracking, [[20, 30], [21, 33], [22, 36]], RED),
        (checkouts.stark, [[20, 30], [27, 33], [27, 33]], None),
        (checkouts.got10k, [[20, 30], [20, 33], [20, 33]], None),
    ],
)
def test_each_gets_its_own_first_box_colours_and_folder(tmp_path, otb, toolkit, expected, confidence, python):
    spec = toolkit(tmp_path / "repo")
    files, folder = set((tmp_path / "repo").rglob("*")), Path.cwd()
    results = run(spec + python, otb)
    assert rows(results) == [[*corner, 40, 50] for corner in expected]
    assert results.read("Football1")[0].values.get("confidence", [None])[-1] == confidence
    assert (set((tmp_path / "repo").rglob("*")), Path.cwd()) == (files, folder)


def test_it_sees_the_benchmarks_own_pixel_numbers(tmp_path, otb):
    spec = checkouts.pysot(tmp_path / "repo")
    write_files(tmp_path / "repo", {"notes/gain.txt": "2"})
    assert rows(run(spec, otb))[1][0] == 20.5 * 2 + 2


SIDE = 20 / 2**0.5 + 1


@pytest.mark.parametrize(
    ("toolkit", "truth", "protocol", "first"),
    [
        (checkouts.pysot, "20,5,30,15,20,25,10,15", "reset", [20.5 - SIDE / 2 + 2, SIDE]),
        (checkouts.pysot, "10,5,20,20", "reset", [10 + 2, 20]),
        (checkouts.pytracking, "20,5,30,15,20,25,10,15", "reset", [20 - SIDE / 2 + 1, SIDE]),
        (checkouts.pytracking, "20,5,30,15,20,25,10,15", "ope", [10 + 1, 20]),
    ],
)
def test_the_first_box_is_that_of_the_toolkits_loop_for_the_protocol(tmp_path, toolkit, truth, protocol, first):
    write_files(
        write_sequence(tmp_path / "vot/a", [block(1, 1, 2, 2)] * 3, frames=True), {"groundtruth.txt": f"{truth}\n" * 3}
    )
    results = run(toolkit(tmp_path / "repo"), tmp_path / "vot", "vot-folder", protocol=protocol)
    assert rows(results, "a")[1][::2] == pytest.approx(first, abs=1e-3)


@either_python
def test_masks_are_given_and_taken_where_the_benchmark_has_them(tmp_path, otb, python):
    write_sequence(tmp_path / "vot/a", [block(5, 6, 7, 8)] * 3, frames=True)
    pysot = checkouts.pysot(tmp_path / "pysot") + ",TRACK.MASK=true" + python
    pytracking = checkouts.pytracking(tmp_path / "pytracking") + ",masks=true" + python
    for spec, box in ((pysot, (3, 2, 6, 4)), (pytracking, (5, 6, 7, 8))):
        region = run(spec, tmp_path / "vot", "vot-folder", protocol="ope").read("a")[0].regions.region(2)
        assert (type(region), region.enclosing_box(), region.area) == (harness.Mask, box, box[2] * box[3])
    assert [len(rows(run(pysot, otb, protocol=protocol))[1]) for protocol in ("ope", "reset")] == [4, 8]


@either_python
def test_results_go_stale_with_the_code_the_configuration_and_the_checkpoint(tmp_path, otb, python, caplog):
    """None of these changes a box, so no replay could tell."""
    repo = tmp_path / "repo"
    spec = checkouts.pysot(repo) + python
    subprocess.run([PYTHON, "-m", "compileall", "-q", repo], check=True)
    seen = [run(spec, otb).folder]
    write_files(repo, {"snapshot/later.pth": "4", "later.pth": "5"})
    assert run(spec, otb).folder == seen[0]
    for name, old, new in [
        ("renamed/tracker/tracker_builder.py", "= 0.4", "= 0.5"),
        ("config.yaml", "2.0", "2.00"),
        ("snapshot/model.pth", "3", "3.0"),
        ("notes/gain.txt", "1", "1.0"),
    ]:
        edit(repo / name, old, new)
        seen.append(run(spec, otb).folder)
        assert len(set(seen)) == len(seen)
        assert f"changed: the file {repo / name}." in caplog.text
    edit(repo / "renamed/tracker/tracker_builder.py", "y + self.model", "y - self.model")
    assert rows(run(spec, otb))[1][1] == 30.5 - 3


@either_python
def test_edits_are_seen_wherever_a_checkout_may_lie(tmp_path, otb, python):
    with pytest.raises(harness.UsageError, match="among installed libraries"):
        run(checkouts.pysot(tmp_path / "site-packages/repo") + python, otb)
    spec = checkouts.pysot(repo := tmp_path / "my-packages/repo") + python
    first = run(spec, otb)
    edit(repo / "renamed/tracker/tracker_builder.py", "= 0.4", "= 0.5")
    assert run(spec, otb).folder != first.folder
    assert not list(repo.rglob("__pycache__"))


def test_a_python_that_lies_in_the_checkout_is_not_its_code():
    """As after `conda create -p ./env`. Its modules would be imported anew for each run."""
    assert "os" not in Checkout(str(Path(os.__file__).parents[2]), "cpu", False).modules()


@either_python
def test_results_go_stale_with_a_variable_that_it_reads(tmp_path, otb, python, monkeypatch, caplog):
    spec = checkouts.pysot(tmp_path / "repo") + python
    code = "import os; os.environ['OWN'] = os.getenv('RARELY', ''); os.environ['OWN'], dict(os.environ)"
    write_files(tmp_path / "repo", {"renamed/__init__.py": code})
    first = run(spec, otb)
    monkeypatch.setenv("UNREAD", "1")
    assert run(spec, otb).folder == first.folder
    monkeypatch.setenv("RARELY", "1")
    assert run(spec, otb).folder != first.folder
    assert "changed: the variable RARELY." in caplog.text


def test_results_go_stale_with_the_other_environments_packages_and_interpreter(tmp_path, otb, caplog):
    spec = checkouts.pysot(tmp_path / "repo")
    library = write_files(tmp_path / "site-packages", {"helper/__init__.py": "", "helper-1.0.dist-info/METADATA": ""})
    edit(tmp_path / "repo/renamed/tracker/tracker_builder.py", "x, y, w, h =", "import helper; x, y, w, h =")
    python = write_files(tmp_path, {"python": f'#!/bin/sh\nPYTHONPATH={library} exec {PYTHON} "$@"\n'}) / "python"
    python.chmod(0o755)
    spec += f",python={python}"
    first = run(spec, otb)
    assert run(spec, otb).folder == first.folder
    (library / "helper-1.0.dist-info").rename(library / "helper-1.1.dist-info")
    second = run(spec, otb)
    assert "changed: the package helper" in caplog.text
    edit(python, "exec", "exec ")
    assert len({first.folder, second.folder, run(spec, otb).folder}) == 3


@pytest.mark.parametrize("way", ["here", "forked outside", "rebuilt outside"])
def test_each_run_starts_from_a_fresh_tracker(tmp_path, way, caplog):
    spec = checkouts.pysot(tmp_path / "repo") + OUTSIDE * (way != "here")
    if way == "rebuilt outside":  # as on a GPU, its process cannot be forked
        thread = "import threading; threading.Thread(target=threading.Event().wait, daemon=True).start()"
        write_files(tmp_path / "repo", {"renamed/__init__.py": thread})
    results = run(spec, None, "smoke", workers=1, protocol="ope")
    assert [results.read(name)[0].values["confidence"][1] % 1 for name in results.finished()] == [0.25] * 3
    assert "remembers" not in caplog.text
    assert results.manifest.provenance["cost"]["host_memory"] > 10e6


def test_another_python_is_seeded_like_this_one_and_named_in_the_provenance(tmp_path, otb):
    spec = checkouts.pysot(tmp_path / "repo")
    edit(tmp_path / "repo/renamed/tracker/tracker_builder.py", "cfg.TRACK.STEP", "np.random.rand()")
    here, outside = run(spec, otb), run(spec + OUTSIDE, otb)
    assert rows(here) == rows(outside) != rows(run(spec + OUTSIDE, otb, seed=1))
    version = subprocess.check_output([PYTHON, "-c", "import numpy; print(numpy.__version__)"], text=True)
    assert outside.manifest.provenance["numpy"] == version.strip()


@pytest.mark.parametrize(
    ("fault", "message"), [("1 / 0", "ZeroDivisionError"), ("os.abort()", "SIGABRT"), ("os._exit(0)", "status 0")]
)
def test_a_failure_in_another_python_costs_one_sequence(tmp_path, fault, message, caplog):
    spec = checkouts.pysot(tmp_path / "repo") + OUTSIDE
    x = harness.open_dataset("smoke").annotations("pillar").truth.region(0).x + 0.5
    edit(
        tmp_path / "repo/renamed/tracker/tracker_builder.py",
        "STARTS.append(box)",
        f"import os; box[0] == {x} and {fault}",
    )
    with pytest.raises(harness.HarnessError, match=r"failed on pillar\. Run"):
        run(spec, None, "smoke", protocol="ope")
    assert message in caplog.text
    assert harness.report(json=True)[0]["sequences"] == 2


@either_python
@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import yacs_or_so", "needs the module yacs_or_so"),
        ("raise AssertionError('Torch not compiled with CUDA enabled')", "CUDA hard-coded"),
    ],
)
def test_what_a_checkout_lacks_is_said(tmp_path, otb, code, message, python):
    spec = checkouts.pysot(tmp_path / "repo")
    write_files(tmp_path / "repo", {"renamed/models/model_builder.py": code})
    with pytest.raises(harness.HarnessError, match=message):
        run(spec + python, otb)


@pytest.mark.parametrize(
    ("toolkit", "old", "new", "message"),
    [
        (checkouts.pysot, "/repo", "/gone", "is not a folder"),
        (checkouts.pysot, "/repo", "/repo/notes", "no pysot checkout"),
        (checkouts.pysot, "model.pth", "modle.pth", "snapshot=snapshot/modle.pth does not exist"),
        (checkouts.pysot, ",config", ",TRACK.STPE=1,config", "Did you mean STEP"),
        (checkouts.pysot, ",config", f"{OUTSIDE},TRACK.STEP=fast,config", "cannot be set to 'fast'"),
        (checkouts.pysot, ",config", ",python=nowhere/python,config", "is no program"),
        (checkouts.pytracking, "dimp50", "dimp5", "Choose config= from dimp50"),
        (checkouts.stark, "name=ostrack", "name=stark", "Choose name= from ostrack"),
        (checkouts.got10k, ":TrackerSiamFC", ":Tracker", "siamfc has no class Tracker"),
    ],
)
def test_a_wrong_spec_is_refused_and_stores_nothing(tmp_path, workspace, toolkit, old, new, message):
    spec = toolkit(tmp_path / "repo").replace(old, new)
    assert message in command("run", "--tracker", spec, "--dataset", "smoke", "--workers", 0, status=2).stderr
    assert not (workspace / "results").exists()


def test_a_path_that_fits_two_files_is_refused(tmp_path, otb, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, {"config.yaml": "{}"}))
    with pytest.raises(harness.UsageError, match="Give it in full"):
        run(checkouts.pysot(tmp_path / "repo"), otb)


@pytest.mark.parametrize("toolkit", [checkouts.pytracking, checkouts.stark])
def test_a_checkpoint_can_be_named_and_its_authors_paths_do_no_harm(tmp_path, otb, toolkit):
    spec = toolkit(tmp_path / "repo") + f",checkpoint={write_files(tmp_path, {'mine.pth': '9'}) / 'mine.pth'}"
    (folder,) = (tmp_path / "repo").rglob("evaluation")
    local = "from types import SimpleNamespace\nlocal_env_settings = lambda: SimpleNamespace(prj_dir='/home/author')"
    write_files(folder, {"local.py": local})
    assert rows(run(spec, otb))[1][1] == 39


def test_a_key_in_a_plain_dictionary_can_be_set(tmp_path, otb):
    assert rows(run(checkouts.stark(tmp_path / "repo") + ",steps.OTB=9", otb))[1][0] == 29


def test_a_tracker_that_is_built_for_a_benchmark_never_has_two_networks(tmp_path, otb):
    """They would count in its peak memory."""
    spec = checkouts.stark(tmp_path / "repo")
    file = tmp_path / "repo/lib/test/tracker/ostrack.py"
    count = "import gc; self.drop = sum(type(item) is type(self) for item in gc.get_objects())"
    edit(file, "self.drop = float(file.read())", count)
    assert rows(run(spec + OUTSIDE, otb))[1][1] == 30 + 1


def test_a_folder_with_the_got10k_dataset_is_not_taken_for_its_toolkit(tmp_path, otb):
    spec = checkouts.got10k(write_files(tmp_path / "repo", {"got10k/val/list.txt": ""}))
    assert rows(run(spec, otb, workers=1))[1][1] == 33


def test_an_installed_package_is_never_run_in_the_checkouts_place(tmp_path, otb, monkeypatch):
    checkouts.pysot(tmp_path / "installed")
    monkeypatch.syspath_prepend(tmp_path / "installed")
    spec = checkouts.pysot(tmp_path / "repo")
    (tmp_path / "repo/renamed/__init__.py").unlink()
    with pytest.raises(harness.UsageError, match="hides the one in"):
        run(spec, otb)


@pytest.mark.parametrize("file", sorted(Path(*portable.__path__).glob("*.py")), ids=lambda file: file.name)
def test_what_runs_in_another_python_needs_neither_the_harness_nor_a_new_python(file):
    tree = ast.parse(file.read_text(), feature_version=(3, 7))
    imports = [ast.unparse(node) for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    assert [line for line in imports if re.match(r"\w+ (harness|\.\.)", line)] == []


def test_a_key_of_its_configuration_can_be_tuned():
    space = pytest.importorskip("harness.tuning.space")
    found = space.search_space(registry.find("adapter", "pysot").parameters, {}, ["TRACK.LR=0.2..0.5"])
    assert (found["TRACK.LR"].low, found["TRACK.LR"].high) == (0.2, 0.5)


def test_two_workers_that_load_together_are_the_two_processes_of_the_first_run(tmp_path, caplog):
    spec, log = checkouts.pysot(tmp_path / "repo"), tmp_path / "loads.log"
    write_files(tmp_path / "repo", {"renamed/__init__.py": f"open({str(log)!r}, 'a').write('x')"})
    assert len(run(spec, None, "smoke", workers=2, device="cpu").finished()) == 3
    assert log.read_text() == "xx"
    edit(tmp_path / "repo/renamed/utils/model_load.py", "float(file.read())", "__import__('os').getpid()")
    run(spec, None, "smoke", workers=2, device="cpu", protocol="ope")
    assert "declares that it is deterministic, but it is not" in caplog.text
