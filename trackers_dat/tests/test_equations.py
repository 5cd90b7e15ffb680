import math

import numpy as np
import pytest
import torch

from harness_dat import activations, filters
from harness_dat.peaks import PeakFinder
from harness_dat.position import PositionFilters
from harness_dat.scale import ScaleFilters
from harness_dat.settings import DatSettings, HcfSettings, OnlineSettings

CPU = torch.device("cpu")
MAPS = torch.tensor([[[4.0, 0], [0, 2]], [[0, 0], [0, 6]]])


def test_the_fourier_filter_is_ridge_regression_on_the_circulant_matrix():
    rng, shape, regularisation = np.random.default_rng(0), (5, 6), 0.3
    x, z, y = rng.normal(size=(5, *shape)), rng.normal(size=(5, *shape)), rng.normal(size=shape)
    mix = torch.block_diag(torch.ones(1, 3), torch.ones(1, 2)).double()
    X, Z, Y = (torch.fft.rfft2(torch.tensor(array)).flatten(-2) for array in (x, z, y))
    gain = filters.filter_gain(Y, filters.spectral_energy(X, mix), regularisation)
    responses = torch.fft.irfft2(filters.response_spectrum(gain, X, Z, mix).unflatten(-1, (5, -1)), shape)

    def circulant(features):
        return np.array([np.roll(features, (-m, -n), (1, 2)).ravel() for m, n in np.ndindex(shape)])

    for response, layer in zip(responses, (slice(0, 3), slice(3, 5)), strict=True):
        samples = circulant(x[layer])
        w = np.linalg.solve(samples.T @ samples + regularisation * np.eye(samples.shape[1]), samples.T @ y.ravel())
        assert response.flatten().numpy() == pytest.approx(circulant(z[layer]) @ w)


def test_the_label_is_the_transform_of_a_gaussian():
    offsets = torch.fft.fftfreq(32, 1 / 32)
    gaussian = torch.exp(-(offsets**2) / (2 * 2.0**2))
    label = filters.label_spectrum(2.0, (2 * math.pi * torch.fft.rfftfreq(32)) ** 2)
    assert torch.fft.irfft(label).numpy() == pytest.approx((gaussian / gaussian.sum()).numpy(), abs=1e-6)


def test_a_phase_ramp_undoes_a_shift():
    signal = torch.arange(18.0).reshape(2, 9).sin()
    frequencies = 2 * math.pi * torch.fft.rfftfreq(9)[None]
    moved = filters.recentred(torch.fft.rfft(signal.roll(2, 1)), torch.tensor([2.0]), frequencies)
    assert torch.fft.irfft(moved, 9).numpy() == pytest.approx(signal.numpy(), abs=1e-5)


@pytest.mark.parametrize("centre", [(0.0, 0.0), (2.3, -3.4), (-0.4, 0.25)])
def test_the_peak_of_a_paraboloid_is_found_exactly(centre):
    rows, columns = torch.meshgrid(torch.fft.fftfreq(8, 1 / 8), torch.fft.fftfreq(11, 1 / 11), indexing="ij")
    shift, _ = PeakFinder((8, 11), CPU)(-((rows - centre[0]) ** 2 + (columns - centre[1]) ** 2).flatten()[None])
    assert shift[0].tolist() == pytest.approx(centre, abs=1e-4)


def test_equations_4_and_5_count_zeros():
    assert activations.spoz(MAPS).tolist() == [0.5, 0.75]
    examples = torch.stack([MAPS, torch.ones_like(MAPS)])
    assert activations.apoz(activations.spoz(examples)).tolist() == [2 / 8, 3 / 8]


def test_equations_6_to_8_on_a_worked_example():
    top_left, bottom = torch.tensor([[1.0, 0], [0, 0]]), torch.tensor([[0.0, 0], [1, 1]])
    assert activations.energy(MAPS, torch.ones(2, 2)).tolist() == [1.5, 1.5]
    ratios = torch.stack([activations.activation_ratio(MAPS, box) for box in (top_left, bottom)])
    assert ratios.numpy() == pytest.approx(np.array([[4 / (1 + 2 / 3), 0 / (1 + 2)], [1 / (1 + 2), 3 / (1 + 0)]]))
    assert activations.average_activation_ratio(ratios).tolist() == pytest.approx([(2.4 + 1 / 3) / 2, 1.5])


def test_a_box_covers_parts_of_cells():
    covered = activations.coverage(torch.tensor([0.25, 0.0]), torch.tensor([0.5, 0.25]), 4)
    assert covered.tolist() == [[0, 0, 0, 0], [0, 0, 0.5, 0.5], [0, 0, 0.5, 0.5], [0, 0, 0, 0]]


def blob(x, y):
    cells = torch.arange(28) - 13.5
    return torch.exp(-((cells - x) ** 2 + (cells[:, None] - y) ** 2) / 8)


def follow_blobs(selection, first, second):
    position = PositionFilters(DatSettings(layers=("conv4_3",), selection=selection), [len(first)], CPU)
    extent = torch.tensor([[0.3, 0.3]])
    memory = position.learn([torch.stack(first)[None]], extent)
    shift, _, _ = position.track([torch.stack(second)[None]], extent, torch.tensor([[0.04]]), torch.zeros(1, 1), memory)
    return (shift[0] * 28).tolist()


def test_online_selection_ignores_channels_that_see_only_background():
    first, second = [blob(0, 0), *[3 * blob(7, 0)] * 3], [blob(-2, 1), *[3 * blob(7, 0)] * 3]
    assert follow_blobs("online", first, second) == pytest.approx([-2, 1], abs=0.5)
    assert follow_blobs("none", first, second) == pytest.approx([0, 0], abs=0.5)


def test_online_selection_learns_from_later_frames():
    position = PositionFilters(OnlineSettings(layers=("conv4_3",), keep=(0.5,)), [2], CPU)
    extent, sigma = torch.tensor([[0.3, 0.3]]), torch.tensor([[0.04]])
    memory = position.learn([torch.stack([blob(0, 0), blob(9, 0)])[None]], extent)
    assert memory[-1].argmax() == 0
    later = torch.stack([blob(0, 0) + 0.2, blob(0, 0)])[None]
    assert position.track([later], extent, sigma, torch.tensor([[0.9]]), memory)[2][-1].argmax() == 1


@pytest.mark.parametrize("settings", [HcfSettings(), DatSettings(), OnlineSettings()])
def test_a_step_reads_nothing_back_from_the_device(settings):
    """As a CUDA graph requires. Tensors on the meta device have no values, so any read raises."""
    meta = torch.device("meta")
    maps, extent, number = (
        [torch.empty(2, 8, 14, 14, device=meta)] * 3,
        *(torch.empty(2, n, device=meta) for n in (2, 1)),
    )
    position, scale = PositionFilters(settings, [8] * 3, meta), ScaleFilters(8, meta)
    memory, scale_memory = position.learn(maps, extent), scale.learn(maps[0], extent)
    shift, _, learnt = position.track(maps, extent, number, number, memory)
    _, scale_learnt = scale.track(maps[0], shift, extent, scale_memory)
    assert [part.shape for part in learnt + scale_learnt] == [part.shape for part in memory + scale_memory]
