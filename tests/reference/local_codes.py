"""Prints a generated image with its LBP from scikit-image, and its LPQ and FPLBP from NumPy.

Regenerate the committed file, with scikit-image 0.26 installed:

    python3 tests/reference/local_codes.py > tests/reference/local_codes.json
"""

import json

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from skimage.feature import local_binary_pattern

Values = NDArray[np.float64]


def packed(bits: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """One byte from the last axis, lowest bit first."""
    return np.packbits(bits, axis=-1, bitorder="little")[..., 0]


def coefficients(windows: Values) -> Values:
    """The real and imaginary parts of LPQ's four frequencies, by FFT about the centre."""
    spectrum = np.fft.fft2(np.fft.ifftshift(windows, axes=(-2, -1)))
    four = spectrum[..., [0, 1, 1, -1], [1, 0, 1, 1]]
    parts = np.stack([four.real, four.imag], axis=-1).reshape(*four.shape[:-1], 8)
    return np.asarray(parts * (1 + 1e-6 * np.arange(7, -1, -1)), dtype=np.float64)


def lpq(image: Values) -> NDArray[np.uint8]:
    """The signs of the decorrelated coefficients of each 7x7 window."""
    y, x = np.divmod(np.arange(49), 7)
    pixels = 0.9 ** np.hypot(y[:, None] - y, x[:, None] - x)
    transform = coefficients(np.eye(49).reshape(49, 7, 7))
    axes = np.linalg.eigh(transform.T @ pixels @ transform).eigenvectors[:, ::-1]
    axes = axes * np.sign(2 ** np.arange(8) @ axes)
    return packed(coefficients(sliding_window_view(image, (7, 7))) @ axes > 0)


def fplbp(image: Values) -> NDArray[np.uint8]:
    """The code of each 13x13 window, from 3x3 patches on rings that run clockwise from the top."""
    inner = [(2, 6), (3, 9), (6, 10), (9, 9), (10, 6), (9, 3), (6, 2), (3, 3)]
    outer = [(1, 6), (2, 10), (6, 11), (10, 10), (11, 6), (10, 2), (6, 1), (2, 2)]
    windows = sliding_window_view(image, (13, 13))
    first, second = (
        np.stack([windows[..., y - 1 : y + 2, x - 1 : x + 2] for y, x in ring], axis=2)
        for ring in (inner, outer)
    )
    distances = ((first - np.roll(second, -1, axis=2)) ** 2).sum(axis=(-2, -1))
    return packed(distances[..., :4] - distances[..., 4:] > 0.01)


def main() -> None:
    """Prints each image as rows of hexadecimal bytes."""
    image = np.random.default_rng(1).integers(0, 256, (26, 31), dtype=np.uint8)
    labels = local_binary_pattern(image, 8, 2, "nri_uniform")  # type: ignore[no-untyped-call]
    images = {
        "image": image,
        "lbp": labels[2:-2, 2:-2].astype(np.uint8),
        "lpq": lpq(image.astype(np.float64)),
        "fplbp": fplbp(image.astype(np.float64)),
    }
    rows = {name: [row.tobytes().hex() for row in at] for name, at in images.items()}
    print(json.dumps(rows, indent=1))


if __name__ == "__main__":
    main()
