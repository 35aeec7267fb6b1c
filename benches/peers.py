"""The peers' side of `make bench`: a job a line on standard input, and its result a line."""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

JOBS: dict[str, Callable[..., Any]] = {}


def job(function: Callable[..., Any]) -> Callable[..., Any]:
    """Offers a function under its name."""
    JOBS[function.__name__] = function
    return function


def processor_ms(work: Callable[[], object]) -> float:
    """The processor time that some work takes."""
    began = time.process_time()
    work()
    return (time.process_time() - began) * 1e3


@job
def entropy_map(levels: list[list[int]], repeats: int) -> float:
    """The time of scikit-image's entropy over 5x5 pixels."""
    image, window = np.array(levels, np.uint8), np.ones((5, 5), bool)
    rank = import_module("skimage.filters.rank")
    return each_ms(lambda: rank.entropy(image, window), repeats)


@job
def hog_of(image: list[list[float]], layout: list[int], repeats: int) -> float:
    """The time of scikit-image's HOG, with L2-Hys blocks."""
    pixels, (cell, block, bins) = np.array(image, np.float32), layout
    hog = import_module("skimage.feature").hog
    return each_ms(lambda: hog(pixels, bins, (cell, cell), (block, block)), repeats)


def each_ms(work: Callable[[], object], repeats: int) -> float:
    """The mean time of some work, after a run that is not counted."""
    work()
    return processor_ms(lambda: [work() for _ in range(repeats)]) / repeats


@job
def files(paths: list[str], people: int, upsample: int) -> tuple[float, int]:
    """face_recognition's time from files to distances, and how many had a face."""
    peer = import_module("face_recognition")
    known, found = np.zeros((people, 128)), []

    def identify() -> None:
        for path in paths:
            image = peer.load_image_file(path)
            faces = peer.face_locations(image, upsample)[:1]
            for face in peer.face_encodings(image, faces):
                found.append(peer.face_distance(known, face).argmin())

    return processor_ms(identify), len(found)


FLAT: dict[str, Any] = {}


@job
def flat_load(path: str, length: int) -> None:
    """Puts a file of embeddings into FAISS's flat index."""
    faiss = import_module("faiss")
    faiss.omp_set_num_threads(1)
    FLAT["index"] = faiss.IndexFlatIP(length)
    FLAT["index"].add(np.fromfile(path, np.float32).reshape(-1, length))


@job
def flat_search(probes: list[list[float]], top: int) -> list[float]:
    """The time of each probe's search."""
    rows = np.array(probes, np.float32)[:, None]
    return [processor_ms(partial(FLAT["index"].search, row, top)) for row in rows]


@job
def frame(path: str, people: int) -> tuple[float, bool]:
    """The time from a decoded picture to its distances from some people, and if it has a face."""
    face_recognition = import_module("face_recognition")
    image = face_recognition.load_image_file(path)
    gallery = np.random.default_rng(0).normal(size=(people, 128))
    distances = []

    def answer() -> None:
        boxes = face_recognition.face_locations(image, 0)
        for encoding in face_recognition.face_encodings(image, boxes):
            distances.append(face_recognition.face_distance(gallery, encoding))

    return processor_ms(answer), bool(distances)


if __name__ == "__main__":
    for line in sys.stdin:
        name, arguments = json.loads(line)
        print(json.dumps(JOBS[name](**arguments)), flush=True)
