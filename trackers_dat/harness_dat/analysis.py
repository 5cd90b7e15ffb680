"""The paper's look at the channels (section 3.2): a table, Figure 2, and the best and worst channels."""

import csv
from collections.abc import Sequence
from pathlib import Path

import torch
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from harness import written
from harness_dat.activations import apoz
from harness_dat.survey import Survey

FILES = ("channels.csv", "spoz.png", "channels.png")
_SHOWN = 4
"""How many of a layer's best channels are drawn, and how many of its worst."""


def summary(survey: Survey, layers: Sequence[str]) -> str:
    lines = ["layer    channels  mean APoZ  channels with APoZ > 0.9  maps with SPoZ = 1"]
    for layer in layers:
        maps = survey.spoz[layer]
        zeros = apoz(maps)
        lines.append(
            f"{layer}  {len(zeros):8}  {zeros.mean():9.3f}  {int((zeros > 0.9).sum()):24}"
            f"  {(maps == 1).float().mean():18.1%}"
        )
    return "\n".join(lines)


def write_analysis(survey: Survey, layers: Sequence[str], folder: Path) -> list[Path]:
    table, histograms, extremes = (folder / name for name in FILES)
    with written.replacing(table) as scratch, scratch.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["layer", "channel", "apoz", "average_activation_ratio"])
        for layer in layers:
            for channel, (zeros, ratio) in enumerate(zip(apoz(survey.spoz[layer]), survey.ratios[layer], strict=True)):
                writer.writerow([layer, channel, f"{zeros:.4f}", f"{ratio:.4f}"])
    figures = {histograms: _histograms(survey, layers), extremes: _extremes(survey, layers)}
    for path, figure in figures.items():
        with written.replacing(path) as scratch:
            figure.savefig(scratch, dpi=110)
    return [table, *figures]


def _histograms(survey: Survey, layers: Sequence[str]) -> Figure:
    """Figure 2."""
    figure = Figure((3.4 * len(layers), 3), layout="constrained")
    panels = figure.subplots(1, len(layers), sharey=True, squeeze=False)[0]
    for axes, layer in zip(panels, layers, strict=True):
        values = survey.spoz[layer].flatten()
        axes.hist(values, bins=20, range=(0, 1), weights=torch.full_like(values, 100 / len(values)), rwidth=0.9)
        axes.set(title=layer, xlabel="SPoZ")
    panels[0].set_ylabel("Feature maps (%)")
    return figure


@torch.inference_mode()
def _extremes(survey: Survey, layers: Sequence[str]) -> Figure:
    """One example's maps in the channels with the highest and the lowest average activation ratio."""
    example = survey.example
    maps = dict(zip(survey.network.taps, survey.network(example.crop), strict=True))
    crop, (w, h) = example.crop[0].permute(1, 2, 0).cpu().numpy(), example.extent.tolist()
    figure = Figure((1.5 * (2 * _SHOWN + 1), 1.9 * len(layers)), layout="constrained")
    for row, layer in zip(figure.subplots(len(layers), 2 * _SHOWN + 1, squeeze=False), layers, strict=True):
        ranked = survey.ratios[layer].argsort(descending=True).tolist()
        shown = ranked[:_SHOWN] + ranked[-_SHOWN:]
        features = maps[layer][0, shown].cpu().numpy()
        row[0].imshow((crop - crop.min()) / (crop.max() - crop.min() + 1e-6), extent=(-0.5, 0.5, 0.5, -0.5))
        row[0].set_title(layer)
        for place, (axes, channel) in enumerate(zip(row[1:], shown, strict=True)):
            axes.imshow(features[place], vmin=0, vmax=float(features.max()) or 1, extent=(-0.5, 0.5, 0.5, -0.5))
            kind = "best" if place < _SHOWN else "worst"
            axes.set_title(f"{kind}: {channel}\nR = {survey.ratios[layer][channel]:.2f}", fontsize=9)
        for axes in row:
            axes.add_patch(Rectangle((-w / 2, -h / 2), w, h, fill=False, edgecolor="red"))
            axes.set_axis_off()
    return figure
