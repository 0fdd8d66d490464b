"""Feeds our own parsers mutated input. Each must take it or refuse it, and raise nothing else."""

import asyncio
import random
import struct
import zipfile
import zlib
from contextlib import suppress

import numpy as np

from hdrboard_scoring import InvalidInput, read_submission
from hdrboard_scoring.hdr_files import decode_hdr
from hdrboard_scoring.members import FolderMember
from hdrboard_scoring.npy import read_numbers
from hdrboard_scoring.png import Size, decode_frame, decode_png, encode_png
from hdrboard_scoring.problems import BadFile
from hdrboard_scoring.readme import parse_readme
from hdrboard_server.challenges import file
from hdrboard_server.errors import Refusal
from hdrboard_server.operations.checksums import CHECKSUMS_FILE, read_checksums
from hdrboard_server.uploads import tus
from hdrboard_synthesis.building.challenge_file import challenge_file
from hdrboard_synthesis.hdr_files import read_radiance
from tests.support.data import README, npy, zip_of
from tests.support.footage import picture, write_hdr

_TOKENS = [
    b"\0",
    b"\xff\xff\xff\x7f",
    b"\n",
    b"-",
    b"9" * 30,
    b"e999",
    b": ",
    b"[",
    b"&a ",
    b"*a",
    b"!!",
    b"\xe2\x80\xa8",
]


def mutated(chance, data):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 4, 9])):
        start = chance.randrange(len(data) + 1)
        other = chance.randrange(len(data) + 1)
        new = chance.choice(
            [chance.randbytes(1), chance.choice(_TOKENS), data[other : other + 20], b""]
        )
        data[start : start + chance.choice([len(new), len(new), 0, 3])] = new
    return bytes(data)


def with_sound_checksums(png):
    """So that a mutation reaches the code behind the check."""
    png, start = bytearray(png), 8
    with suppress(struct.error):
        while True:
            end = start + 8 + struct.unpack_from(">I", png, start)[0]
            struct.pack_into(">I", png, end, zlib.crc32(png[start + 4 : end]))
            start = end + 4
    return bytes(png)


def targets(folder):
    """By name: a parser of bytes, and sound inputs to start from."""

    def on_disk(parse, name="input"):
        return lambda data: ((folder / name).write_bytes(data), parse(folder / name))

    def numbers(path):
        return read_numbers(FolderMember("a.npy", path.stat().st_size, path), 1, "")

    codes = np.arange(60, dtype=np.uint16).reshape(4, 5, 3)
    results = {"0.png": encode_png(codes), "0_alignratio.npy": npy(2.0), "readme.txt": README}
    methods = [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA]
    radiance = write_hdr(folder / "a.hdr", picture(0, 4, 12)).read_bytes()
    primaries = b"\nPRIMARIES= 0.7 0.29 0.17 0.79 0.13 0.04 0.31 0.33\n"
    return {
        "zip": (
            on_disk(lambda path: dict(read_submission(path))),
            [zip_of(results, m) for m in methods],
        ),
        "result PNG": (lambda data: decode_png(with_sound_checksums(data)), [encode_png(codes)]),
        "frame PNG": (
            lambda data: decode_frame(with_sound_checksums(data), Size(4, 5)),
            [encode_png(codes.astype("u1"))],
        ),
        "npy": (on_disk(numbers), [npy(2.0), npy([3])]),
        "readme": (parse_readme, [README, README.decode().encode("utf-16")]),
        "challenge file": (file.parse, [challenge_file("a", ["training", "test"]).encode()]),
        "Radiance": (on_disk(read_radiance), [radiance, radiance.replace(b"\n", primaries, 1)]),
        "frame": (
            lambda data: decode_hdr(data, Size(4, 12)),
            [radiance, npy(picture(0, 4, 12)[:1, :1].repeat(4, 0).repeat(12, 1))],
        ),
        "tus metadata": (
            lambda data: asyncio.run(tus._announced("9", data.decode("latin-1"))),
            [b"filename YS56aXA=,fingerprint"],
        ),
        "checksums": (
            on_disk(lambda path: read_checksums(path.parent), CHECKSUMS_FILE),
            [b"0" * 64 + b"  files/a.zip\n"],
        ),
    }


def fuzz(parse, seeds, rounds, seed=0):
    """How many of the inputs were refused."""
    chance, refused = random.Random(seed), 0
    for data in seeds:
        parse(data)
    for _ in range(rounds):
        data = mutated(chance, chance.choice(seeds))
        try:
            parse(data)
        except (InvalidInput, BadFile, Refusal):
            refused += 1
        except Exception as error:
            raise AssertionError(f"{error!r} on {data!r}") from error
    return refused
