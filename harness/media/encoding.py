"""Writes frames, as they come, to a file that browsers play."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from harness.media.pyav import import_av

VIDEO_SUFFIXES = (".mp4", ".gif")
_FASTEST_GIF = 50  # browsers slow a faster one down to 10 frames a second
_BT601 = 6  # what the conversion from RGB uses; untagged, players guess from the size


def write_video(path: Path, images: Iterable[np.ndarray], fps: float) -> None:
    """If `images` raises, the file is still finished, with the frames up to there."""
    is_gif = path.suffix.lower() == ".gif"
    rate = Fraction(min(fps, _FASTEST_GIF) if is_gif else fps).limit_denominator(1001)
    options = {} if is_gif else {"movflags": "+faststart"}
    with import_av().open(str(path.absolute()), "w", options=options) as container:
        stream: Any = container.add_stream("gif" if is_gif else "libx264", rate)
        if not is_gif:
            stream.codec_context.options = {"crf": "20", "preset": "veryfast"}
            stream.codec_context.colorspace = _BT601
        try:
            for index, frame in enumerate(map(_with_palette if is_gif else _with_even_sides, images)):
                if index == 0:
                    stream.codec_context.width, stream.codec_context.height = frame.width, frame.height
                    stream.codec_context.pix_fmt = "pal8" if is_gif else "yuv420p"
                container.mux(stream.encode(frame))
        finally:
            if stream.codec_context.is_open:
                container.mux(stream.encode())


def _with_even_sides(image: np.ndarray) -> Any:
    """yuv420p needs them. Padding, unlike scaling, leaves each pixel where the boxes say it is."""
    height, width = image.shape[:2]
    return import_av().VideoFrame.from_ndarray(
        np.pad(image, [(0, height % 2), (0, width % 2), (0, 0)], "edge"), "rgb24"
    )


def _with_palette(image: np.ndarray) -> Any:
    picture = Image.fromarray(image).quantize(256, Image.Quantize.FASTOCTREE)
    colours = np.reshape(picture.getpalette() or [], (-1, 3))
    argb = np.full((256, 4), 255, np.uint8)
    argb[: len(colours), 1:] = colours
    pixels: Any = np.asarray(picture), argb
    return import_av().VideoFrame.from_ndarray(pixels, "pal8")
