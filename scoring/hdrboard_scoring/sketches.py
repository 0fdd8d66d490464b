"""A sketch is a submission's errors at a few secret places. Copies have the same errors there.

Honest methods also err alike, in the same noise and the same highlights, but far less closely.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

SKETCH_SIZE = 2048

Sketches = NDArray[np.float32]
"""A row for each."""


def pack(sketch: Sequence[float]) -> bytes:
    return np.asarray(sketch, "<f2").tobytes()


def unpack(packed: Iterable[bytes]) -> Sketches:
    return np.frombuffer(b"".join(packed), "<f2").reshape(-1, SKETCH_SIZE).astype(np.float32)


def errors(sketches: Sketches) -> NDArray[np.float32]:
    return np.asarray(np.sqrt(np.square(sketches).mean(axis=1)))


def distances(some: Sketches, others: Sketches) -> NDArray[np.float32]:
    """How far each two results are from each other, as a share of the better one's error."""
    a, b = errors(some)[:, None], errors(others)
    squared = a**2 + b**2 - 2 * (some @ others.T) / SKETCH_SIZE
    return np.asarray(np.sqrt(squared.clip(min=0)) / np.minimum(a, b).clip(min=1e-7))
