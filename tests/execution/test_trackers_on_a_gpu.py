"""Trackers as people write them for CUDA, whose processes cannot be forked."""

import runpy

import pytest

import harness

pytestmark = pytest.mark.gpu

FINE_TUNING = """
import torch

class FineTuning:
    def __init__(self, device="cuda", noise=0.0):
        self.noise, self.device = noise, device
        self.network = torch.nn.Linear(1, 1, bias=False, device=device)
        torch.nn.init.zeros_(self.network.weight)
        self.optimiser = torch.optim.SGD(self.network.parameters(), lr=0.25)

    def init(self, image, box):
        self.box = box

    def update(self, image):
        self.optimiser.zero_grad()
        (-self.network(torch.ones(1, device=self.device))).sum().backward()
        self.optimiser.step()
        x, y, w, h = self.box
        return x + self.network.weight.item(), y + self.noise * torch.rand(1, device=self.device).item(), w, h
"""
OPTIONS = {"protocol": "ope", "max_frames": 5}


@pytest.fixture
def file(tmp_path):
    (tmp_path / "fine_tuning.py").write_text(FINE_TUNING)
    return tmp_path / "fine_tuning.py"


def boxes(results):
    return {name: results.read(name)[0].regions.boxes[1:] for name in results.finished()}


def assert_each_run_began_untrained(results):
    assert len(boxes(results)) > 1
    for found in boxes(results).values():
        assert found[:, 0] - found[0, 0] == pytest.approx([0, 0.25, 0.5, 0.75], abs=1e-3)
    firsts = {name: harness.open_dataset("smoke").annotations(name).truth.region(0) for name in results.finished()}
    for name, found in boxes(results).items():
        assert found[0, 0] == pytest.approx(firsts[name].area_preserving_box().x + 0.25, abs=1e-3)


def test_a_tracker_that_trains_its_weights_begins_each_run_afresh_and_is_continued(file):
    (results,) = harness.run(f"{file}:FineTuning", "smoke", **OPTIONS)
    assert results.manifest.identity["device"] == "cuda"
    assert_each_run_began_untrained(results)
    assert harness.run(f"{file}:FineTuning", "smoke", **OPTIONS)[0].folder == results.folder


def test_draws_on_the_gpu_do_not_depend_on_the_workers(file, tmp_path):
    one, two = (
        boxes(harness.run(f"{file}:FineTuning:noise=3", "smoke", workers=n, workspace=tmp_path / str(n), **OPTIONS)[0])
        for n in (1, 2)
    )
    assert one.keys() == two.keys()
    assert all((one[name] == two[name]).all() and len(set(one[name][:, 1])) > 1 for name in one)


def test_an_instance_on_the_gpu_and_its_callers_generator_are_left_as_they_were(file):
    import torch

    tracker = runpy.run_path(str(file))["FineTuning"](noise=3.0)
    generator = torch.cuda.get_rng_state()
    assert_each_run_began_untrained(harness.run(tracker, "smoke", **OPTIONS)[0])
    assert tracker.network.weight.item() == 0
    assert torch.equal(torch.cuda.get_rng_state(), generator)
