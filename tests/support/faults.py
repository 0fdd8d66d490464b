"""Each fault takes a `Chaos`, does its damage, and returns once the damage has ended."""

import socket
import sqlite3
import time
from contextlib import closing, suppress
from urllib.parse import urlsplit

from tests.support.world import API, DEV


def kill_the_web_server_mid_upload(chaos):
    web, team = chaos.random.choice(chaos.cluster.webs), chaos.teams[0]
    head = f"POST {API}{DEV}/submissions HTTP/1.1\r\nHost: x\r\nContent-Length: 9000000\r\n"
    with socket.create_connection(("127.0.0.1", urlsplit(web.url).port)) as connection:
        connection.sendall(f"{head}Authorization: Bearer {team.token}\r\n\r\n".encode())
        connection.sendall(bytes(1_000_000))
        time.sleep(chaos.random.uniform(0.05, 0.5))
        web.kill()
    web.start()


def kill_the_web_server_after_a_202(chaos):
    web = chaos.random.choice(chaos.cluster.webs)
    chaos.send(chaos.prepare("valid"), web)
    web.kill()
    web.start()


def kill_a_worker_mid_job(chaos):
    worker = chaos.busy_worker()
    worker.close()
    worker.start()  # as its service manager would


def freeze_a_worker_mid_job(chaos):
    worker = chaos.busy_worker().process
    worker.suspend()
    chaos.pause()
    worker.resume()


def duplicate_messages(chaos):
    for _ in range(50):
        chaos.world.site.broker.wake()


def send_a_file_that_crashes_the_decoder(chaos):
    chaos.send(chaos.prepare("crash"))


def send_a_file_that_hangs_the_decoder(chaos):
    chaos.send(chaos.prepare("hang"))


def fill_the_disk(chaos):
    with (filler := chaos.cluster.disk / "filler").open("wb", buffering=0) as file:
        deadline = time.monotonic() + chaos.duration()
        while time.monotonic() < deadline:  # taking up whatever is freed meanwhile
            with suppress(OSError):
                while file.write(bytes(1 << 20)):
                    pass
            time.sleep(0.05)
    filler.unlink()


def restart_redis(chaos):
    _restart(chaos, chaos.cluster.services.redis)


def flush_redis(chaos):
    for _ in range(10):
        chaos.cluster.services.redis.run("FLUSHALL")
        time.sleep(0.1)


def crash_postgres(chaos):
    _restart(chaos, chaos.cluster.services.postgres)


def cut_off_s3(chaos):
    """It takes connections and never answers, which is worse than refusing them."""
    chaos.cluster.services.s3.process.suspend()
    try:
        chaos.pause()
    finally:
        chaos.cluster.services.s3.process.resume()


def damage_the_broker_file(chaos):
    (chaos.world.site.settings.data / "broker.sqlite3").write_bytes(b"not a database" * 999)


def lock_the_database(chaos):
    path = chaos.world.site.settings.data / "hdrboard.sqlite3"
    with closing(sqlite3.connect(path, timeout=60)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        chaos.pause()


def take_the_files_away(chaos):
    files = chaos.world.site.storage.root
    away = files.rename(files.with_name("away"))
    chaos.pause()
    away.rename(files)


def _restart(chaos, daemon):
    daemon.close()
    chaos.pause()
    daemon.start()


ANYWHERE = [
    kill_the_web_server_mid_upload,
    kill_the_web_server_after_a_202,
    kill_a_worker_mid_job,
    freeze_a_worker_mid_job,
    duplicate_messages,
    send_a_file_that_crashes_the_decoder,
]
IN_PRODUCTION = [restart_redis, flush_redis, crash_postgres, cut_off_s3]
EMBEDDED = [damage_the_broker_file, lock_the_database, take_the_files_away]
