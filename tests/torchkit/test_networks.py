import platform
from types import SimpleNamespace

import pytest
import torch
from torch import nn

from harness import UsageError
from harness.torchkit import int8, tracker, weights
from harness.torchkit.device import choose_device, choose_precision
from harness.torchkit.layers import Conv, Quantised, as_float, max_pool, subsample

CPU = torch.device("cpu")


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.first = Conv(torch.randn(16, 3, 3, 3) / 5, torch.randn(16))
        self.shortcut = Conv(torch.randn(16, 16, 1, 1) / 4, torch.randn(16), relu=False)
        self.last = Conv(torch.randn(16, 16, 3, 3) / 12, torch.randn(16), dilation=2)

    def forward(self, x):
        x = subsample(max_pool(self.first(x), 3, 2, 1), 2)
        return as_float(self.last(x, self.shortcut(x)))


@pytest.mark.skipif(platform.machine().lower() not in ("x86_64", "amd64"), reason="needs an x86 CPU")
def test_int8_stays_close_to_float32():
    assert choose_precision("auto", CPU, has_ranges=True) == "int8"
    network = Residual()
    batch = (torch.rand(2, 3, 32, 32) * 4 - 2).contiguous(memory_format=torch.channels_last)
    expected = network(batch)
    int8.quantise(network, int8.measure_ranges(network, [batch]))
    assert 0 < (network(batch) - expected).norm() / expected.norm() < 0.03


@pytest.mark.parametrize("arguments", [(2, 2), (3, 2, 1)])
def test_pooling_bytes_equals_pooling_floats(arguments):
    x = Quantised(torch.randint(0, 256, (2, 5, 11, 12), dtype=torch.uint8), 0.5, 0)
    assert torch.equal(as_float(max_pool(x, *arguments)), nn.functional.max_pool2d(as_float(x), *arguments))


def test_cuda_without_a_gpu_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert choose_device("auto") == CPU
    with pytest.raises(UsageError, match=r"--device cuda cannot be used.*--device cpu"):
        choose_device("cuda")


def test_a_precision_that_the_device_lacks_is_refused():
    assert choose_precision("auto", torch.device("cuda"), True) == "float16"
    assert choose_precision("auto", torch.device("cuda"), True, tried_on_gpu=False) == "float32"
    assert choose_precision("float16", torch.device("cuda"), True, tried_on_gpu=False) == "float16"
    assert choose_precision("auto", CPU, has_ranges=False) == "float32"
    with pytest.raises(UsageError, match="precision=float16"):
        choose_precision("float16", CPU, True)


@pytest.mark.parametrize(("is_native", "chosen"), [(True, "bfloat16"), (False, "float32")])
def test_bfloat16_is_chosen_only_where_the_cpu_and_the_network_have_it(monkeypatch, is_native, chosen):
    monkeypatch.setattr("harness.torchkit.device._cpu_has_bfloat16", lambda: is_native)
    assert choose_precision("auto", CPU, False, takes_bfloat16=True) == chosen
    assert choose_precision("bfloat16", CPU, False, takes_bfloat16=True) == "bfloat16"
    assert choose_precision("auto", torch.device("cuda"), False, takes_bfloat16=True) == "float16"
    with pytest.raises(UsageError, match="precision=bfloat16"):
        choose_precision("bfloat16", CPU, False)


@pytest.mark.parametrize("operators", [{}, {"qconv_prepack": lambda weight: weight}], ids=["gone", "changed"])
def test_a_pytorch_without_the_int8_operators_runs_float32(monkeypatch, operators):
    monkeypatch.setattr(torch.ops, "onednn", SimpleNamespace(**operators))
    assert choose_precision("auto", CPU, has_ranges=True) == "float32"
    with pytest.raises(UsageError, match="Use float32"):
        choose_precision("int8", CPU, has_ranges=True)


@pytest.mark.parametrize(
    ("is_tried", "asked", "chosen"),
    [(True, "auto", "float16"), (False, "auto", "float32"), (False, "float16", "float16")],
)
def test_a_step_that_has_not_run_on_a_gpu_gets_float16_only_by_name(monkeypatch, is_tried, asked, chosen):
    monkeypatch.setattr(tracker, "choose_device", torch.device)
    kind = type("Kind", (tracker.TorchTracker,), {"tried_on_gpu": is_tried, "start": None, "step": None})
    assert kind(nn.Identity(), "", None, "cuda", asked).precision == chosen


def test_a_pickle_is_never_loaded(tmp_path):
    torch.save({"w": torch.ones(3)}, tmp_path / "weights.pth")
    with pytest.raises(UsageError, match="safetensors"):
        weights.read(tmp_path / "weights.pth")
