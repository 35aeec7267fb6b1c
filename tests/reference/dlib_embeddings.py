"""Prints dlib's own embedding of generated chips, one a line.

Regenerate the committed file, with dlib 20 installed and the model in MODELS:

    python3 tests/reference/dlib_embeddings.py MODELS > tests/reference/dlib_embeddings.jsonl
"""

import json
import sys
from pathlib import Path

import dlib  # type: ignore[import-not-found]
import numpy as np
from numpy.typing import NDArray

MODEL = "dlib_face_recognition_resnet_model_v1.dat"

# Black, ramps, rings, and something like noise.
PATTERNS = [(0, 0, 0), (64, 40, 0), (20, 90, 3), (7919, 104729, 1299)]


def chip(across: int, down: int, curve: int) -> NDArray[np.uint8]:
    """Whole-number arithmetic, which tests/it/networks.rs repeats exactly."""
    y, x, channel = np.indices((150, 150, 3))
    sums = (channel + 1) * across * x + (3 - channel) * down * y
    values = (sums + curve * (x * x + y * y)) // 64 % 256
    return np.asarray(values, dtype=np.uint8)


def main() -> None:
    """Prints every case."""
    network = dlib.face_recognition_model_v1(str(Path(sys.argv[1]) / MODEL))
    for pattern in PATTERNS:
        embedding = network.compute_face_descriptor(chip(*pattern))
        case = {"pattern": pattern, "embedding": [round(v, 7) for v in embedding]}
        print(json.dumps(case, separators=(",", ":")))


if __name__ == "__main__":
    main()
