"""Prints other libraries' image fusions, guided filter and ResNet-18 on generated images.

Regenerate the committed file, with PyWavelets and SciPy installed and the model in MODELS:

    python3 tests/reference/fusions.py MODELS > tests/reference/fusions.json
"""

import json
import sys
from pathlib import Path

import numpy as np
import pywt  # type: ignore[import-not-found]
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import ndimage  # type: ignore[import-untyped]

Array = NDArray[np.float64]


def pattern(rows: int, columns: int, curve: int) -> Array:
    """Whole-number arithmetic, which the tests repeat exactly."""
    y, x = np.indices((rows, columns))
    return np.asarray((5 * x + 3 * y + curve * (x * x + 2 * y * y) // 16) % 256, float)


def dwt(grey: Array, depth: Array) -> Array:
    """Approximations weigh the same, and details by their size."""
    first, second = (pywt.wavedec2(image, "haar", level=2) for image in (grey, depth))
    fused = [(first[0] + second[0]) / 2]
    for ours, theirs in zip(first[1:], second[1:], strict=True):
        both = np.array([ours, theirs])
        fused.append(tuple(np.average(both, axis=0, weights=np.abs(both) + 1e-12)))
    rows, columns = grey.shape
    return np.asarray(pywt.waverec2(fused, "haar")[:rows, :columns].clip(0, 255))


def sobel(image: Array) -> Array:
    """The gradient's magnitude."""
    down, across = (ndimage.sobel(image, axis, mode="nearest") for axis in (0, 1))
    return np.asarray((np.hypot(down, across) / 4).clip(0, 255))


def guided(guide: Array, image: Array) -> Array:
    """A ridge regression in each 9x9 window, solved as such."""
    guides, images = (
        sliding_window_view(np.pad(plane, 4, "edge"), (9, 9))
        for plane in (guide, image)
    )
    lines = np.zeros((2, *guide.shape))
    for y, x in np.ndindex(guide.shape):
        terms = [[value, 1] for value in guides[y, x].flat] + [[(81 * 0.1) ** 0.5, 0]]
        lines[:, y, x] = np.linalg.lstsq(terms, [*images[y, x].flat, 0])[0]
    slope, offset = ndimage.uniform_filter(lines, (1, 9, 9), mode="nearest")
    return np.asarray(slope * guide + offset)


def windows(image: Array, side: int, stride: int) -> Array:
    """By row, column, channel, and the window's row and column."""
    padded = np.pad(image, [(side // 2,) * 2, (side // 2,) * 2, (0, 0)])
    return sliding_window_view(padded, (side, side), (0, 1))[::stride, ::stride]


def conv5(file: bytes, grey: Array) -> Array:
    """ResNet-18 as far as its last stage, with the batch norms left unfolded."""
    start = 8 + int.from_bytes(file[:8], "little")
    header = json.loads(file[8:start])

    def tensor(name: str) -> Array:
        first, end = header[name]["data_offsets"]
        values = np.frombuffer(file[start + first : start + end], "<f4")
        return values.reshape(header[name]["shape"]).astype(np.float64)

    def layer(image: Array, name: str, norm: str, stride: int) -> Array:
        filters = tensor(f"{name}.weight")
        patches = windows(image, filters.shape[-1], stride)
        sums = np.tensordot(patches, filters, ([2, 3, 4], [1, 2, 3]))
        sums -= tensor(f"{norm}.running_mean")
        sums /= np.sqrt(tensor(f"{norm}.running_var") + 1e-5)
        return np.asarray(sums * tensor(f"{norm}.weight") + tensor(f"{norm}.bias"))

    image = (grey[..., None] / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    image = windows(layer(image, "conv1", "bn1", 2).clip(0), 3, 2).max(axis=(3, 4))
    for stage, block in np.ndindex(4, 2):
        at = f"layer{stage + 1}.{block}"
        stride = 2 if f"{at}.downsample.0.weight" in header else 1
        inner = layer(image, f"{at}.conv1", f"{at}.bn1", stride).clip(0)
        if stride == 2:
            image = layer(image, f"{at}.downsample.0", f"{at}.downsample.1", 2)
        image = (image + layer(inner, f"{at}.conv2", f"{at}.bn2", 1)).clip(0)
    return np.asarray(image)


def main() -> None:
    """Prints every case. The small images have an odd side at each wavelet level."""
    grey, depth = pattern(10, 13, 97), pattern(10, 13, 11)
    model = Path(sys.argv[1], "resnet18.a1_in1k.safetensors").read_bytes()
    features = conv5(model, pattern(128, 128, 1))
    cases = {
        "dwt": dwt(grey, depth),
        "gradient": (sobel(grey) + sobel(depth)) / 2,
        "guided": guided(grey / 255, depth),
        "conv5 by place": features.sum(axis=2),
        "conv5 by channel": features.sum(axis=(0, 1)),
    }
    lists = {name: case.round(4).ravel().tolist() for name, case in cases.items()}
    print(json.dumps(lists, separators=(",", ":")))


if __name__ == "__main__":
    main()
