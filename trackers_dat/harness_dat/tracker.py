"""The tracker."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from harness import Box, Prediction
from harness.torchkit import weights
from harness.torchkit.crops import Window
from harness.torchkit.stepper import Memory
from harness.torchkit.tracker import TorchTracker
from harness_dat.activations import activation_ratio, coverage
from harness_dat.backbone import Vgg, load_weights
from harness_dat.settings import DatSettings


@dataclass
class Target:
    box: Box
    spread: tuple[float, float]
    first: Box
    memory: Memory = ()
    age: int = 0
    velocity: tuple[float, float] = (0, 0)
    usual: float = 0
    last: float = 0


def spread(s: Any, box: Box, image: np.ndarray) -> tuple[float, float]:
    w, h = box.w, box.h
    if s.window == "hcf":
        a, b = 1 + s.padding, 1 + s.padding
        if h / w > 2:
            b = 1.4
        elif w * h > 0.05 * image.shape[0] * image.shape[1]:
            a = b = 2
    elif s.window == "square":
        a, b = (max((1 + s.padding) * math.sqrt(w * h) / v, 1.4) for v in (w, h))
    else:
        a, b = (1 + s.padding * math.sqrt(w * h) / v for v in (w, h))
    return max(a, s.min_window / w), max(b, s.min_window / h)


def peak(maps: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Along the last axis: the sub-cell place of the maximum."""
    top, at = maps.max(-1, keepdim=True)
    n = maps.shape[-1]
    before, after = maps.gather(-1, (at - 1) % n), maps.gather(-1, (at + 1) % n)
    return (at + 0.5 * (after - before) / (2 * top - before - after).clamp(min=1e-9))[..., 0], top[..., 0]


class Dat(TorchTracker[Target]):
    def __init__(self, device: str = "auto", **parameters: Any) -> None:
        self.s = s = DatSettings(**parameters)
        state = load_weights(s.backbone, s.backbone_weights)
        named = s.selection not in ("none", "online", "shipped")
        file = json.loads((Path(s.selection) if named else Path(__file__).with_name("vgg16.json")).read_text())
        taps: list[Any] = []
        self.counts, self.kept = [], []
        for name, keep in zip(s.layers, s.keep * 4, strict=False):
            ratios = np.array(file["ratios"][name])
            k = round(keep * len(ratios))
            fixed = s.selection not in ("none", "online")
            taps.append((name, sorted(np.argsort(-ratios)[:k].tolist()) if fixed else None))
            self.counts.append(k if fixed else len(ratios))
            self.kept.append(k)
        if s.scale_layer.startswith("conv"):
            taps.append((s.scale_layer, None))
        super().__init__(Vgg(s.backbone, state, taps), weights.digest(state), file["ranges"], device, s.precision)
        d, g = self.device, s.cells
        self.member = torch.block_diag(*[torch.ones(1, c) for c in self.counts]).to(d)
        self.layer_of = self.member.argmax(0)
        self.lw = torch.tensor(s.layer_weights[-len(s.layers) :], device=d)[:, None, None]
        self.axis = (torch.arange(g, device=d) + 0.5) / g * 2 - 1
        hann = torch.cos(self.axis * math.pi / 2) ** 2
        self.hann = (hann[:, None] * hann) ** s.taper
        self.search_hann = (hann[:, None] * hann) ** s.search_taper
        self.fy, self.fx = torch.fft.fftfreq(g, device=d)[:, None], torch.fft.rfftfreq(g, device=d)
        self.sig = torch.tensor((s.sigma * 4)[: len(s.layers)], device=d)[:, None, None]
        self.up = u = 2 * g
        off = (torch.arange(u, device=d) - g) / g
        self.prior = 1 - s.prior + s.prior * (torch.cos(off * math.pi / 2) ** 2)[:, None] * torch.cos(off * math.pi / 2) ** 2
        n = s.scale_count
        k = torch.arange(n, device=d) - n // 2
        factor = s.scale_step**k
        dirs = [torch.stack([factor, factor], -1)] + [torch.stack([factor, 1 / factor], -1)] * (s.aspect_rate > 0)
        a = ((torch.arange(s.scale_cells, device=d) + 0.5) / s.scale_cells * 2 - 1) * s.scale_context
        pts = torch.stack(torch.meshgrid(a, a, indexing="xy"), -1).flatten(0, 1)
        self.scale_grid = torch.cat(dirs)[:, None] * pts
        self.scale_hann = torch.cos(k / (n + 1) * math.pi) ** 2
        self.k = k
        self.angles = torch.arange(9, device=d)[:, None, None] * math.pi / 9
        self._first = self.stepper(self._learn_first, s.side, pad_with_mean=False)
        self._next = self.stepper(self._track, s.side, pad_with_mean=False)

    def _window(self, t: Target, image: np.ndarray) -> Box:
        x, y = t.box.centre
        m = self.s.momentum
        return Box.around(x + m * t.velocity[0], y + m * t.velocity[1], t.box.w * t.spread[0], t.box.h * t.spread[1])

    def _numbers(self, t: Target) -> list[float]:
        s = self.s
        rate = max(s.learning_rate, 1 / (t.age + s.warm) if s.warm else 0)
        return [1 / t.spread[0], 1 / t.spread[1], rate, t.usual]

    def start(self, image: np.ndarray, box: Box) -> Target:
        t = Target(box, spread(self.s, box, image), box)
        _, (t.memory,) = self._first([Window(image, [self._window(t, image)])], [self._numbers(t)])
        return t

    def step(self, states: Sequence[Target], images: Sequence[np.ndarray]) -> list[Prediction]:
        s = self.s
        boxes = [self._window(t, i) for t, i in zip(states, images, strict=True)]
        rows, memories = self._next(
            [Window(i, [b]) for i, b in zip(images, boxes, strict=True)],
            [self._numbers(t) for t in states],
            [t.memory for t in states],
        )
        out = []
        for t, image, b, row, t.memory in zip(states, images, boxes, rows, memories, strict=True):
            dx, dy, score, *scale = row
            height, width = image.shape[:2]
            x = min(max(b.centre[0] + dx / s.cells * b.w, 0), width)
            y = min(max(b.centre[1] + dy / s.cells * b.h, 0), height)
            g, a = (*scale, 0, 0)[:2]
            w = t.box.w * s.scale_step ** (g * s.scale_rate + a * s.aspect_rate)
            h = t.box.h * s.scale_step ** (g * s.scale_rate - a * s.aspect_rate)
            w = min(max(w, min(t.first.w, 8)), max(width, t.first.w))
            h = min(max(h, min(t.first.h, 8)), max(height, t.first.h))
            t.velocity = x - t.box.centre[0], y - t.box.centre[1]
            t.box = Box.around(x, y, w, h)
            t.age += 1
            t.usual += (score - t.usual) * max(1 / t.age, 0.03)
            out.append(Prediction(t.box, {"confidence": score}))
        return out

    def _features(self, crops: torch.Tensor) -> Any:
        s = self.s
        maps = self.network(crops)
        fine = maps.pop() if s.scale_layer.startswith("conv") else None
        if s.scale_layer == "hog":
            grey = crops.float().mean(1, keepdim=True)
            gx = functional.pad(grey[..., 2:] - grey[..., :-2], (1, 1))
            gy = functional.pad(grey[..., 2:, :] - grey[..., :-2, :], (0, 0, 1, 1))
            mag = torch.hypot(gx, gy)
            bins = (torch.cos(2 * (torch.atan2(gy, gx) - self.angles)) - 0.5).relu() * mag
            fine = functional.avg_pool2d(functional.avg_pool2d(bins, 2), 3, 1, 1)
            norm = functional.avg_pool2d(fine.square().sum(1, keepdim=True), 9, 1, 4).sqrt()
            fine = fine / (norm + 0.01)
        out = []
        for m in maps:
            if s.power != 1:
                m = m**s.power
            if s.local_norm:
                e = m.square().mean(1, keepdim=True)
                m = m / (e + 0.1 * e.mean((2, 3), keepdim=True) + 1e-9) ** (s.local_norm / 2)
            m = m * torch.rsqrt(m.square().mean((1, 2, 3), keepdim=True) + 1e-9)
            if m.shape[-1] != s.cells:
                m = functional.interpolate(m, s.cells, mode="bilinear", antialias=m.shape[-1] > s.cells)
            out.append(m)
        return torch.cat(out, 1).contiguous(), fine

    def _spectrum(self, x: torch.Tensor, taper: torch.Tensor) -> torch.Tensor:
        if self.s.demean:
            x = x - self.s.demean * x.mean((2, 3), keepdim=True)
        return torch.fft.rfft2(x * taper, norm="ortho")

    def _ratios(self, x: torch.Tensor, shift: torch.Tensor, numbers: torch.Tensor) -> torch.Tensor:
        means = (x.mean((2, 3)) @ self.member.T / self.member.sum(1))[:, self.layer_of, None, None]
        area = coverage(shift, numbers[:, :2] * self.s.cells, self.s.cells)
        return activation_ratio(x * (self.s.level / (means + 1e-9)), area)

    def _mix(self, ratios: torch.Tensor) -> torch.Tensor:
        if self.s.selection != "online":
            w = self.member.expand(len(ratios), -1, -1)
        else:
            parts = zip(ratios.split(self.counts, 1), self.kept, strict=True)
            chosen = torch.cat([r >= r.topk(k).values[:, -1:] for r, k in parts], 1)
            w = self.member * (chosen * (ratios + 1e-6) ** self.s.soft)[:, None]
        return w / w.sum(2, keepdim=True)

    @staticmethod
    def _sum(mix: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
        if x.is_complex():
            return torch.view_as_complex(Dat._sum(mix, torch.view_as_real(x)))
        return (mix @ x.flatten(2)).unflatten(2, x.shape[2:])

    def _power(self, X: torch.Tensor, mix: torch.Tensor) -> torch.Tensor:
        p = X.real.square() + X.imag.square()
        return 1 / (self._sum(mix, p) + self.s.regularisation) if self.s.update == "kcf" else p

    def _scale_sample(self, fine: torch.Tensor, shift: torch.Tensor, size: torch.Tensor) -> torch.Tensor:
        grid = self.scale_grid * size[:, None, None] + (shift * (2 / self.s.cells))[:, None, None]
        x = functional.grid_sample(fine, grid, padding_mode="border", align_corners=False)
        x = x.transpose(1, 2).flatten(2).unflatten(1, (-1, self.s.scale_count))
        x = functional.normalize(x, dim=-1)
        x = x - x.mean(2, keepdim=True)
        return x * self.scale_hann[:, None]

    def _pool(self, fine: torch.Tensor) -> torch.Tensor:
        k = max(1, round(fine.shape[-1] / 3.2 / self.s.scale_cells)) | 1
        return functional.avg_pool2d(fine, k, 1, k // 2) if k > 1 else fine

    def _scale_power(self, x: torch.Tensor) -> torch.Tensor:
        return torch.fft.rfft(x, dim=2).abs().square().sum(-1)

    def _learn_first(self, crops: torch.Tensor, numbers: torch.Tensor) -> tuple[torch.Tensor, Memory]:
        x, fine = self._features(crops)
        zero = torch.zeros_like(numbers[:, :2])
        ratios = self._ratios(x, zero, numbers)
        X = self._spectrum(x, self.hann)
        P = self._power(X, self._mix(ratios))
        if self.s.flip:
            x2, _ = self._features(crops.flip(-1).contiguous(memory_format=torch.channels_last))
            X2 = self._spectrum(x2, self.hann)
            X = X + self.s.flip * (X2 - X)
            P = P.lerp(self._power(X2, self._mix(ratios)), self.s.flip)
        memory: Memory = (X, P, ratios)
        if fine is not None:
            sample = self._scale_sample(self._pool(fine), zero, numbers[:, :2])
            memory += (sample, self._scale_power(sample))
        return zero, memory

    def _track(self, crops: torch.Tensor, numbers: torch.Tensor, *memory: torch.Tensor) -> tuple[torch.Tensor, Memory]:
        s, g = self.s, self.s.cells
        T, P, ratios, *scale_memory = memory
        x, fine = self._features(crops)
        Z = self._spectrum(x, self.search_hann)
        mix = self._mix(ratios)
        size = numbers[:, :2] * g
        sig = self.sig * (size[:, 0] * size[:, 1]).sqrt()[:, None, None, None]
        Y = torch.exp(-2 * math.pi**2 * sig**2 * (self.fx**2 + self.fy**2))
        Y = Y * (2 * math.pi * sig**2)
        R = self._sum(mix, Z * T.conj()) * (Y * P if s.update == "kcf" else Y / (self._sum(mix, P) + s.regularisation))
        R = functional.pad(torch.fft.fftshift(R, -2), (0, g // 2, g // 2, g // 2))
        r = torch.fft.fftshift(torch.fft.irfft2(torch.fft.ifftshift(R, -2), (2 * g, 2 * g)), (-2, -1)) * 4
        tops = r.amax((2, 3), keepdim=True)
        score = (tops * self.lw).sum((1, 2, 3)) / self.lw.sum()
        if s.fuse == "max":
            r = r / tops.clamp(min=1e-9)
        r = (r * self.lw).sum(1)
        at = (r * self.prior + 1e-6 * self.prior).flatten(1).argmax(1)
        iy, ix = at // self.up, at % self.up
        rows = torch.arange(len(r), device=r.device)

        def value(a: int, b: int) -> torch.Tensor:
            return r[rows, (iy + a) % self.up, (ix + b) % self.up]

        def vertex(a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> torch.Tensor:
            return (0.5 * (c - a) / (2 * b - a - c).clamp(min=1e-9)).clamp(-1, 1)

        mid = value(0, 0)
        fx, fy = vertex(value(0, -1), mid, value(0, 1)), vertex(value(-1, 0), mid, value(1, 0))
        shift = (torch.stack([ix + fx, iy + fy], 1) - g) / 2
        if s.recentre == "ramp":
            if s.taper != s.search_taper:
                Z = self._spectrum(x, self.hann)
            phase = 2 * math.pi * (shift[:, 0, None, None] * self.fx + shift[:, 1, None, None] * self.fy)
            X = Z * torch.polar(torch.ones_like(phase), phase)[:, None]
        else:
            grid = torch.stack(torch.meshgrid(self.axis, self.axis, indexing="xy"), -1) + shift[:, None, None] * 2 / g
            X = self._spectrum(functional.grid_sample(x, grid, padding_mode="border", align_corners=False), self.hann)
        trust = (score / numbers[:, 3].clamp(min=1e-9)).clamp(0, 1) ** s.gate
        rate = (numbers[:, 2] * trust)[:, None, None, None]
        if s.selection == "online" and s.select_rate:
            ratios = ratios.lerp(self._ratios(x, shift, numbers), s.select_rate)
        new: Memory = (T + rate * (X - T), P.lerp(self._power(X, mix), rate), ratios + 0)
        results = [shift, score[:, None]]
        if fine is not None:
            template, power = scale_memory
            fine = self._pool(fine)
            z = self._scale_sample(fine, shift, numbers[:, :2])
            label = torch.fft.rfft(torch.exp(-0.5 * (self.k / s.scale_sigma) ** 2))
            cross = (torch.fft.rfft(z, dim=2) * torch.fft.rfft(template, dim=2).conj()).sum(-1)
            curve = torch.fft.irfft(cross * label / (power + s.scale_reg * power.mean(-1, keepdim=True) + 1e-9), s.scale_count)
            steps = (peak(curve + 1e-6 * self.scale_hann)[0] - s.scale_count // 2) * trust[:, None]
            grow = steps[:, :1] * s.scale_rate
            skew = steps[:, -1:] * s.aspect_rate
            z = self._scale_sample(fine, shift, numbers[:, :2] * s.scale_step ** torch.cat([grow + skew, grow - skew], 1))
            lr = (s.scale_lr * trust)[:, None, None]
            new += (template.lerp(z, lr[..., None]), power.lerp(self._scale_power(z), lr))
            results.append(steps)
        return torch.cat(results, 1), new
