"""The .npy files: align ratios and exposures beside the images, and our decoded ground truth."""

import io
import math
import threading
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hdrboard_scoring.limits import MAX_NPY_BYTES
from hdrboard_scoring.members import Member
from hdrboard_scoring.problems import BadFile

# NumPy reads a header with Python's parser, which early releases of 3.11 break if two threads are
# in it at once (python/cpython#106905). A sound file would then be refused now and then.
_parsing = threading.Lock()

Header = tuple[tuple[int, ...], Literal["C", "F"], np.dtype[Any]]


def read_numbers(member: Member, count: int, remedy: str) -> NDArray[np.float64]:
    """Exactly `count` finite numbers, of any real type and in any shape."""
    data = member.read(MAX_NPY_BYTES, remedy)
    try:
        shape, _, dtype = read_header(stream := io.BytesIO(data))
        array = np.frombuffer(data, dtype, math.prod(shape), stream.tell())
    except Exception:  # NumPy lets through whatever Python's parser raises on a damaged header.
        raise BadFile(f"is a pickled object or not a readable .npy file. {remedy}") from None
    if array.dtype.kind not in "fiu":
        raise BadFile(f"holds {array.dtype.name} data, not real numbers. {remedy}")
    if array.size != count:
        raise BadFile(f"holds {array.size} numbers, not {count}. {remedy}")
    numbers = array.astype(np.float64)
    if not np.isfinite(numbers).all():
        raise BadFile(
            f"holds {'NaN' if np.isnan(numbers).any() else 'an infinite value'}. {remedy}"
        )
    return numbers


def read_header(file: BinaryIO) -> Header:
    """The array's shape, order and type."""
    is_first_version = np.lib.format.read_magic(file) == (1, 0)
    length = file.read(2 if is_first_version else 4)
    return _parse_header(
        length + file.read(min(int.from_bytes(length, "little"), MAX_NPY_BYTES)), is_first_version
    )


@lru_cache(maxsize=32)
def _parse_header(header: bytes, is_first_version: bool) -> Header:
    """A submission's files share a few headers, and parsing one outweighs reading a small image."""
    formats = np.lib.format
    parse = formats.read_array_header_1_0 if is_first_version else formats.read_array_header_2_0
    with _parsing:
        shape, is_fortran, dtype = parse(io.BytesIO(header))
    if min(shape, default=0) < 0:
        raise ValueError("A size is negative.")
    return shape, "F" if is_fortran else "C", dtype


def load_own_array(path: Path) -> NDArray[Any]:
    """Read what `numpy.save` wrote for us."""
    with path.open("rb") as file:
        shape, order, dtype = read_header(file)
        return np.fromfile(file, dtype).reshape(shape, order=order)


def encode_numbers(numbers: ArrayLike) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, numbers, allow_pickle=False)
    return buffer.getvalue()
