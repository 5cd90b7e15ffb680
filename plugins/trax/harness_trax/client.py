"""An outside TraX tracker as one of the harness's."""

import contextlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

import harness
from harness_trax import identity, wire
from harness_trax.ini import Section
from harness_trax.process import TrackerProcess
from harness_trax.wire import Message

FRAMES_KEPT = 10


class TraxTracker(harness.Tracker):
    first_region = "polygon"
    needs_paths = True
    frame_path: Path | None = None

    def __init__(self, section: Section, arguments: Mapping[str, str]) -> None:
        given = {f"arg_{name}": value for name, value in arguments.items()}
        self.section = replace(section, settings=section.settings | given)
        self.deterministic = section.is_on("meta_deterministic")
        self._frames_sent = self._first_frame = 0
        self._connect()

    def fingerprint(self) -> Mapping[str, str]:
        return {"trax": identity.digest(self.section)}

    def init(self, image: np.ndarray, box: harness.Polygon) -> None:
        # The official wrapper, which announces itself as `vot`, serves one initialisation.
        needs_restart = self.section.is_on("restart") or "vot" in self.process.hello.properties
        if not self.process.close.alive or (self._frames_sent and needs_restart):
            self.close()
            self._connect()
        messages = [Message("initialize")] if self._frames_sent else []
        for file in self.process.folder.glob("[0-9]*.bmp"):
            file.unlink()
        self._first_frame = self._frames_sent + 1
        region, frame, arguments = self._region(box), self._image(image), self.section.with_prefix("arg_")
        if int(self.process.hello.properties.get("trax.version", 1)) < 4:
            messages = [Message("initialize", [frame, region], arguments)]
        else:
            messages += [Message("initialize", [region]), Message("frame", [frame], arguments)]
        self.process.ask(messages)

    def update(self, image: np.ndarray) -> harness.Prediction:
        state = self.process.ask([Message("frame", [self._image(image)])])
        values = {}
        for name, text in state.properties.items():
            with contextlib.suppress(ValueError):
                if name.isidentifier() and not name.startswith("time"):
                    values[name] = float(text)
        return harness.Prediction(wire.parse_region("".join(state.arguments[:1])), values)

    def close(self) -> None:
        self.process.close()

    def _connect(self) -> None:
        self.process = TrackerProcess(self.section)
        self._frames_sent = 0
        if (channels := self.process.hello.listed("trax.channels")) not in ([], ["color"]):
            raise self.section.refusal(f"the tracker needs the channels {', '.join(channels)}, and there is only color")
        if not {"path", "memory", "buffer"} & set(self.process.hello.listed("trax.image")):
            raise self.section.refusal("the tracker reads images from none of path, memory and buffer")

    def _region(self, polygon: harness.Polygon) -> str:
        """Converted as TraX does it for the VOT toolkit: a tracker without polygons gets the enclosing box."""
        formats, box = self.process.hello.listed("trax.region"), polygon.enclosing_box()
        is_upright = np.allclose(sorted(polygon.points), sorted(box.points)) if len(polygon.points) == 4 else False
        if "polygon" in formats and not is_upright:
            return wire.format_region(polygon)
        if "rectangle" in formats:
            return wire.format_region(box)
        if "polygon" in formats:
            return wire.format_region(harness.Polygon(box._replace(w=max(box.w - 1, 1), h=max(box.h - 1, 1)).points))
        return wire.format_mask(box)

    def _image(self, image: np.ndarray) -> str:
        self._frames_sent += 1
        formats = self.process.hello.listed("trax.image")
        if self.frame_path and "path" in formats:
            return f"file://{Path(self.frame_path).absolute()}"
        # Each frame gets a name of its own. The first and the last few stay, for a tracker that looks back.
        if (old := self._frames_sent - FRAMES_KEPT) != self._first_frame:
            (self.process.folder / f"{old:08d}.bmp").unlink(missing_ok=True)
        return wire.format_image(image, formats, self.process.folder / f"{self._frames_sent:08d}.bmp")
