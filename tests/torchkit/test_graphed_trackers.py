import pytest
import torch
from support.graphs import imitate_graphs

import harness
from harness.torchkit import stepper
from harness.trackers.loading import load_tracker
from harness.trackers.spec import TrackerSpec

SMALL = ["siammcf:levels=1", "siammcf-online:levels=1", "dat-online:layers=conv4_3"]
WHOLE = ["siammcf", "siammcf-fast", "siammcf-online", "hcf", "dat", "dat-online"]


def answers(spec, device):
    """Of two targets, together and then alone."""
    tracker = load_tracker(TrackerSpec.parse(spec), device).tracker
    videos = [harness.open_dataset("smoke").load(name) for name in ("spin", "pillar")]
    states = [tracker.start(frames.read(0), item.truth.region(0).area_preserving_box()) for item, frames in videos]
    found = [*tracker.step(states, [frames.read(1) for _, frames in videos])]
    found += [tracker.step(states[:1], [videos[0][1].read(index)])[0] for index in (2, 3)]
    return torch.tensor([[*answer.region, *answer.values.values()] for answer in found])


@pytest.mark.parametrize("spec", SMALL)
def test_a_step_can_be_recorded_and_repeated(spec, monkeypatch):
    plain = answers(f"{spec},precision=float32", "cpu")
    imitate_graphs(monkeypatch)
    torch.testing.assert_close(answers(f"{spec},precision=float32", "cpu"), plain, atol=0.01, rtol=0)


@pytest.mark.gpu
@pytest.mark.parametrize("spec", WHOLE)
def test_cuda_graphs_repeat_plain_steps(spec, monkeypatch):
    graphed = answers(f"{spec}:precision=float16", "cuda")
    monkeypatch.setattr(stepper, "is_graphed", lambda device, dtype: False)
    # A padded batch may get other kernels, and their rounding may move a peak by a pixel of the crop.
    torch.testing.assert_close(graphed, answers(f"{spec}:precision=float16", "cuda"), atol=1, rtol=0)
