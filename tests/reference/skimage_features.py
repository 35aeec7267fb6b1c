"""Prints generated images with scikit-image's entropy and HOG of each, one case a line.

Regenerate the committed file, with scikit-image 0.26 installed:

    python3 tests/reference/skimage_features.py > tests/reference/skimage_features.jsonl
"""

import json
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from skimage.feature import hog
from skimage.filters.rank import entropy

Image = NDArray[np.uint8]

# Cell, block and bins. With 4 and 8 bins, whole-number gradients fall exactly on borders.
LAYOUTS = [(12, 2, 9), (8, 3, 8), (7, 1, 4)]


def images() -> Iterator[tuple[str, Image]]:
    """Noise, ties, smooth shapes, flat areas, and images smaller than the window."""
    rng = np.random.default_rng(1)
    y, x = np.mgrid[:26, :37]
    yield "noise", rng.integers(0, 256, (25, 29), dtype=np.uint8)
    yield "three levels", rng.integers(0, 3, (31, 24), dtype=np.uint8)
    yield (
        "dome",
        (255 * np.exp(-((x - 20) ** 2 + (y - 11) ** 2) / 150)).astype(np.uint8),
    )
    yield "wedge", np.where(x > y + 14, 255, 0).astype(np.uint8)
    yield "tiny", rng.integers(0, 4, (2, 3), dtype=np.uint8)


def millionths(values: NDArray[np.float64]) -> list[int]:
    """Whole numbers are shorter to store than decimals."""
    return [round(float(value) * 1e6) for value in values.ravel()]


def main() -> None:
    """Prints every case."""
    for name, image in images():
        hogs = [
            {
                "layout": [cell, block, bins],
                "values": millionths(
                    hog(
                        image.astype(np.float64),
                        orientations=bins,
                        pixels_per_cell=(cell, cell),
                        cells_per_block=(block, block),
                        block_norm="L2-Hys",
                    )
                ),
            }
            for cell, block, bins in LAYOUTS
            if min(image.shape) >= cell * block
        ]
        bits = entropy(image, np.ones((5, 5), dtype=bool))  # type: ignore[no-untyped-call]
        case = {
            "name": name,
            "shape": image.shape,
            "pixels": image.tobytes().hex(),
            "entropy": millionths(bits),
            "hogs": hogs,
        }
        print(json.dumps(case, separators=(",", ":")))


if __name__ == "__main__":
    main()
