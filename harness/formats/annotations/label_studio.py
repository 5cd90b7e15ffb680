"""Label Studio's JSON and JSON-MIN of video rectangles: keyframes in per cent of the frame, counted from 1."""

import re
from typing import Any
from urllib.parse import unquote

from harness.formats.annotations.reader import AnnotationFile
from harness.formats.annotations.tracks import (
    Annotations,
    Shape,
    Size,
    Track,
    image_key,
    scaled,
    tracks_of,
    turn_the_short_way,
    turned,
)

_FRAME_RATE = "Label Studio counts frames by the frameRate of its <Video> tag, which must be the video's."


def read(file: AnnotationFile) -> list[Annotations]:
    tasks = file.json if isinstance(file.json, list) else [file.json]
    return [_video(task, boxes) for task in tasks if isinstance(task, dict) and (boxes := _rectangles(task))]


def _rectangles(task: dict[str, Any]) -> list[dict[str, Any]]:
    lists = {key: [item for item in value if type(item) is dict] for key, value in task.items() if type(value) is list}
    if shortened := [item for items in lists.values() for item in items if type(item.get("sequence")) is list]:
        return shortened
    versions = [
        [item["value"] for item in version.get("result", ()) if item.get("type") == "videorectangle"]
        for version in lists.get("annotations", ())
        if not version.get("was_cancelled")
    ]
    versions = list(filter(None, versions))
    if len(versions) > 1:
        raise ValueError(f"task {task.get('id')} has {len(versions)} annotations of its video. Keep one")
    return versions[0] if versions else []


def _video(task: dict[str, Any], rectangles: list[dict[str, Any]]) -> Annotations:
    tracks = {str(number): _track(item["sequence"]) for number, item in enumerate(rectangles, 1) if item["sequence"]}
    count = rectangles[0].get("framesCount")
    span = range(1, int(count) + 1) if count else None
    data = task.get("data", task)
    address = data.get("video") or data.get("video_url") or task.get("file_upload") or ""
    video = re.sub(r"^[0-9a-f]{8}-", "", image_key(unquote(address)))  # an upload gets a prefix
    # Its count of frames is the duration times the rate, rounded.
    return Annotations(
        tracks, range(2**31), 1, span, length_tolerance=1, length_advice=_FRAME_RATE, video=video, to_pixels=_in_pixels
    )


def _track(keyframes: list[dict[str, Any]]) -> Track:
    (track,) = tracks_of((int(key["frame"]), "", _shape(key)) for key in keyframes).values()
    track.moves_on = {int(key["frame"]) for key in keyframes if key.get("enabled", True)}
    turn_the_short_way(track)
    return track


def _shape(key: dict[str, Any]) -> Shape:
    return *(float(key[name]) / 100 for name in ("x", "y", "width", "height")), float(key.get("rotation") or 0)


def _in_pixels(shape: Shape, size: Size) -> Shape:
    return turned(scaled(shape[:4], size), shape[4], pivot=0)
