"""pysot's copy of a benchmark: one JSON file of all its annotations, beside the images."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from harness.datasets.layout import Layout
from harness.datasets.layouts.annotations import kit_sequence
from harness.datasets.sequence import Sequence
from harness.errors import HarnessError
from harness.folders import entries
from harness.formats.documents import read_json
from harness.geometry.regions import Regions
from harness.media.frames import Frames, ImageFiles
from harness.names import name_key

_FILE_NAMES = {"cvpr13": "otb2013", "uav": "uav123"}
_VOT_TAGS = ("camera_motion", "illum_change", "motion_change", "size_change", "occlusion")


class PysotLayout(Layout):
    @cached_property
    def _file(self) -> Path | None:
        """Only the one that is named for this benchmark, since VOT's years share their sequences' names."""
        keys = set(map(name_key, [self.benchmark.name, *self.benchmark.aliases]))
        files = {name_key(path.stem): path for path in entries(self.root, (".json",))}
        return next((path for key, path in files.items() if _FILE_NAMES.get(key, key) in keys), None)

    @cached_property
    def _entries(self) -> dict[str, Any]:
        entries = read_json(self._file) if self._file else {}
        if not isinstance(entries, dict):
            raise HarnessError(f"{self._file} is not pysot's JSON, which has an entry for each sequence's name.")
        official = self.benchmark.official
        alike = {name_key(name): name for name in official}
        return {key if key in official else alike.get(name_key(key), str(key)): entry for key, entry in entries.items()}

    def names(self) -> list[str]:
        return list(self._entries)

    def truth_file(self, name: str) -> Path:
        return self._file or self.root

    def sequence(self, name: str) -> Sequence:
        try:
            return self._sequence(name, self._entries[name])
        except (ValueError, TypeError, KeyError) as error:
            raise HarnessError(f"{self._file}: the entry of {name} is damaged ({error!r}).") from None

    def _sequence(self, name: str, entry: dict[str, Any]) -> Sequence:
        rows = Regions.of(row if len(row) > 1 else [np.nan] * 4 for row in entry["gt_rect"])
        if not len(rows) or not np.isin(rows.as_rows().counts, (4, 8)).all():
            raise ValueError("gt_rect must hold boxes or rotated boxes")
        if self.benchmark.rules.pixel_base:
            is_visible = _padded(entry["absent"], len(rows)) if "absent" in entry else None  # whatever its name says
            return kit_sequence(name, rows, self.benchmark, flagged=None if is_visible is None else ~is_visible)
        tags = {tag: _padded(entry[tag], len(rows)) for tag in _VOT_TAGS if tag in entry}
        return Sequence(name, rows, tags=tags and tags | {"empty": ~np.any(list(tags.values()), axis=0)})

    def frames(self, name: str) -> Frames:
        paths = [Path(text) for text in self._entries[name].get("img_names", ())]
        folders = [self.root / path.parent / inner for path in paths[:1] for inner in ("", "color")]
        if not (folder := next((folder for folder in folders if (folder / paths[0].name).exists()), None)):
            raise HarnessError(f"{self.root} has no frames of {name}.")
        return ImageFiles(folder, [path.name for path in paths])


def _padded(flags: list[int], length: int) -> np.ndarray:
    return np.array([*flags, *[0] * (length - len(flags))][:length], bool)
