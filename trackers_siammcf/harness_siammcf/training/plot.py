"""The loss plot."""

from pathlib import Path

from matplotlib.figure import Figure

from harness_siammcf.training.checkpoint import History


def plot_losses(history: History, path: Path) -> None:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    left, right = figure.subplots(1, 2)
    steps, losses, scores = zip(*history.validations, strict=True)
    left.plot(range(1, len(history.losses) + 1), history.losses, linewidth=0.6, label="Training")
    left.plot(steps, losses, "o-", label="Validation")
    left.set(xlabel="Step", ylabel="Loss, mean of the levels")
    left.legend()
    right.plot(steps, scores, "o-", color="C1")
    right.set(xlabel="Step", ylabel="Held-out peaks within 16 px")
    figure.savefig(path, dpi=120)
