"""Our decoder against PNGs from three other encoders: libpng, OpenCV and PyPNG."""

import io
import struct
import zlib

import cv2
import imagecodecs
import numpy as np
import png
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hdrboard_scoring.png import Size, decode_frame, decode_png, encode_png
from hdrboard_scoring.problems import BadFile

FILTERS = imagecodecs.PNG.FILTER
sides = st.integers(1, 19)


def pixels(seed, height, width, channels=3, levels=65536):
    return np.random.default_rng(seed).integers(0, levels, (height, width, channels), np.uint16)


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def handmade(width, height, rows, before=b""):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 16, 2, 0, 0, 0))
    body = chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + header + before + body


@pytest.mark.parametrize("filter", ["NONE", "SUB", "UP", "AVG", "PAETH", "ALL"])
@given(st.integers(0, 999), sides, sides, st.sampled_from([3, 4]), st.sampled_from([4, 65536]))
def test_every_row_filter(filter, seed, height, width, channels, levels):
    image = pixels(seed, height, width, channels, levels)
    decoded = decode_png(imagecodecs.png_encode(image, filter=FILTERS[filter]))
    np.testing.assert_array_equal(decoded, image[..., :3])


def test_any_filtered_bytes_decode_as_libpng_decodes_them():
    rows = np.random.default_rng(0).integers(0, 256, (600, 1 + 6 * 500), np.uint8)
    rows[:, 0] = np.minimum(rows[:, 0] % 8, 4)
    data = handmade(500, 600, rows.tobytes())
    np.testing.assert_array_equal(decode_png(data), imagecodecs.png_decode(data))


@given(st.integers(0, 999), sides, sides, st.booleans())
def test_interlaced(seed, height, width, alpha):
    image, buffer = pixels(seed, height, width, 3 + alpha), io.BytesIO()
    writer = png.Writer(
        width, height, greyscale=False, alpha=alpha, bitdepth=16, interlace=True, gamma=0.45
    )
    writer.write(buffer, image.reshape(height, -1).tolist())
    np.testing.assert_array_equal(decode_png(buffer.getvalue()), image[..., :3])


def test_opencv_reads_what_we_write_and_the_reverse():
    image = pixels(0, 50, 70)
    theirs = cv2.imencode(".png", image[..., ::-1])[1].tobytes()
    np.testing.assert_array_equal(decode_png(theirs), image)
    ours = cv2.imdecode(np.frombuffer(encode_png(image), np.uint8), cv2.IMREAD_UNCHANGED)
    np.testing.assert_array_equal(ours[..., ::-1], image)


def test_ancillary_chunks_are_ignored_even_when_damaged():
    extras = (
        chunk(b"gAMA", b"\0\0\xb1\x8f")
        + chunk(b"tRNS", bytes(6))
        + chunk(b"tEXt", b"a\0b")[:-1]
        + b"!"
    )
    assert decode_png(handmade(1, 1, b"\0\0\1\0\2\0\3", extras) + b"tail").tolist() == [[[1, 2, 3]]]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "not a PNG"),
        (b"\xff\xd8\xff\xe0 a JPEG", "not a PNG"),
        (handmade(1, 1, bytes(7))[:-5], "end is missing"),
        (handmade(1, 2, bytes(7)), "too little"),
        (handmade(1, 1, bytes(10**7)), "damaged pixel data"),
        (handmade(1, 1, b"\5" + bytes(6)), "unknown row filter"),
        (handmade(0, 1, b""), "bad header"),
        (handmade(60000, 60000, b""), "over the limit of 40,000,000 pixels"),
        (handmade(1, 1, bytes(7), chunk(b"tEXt", b"") * 100_000), "over 100,000 chunks"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(data, words):
    with pytest.raises(BadFile, match=words):
        decode_png(data)


def test_no_damaged_byte_goes_unnoticed():
    data = encode_png(pixels(0, 5, 6))
    for position in range(len(data)):
        damaged = bytearray(data)
        damaged[position] ^= 0x21
        with pytest.raises(BadFile):
            decode_png(damaged, Size(5, 6))


def test_a_frame_with_an_unknown_critical_chunk_is_refused():
    """imagecodecs fails to decode libpng's own message about it."""
    data = encode_png(np.zeros((4, 5, 3), np.uint8))
    chunk = bytes(4) + b"ABCD" + zlib.crc32(b"ABCD").to_bytes(4)
    with pytest.raises(BadFile, match="corrupt PNG"):
        decode_frame(data[:33] + chunk + data[33:])
