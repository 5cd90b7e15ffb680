import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from support.running import WANDERER, boxes, clips, is_running, only_set, tracker_file, wait_for

import harness

distributed = pytest.importorskip("distributed")

# Notes who runs which sequence, crashes on s5 while a file is there, and holds s1 while another is.
TROUBLE = """
import psutil
Wanderer = T
class T(Wanderer):
    def init(self, image, box):
        super().init(image, box)
        flags = Path(__file__).parent
        (flags / f"began-{box.x:.0f}-{os.getpid()}-{psutil.Process().parent().ppid()}").touch()
        if box.x == 5 and (flags / "crash").exists():
            os.kill(os.getpid(), signal.SIGSEGV)
        while box.x == 1 and (flags / "hold").exists():
            time.sleep(0.02)
"""


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler and two worker processes, all on loopback."""
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=0, **options) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        command = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address, "--nthreads", "1"]
        command += ["--no-nanny", "--no-dashboard", "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]
        command += ["--local-directory", str(tmp_path / "dask")]
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=90)
            yield local.scheduler_address
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


@pytest.mark.skipif(os.name != "posix", reason="uses signals")
def test_a_run_survives_a_killed_node_and_a_crash_then_resumes_to_the_local_boxes(tmp_path, cluster):
    spec = tracker_file(tmp_path, WANDERER + TROUBLE)
    options = {"data": clips(tmp_path / "data", [6] * 8), "protocol": "ope"}

    def began(sequence="*"):
        return [[int(part) for part in path.name.split("-")[1:]] for path in tmp_path.glob(f"began-{sequence}-*")]

    (tmp_path / "crash").touch()
    (tmp_path / "hold").touch()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(harness.run, spec, "folder", cluster=cluster, **options)
        try:
            _, tracker_process, node = wait_for(lambda: began(1) or (running.done() and running.result()))[0]
            psutil.Process(node).kill()
            wait_for(lambda: not is_running(tracker_process))
        finally:
            (tmp_path / "hold").unlink()
        with pytest.raises(harness.HarnessError, match="failed on s5"):
            running.result(120)
    assert only_set().unfinished() == ["s5"]
    assert "SIGSEGV" in only_set().log_file("s5").read_text()
    assert len({node for _, _, node in began(1)}) == 2

    (tmp_path / "crash").unlink()
    before = began()
    (results,) = harness.run(spec, "folder", cluster=cluster, **options)
    again = [row[0] for row in began() if row not in before]
    assert again.count(5) == 1 and len(again) == 3, "besides it, one stored start is replayed before and after"
    assert not any(is_running(pid) for _, pid, _ in began())
    assert results.manifest.provenance["executor"] == "dask"
    (local,) = harness.run(spec, "folder", workers=0, workspace=tmp_path / "local", **options)
    assert boxes(results) == boxes(local)

    with pytest.raises(harness.HarnessError, match="cannot be loaded: ZeroDivisionError"):
        harness.run(tracker_file(tmp_path, "1 / 0", "broken.py"), "smoke", cluster=cluster)


def test_a_missing_scheduler_file_is_named(tmp_path):
    with pytest.raises(harness.UsageError, match=r"scheduler\.json does not exist"):
        harness.run("static", "smoke", cluster=str(tmp_path / "scheduler.json"))
