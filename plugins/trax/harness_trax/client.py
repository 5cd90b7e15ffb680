"""An outside TraX tracker as one of the harness's."""

import contextlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import harness
from harness.trackers.calls import ONLY_TARGET
from harness_trax import identity, images, regions
from harness_trax.ini import Section
from harness_trax.process import TrackerProcess
from harness_trax.wire import Message

FRAMES_KEPT = 10


class TraxTracker(harness.Tracker):
    """It declares what the outside tracker does in its greeting."""

    first_region = "annotated"
    needs_paths = True

    def __init__(self, section: Section, arguments: Mapping[str, str]) -> None:
        given = {f"arg_{name}": value for name, value in arguments.items()}
        self.section = replace(section, settings=section.settings | given)
        self.deterministic = section.is_on("meta_deterministic")
        self._frames_sent = self._first_frame = 0
        self._targets: list[str] = []
        self._written: dict[int, list[Path]] = {}
        self._connect()

    def fingerprint(self) -> Mapping[str, str]:
        return identity.fingerprint(self.section)

    def init(self, image: np.ndarray, box: Any) -> None:
        # The official wrapper, which announces itself as `vot`, serves one initialisation.
        needs_restart = self.section.is_on("restart") or "vot" in self.process.hello.properties
        if not self.process.close.alive or (self._frames_sent and needs_restart):
            self.close()
            self._connect()
        messages = [Message("initialize")] if self._frames_sent else []
        self._remove_files_of(*self._written)
        self._first_frame = self._frames_sent + 1
        targets = box if self.multi_target else {ONLY_TARGET: box}
        self._targets = list(targets)
        declared, size = self.process.hello.listed("trax.region"), (image.shape[1], image.shape[0])
        texts = [regions.text_of(regions.converted(region, declared, size)) for region in targets.values()]
        frame, arguments = self._frame(image), self.section.with_prefix("arg_")
        if self._version < 4:
            messages = [Message("initialize", [*frame, *texts], arguments)]
        else:
            messages += [*(Message("initialize", [text]) for text in texts), Message("frame", frame, arguments)]
        self.process.ask(messages, len(targets))

    def update(self, image: np.ndarray) -> harness.Prediction | dict[str, harness.Prediction]:
        states = self.process.ask([Message("frame", self._frame(image))], len(self._targets))
        found = {target: self._prediction(state, target) for target, state in zip(self._targets, states, strict=True)}
        return found if self.multi_target else found[ONLY_TARGET]

    def close(self) -> None:
        self.process.close()

    def _connect(self) -> None:
        self.process = TrackerProcess(self.section)
        self._frames_sent, hello = 0, self.process.hello
        self._version = int(hello.properties.get("trax.version", 1))
        self.multi_target = self._version >= 4 and hello.properties.get("trax.multiobject", "0") not in ("0", "false")
        channels, known = hello.listed("trax.channels") or [images.COLOR], [images.COLOR, *images.NEEDS]
        if unknown := [channel for channel in channels if channel not in known]:
            raise self.section.refusal(f"the tracker needs the channel {unknown[0]}, and TraX has {', '.join(known)}")
        self._takes_color = images.COLOR in channels
        self.needs = [need for channel, need in images.NEEDS.items() if channel in channels]
        if not set(images.FORMATS) & set(hello.listed("trax.image")):
            raise self.section.refusal(f"the tracker reads images from none of {', '.join(images.FORMATS)}")

    def _frame(self, image: np.ndarray) -> list[str]:
        self._frames_sent += 1
        channels = {images.COLOR: (image, self.frame_path)} if self._takes_color else {}
        channels |= {need: (self.channels[need], self.channel_paths.get(need)) for need in self.needs}
        if "path" not in (formats := self.process.hello.listed("trax.image")):
            return [images.inline(pixels, formats) for pixels, _ in channels.values()]
        # Each frame gets a name of its own. The first and the last few stay, for a tracker that looks back.
        if (old := self._frames_sent - FRAMES_KEPT) != self._first_frame:
            self._remove_files_of(old)
        return [images.by_path(file or self._write(pixels, name)) for name, (pixels, file) in channels.items()]

    def _write(self, pixels: np.ndarray, channel: str) -> Path:
        file = images.written(pixels, self.process.folder / f"{self._frames_sent:08d}-{channel}")
        self._written.setdefault(self._frames_sent, []).append(file)
        return file

    def _remove_files_of(self, *frames: int) -> None:
        for frame in frames:
            for file in self._written.pop(frame, []):
                file.unlink(missing_ok=True)

    def _prediction(self, state: Message, target: str) -> harness.Prediction:
        values = {}
        for name, text in state.properties.items():
            with contextlib.suppress(ValueError):
                if name.isidentifier() and not name.startswith("time"):
                    values[name] = float(text)
        try:
            return harness.Prediction(regions.parsed("".join(state.arguments[:1]), is_answer=True), values)
        except ValueError as error:
            frame = self.frame_path or f"frame {self._frames_sent - self._first_frame + 1} of the run"
            subject = f"target {target} in {frame}" if self.multi_target else frame
            raise self.section.refusal(f"{error} (the answer for {subject})") from None
