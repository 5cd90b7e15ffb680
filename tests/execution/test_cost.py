"""Parameters, FLOPs and peak memory are recorded where they are certain."""

import pytest
from support.running import boxes, tracker_file

import harness
from harness.trackers.portable.costs import Counter

torch = pytest.importorskip("torch")

NETWORK = """
import torch

class T(harness.Tracker):
    deterministic = True

    def __init__(self, device="cpu", megabytes=0, graph=False):
        self.device, self.graph = device, None
        self.network = torch.nn.Conv2d(3, 4, 3).to(device)
        self.ballast = torch.zeros(megabytes << 20, dtype=torch.uint8, device=device)
        self.is_graphed = graph

    def init(self, image, box):
        self.box, self.input = box, torch.ones(1, 3, 10, 10, device=self.device)

    @torch.no_grad()
    def update(self, image):
        self.box = self.box._replace(x=self.box.x + self.network(self.input).mean().item())
        if self.is_graphed:
            self.graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self.graph):
                self.network(self.input)
            self.graph.replay()
        return self.box
"""
CONVOLUTION = {"parameters": 4 * 27 + 4, "flops": 2 * 8 * 8 * 4 * 27}


def counted(network, call):
    counter = Counter(1)
    for number in range(3):
        counter.call(number > 0, call)
    return counter.figures(network)


def test_counting_changes_no_box_and_no_identity(tmp_path, monkeypatch):
    spec, options = tracker_file(tmp_path, NETWORK), {"protocol": "ope", "workers": 0, "device": "cpu"}
    (results,) = harness.run(spec, "smoke", **options)
    assert results.manifest.provenance["cost"] == CONVOLUTION
    monkeypatch.setattr("harness.execution.session.Session._count", lambda *_: None)
    (plain,) = harness.run(spec, "smoke", workspace=tmp_path / "plain", **options)
    assert "cost" not in plain.manifest.provenance
    assert (boxes(plain), plain.manifest.identity) == (boxes(results), results.manifest.identity)


def test_the_peak_is_the_largest_of_any_sequence_and_run(tmp_path):
    source = """
    class T(harness.Tracker):
        def init(self, image, box):
            self.box, self.frames = box, 0

        def update(self, image):
            self.frames += 1
            np.ones(PEAK * (self.frames == 15 and self.box.x == FIRST), np.uint8)
            return self.box
    """
    first = harness.open_dataset("smoke").annotations("pillar").truth.region(0).x
    spec = tracker_file(tmp_path, source.replace("PEAK", str(300 << 20)).replace("FIRST", str(first)))
    peaks = [
        harness.run(spec, "smoke", protocol="ope", sequences=name, workers=1)[0].manifest.provenance["cost"]
        for name in ("jump", "pillar", "spin")
    ]
    assert peaks[0]["host_memory"] < 300 << 20 < peaks[1]["host_memory"] == peaks[2]["host_memory"]
    assert list(peaks[0]) == ["host_memory"]


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_linear_layers_and_attention_are_counted_and_shared_weights_once(mode):
    layer, x = torch.nn.Linear(8, 8), torch.ones(1, 2, 5, 8)
    call = mode()(lambda: torch.nn.functional.scaled_dot_product_attention(layer(x), x, x))
    assert counted({"a": layer, "b": [layer]}, call) == {"parameters": 72, "flops": 2 * 10 * 64 + 4 * 2 * 25 * 8}


def test_an_operator_without_a_formula_leaves_no_figure():
    layer, x = torch.nn.Conv2d(1, 1, 1), torch.ones(1, 1, 4, 4)
    fused = lambda: torch.mkldnn_convolution(layer(x), layer.weight, None, [0, 0], [1, 1], [1, 1], 1)  # noqa: E731
    assert counted(layer, torch.no_grad()(fused)) == {"parameters": 2}


def test_weights_that_are_no_parameters_or_lie_elsewhere_leave_no_figure():
    held, elsewhere, folded = torch.nn.Linear(2, 2), torch.nn.Linear(2, 2), torch.nn.Module()
    folded.register_buffer("weight", torch.ones(2, 2))
    assert counted([held, folded], lambda: held(folded.weight)) == {"flops": 16}
    assert counted(held, lambda: elsewhere(held(torch.ones(1, 2)))) == {"flops": 16}


@pytest.mark.gpu
def test_gpu_memory_is_the_trackers_without_the_spare_copies(tmp_path):
    (results,) = harness.run(tracker_file(tmp_path, NETWORK) + ":megabytes=500", "smoke", protocol="ope", workers=1)
    cost = results.manifest.provenance["cost"]
    assert cost.items() >= CONVOLUTION.items()
    assert 500 << 20 <= cost["gpu_memory"] < 700 << 20
    assert cost["host_memory"] > 0


@pytest.mark.gpu
def test_a_cuda_graph_is_captured_undisturbed_and_leaves_no_flops(tmp_path):
    (results,) = harness.run(tracker_file(tmp_path, NETWORK) + ":graph=true", "smoke", max_frames=3, workers=1)
    assert results.manifest.provenance["cost"].keys() == {"parameters", "host_memory", "gpu_memory"}
    x = torch.ones(4, 4, device="cuda")
    x @ x

    def capture():
        with torch.cuda.graph(torch.cuda.CUDAGraph()):
            x + x

    counter = Counter(0)
    counter.call(True, lambda: (x @ x, capture()))
    assert counter.figures(None) == {}
