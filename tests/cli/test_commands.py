"""`harness run`'s refusals, `harness list` and `harness remove`."""

import json
import re
import shlex
import subprocess
import sys

import pytest
from click.testing import CliRunner
from support import REPOSITORY
from support.running import clips, only_set

import harness
from harness.cli.main import main
from harness.workspace.removal import remove
from harness.workspace.store import Workspace


def call(text, status=0, **options):
    result = CliRunner().invoke(main, shlex.split(text), catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return result


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--tracker statik --dataset smoke", "Did you mean static"),
        ("--tracker static --tracker ncc:rat=1 --dataset smoke", "Did you mean rate"),
        ("--tracker ncc:rate=fast --dataset smoke", "takes a number"),
        ("--tracker ncc:rate=7 --dataset smoke", "rate from 0 to 1"),
        ("--tracker static --dataset smok", "Did you mean smoke"),
        ("--tracker static --dataset smoke --sequences spinn", "Did you mean spin"),
        ("--tracker static --dataset smoke --protocol rest", "Did you mean reset"),
        ("--tracker absent.py:T --dataset smoke", "absent.py does not exist"),
        ("--tracker mine.py:Stil --dataset smoke", "Did you mean Still"),
        ("--tracker mine.py:Still:sped=1 --dataset smoke", "Did you mean speed"),
        ("--tracker static --tracker ncc --name both --dataset smoke", "labels one tracker"),
        *(
            (f"--tracker static --dataset smoke --protocol {protocol} --repetitions 3", "takes no --repetitions")
            for protocol in ("sre", "tre", "multistart")
        ),
        ("--tracker static --dataset smoke --protocol realtime --batch 4", "cannot be batched"),
        ("--tracker static --dataset smoke --device gpu", "--device takes"),
        ("--tracker static --dataset smoke --shard 0/4", "from 1 to N"),
        ("--tracker static --dataset smoke --timeout nan", "--timeout must be at least"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(tmp_path, monkeypatch, workspace, arguments, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text("class Still:\n    def __init__(self, speed=1): pass\n    def update(self): pass")
    (line,) = call(f"run {arguments}", 2).stderr.splitlines()
    assert words in line
    assert not workspace.exists()


def test_a_count_mismatch_names_the_file_and_both_counts(tmp_path, workspace):
    data = clips(tmp_path / "data", [5])
    (data / "s0/groundtruth.txt").write_text("1,1,5,5\n" * 4)
    (line,) = call(f"run --tracker static --dataset folder --data {shlex.quote(str(data))}", 1).stderr.splitlines()
    assert re.search(r"groundtruth.txt has 4 rows, but s0 has 5 frames", line)
    assert not (workspace / "results").exists()


def test_superseded_results_are_listed_and_removed_only_when_confirmed():
    old, new = (harness.run("static", "smoke", workers=0, seed=seed)[0] for seed in (0, 1))
    (other,) = harness.run("ncc", "smoke", workers=0, max_frames=3)
    lines = call("list results").stdout.splitlines()
    assert [line.split()[0] for line in lines if "superseded" in line] == [old.address]
    assert call("list results --names").stdout.split() == [other.address, new.address, old.address]

    assert "Did you mean static" in call("remove statik -y", 2).stderr
    call("remove", 2)
    call("remove static --protocol ope -y", 2)
    call("remove static", 1, input="n\n")
    assert len(Workspace().result_sets()) == 3
    call("remove --superseded", input="y\n")
    assert not old.folder.exists() and new.folder.exists()
    call(f"remove {new.address} --yes")
    assert only_set().folder == other.folder


@pytest.mark.parametrize("damaged", ["manifest.json", "annotations/spin.ref", "shared"])
@pytest.mark.parametrize("content", [b"", b'{"format": 1}', b"\xff\x00", None])
def test_a_damaged_set_stops_no_command_and_is_run_again(damaged, content):
    (hurt,) = harness.run("static", "smoke", workers=0, max_frames=2)
    path = hurt.annotation_file("spin") if damaged == "shared" else hurt.folder / damaged
    path.unlink() if content is None else path.write_bytes(content)
    output = call("run --tracker static --dataset smoke --workers 0 --max-frames 2").stderr
    assert "finished 3 of 3" in output
    assert output.count(str(path)) == (damaged == "manifest.json" and content is not None)
    assert "3 of 3" in call("list results").stdout
    call("remove static -y")


@pytest.mark.parametrize("change", [{"last_used": "today"}, {"catalog": []}, {"rules": {"overlp": "exact"}}])
def test_a_manifest_that_was_edited_wrongly_is_named(change):
    path = harness.run("static", "smoke", workers=0, max_frames=2)[0].folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    assert f"{path} is damaged" in call("report --json", 1).stderr


@pytest.mark.skipif(not (REPOSITORY / ".git").exists(), reason="needs a clone")
def test_git_ignores_all_that_is_written_in_the_default_workspace(workspace, tmp_path):
    harness.run("static", "folder", data=clips(tmp_path / "data", [2]), workers=0)
    written = [f"workspace/{path.name}" for path in workspace.iterdir()]
    ignored = subprocess.check_output(["git", "check-ignore", *written], cwd=REPOSITORY, text=True).split()
    assert ignored == written and "workspace/settings.json" in written


def test_results_that_were_removed_under_a_run_are_not_half_remade():
    (results,) = harness.run("static", "smoke", workers=0, max_frames=2)
    sequence, runs = results.sequence("spin"), results.read("spin")
    remove(only_set())
    with pytest.raises(harness.HarnessError, match="removed"):
        results.add(sequence, runs)
    assert not results.folder.exists()


def test_list_shows_parameters_with_their_defaults():
    assert re.search(r"ncc .*\n +search=2.0 +The search window", call("list trackers").stdout)
    assert {"fps", "efo", "eao"} <= set(call("list metrics --names").stdout.split())


def test_help_and_list_import_no_numpy():
    harness.run("static", "smoke", workers=0, max_frames=2)
    script = (
        "import sys; from harness.cli.main import main\n"
        "for arguments in (['--help'], ['run', '--help'], ['list']): main(arguments, standalone_mode=False)\n"
        "assert not {'numpy', 'torch', 'cv2', 'distributed'} & set(sys.modules)"
    )
    assert (
        "static@" in subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE, check=True).stdout.decode()
    )


def test_the_first_worker_starts_before_numpy_is_imported():
    script = (
        "import subprocess, sys, harness\n"
        "subprocess.Popen = lambda *arguments, **options: sys.exit(10 + ('numpy' in sys.modules))\n"
        "harness.run('static', 'smoke')"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 10


@pytest.mark.parametrize("page", ["running.md", "workspace.md"])
def test_the_manuals_examples_on_smoke_work(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (REPOSITORY / "docs" / page).read_text(), re.DOTALL)
    for language, text in (block for block in blocks if "smoke" in block[1]):
        if language == "python":
            exec(text, {"__name__": "__main__"})
        else:
            for line in text.splitlines():
                call(line.removeprefix("harness ").partition("#")[0])
    assert Workspace().shown()
