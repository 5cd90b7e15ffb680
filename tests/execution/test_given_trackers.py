"""Classes and instances from Python behave as in the caller's process, and leave it as it was."""

import argparse
import functools
import random
import types

import numpy as np
import pytest

import harness

pytestmark = pytest.mark.parametrize("workers", [0, None])
CONFIGURATION = types.SimpleNamespace(shift=0)


class Live(harness.Tracker):
    model = None

    def __init__(self, shift=0):
        self.shift, self.seen = shift, []

    def init(self, image, box):
        self.seen.append(random.random() + np.random.rand())
        self.frame = 0
        if self.model is not None:
            self.model += 1

    def update(self, image):
        self.frame += 1
        shift = self.shift + CONFIGURATION.shift + (0 if self.model is None else self.model[0])
        return shift if self.frame > 12 else 0, len(self.seen), 5, 5


def last_boxes(tracker, workers):
    (results,) = harness.run(tracker, "smoke", protocol="ope", name="mine", workers=workers)
    (box,) = {tuple(results.read(name)[0].regions.as_rows().numbers[-1, :2]) for name in results.finished()}
    return results.id, box


def test_the_callers_configuration_reaches_the_tracker_and_decides_its_results(monkeypatch, workers):
    first = last_boxes(Live, workers)
    monkeypatch.setattr(CONFIGURATION, "shift", 4)
    assert (first[1], last_boxes(Live, workers)[1]) == ((0, 1), (4, 1))
    monkeypatch.setattr(CONFIGURATION, "shift", 0)
    assert last_boxes(Live, workers) == first


def test_a_model_that_is_trained_between_runs_is_neither_stale_nor_touched(monkeypatch, workers):
    monkeypatch.setattr(Live, "model", model := np.zeros(1))
    for step in (0, 10):
        model[0] = step
        assert last_boxes(Live, workers)[1] == (step + 1, 1)
        assert Live.model is model and model[0] == step


def test_an_instance_runs_as_it_is_and_stays_so(workers):
    tracker = Live(shift=2)
    assert last_boxes(tracker, workers)[1] == (2, 1)
    tracker.shift = 3
    assert last_boxes(tracker, workers)[1] == (3, 1)
    assert vars(tracker) == {"shift": 3, "seen": []}


def test_the_callers_generators_are_left_alone(workers):
    def draws(between):
        random.seed(1)
        np.random.seed(1)
        between()
        return random.random(), np.random.rand()

    assert draws(lambda: last_boxes(Live, workers)) == draws(lambda: None)


def test_a_network_that_the_caller_is_training_can_be_fine_tuned_by_its_tracker(workers):
    torch = pytest.importorskip("torch")
    net = torch.nn.Sequential(torch.nn.BatchNorm1d(1), torch.nn.Linear(1, 1))
    net[1].load_state_dict({"weight": torch.zeros(1, 1), "bias": torch.zeros(1)})
    batch = torch.tensor([[3.0], [9.0]])
    net(batch).sum().backward()
    before = {name: value.clone() for name, value in net.state_dict().items()}
    generator = torch.get_rng_state()

    class Tuned(harness.Tracker):
        def init(self, image, box):
            net.train()(batch + torch.rand(1) * 0).sum().backward()
            net[1].bias.data -= net[1].bias.grad

        def update(self, image):
            return net.eval()(batch)[0].item(), 0, 5, 5

    assert last_boxes(Tuned, workers)[1][0] < -1
    assert net.training and all(torch.equal(value, before[name]) for name, value in net.state_dict().items())
    assert torch.equal(torch.get_rng_state(), generator)


def test_the_device_argument_is_a_name_that_torch_accepts(workers):
    torch = pytest.importorskip("torch")

    class Placed(Live):
        def __init__(self, device):
            super().__init__(torch.ones(1, device=device).item())

    assert last_boxes(Placed, workers)[1] == (1, 1)


def test_a_cached_model_is_the_callers_and_stays_as_it_was(workers):
    @functools.lru_cache
    def model():
        return types.SimpleNamespace(shift=[0])

    class Cached(Live):
        def update(self, image):
            model().shift[0] += 1
            return model().shift[0], 0, 5, 5

    for start in (0, 10):
        model().shift[0] = start
        assert last_boxes(Cached, workers)[1] == (start + 23, 0) and model().shift == [start]


def test_weights_that_a_class_names_and_loads_late_count(workers, tmp_path, monkeypatch):
    safetensors = pytest.importorskip("safetensors.numpy")
    monkeypatch.chdir(tmp_path)

    class Late(Live):
        def init(self, image, box):
            self.frame, self.shift = 0, safetensors.load_file("model.safetensors")["x"][0]

    for x in (1, 2):
        safetensors.save_file({"x": np.array([x])}, "model.safetensors")
        assert last_boxes(Late, workers)[1][0] == x


def test_objects_that_defy_inspection_do_not_stop_a_tracker(workers):
    torch = pytest.importorskip("torch")

    class Settings(dict):
        __getattr__ = dict.__getitem__

    class Odd(Live):
        def __init__(self):
            super().__init__()
            self.head, self.chain = torch.nn.LazyConv2d(1, 3), functools.reduce(lambda rest, _: [rest], range(3000), [])

    assert last_boxes(Odd, workers)[1] == (0, 1)
    tracker = Live()
    tracker.settings = Settings(rate=1)
    assert last_boxes(tracker, workers)[1] == (0, 1)


def test_the_shards_of_a_script_join_whatever_shard_its_arguments_hold(workers):
    for shard in ("1/2", "2/2"):
        tracker = Live()
        tracker.arguments = argparse.Namespace(rate=1, shard=shard)
        (results,) = harness.run(tracker, "smoke", max_frames=2, shard=shard, workers=workers)
    assert len(results.finished()) == 3
