"""Brings frames of more than 8 bits to 8, by one linear map for a whole sequence."""

from collections.abc import Iterable

import numpy as np

Levels = tuple[float, float]
"""The values that become 0 and 255."""

FULL_RANGE: Levels = (0, 65535)
_SAMPLED_FRAMES = 16
_SAMPLED_VALUES = 100_000
"""Of each frame."""


def sampled_frames(length: int) -> list[int]:
    return sorted(set(np.linspace(0, length - 1, _SAMPLED_FRAMES).round().astype(int).tolist()))


def used_levels(images: Iterable[np.ndarray]) -> Levels:
    """The band that the pictures use. Dead pixels, blank borders and a few very hot ones do not widen it much."""
    ends, samples, is_16_bit = [], [], True
    for image in images:
        if (finite := image[np.isfinite(image)]).size:
            ends += [float(finite.min()), float(finite.max())]
            samples.append(finite[:: finite.size // _SAMPLED_VALUES + 1].astype(float))
            is_16_bit &= image.dtype == np.uint16
    if not ends or min(ends) == max(ends):
        return FULL_RANGE
    values = np.concatenate(samples)
    live = values[~np.isin(values, FULL_RANGE)]
    low, high = np.percentile(live if live.size else values, [0.5, 99.5])
    # On a flat background the margin must reach the target, however small that is.
    others = np.concatenate([values, ends])
    margin = high - low or np.median(np.abs(others[others != low] - low))
    low, high = max(low - margin, min(ends)), min(high + margin, max(ends))
    return FULL_RANGE if is_16_bit and high - low > FULL_RANGE[1] / 2 else (float(low), float(high))


def to_bytes(image: np.ndarray, levels: Levels) -> np.ndarray:
    if levels == FULL_RANGE and image.dtype == np.uint16:
        return (image >> 8).astype(np.uint8)
    low, high = levels
    scaled = (image.astype(np.result_type(image.dtype, np.float32)) - low) * (255 / (high - low))
    return np.nan_to_num(scaled.clip(0, 255)).round().astype(np.uint8)
