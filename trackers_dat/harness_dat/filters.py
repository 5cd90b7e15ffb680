"""Correlation filters in the Fourier domain: equations 1 to 3.

A spectrum is ... x channels x frequencies, with the channels of all layers side by side. `mix` is
... x layers x channels: each channel's weight in its layer's sum, and 0 in the other layers'.
"""

import torch


def label_spectrum(sigma: torch.Tensor | float, squared_frequencies: torch.Tensor) -> torch.Tensor:
    """Y, for the Gaussian label of equation 1, centred on no shift and of unit sum."""
    return torch.exp(sigma**2 * squared_frequencies * -0.5)


def spectral_energy(spectrum: torch.Tensor, mix: torch.Tensor) -> torch.Tensor:
    """The sum over the channels in the denominator of equation 2."""
    return _channel_sum(torch.view_as_real(spectrum).square(), mix).sum(-1)


def filter_gain(label: torch.Tensor, energy: torch.Tensor, regularisation: torch.Tensor | float) -> torch.Tensor:
    """Equation 2, which solves equation 1. Channel d's filter is this gain times the conjugate of X^d."""
    return label / (energy + regularisation)


def response_spectrum(
    gain: torch.Tensor, template: torch.Tensor, search: torch.Tensor, mix: torch.Tensor
) -> torch.Tensor:
    """Equation 3, before the inverse transform. The paper conjugates Z as well as X, which is one too many."""
    return gain * torch.view_as_complex(_channel_sum(torch.view_as_real(search * template.conj()), mix))


def recentred(spectrum: torch.Tensor, shift: torch.Tensor, frequencies: torch.Tensor) -> torch.Tensor:
    """Move what lies at `shift` (... x axes) to no shift. `frequencies` is axes x frequencies, in radians."""
    phase = (shift @ frequencies)[..., None, :]
    return spectrum * torch.polar(torch.ones_like(phase), phase)


def blend(old: torch.Tensor, new: torch.Tensor, rate: torch.Tensor | float) -> torch.Tensor:
    """A running average of spectra."""
    weight = rate if isinstance(rate, float) else rate[..., None]
    # As pairs of reals, because CUDA compiles its complex kernel at first use.
    return torch.view_as_complex(torch.lerp(torch.view_as_real(old), torch.view_as_real(new), weight))


def _channel_sum(pairs: torch.Tensor, mix: torch.Tensor) -> torch.Tensor:
    return (mix @ pairs.flatten(-2)).unflatten(-1, (-1, 2))
