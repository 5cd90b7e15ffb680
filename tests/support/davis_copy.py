"""Small label images, copies of DAVIS made of them, and its scores computed the slow way."""

import math

import numpy as np
from PIL import Image
from scipy import ndimage

from harness.media.mask_images import write_mask
from support.copies import HEIGHT, WIDTH, write, write_frames


def moving_objects(length=8, objects=2, step=1):
    """A label image for each frame. The first object is an L, so that its box is not its mask."""
    labels = np.zeros((length, HEIGHT, WIDTH), np.uint8)
    for frame, image in enumerate(labels):
        x = 5 + frame * step
        image[5:25, x : x + 6] = image[19:25, x : x + 20] = 1
        image[32 : 40 + frame % 2, x + 20 : x + 30] = 2 * (objects > 1)
    return labels


def write_masks(folder, labels, first=0, pattern="{:05d}.png", picture=None):
    """With a palette, unless `picture` makes another image of each."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, image in enumerate(labels, first):
        if picture:
            made = picture(image)
            (made if isinstance(made, Image.Image) else Image.fromarray(made)).save(folder / pattern.format(number))
        else:
            write_mask(folder / pattern.format(number), image)
    return folder


def write_davis(root, sequences):
    write(root / "ImageSets/2017/val.txt", "".join(f"{name}\r\n" for name in sequences))
    for name, labels in sequences.items():
        write_masks(root / "Annotations/480p" / name, labels)
        write_frames(root / "JPEGImages/480p" / name, range(len(labels)), "{:05d}.jpg")
    return root


def slow_f(result, truth):
    def boundary(mask):
        padded = np.pad(mask, (0, 1), "edge")
        return (mask != padded[1:, :-1]) | (mask != padded[:-1, 1:]) | (mask != padded[1:, 1:])

    one, other, radius = boundary(result), boundary(truth), math.ceil(0.008 * math.hypot(*truth.shape))
    if not (one.any() and other.any()):
        return float(one.any() == other.any())
    p, r = ((ndimage.distance_transform_edt(~b)[a] <= radius).mean() for a, b in [(one, other), (other, one)])
    return 2 * p * r / (p + r) if p + r else 0


def slow_scores(results, truths):
    """From label images by sequence."""
    objects = []
    for name, truth in truths.items():
        for index in range(1, truth[0][truth[0] < 255].max() + 1):
            pairs = list(zip(results[name][1:-1] == index, truth[1:-1] == index, strict=True))
            j = [(a & b).sum() / (a | b).sum() if (a | b).any() else 1 for a, b in pairs]
            cuts = [math.floor(i * (len(pairs) - 1) / 4 + 0.5) for i in range(5)]
            objects.append([
                [own.mean(), (own > 0.5).mean(), own[: cuts[1] + 1].mean() - own[cuts[3] :].mean()]
                for own in np.array([j, [slow_f(*pair) for pair in pairs]])
            ])  # fmt: skip
    names = [f"{kind}_{figure}" for kind in "jf" for figure in ("mean", "recall", "decay")]
    scores = dict(zip(names, np.mean(objects, axis=0).ravel(), strict=True))
    return {"jf": (scores["j_mean"] + scores["f_mean"]) / 2} | scores
