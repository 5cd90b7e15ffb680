"""Trackers for smoke's clip `pair`, whose depth shows just where the targets are."""

import numpy as np

import harness


class Oracle(harness.Tracker):
    """Each target keeps to its own rows."""

    first_region, multi_target, deterministic = "mask", True, True
    needs = ("depth",)

    def init(self, image, box):
        self.level = self.channels["depth"][np.asarray(next(iter(box.values())))].min()
        self.rows = {target: abs(np.arange(len(image)) - mask.centre[1]) < 36 for target, mask in box.items()}

    def update(self, image):
        masks = {target: (self.channels["depth"] == self.level) & rows[:, None] for target, rows in self.rows.items()}
        return {target: harness.Prediction(mask, {"confidence": mask.any()}) for target, mask in masks.items()}


class StillMask(harness.Tracker):
    first_region, deterministic = "mask", True

    def init(self, image, box):
        self.mask = box

    def update(self, image):
        return self.mask
