"""Seeded rows of numbers that lie in and around a 100 x 80 frame."""

import numpy as np

SIZE = (100, 80)


def box(random):
    return [*random.uniform(-10, 70, 2), *random.uniform(0.3, 50, 2)]


def rotated(random, angles=3.2):
    angle, half = random.uniform(-angles, angles), random.uniform(0.3, 30, 2)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    corners = (np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * half) @ turn + random.uniform(10, 85, 2)
    return corners[:: random.choice([1, -1])].ravel().tolist()


def nearly_upright(random):
    return rotated(random, 0.04)


def tangle(random):
    """Three to seven corners in any order, on a coarse grid so that many share a row."""
    return (random.integers(-1, 12, 2 * random.integers(3, 8)) * random.choice([1, 3, 9]) + 20.0).tolist()


def flipped(random):
    return [*random.uniform(10, 70, 2), *random.integers(-30, 10, 2).astype(float)]


def rows(seed, count, *kinds):
    """Whole, half and arbitrary coordinates, since the rules differ most on ties."""
    random = np.random.default_rng(seed)
    drawn = [kinds[random.integers(len(kinds))](random) for _ in range(count)]
    steps = random.choice([1, 2, 10_000], count)
    return [(np.round(np.array(row) * step) / step).tolist() for row, step in zip(drawn, steps, strict=True)]
