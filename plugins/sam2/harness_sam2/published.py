"""`sam2`: transformers' video model, fed one frame at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import torch
from torch.nn import functional
from transformers import Sam2VideoInferenceSession

from harness import BatchTracker, Mask, Prediction
from harness.geometry.shapes import Region
from harness.torchkit.crops import Cropper
from harness.torchkit.device import choose_device
from harness_sam2.checkpoint import load_model
from harness_sam2.settings import Settings

_CORNER_LABELS = 2, 3
"""To SAM 2 a box is two points: its top left and its bottom right."""


@dataclass
class Video:
    session: Sam2VideoInferenceSession
    targets: list[str]
    frame: int = 0


class Sam2(BatchTracker[Video]):
    deterministic = True
    first_region = "annotated"
    multi_target = True

    def __init__(self, device: str = "auto", **parameters: Any) -> None:
        settings = Settings(**parameters)
        self.device = choose_device(device)
        usual = "bfloat16" if self.device.type == "cuda" else "float32"
        self.precision = usual if settings.precision == "auto" else settings.precision
        self.model, self._weights = load_model(settings)
        self.model.to(self.device)
        self._side = cast(int, self.model.config.image_size)
        self._normalise = Cropper(self._side, self.device, pad_with_mean=False).normalise

    def fingerprint(self) -> Mapping[str, str]:
        return {"device": self.device.type, "precision": self.precision, "weights": self._weights}

    def start(self, image: np.ndarray, box: Mapping[str, Region]) -> Video:
        device = self.device
        session = Sam2VideoInferenceSession(
            inference_device=device, inference_state_device=device, video_storage_device=device, dtype=torch.float32
        )
        for number, region in enumerate(box.values()):
            index = session.obj_id_to_idx(number)
            if isinstance(region, Mask):
                session.add_mask_inputs(index, 0, self._mask_prompt(region, image))
            else:
                session.add_point_inputs(index, 0, self._box_prompt(region, image))
            session.obj_with_new_inputs.append(number)
        video = Video(session, list(box))
        self._segment(video, image)
        return video

    def step(self, states: Sequence[Video], images: Sequence[np.ndarray]) -> list[dict[str, Prediction]]:
        return list(map(self._segment, states, images))

    def _mask_prompt(self, mask: Mask, image: np.ndarray) -> torch.Tensor:
        pixels = np.asarray(mask.in_frame((image.shape[1], image.shape[0])), np.float32)
        return (self._stretched(torch.from_numpy(pixels)[None, None]) >= 0.5).float()

    def _box_prompt(self, region: Region, image: np.ndarray) -> dict[str, torch.Tensor]:
        corners = np.array(region.enclosing_box().points[::2]) * self._side / image.shape[1::-1]
        return {
            "point_coords": torch.tensor(corners, dtype=torch.float32)[None, None],
            "point_labels": torch.tensor(_CORNER_LABELS, dtype=torch.int32)[None, None],
        }

    def _stretched(self, pictures: torch.Tensor) -> torch.Tensor:
        return functional.interpolate(pictures, (self._side, self._side), mode="bilinear", antialias=True)

    @torch.inference_mode()
    def _segment(self, video: Video, image: np.ndarray) -> dict[str, Prediction]:
        pixels = self._stretched(torch.from_numpy(image.copy())[None].permute(0, 3, 1, 2)).to(self.device)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.precision == "bfloat16"):
            output = self.model(video.session, video.frame, self._normalise(pixels.float(), torch.float32))
        self._forget(video)
        video.frame += 1
        masks = functional.interpolate(output.pred_masks.float(), image.shape[:2], mode="bilinear")[:, 0] > 0
        confidences = output.object_score_logits.float().sigmoid().flatten().tolist()
        return {
            target: Prediction(Mask.of(mask) if mask.any() else None, {"confidence": confidence})
            for target, mask, confidence in zip(video.targets, masks.cpu().numpy(), confidences, strict=True)
        }

    def _forget(self, video: Video) -> None:
        """A session keeps every frame and output, but the model reads only the first and the last few."""
        session, config = video.session, self.model.config
        too_old = video.frame + 1 - max(config.num_maskmem, config.max_object_pointers_in_encoder)
        session.processed_frames = {}
        for index, outputs in session.output_dict_per_obj.items():
            session.frames_tracked_per_obj[index].clear()
            recent = outputs["non_cond_frame_outputs"]
            recent.pop(too_old, None)
            for name in ("pred_masks", "high_res_masks"):
                recent.get(video.frame, {}).pop(name, None)
