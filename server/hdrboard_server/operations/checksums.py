"""The list of a backup's files and digests, in the format that `sha256sum --check` reads."""

import re
from pathlib import Path

from hdrboard_scoring.packing import replacing
from hdrboard_server.errors import Invalid
from hdrboard_server.storage.local import sync

CHECKSUMS_FILE = "SHA256SUMS"

_LINE = re.compile(r"([0-9a-f]{64})  (\w[\w.-]*(?:/\w[\w.-]*)*)", re.ASCII)

Digests = dict[str, str]
"""By path within the backup."""


def read_checksums(folder: Path) -> Digests:
    if not (path := folder / CHECKSUMS_FILE).is_file():
        raise Invalid(f"{folder} is not a finished backup: it has no {CHECKSUMS_FILE}.")
    matches = [_LINE.fullmatch(line) for line in path.read_text("ascii", "replace").splitlines()]
    if not matches or None in matches:
        raise Invalid(f"{path} is damaged.")
    return {match[2]: match[1] for match in matches if match}


def write_checksums(folder: Path, digests: Digests) -> None:
    with replacing(folder / CHECKSUMS_FILE) as partial:
        partial.write_text("".join(f"{digest}  {name}\n" for name, digest in digests.items()))
        sync(partial)
    sync(folder)
