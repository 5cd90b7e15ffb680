"""Seeds by sequence and repetition, so that boxes do not depend on which worker ran what before."""

import random
import sys
import zlib

import numpy as np


def seed_everything(seed: int, sequence: str, run: str) -> None:
    number = zlib.crc32(f"{seed}/{sequence}/{run}".encode())
    random.seed(number)
    np.random.seed(number)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(number)
    if cv2 := sys.modules.get("cv2"):
        cv2.setRNGSeed(number >> 1)
