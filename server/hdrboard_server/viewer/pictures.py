"""Reads one image from storage, fetching no more of a zip than that image's files."""

from contextlib import ExitStack
from pathlib import Path

from hdrboard_scoring.catalog import HDR_VIDEO
from hdrboard_scoring.dataset import SplitFiles
from hdrboard_scoring.evaluation import find_results
from hdrboard_scoring.members import Member
from hdrboard_scoring.metrics import Truth
from hdrboard_scoring.png import Size
from hdrboard_scoring.prepared import PreparedTruth
from hdrboard_scoring.sources import list_zip
from hdrboard_scoring.video.split import VideoInputs
from hdrboard_scoring.viewer.pictures import encode_hdr, encode_input
from hdrboard_server.splits.data import truth_key
from hdrboard_server.storage.base import Storage
from hdrboard_server.viewer.service import Source


class _StoredBlob:
    def __init__(self, storage: Storage, key: str) -> None:
        self._storage, self._key, self.size = storage, key, storage.size(key)

    def read(self, start: int, length: int) -> bytes:
        span = range(self.size)[start : start + length]
        return b"".join(self._storage.read(self._key, span)) if span else b""


def read_picture(storage: Storage, source: Source, id: str, step: int) -> bytes:
    def members(key: str) -> list[Member]:
        return list_zip(_StoredBlob(storage, key), "The stored zip")

    def fetch(name: str) -> Path:
        arrival = files.enter_context(
            storage.local_file(f"{truth_key(source.truth_digest)}/{name}")
        )
        arrival.wait()
        return arrival.path

    with ExitStack() as files:
        prepared = PreparedTruth(fetch)
        size = Size(*prepared.sizes[id])
        if source.input_key:
            kind = VideoInputs if prepared.protocol == HDR_VIDEO else SplitFiles
            return encode_input(
                kind(members(source.input_key)).frame(id, source.input_name, size), step
            )
        if source.results_key:
            results = find_results(
                prepared.protocol, members(source.results_key), prepared.ids
            ).results
            image = results[prepared.ids.index(id)].read(size)
        else:
            image = truth.image if isinstance(truth := prepared.truth(id), Truth) else truth
    return encode_hdr(image, prepared.white(id), prepared.parameters.gamma, step)
