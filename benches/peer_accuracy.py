"""The face_recognition library under the protocol of docs/accuracy.md.

Usage: python benches/peer_accuracy.py SET...
"""

import sys
from pathlib import Path

import face_recognition  # type: ignore[import-not-found]
import numpy as np
from numpy.typing import NDArray

DEFAULT_TOLERANCE = 0.6


def encode(path: Path) -> NDArray[np.float64]:
    """The embedding of the first face found, or NaN."""
    found = face_recognition.face_encodings(face_recognition.load_image_file(path))
    return np.asarray(found[0]) if found else np.full(128, np.nan)


def report(folder: Path) -> None:
    """Enrols each person's first capture, probes the rest and prints the counts."""
    people = [
        [
            encode(path)
            for path in sorted(person.glob("*.png"))
            if ".depth" not in path.name
        ]
        for person in sorted(folder.iterdir())
        if person.is_dir()
    ]
    gallery = np.array([faces[0] for faces in people])
    probes = np.array([face for faces in people for face in faces[1:]])
    owner = np.array([i for i, faces in enumerate(people) for _ in faces[1:]])
    distance = np.nan_to_num(
        np.linalg.norm(probes[:, None] - gallery, axis=2), nan=np.inf
    )
    is_own = owner[:, None] == np.arange(len(people))
    own, stranger = distance[is_own], np.where(is_own, np.inf, distance).min(axis=1)
    first = own < stranger
    print(f"{folder.name}: {len(probes)} probes, first {first.sum()}")
    bars = {
        "its default": DEFAULT_TOLERANCE,
        "1% of strangers": np.sort(stranger)[len(probes) // 100],
        "no stranger": stranger.min(),
    }
    for name, bar in bars.items():
        recognised, named = (first & (own < bar)).sum(), (stranger < bar).sum()
        print(f"  at {name}: recognised {recognised}, strangers named {named}")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        report(Path(argument))
