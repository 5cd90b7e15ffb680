"""The figures that are made of frames: strips, and where a tracker is lost."""

import io
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np
from PIL import Image

from harness.datasets.dataset import match_names
from harness.errors import HarnessError, UsageError
from harness.reporting.config import Config, StripChoice
from harness.reporting.overlays.footage import Footage
from harness.reporting.styles import Style
from harness.reporting.tables.content import sequence_metric
from harness.reporting.tables.losses import Losses
from harness.scoring.board import Board
from harness.scoring.score import Score

_TRACKERS_UNASKED, _LOSSES_IN_A_ROW = 5, 5


@dataclass(frozen=True)
class Picture:
    name: str
    title: str
    image: Image.Image

    @property
    def files(self) -> dict[str, bytes]:
        """By suffix. They have no dates, so the same picture gives the same files."""
        jpeg, pdf = io.BytesIO(), io.BytesIO()
        self.image.save(jpeg, "JPEG", quality=90, dpi=(300, 300))
        self.image.save(pdf, "PDF", quality=90, dpi=(300, 300), creationDate=None, modDate=None)
        return {"jpg": jpeg.getvalue(), "pdf": pdf.getvalue()}


@dataclass(frozen=True)
class Illustrator:
    board: Board
    styles: Mapping[str, Style]
    footage: Footage

    def strip(self, choice: StripChoice, config: Config) -> Picture:
        names = [*map(config.name_of, choice.trackers)]
        scores = self.board.scores
        if lacking := [name for name in names if all(score.entry.tracker != name for score in scores)]:
            raise HarnessError(f"{lacking[0]} is not among the trackers of {self.board.title}.")
        best = [score.entry.tracker for score in scores[: config.figures.top or _TRACKERS_UNASKED]]
        scores = [score for score in scores if score.entry.tracker in (names or [*best, config.highlighted])]
        frames = {match_names([name], list(scores[0].by_sequence))[0]: own for name, own in choice.frames.items()}
        frames = frames or {name: [] for name in islice(self._most_disputed(scores), choice.rows)}
        if not frames:
            raise HarnessError(f"The frames of {self.board.title} are not on disk.")
        rows = [self._tiles(scores, name, numbers, choice.columns) for name, numbers in frames.items()]
        return self._picture("strip", f"{', '.join(frames)}. {self.board.title}", rows, scores)

    def losses(self, found: Losses) -> Picture | None:
        """Of those sequences whose frames can be read."""
        scores, shown = [found.baseline, found.score], []
        for name, number in found.frames.items():
            with suppress(HarnessError, OSError):
                shown += self._tiles(scores, name, [number], 1)
        rows = [shown[start : start + _LOSSES_IN_A_ROW] for start in range(0, len(shown), _LOSSES_IN_A_ROW)]
        return self._picture(found.table.name, found.table.title, rows, scores) if rows else None

    def _most_disputed(self, scores: list[Score]) -> Iterator[str]:
        """The sequences with frames on disk, from the one whose scores differ most."""
        if metric := sequence_metric(self.board):
            spreads = {
                name: np.std([score.by_sequence[name][metric.name] or 0 for score in scores])
                for name in scores[0].by_sequence
            }
            for item in sorted(scores[0].evidence, key=lambda item: -spreads[item.sequence.name]):
                if self.footage.frames(scores[0].entry, item.sequence):
                    yield item.sequence.name

    def _tiles(self, scores: list[Score], name: str, numbers: list[int], count: int) -> list[np.ndarray]:
        entry = scores[0].entry
        sequence = next(item.sequence for item in scores[0].evidence if item.sequence.name == name)
        if not (frames := self.footage.frames(entry, sequence)):
            raise HarnessError(f"The frames of {name} are not on disk.")
        # OpenCV takes long to import, and many reports have no frames.
        from harness.reporting.overlays import strips
        from harness.reporting.overlays.scene import Scene, Trace

        if len(numbers) > strips.MOST_TILES:
            raise UsageError(f"A strip holds {strips.MOST_TILES} frames at most.")
        traces = [Trace.of(name, score.entry, self.styles[score.entry.tracker]) for score in scores]
        scene = Scene(frames, entry.protocol.family, traces, sequence.first_frame)
        return strips.tiles(scene, numbers or scene.telling_numbers(count))

    def _picture(self, name: str, title: str, rows: list[list[np.ndarray]], scores: list[Score]) -> Picture:
        from harness.reporting.overlays.strips import strip

        return Picture(name, title, strip(rows, {(own := score.entry.tracker): self.styles[own] for score in scores}))
