import os

import pytest

# No test may reach a dataset's public host.
os.environ["HARNESS_MIRROR"] = "http://127.0.0.1:9"
# Tests run side by side, where PyTorch's threads would spin against each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """Every test has an empty default workspace of its own."""
    monkeypatch.setenv("HARNESS_WORKSPACE", str(tmp_path / "workspace"))
    return tmp_path / "workspace"


@pytest.fixture
def marked_replays(tmp_path, monkeypatch):
    """The file `replaying` exists while the tracker repeats a start, so that it can log its real runs alone."""
    from harness.execution.evidence.replay import Replayer

    run, mark = Replayer.run, tmp_path / "replaying"

    def marked(self, job):
        mark.touch()
        try:
            return run(self, job)
        finally:
            mark.unlink()

    monkeypatch.setattr(Replayer, "run", marked)


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("needs a CUDA device")
