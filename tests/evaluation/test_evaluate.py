"""`harness.evaluate` scores a live tracker and leaves no trace."""

import random

import cv2
import numpy as np
import pytest
from support import checkouts
from support.running import clips

import harness
from harness.evaluation import api
from harness.evaluation.kept_frames import FrameStore
from harness.media.frames import ImageFiles

FRAME_BYTES = 24 * 64 * 3


class Wanderer(harness.Tracker):
    """Remembers earlier runs, draws, and paints over its frames."""

    def __init__(self):
        self.starts = []

    def init(self, image, box):
        self.box = box
        self.starts.append(box)

    def update(self, image):
        x = self.box.x + random.random() + np.random.rand() + len(self.starts) + image[0, 0, 0] % 8
        image[:] = 255
        return self.box._replace(x=x)


class Batched(harness.BatchTracker):
    batch_size, deterministic = 2, True

    def start(self, image, box):
        return box

    def step(self, states, images):
        return states


def accuracies(metrics):
    return {name: value for name, value in metrics.items() if not any(word in name for word in ("fps", "_ms", "efo"))}


@pytest.mark.parametrize(
    ("tracker", "protocol"), [(Wanderer(), "ope"), (Wanderer, "reset"), (Batched(), "reset"), ("ncc", "vots")]
)
def test_the_scores_are_those_of_a_run_and_nothing_is_stored(workspace, tracker, protocol):
    scores = harness.evaluate(tracker, "smoke", protocol=protocol, repetitions=1)
    assert not workspace.exists()
    harness.run(tracker, "smoke", protocol=protocol, repetitions=1, workers=0)
    assert accuracies(scores) == pytest.approx(accuracies(harness.report(json=True)[0]["metrics"]), abs=1e-4)


def test_a_checkout_and_a_live_tracker_in_its_shape_score_alike(tmp_path):
    class Live:
        def init(self, image, box):
            self.box = box

        def track(self, image):
            return {"bbox": np.add(self.box, [2, 3, 0, 0])}

    trackers = Live(), checkouts.pysot(tmp_path / "repo"), "static"
    live, checkout, static = (harness.evaluate(tracker, "smoke", protocol="ope")["success"] for tracker in trackers)
    assert live == checkout != static


@pytest.fixture
def decoded(monkeypatch):
    """The frames that are decoded from now on, with nothing kept from before."""
    names, read = [], ImageFiles._read
    monkeypatch.setattr(api, "_frames", FrameStore())
    monkeypatch.setattr(ImageFiles, "_read", lambda self, *where: names.append(where) or read(self, *where))
    return names


def test_frames_are_kept_unspoilt_until_their_files_change(tmp_path, decoded):
    data = clips(tmp_path / "clips", [4, 4])
    first, second = (harness.evaluate(Wanderer(), "folder", data=data)["mean_overlap"] for _ in range(2))
    assert (first, len(decoded)) == (second, 8)
    cv2.imwrite(str(data / "s0/0002.png"), np.full((24, 64, 3), 7, np.uint8))
    assert harness.evaluate(Wanderer(), "folder", data=data)["mean_overlap"] < first


def test_the_limit_holds_and_what_fits_is_still_used(tmp_path, decoded):
    one, other = clips(tmp_path / "one", [4, 4]), clips(tmp_path / "other", [4])
    for data, limit, decodes in [(one, 5, 8), (one, 5, 3), (other, 5, 4), (other, 5, 0), (other, 0, 4)]:
        decoded.clear()
        harness.evaluate(Wanderer(), "folder", data=data, cache_bytes=limit * FRAME_BYTES)
        assert len(decoded) == decodes
        assert api._frames.bytes <= limit * FRAME_BYTES


def test_only_frames_that_are_not_kept_are_read_ahead(tmp_path, decoded, monkeypatch):
    data, threads = clips(tmp_path / "clips", [4, 4]), []
    monkeypatch.setattr(api.machine, "cores", lambda: 2)
    monkeypatch.setattr(api.Driver, "decode_with", lambda self, count: threads.append(count))
    for frames in (7, 7, 8, 8):
        harness.evaluate(Wanderer(), "folder", data=data, cache_bytes=frames * FRAME_BYTES)
    assert threads == [1, 1, 1, 0]


def test_no_score_is_given_for_fewer_sequences(tmp_path):
    data = clips(tmp_path / "clips", [4, 4])
    (data / "s1/0003.png").write_bytes(b"damaged")
    with pytest.raises(harness.HarnessError, match="0003"):
        harness.evaluate(Wanderer(), "folder", data=data)
    (data / "s1/0004.png").unlink()
    with pytest.raises(harness.HarnessError, match="has 4 rows"):
        harness.evaluate(Wanderer(), "folder", data=data)
    with pytest.raises(harness.UsageError, match="A tracker is"):
        harness.evaluate(object(), "smoke")


class Learner(harness.Tracker):
    """Trains its network as it goes, and keeps things in it."""

    def __init__(self, network, fails=False):
        import torch

        self.network, self.fails = network, fails
        self.optimiser = torch.optim.SGD(network.parameters(), lr=1)
        network.memory = []
        network.register_forward_hook(self.keep)

    def keep(self, network, inputs, output):
        self.output = output

    def init(self, image, box):
        assert not any(layer.training for layer in self.network.modules())
        assert (self.network.memory, hasattr(self.network, "template")) == ([], False)
        assert (self.network[0].bias.item(), self.network[0].bias.grad) == (0, None)
        self.network.memory.append(box)
        self.network.template = box

    def update(self, image):
        import torch

        self.network(torch.rand(2, 1, device=self.network[0].bias.device))
        self.output.sum().backward()
        self.optimiser.step()
        assert not self.fails, "as asked"
        return self.network.template


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("way", ["rewound", "copied", "failing"])
def test_a_model_in_training_and_the_generators_are_left_as_they_were(way, device):
    torch = pytest.importorskip("torch")
    network = torch.nn.Sequential(torch.nn.Linear(1, 1), torch.nn.BatchNorm1d(1), torch.nn.Dropout().eval()).to(device)
    torch.nn.init.zeros_(network[0].bias)
    if way == "copied":  # it cannot be written into
        network.register_buffer("spread", torch.ones(1).expand(3))
    else:
        gradient = network[0].bias.grad = torch.ones(1, device=device)
    tracker = Learner(network, way == "failing")

    def state():
        draws = random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
        weights = {name: value.tolist() for name, value in network.state_dict().items()}
        on_gpu = device == "cuda" and torch.cuda.get_rng_state().tolist()
        return (
            draws,
            on_gpu,
            weights,
            [layer.training for layer in network.modules()],
            set(vars(network)),
            set(vars(tracker)),
        )

    before = state()
    if way == "failing":
        with pytest.raises(AssertionError, match="as asked"):
            harness.evaluate(tracker, "smoke", protocol="ope", max_frames=3)
    else:
        assert harness.evaluate(tracker, "smoke", protocol="ope", max_frames=3)["success"] > 0.5
    assert (state(), network.memory) == (before, [])
    assert network[0].bias.grad is (None if way == "copied" else gradient)


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_a_scripted_network_runs_in_evaluation_mode_too():
    torch = pytest.importorskip("torch")

    class Scripted(Wanderer):
        network = torch.jit.script(torch.nn.Sequential(torch.nn.Dropout(1.0)))

        def update(self, image):
            return self.box._replace(w=self.box.w * self.network(torch.ones(1)).item())

    assert harness.evaluate(Scripted(), "smoke", protocol="ope", max_frames=2)["success"] > 0.7
    assert all(layer.training for layer in Scripted.network.modules())


def test_a_loss_from_before_can_still_be_differentiated():
    torch = pytest.importorskip("torch")
    tracker = Wanderer()
    tracker.network = torch.nn.Linear(1, 1)
    loss = (tracker.network.weight**2).sum()
    harness.evaluate(tracker, "smoke", protocol="ope", max_frames=2)
    loss.backward()
    assert torch.equal(tracker.network.weight.grad, 2 * tracker.network.weight)


@pytest.mark.parametrize("way", ["rewound", "copied"])
def test_a_layer_that_prepares_itself_for_evaluation_does_so(way):
    torch = pytest.importorskip("torch")

    class Attention(torch.nn.Module):
        """As LeViT's, which keeps a table of its weights while it is not trained."""

        def __init__(self):
            super().__init__()
            self.bias, self.table = torch.nn.Parameter(torch.ones(1)), 0.0

        def train(self, mode=True):
            self.table = self.table if mode else self.bias.item()
            return super().train(mode)

    class Attentive(Wanderer):
        def update(self, image):
            return self.box._replace(w=self.box.w * self.network[0].table)

    tracker = Attentive()
    tracker.network = torch.nn.Sequential(Attention())
    if way == "copied":
        tracker.network.register_buffer("spread", torch.ones(1).expand(3))
    assert harness.evaluate(tracker, "smoke", protocol="ope", max_frames=2)["success"] > 0.7
    assert (tracker.network[0].table, tracker.network[0].training) == (0, True)


def test_a_tracker_that_turns_gradients_off_does_so_for_its_own_run():
    torch = pytest.importorskip("torch")

    class Thrifty(Wanderer):
        def init(self, image, box):
            assert torch.is_grad_enabled()
            torch.set_grad_enabled(False)
            self.box = box

    with torch.enable_grad():
        harness.evaluate(Thrifty(), "smoke", protocol="ope", max_frames=2)
        assert torch.is_grad_enabled()


def test_frames_that_a_protocol_makes_from_the_truth_change_with_it(tmp_path, decoded):
    class Summing(Wanderer):
        def update(self, image):
            print(image[40:].sum(), file=log)
            return self.box

    data, seen = clips(tmp_path / "clips", [4]), []
    cv2.imwrite(str(data / "s0/0001.png"), np.ones((24, 64, 3), np.uint8))
    for truth in ("2,2,4,4", "2,2,8,8"):
        (data / "s0/groundtruth.txt").write_text(f"{truth}\n" * 4)
        with (tmp_path / "sums").open("w") as log:
            harness.evaluate(Summing(), "folder", data=data, protocol="redetection", max_frames=8)
        seen.append((tmp_path / "sums").read_text())
    assert seen[0] != seen[1]
