"""A reader in another process, as the worker's child is, since locks are per process."""

import subprocess
import sys
import threading

import pytest

from hdrboard_server.errors import Unavailable
from hdrboard_server.storage.arriving import arriving
from tests.support.world import eventually

CONTENT = bytes(range(1, 251)) * 40_000
READER = """
import sys
from pathlib import Path
from hdrboard_server.storage.arriving import ArrivingBlob
for start in map(int, sys.argv[2:]):
    print(ArrivingBlob(Path(sys.argv[1])).read(start, 4).hex(), flush=True)
"""


def read_at(path, *starts):
    command = [sys.executable, "-c", READER, path, *map(str, starts)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def test_a_reader_gets_each_range_as_soon_as_it_is_there_and_no_sooner(tmp_path):
    may_go_on = threading.Event()

    def read(span):
        yield CONTENT[span.start : span.start + 100]
        assert span.start or may_go_on.wait(60)
        yield CONTENT[span.start + 100 : span.stop]

    with (
        arriving(tmp_path / "zip", len(CONTENT), read) as arrival,
        read_at(arrival.path, len(CONTENT) - 4, 0, 98) as reader,
    ):
        assert [reader.stdout.readline() for _ in range(2)] == ["f7f8f9fa\n", "01020304\n"]
        with pytest.raises(subprocess.TimeoutExpired):
            reader.wait(0.3)
        assert arrival.is_under_way()
        may_go_on.set()
        assert reader.stdout.readline() == "63646566\n"
        eventually(lambda: not arrival.is_under_way())
        assert arrival.path.read_bytes() == CONTENT


def test_what_could_not_be_fetched_is_never_read_as_zeros(tmp_path):
    def read(span):
        yield CONTENT[span.start : span.start + 100]
        raise Unavailable("storage")

    with (
        arriving(tmp_path / "zip", len(CONTENT), read) as arrival,
        read_at(arrival.path, 0, 100) as reader,
    ):
        assert reader.stdout.readline() == "01020304\n"
        with pytest.raises(Unavailable):
            eventually(lambda: not arrival.is_under_way())
        with pytest.raises(subprocess.TimeoutExpired):
            reader.wait(0.3)
        reader.kill()
