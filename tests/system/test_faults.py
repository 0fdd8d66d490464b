"""Real processes are killed and frozen. Every accepted zip still gets exactly one right score."""

import hashlib
import os
import time
from contextlib import closing

import psutil
import pytest

from hdrboard_cli import transfer
from hdrboard_cli.client import Client
from hdrboard_scoring.protocols import Scoring
from hdrboard_server.database import is_postgres
from hdrboard_worker.sandbox import Sandbox
from tests.support.processes import Service, is_running
from tests.support.world import DEV, eventually

CHILD, WORKER = "hdrboard_worker.child", "hdrboard_worker.supervisor"


def open_for_submissions(world):
    world.boss = world.person("boss", organizer=True)
    world.load()
    world.blue = world.team("blue")
    return world


def hold_a_job_running(world, service):
    """Freezes the worker's child, so that the job it gets stays running."""
    child = service.descendant(CHILD)
    child.suspend()
    id = world.blue.submit(world.data.validation.zip())
    eventually(lambda: world.blue.get(f"/submissions/{id}")["status"] == "running")
    return id, child


def assert_scored_once(world, id):
    assert world.blue.finished(id)["scores"] == world.data.validation.displayed()
    assert len(world.boss.get(f"/submissions/{id}/scores")) == 1


def test_killing_the_child_the_worker_and_the_server_in_turn(serve):
    world = open_for_submissions(serve())
    server = world.server

    id, child = hold_a_job_running(world, server)
    child.kill()
    assert_scored_once(world, id)

    id, child = hold_a_job_running(world, server)
    server.descendant(WORKER).kill()
    child.resume()
    assert_scored_once(world, id)

    id, child = hold_a_job_running(world, server)
    just_accepted = world.blue.submit(world.data.validation.zip())
    worker = server.descendant(WORKER)
    server.kill()
    eventually(lambda: not is_running(worker))
    child.resume()
    (world.site.settings.data / "broker.sqlite3").unlink(missing_ok=True)
    server.start()
    assert_scored_once(world, id)
    assert_scored_once(world, just_accepted)


def test_a_frozen_worker_loses_its_job_and_a_stopped_one_hands_it_back(serve, tmp_path):
    world = open_for_submissions(serve("--no-worker"))

    def start_worker(name):
        worker = Service(tmp_path / f"{name}.log", "worker", **world.server.settings)
        return world.cleanup.enter_context(closing(worker))

    frozen = start_worker("frozen")
    id, child = hold_a_job_running(world, frozen)
    with world.site.engine.connect() as connection:
        if not is_postgres(connection):  # which ends a frozen writer's transaction by itself
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        frozen.process.suspend()
    successor = start_worker("successor")
    assert_scored_once(world, id)
    child.resume()
    frozen.process.resume()
    frozen.process.terminate()
    assert frozen.process.wait(20) == 0
    assert_scored_once(world, id)

    id, child = hold_a_job_running(world, successor)
    successor.process.terminate()
    assert successor.process.wait(20) == 0
    assert world.blue.get(f"/submissions/{id}")["status"] == "queued"
    assert not is_running(child)


def test_the_child_is_given_no_credentials(monkeypatch):
    for name in ("HDRBOARD_DATABASE_URL", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD"):
        monkeypatch.setenv(name, "a secret")
    with closing(Sandbox(tick_seconds=1)) as sandbox:
        assert "a secret" not in psutil.Process(sandbox._process.pid).environ().values()


def test_a_stopping_server_finishes_the_upload_under_way(serve):
    world = open_for_submissions(serve("--no-worker"))

    def slowly():
        yield b"first"
        eventually(lambda: list(world.site.storage.scratch.root.iterdir()))
        world.server.process.terminate()
        time.sleep(1)
        yield b"second"

    assert world.blue.send(slowly()).status_code == 202
    assert world.server.process.wait(20) == 0


def test_a_hung_child_is_replaced(tmp_path):
    os.mkfifo(tmp_path / "manifest.json")  # reading it blocks for ever
    arguments = {
        "files": [""],
        "output": "",
        "truth": str(tmp_path),
        "scoring": vars(Scoring.of()),
        "threads": 1,
    }
    with closing(Sandbox(tick_seconds=0.05)) as sandbox:
        hung = sandbox._process
        reply = sandbox.run(
            {"operation": "score", "arguments": arguments}, lambda *_: True, 2, lambda: False
        )
        assert reply == {"error": "The child made no progress for 2 s."}
        assert (hung.poll(), sandbox._process.poll()) == (-9, None)


def test_an_upload_outlasts_a_killed_server_and_a_killed_client(serve, tmp_path, monkeypatch):
    world = open_for_submissions(serve("--no-worker"))
    monkeypatch.setattr(transfer, "_PIECE_BYTES", 1_000_000)
    archive = tmp_path / "results.zip"
    archive.write_bytes(os.urandom(5_000_000))
    sent = []

    def progress(done, total):
        sent.append(done)
        if len(sent) == 2:
            world.server.kill()
            world.server.start()
        if len(sent) == 4:
            raise KeyboardInterrupt

    with Client(world.url, world.blue.token) as client:
        with pytest.raises(KeyboardInterrupt):
            transfer.upload(client, DEV, archive, progress)
        id = transfer.upload(client, DEV, archive, progress)
        assert transfer.upload(client, DEV, archive, progress) == id  # as it is still queued
    assert sent.count(1_000_000) == 1
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    assert world.blue.get(f"/submissions/{id}")["sha256"] == digest


def test_a_damaged_broker_mends_itself(embedded, serve, tmp_path):
    world = open_for_submissions(serve("--no-worker"))
    worker = Service(tmp_path / "worker.log", "worker", **world.server.settings)
    world.cleanup.callback(worker.close)
    assert_scored_once(world, world.blue.submit(world.data.validation.zip()))
    broker = world.site.settings.data / "broker.sqlite3"
    for damage in (lambda: broker.write_bytes(b"not a database" * 999), broker.unlink):
        damage()
        worker.printed("Unrecoverable")
        assert_scored_once(world, world.blue.submit(world.data.validation.zip()))
    time.sleep(1)  # for Celery to start again
    worker.process.terminate()
    assert worker.process.wait(20) == 0
