"""Bombs under a cap on memory and time, endless bodies, mutated files and generated requests."""

import io
import json
import socket
import struct
import subprocess
import sys
import zipfile
import zlib
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest

from tests.support.data import HEIGHT, WIDTH, zip_of
from tests.support.fuzzing import fuzz, targets
from tests.support.processes import environment
from tests.support.routes import every_route
from tests.support.tus import Upload
from tests.support.world import API, CHALLENGE, DEV

CAPPED_SCORER = """
import json, resource, sys
from hdrboard_scoring import InvalidInput, score_submission
reference, sound, *bombs = sys.argv[1:]
score_submission(sound, reference, threads=2)
resource.setrlimit(resource.RLIMIT_DATA, (800_000_000,) * 2)
used = round(sum(resource.getrusage(resource.RUSAGE_SELF)[:2]))
resource.setrlimit(resource.RLIMIT_CPU, (used + 10,) * 2)
for bomb in bombs:
    try:
        print(json.dumps(score_submission(bomb, reference, threads=2).means))
    except InvalidInput as refusal:
        print(json.dumps(refusal.problems))
"""

RAW_BODIES = """
import schemathesis
schemathesis.serializer.alias(
    ["application/zip", "application/offset+octet-stream"], "application/octet-stream"
)
"""


def deflated_zeros(megabytes):
    compressor = zlib.compressobj(wbits=-15)
    block = compressor.compress(bytes(1 << 20)) + compressor.flush(zlib.Z_FULL_FLUSH)
    return block * megabytes + compressor.flush()


def png(width, height, stream):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    header = struct.pack(">IIBBBBB", width, height, 16, 2, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", stream) + chunk(b"IEND", b"")
    )


def zip_bomb(files, claimed_size):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in (files | {"0000.png": deflated_zeros(3000)}).items():
            archive.writestr(name, content)
        entry = archive.getinfo("0000.png")
        entry.compress_type, entry.file_size = zipfile.ZIP_DEFLATED, claimed_size
    return buffer.getvalue()


def test_bombs_get_a_quick_clear_refusal_in_little_memory(data, tmp_path):
    files, zeros = data.validation.files(), b"\x78\x9c" + deflated_zeros(3000) + bytes(4)
    vast = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        vast, {"descr": "<f8", "fortran_order": False, "shape": (10**11,)}
    )
    odd = [
        "../../0000.png",
        "/0000.png",
        "C:\\0000.png",
        "a/" * 9000 + "0000.png",
        "\x1b[2J\n/0000.png",
    ]
    bombs = {
        "over its limit": zip_bomb(files, 3000 << 20),
        "damaged inside the zip": zip_bomb(files, 4_000_000),
        "is 60000×60000 pixels": zip_of(files | {"0000.png": png(60_000, 60_000, zeros)}),
        "corrupt PNG": zip_of(files | {"0000.png": png(WIDTH, HEIGHT, zeros)}),
        "not a readable .npy": zip_of(files | {"0000_alignratio.npy": vast.getvalue()}),
        "a pickled object or not": zip_of(
            files | {"0000_alignratio.npy": b"\x93NUMPY\2\0\xff\xff\xff\x7f"}
        ),
        "50,000 files": zip_of(dict.fromkeys(map(str, range(100_000)), b""), zipfile.ZIP_STORED),
        "the same id appears": zip_of(files | dict.fromkeys(odd, b"")),
    }
    paths = [tmp_path / f"{number}.zip" for number in range(1 + len(bombs))]
    for path, content in zip(paths, [zip_of(files), *bombs.values()], strict=True):
        path.write_bytes(content)
    lines = subprocess.check_output(
        [sys.executable, "-c", CAPPED_SCORER, data.validation.path, *paths],
        env=environment(OPENBLAS_NUM_THREADS=1),
    ).splitlines()
    for cause, line in zip(bombs, lines, strict=True):
        (problem,) = json.loads(line)
        assert cause in problem
        assert problem.isprintable()
        assert len(problem) < 400


@pytest.mark.parametrize("settings", [{"max_archive_size": 3_000_000}])
def test_an_endless_body_is_cut_off(world):
    team = world.team("blue")
    requests = [
        f"POST {API}{DEV}/submissions",
        f"PATCH {API}{Upload(team, 2_000_000).path}",
        f"POST {API}{CHALLENGE}/teams",
        f"PUT {API}{CHALLENGE}/tracks/single/fact-sheet",
        "POST /login",
    ]
    kinds = ["application/zip", "application/offset+octet-stream", "application/json"]
    kinds += ["multipart/form-data; boundary=a", "application/x-www-form-urlencoded"]
    start = b'--a\r\nContent-Disposition: form-data; name="pdf"; filename="a"\r\n\r\n'
    for request, kind in zip(requests, kinds, strict=True):
        head = (
            f"{request} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {team.token}\r\n"
            f"Tus-Resumable: 1.0.0\r\nUpload-Offset: 0\r\nContent-Type: {kind}\r\n"
            "Transfer-Encoding: chunked\r\n\r\n"
        )
        with socket.create_connection(("127.0.0.1", urlsplit(world.url).port), 20) as connection:
            connection.sendall(head.encode() + b"%x\r\n%s\r\n" % (len(start), start))
            with suppress(ConnectionError):
                for _ in range(300):
                    connection.sendall(
                        b"10000\r\n"
                        + b"a" * 0x10000
                        + b"\r\n"
                        + b"20000\r\n"
                        + b"a" * 0x20000
                        + b"\r\n"
                    )
            assert connection.recv(12) == b"HTTP/1.1 413", request
    assert world.stored("archives") == world.unfinished() == []


def test_mutated_input_is_taken_or_refused(tmp_path):
    refused = {name: fuzz(*target, rounds=150) for name, target in targets(tmp_path).items()}
    assert [name for name, count in refused.items() if not count] == ["readme"]  # which never fails


def test_generated_requests_cause_no_server_error(world, data, tmp_path, request):
    world.boss.post(f"{CHALLENGE}/teams", name="Boss").raise_for_status()
    world.boss.scored(data.validation.zip())
    known = {
        "challenge": "hdr",
        "track": "single",
        "phase": "dev",
        "split": "test",
        "baseline": "denoise",
        "team_id": 1,
        "submission_id": 1,
    }
    (tmp_path / "schemathesis.toml").write_text(
        "[parameters]\n" + "".join(f'"path.{name}" = "{value}"\n' for name, value in known.items())
    )
    (tmp_path / "hooks.py").write_text(RAW_BODIES)
    options = {
        "--header": f"Authorization: Bearer {world.boss.token}",
        "--checks": "not_a_server_error",
        "--phases": "fuzzing",
        "--max-examples": request.config.getoption("examples"),
        "--seed": 1,
        "--suppress-health-check": "all",
        "--generation-database": "none",
        "--exclude-path-regex": "^/api/v1/tokens/",  # that would revoke the token in use
    }
    program = Path(sys.executable).with_name("schemathesis")
    run = subprocess.run(
        [program, "run", f"{world.url}/openapi.json", *(f"{k}={v}" for k, v in options.items())],
        cwd=tmp_path,
        env=environment(SCHEMATHESIS_HOOKS="hooks"),
        capture_output=True,
        text=True,
    )
    print(run.stdout[-300:])
    assert run.returncode == 0, run.stdout


@pytest.mark.parametrize("odd", ["%00", "9" * 30])
def test_no_route_fails_on_a_nul_or_a_vast_number(world, odd):
    for known in ({}, {"challenge": ["hdr"], "track": ["single"], "phase": ["dev"]}):
        for method, path in every_route(world.app, defaultdict(lambda: [odd], known)):
            if odd in path:
                assert world.boss.web.request(method, path).status_code < 500, (method, path)
