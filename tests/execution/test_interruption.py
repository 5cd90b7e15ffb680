"""A run that is killed, interrupted or out of space loses nothing and leaves nothing."""

import errno
import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
from support.running import WANDERER, boxes, clips, is_running, only_set, tracker_file, wait_for

import harness
from harness.workspace.store import Workspace

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses signals")


@pytest.fixture
def task(tmp_path):
    """The command, the same as a call, and the boxes of an uninterrupted run."""
    spec, data = tracker_file(tmp_path, WANDERER), clips(tmp_path / "data", [5, 7, 9] * 4)
    expected = boxes(harness.run(spec, "folder", data=data, workers=0, workspace=tmp_path / "whole")[0])
    command = [sys.executable, "-m", "harness", "run", "--tracker", spec, "--dataset", "folder", "--data", str(data)]
    return command, lambda **options: harness.run(spec, "folder", data=data, workers=0, **options)[0], expected


def assert_all_that_looks_finished_is(workspace, expected):
    for results in Workspace(workspace).result_sets():
        assert boxes(results).items() <= expected.items()
        for name in results.finished():
            (run,) = results.read(name)
            assert len(run.regions) == len(run.seconds) == len(results.sequence(name))


def stored(workspace):
    return len(list(workspace.glob("results/*/*/unsupervised/*")))


def test_kill_9_at_50_random_moments(task, tmp_path):
    command, resume, expected = task
    chance, unfinished, number = random.Random(0), 0, 0
    for kill in range(50):
        workspace = tmp_path / f"killed-{number}"
        before = stored(workspace)
        workers = "2" if kill % 5 == 0 else "1"
        process = subprocess.Popen(
            [*command, "--workers", workers, "--workspace", workspace], stderr=subprocess.DEVNULL
        )
        # Half of the moments fall in start-up, and half among the writing of results.
        if kill % 2:
            time.sleep(chance.uniform(0, 0.4))
        else:
            wait_for(lambda: stored(workspace) > before or process.poll() is not None)  # noqa: B023
            time.sleep(chance.uniform(0, 0.01))
        children = []
        with suppress(psutil.NoSuchProcess):
            process.send_signal(signal.SIGSTOP)
            children = [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
        process.kill()
        process.wait()
        wait_for(lambda: not any(map(is_running, children)))  # noqa: B023
        assert_all_that_looks_finished_is(workspace, expected)
        unfinished += 0 < stored(workspace) < len(expected)
        if stored(workspace) == len(expected) or kill == 49:
            assert boxes(resume(workspace=workspace)) == expected
            assert not list(only_set(workspace).folder.rglob(".partial*"))
            number += 1
    assert unfinished >= 5


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_busy_workers_end_with_the_run(task, workspace, ending):
    command, resume, expected = task
    process = subprocess.Popen(
        [*command, "--workers", "2"],
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"PAUSE": "0.1"},
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_for(lambda: stored(workspace))
    children = [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
    os.killpg(process.pid, ending)
    assert "Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode != 0 and children
    wait_for(lambda: not any(map(is_running, children)), 5)
    assert only_set().unfinished()
    assert_all_that_looks_finished_is(workspace, expected)
    assert boxes(resume()) == expected


def test_a_disk_that_fills_at_any_write(task, tmp_path, monkeypatch):
    _, resume, expected = task
    for room in range(14):
        workspace, writes = tmp_path / f"full-{room}", iter(range(room))

        def fill_up(descriptor, writes=writes):
            if next(writes, None) is None:
                os.ftruncate(descriptor, 3)
                raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
            patch.setattr(os, "fsync", fill_up)
            resume(workspace=workspace)
        assert_all_that_looks_finished_is(workspace, expected)
        assert not list(workspace.rglob(".partial*"))
    assert boxes(resume(workspace=workspace)) == expected


def test_a_write_that_the_system_refuses_is_one_line(tmp_path, workspace):
    import resource

    command = [sys.executable, "-m", "harness", "run", "--tracker", "static", "--dataset", "folder"]
    command += ["--data", clips(tmp_path / "data", [200])]
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2500, 2500)),
    )  # fmt: skip
    assert done.returncode == 1
    assert done.stderr.startswith("Error:") and done.stderr.count("\n") == 1
    assert only_set().finished() == []


@pytest.mark.parametrize("extras", [[[], []], [["--shard", f"{shard}/3"] for shard in (1, 2, 3)]])
def test_runs_and_shards_at_once_fill_one_set(task, extras):
    command, _, expected = task
    environment = os.environ | {"PAUSE": "0.01"}
    processes = [subprocess.Popen([*command, "--workers", "1", *extra], env=environment) for extra in extras]
    assert [process.wait(120) for process in processes] == [0] * len(extras)
    assert boxes(only_set()) == expected


def test_shards_share_out_every_sequence_once(task, tmp_path):
    _, run, expected = task
    shares = [run(shard=f"{shard}/5", workspace=tmp_path / f"shard-{shard}").finished() for shard in range(1, 6)]
    assert sorted(f"{name}_001.txt" for share in shares for name in share) == sorted(expected)
    assert {len(share) for share in shares} == {2, 3}
