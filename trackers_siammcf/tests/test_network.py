import numpy as np
import pytest
import torch
import torchvision
from torch.nn import functional

from harness_siammcf.backbone import Backbone
from harness_siammcf.geometry import CROP_SIDE, crop_box, crop_span
from harness_siammcf.heads import Heads
from harness_siammcf.matching import central, correlate, fused_prediction, unit_length
from harness_siammcf.peaks import PeakFinder
from harness_siammcf.training.losses import balancing_weights, level_loss, positives
from harness_siammcf.training.model import Head
from harness_siammcf.training.projection import Moments

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


@torch.no_grad()
def test_the_backbone_is_torchvisions_dilated_resnet():
    resnet = torchvision.models.resnet50(replace_stride_with_dilation=[False, True, True])
    crops = torch.randn(2, 3, 56, 56)
    resnet(crops)  # gives the batch norms statistics to fold
    levels = Backbone(resnet.eval().state_dict())(crops)
    x = resnet.maxpool(resnet.relu(resnet.bn1(resnet.conv1(crops))))
    for level, block in enumerate([resnet.layer1, resnet.layer2, resnet.layer3, resnet.layer4], 1):
        x = block(x)
        torch.testing.assert_close(levels[level], x[..., ::2, ::2] if level == 1 else x, atol=1e-3, rtol=1e-3)


def test_correlation_equals_a_padded_convolution():
    instances, filters = torch.randn(2, 5, 9, 9), torch.randn(2, 5, 3, 3)
    expected = functional.conv2d(instances.view(1, 10, 9, 9), filters, padding=1, groups=2)[0] / 9
    torch.testing.assert_close(correlate(instances, filters), expected)


def test_the_fused_map_is_the_mean_of_the_levels():
    instances, filters = torch.randn(1, 2, 4, 9, 9), torch.randn(1, 2, 4, 3, 3)
    first, second = (correlate(instances[:, level], filters[:, level]) for level in (0, 1))
    expected = ((2 * first + 1) + (5 * second - 4)) / 2
    torch.testing.assert_close(fused_prediction(instances, filters, torch.tensor([2.0, 5.0]), -1.5), expected)


@pytest.mark.parametrize("residual", [True, False])
@torch.no_grad()
def test_folding_a_head_keeps_its_function(residual):
    exemplars, instances = torch.rand(2, 4, 256, 31, 31)
    head, moments = Head(1, residual, filter_cells=7), Moments(256, CPU)
    moments.add(exemplars)
    head.start(moments, from_projection=False)
    head(exemplars, instances)
    heads = Heads({f"1.{name}": x for name, x in head.eval().folded().items()}, [1], True, residual, {}, {})
    gamma, beta = heads.gamma_and_beta(1)
    z, x = (unit_length(heads.adapter(1)(features)) for features in (exemplars, instances))
    torch.testing.assert_close(
        gamma * correlate(x, central(z, 7)) + beta, head(exemplars, instances), atol=1e-4, rtol=0
    )


def test_the_loss_weighs_both_classes_equally():
    labels = positives(torch.tensor([[8.0, -16.0]]))
    assert labels.sum() == 13
    assert labels[0, 13, 18] and not labels[0, 13, 19]
    assert (balancing_weights(labels) * labels).sum() == pytest.approx(0.5)
    expected = 0.5 * np.log1p(np.exp(-2)) + 0.5 * np.log1p(np.exp(2))
    assert level_loss(torch.full_like(labels, 2), labels) == pytest.approx(expected)


@pytest.mark.parametrize("offset", [0, -10])
def test_the_scale_penalty_never_rewards_an_outer_scale(offset):
    maps = torch.zeros(1, 3, 31, 31)
    maps[0, :, 12, 17] = torch.tensor([1.0, 1.01, 0.9])
    finder = PeakFinder(31, 0.1, 0.97, CPU)
    scale, position, _ = finder(maps + offset)[0].tolist()
    assert (scale, finder.displacement(position)) == (0, (16, -24))
    maps[0, 2, 12, 17] = 1.1
    assert finder(maps + offset)[0, 0] == 2


def test_the_middle_cell_looks_at_the_target():
    assert crop_span(10, 10) == 40
    assert crop_box(500, 300, CROP_SIDE, 31) == (379.5, 179.5, 248, 248)  # so pixel 120 has its middle on the target
