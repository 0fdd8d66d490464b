"""Random streams. Whoever knows a scored split's stream can subtract its noise.

So those streams come from a secret, and only training data comes from the seed that a user
types. Each stream is keyed by a hash, so knowing some tells nothing of the others.
"""

import hashlib
import re
import secrets
from pathlib import Path

import numpy as np

from hdrboard_scoring.members import decode_text
from hdrboard_scoring.problems import InvalidInput, printable


def new_secret() -> str:
    return secrets.token_hex(16)


def read_secret(path: Path) -> str:
    with path.open("rb") as file:
        secret = decode_text(file.read(200)).strip()
    if not re.fullmatch(r"[0-9a-fA-F]{32}", secret):
        raise InvalidInput(f"{printable(str(path))}: is not the secret.txt of an earlier build.")
    return secret.lower()


def write_secret(path: Path, secret: str) -> None:
    path.touch(mode=0o600)
    path.write_text(f"{secret}\n")


def stream(*key: int | str) -> np.random.Generator:
    return np.random.default_rng(int.from_bytes(hashlib.sha256(ascii(key).encode()).digest()))
