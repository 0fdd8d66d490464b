"""Real PostgreSQL, Redis and S3 (SeaweedFS) servers, on loopback, in a folder of their own."""

import itertools
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import psutil
import psycopg
import redis
from obstore.exceptions import BaseError
from obstore.store import S3Store

from tests.support.world import eventually

BUCKET = "hdrboard"


def find_program(name):
    """Debian keeps its servers off the path of an ordinary user."""
    folders = [
        os.environ["PATH"],
        "/usr/sbin",
        *map(str, Path("/usr/lib/postgresql").glob("*/bin")),
    ]
    return shutil.which(name, path=os.pathsep.join(folders))


def missing_programs():
    return [name for name in ("postgres", "redis-server", "weed") if not find_program(name)]


def free_ports(count):
    with ExitStack() as stack:
        listeners = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [listener.getsockname()[1] for listener in listeners]


def self_signed(folder):
    """A certificate for 127.0.0.1, and its key."""
    certificate, key = folder / "fullchain.pem", folder / "privkey.pem"
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test",
         "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate],
        check=True, capture_output=True,
    )  # fmt: skip
    return certificate, key


class Daemon:
    user = None

    def __init__(self, folder):
        self.folder, self.password, self.process = folder, secrets.token_hex(8), None
        (self.port,) = free_ports(1)
        folder.mkdir()

    def start(self):
        with (self.folder.with_suffix(".log")).open("a") as log:
            self.process = psutil.Popen(
                list(map(str, self.command())), stdout=log, stderr=log, cwd=self.folder,
                user=self.user, start_new_session=True,
            )  # fmt: skip
        self.wait_until_ready()

    def wait_until_ready(self):
        def is_ready():
            assert self.process.poll() is None, self.folder.with_suffix(".log").read_text()[-2000:]
            with suppress(psycopg.Error, redis.RedisError, httpx.HTTPError, BaseError):
                return self.answers()

        eventually(is_ready, 120)

    def close(self):
        if self.process and self.process.poll() is None:
            children = self.process.children(recursive=True)
            for process in (self.process, *children):
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            self.process.wait()


class Postgres(Daemon):
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root

    def __init__(self, folder, password=None):
        super().__init__(folder)
        self.password = password or self.password
        (folder / "password").write_text(self.password)
        if self.user:
            shutil.chown(folder, self.user)
        initdb = [Path(find_program("postgres")).resolve().with_name("initdb"), "--no-sync", "data"]
        options = ["-U", "hdrboard", "-A", "scram-sha-256", "--pwfile", "password", "-E", "UTF8"]
        subprocess.run(
            [*initdb, *options], cwd=folder, user=self.user, check=True, capture_output=True
        )

    def command(self):
        # A time zone far from UTC shows any time that is stored in the session's.
        settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "timezone=Asia/Tokyo"]
        settings.append("recovery_init_sync_method=syncfs")  # not each file of every test's site
        return [
            find_program("postgres"),
            "-D",
            "data",
            "-p",
            self.port,
            *(f"--{s}" for s in settings),
        ]

    def url(self, database):
        return f"postgresql://hdrboard:{self.password}@127.0.0.1:{self.port}/{database}"

    def run(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            return connection.execute(statement)

    def answers(self):
        return self.run("SELECT 1")

    def close(self):
        """As in a crash: the next start has to recover from the log."""
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait()


class Redis(Daemon):
    def command(self):
        options = ["--bind", "127.0.0.1", "--port", self.port, "--requirepass", self.password]
        return [find_program("redis-server"), *options, "--save", "", "--databases", 4096]

    def url(self, database=0):
        return f"redis://:{self.password}@127.0.0.1:{self.port}/{database}"

    def run(self, *command):
        with redis.Redis.from_url(self.url()) as client:
            return client.execute_command(*command)

    def answers(self):
        return self.run("PING")


class S3(Daemon):
    def command(self):
        key = {"accessKey": "hdrboard", "secretKey": self.password}
        identity = {
            "name": "hdrboard",
            "credentials": [key],
            "actions": ["Admin", "Read", "Write", "List"],
        }
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        names = ["master.port", "volume.port", "filer.port"]
        names += [f"{name}.grpc" for name in (*names, "s3.port")]
        self.ports = dict(zip(names, free_ports(len(names)), strict=True)) | {"s3.port": self.port}
        return [
            find_program("weed"), "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
            "-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-master.telemetry=false",
            "-master.volumeSizeLimitMB=4000", "-volume.max=50", "-master.electionTimeout=1s",
            *(f"-{name}={port}" for name, port in self.ports.items()),
        ]  # fmt: skip

    def answers(self):
        """The filer makes a bucket for a file's path, and takes a file once a volume is ready."""
        path = f"http://127.0.0.1:{self.ports['filer.port']}/buckets/{BUCKET}/ready"
        httpx.put(path, content=b"ready" * 999, timeout=20).raise_for_status()
        keys = {"access_key_id": "hdrboard", "secret_access_key": self.password}
        endpoint, options = f"http://127.0.0.1:{self.port}", {"allow_http": True}
        return S3Store(BUCKET, endpoint=endpoint, client_options=options, **keys).put("ready", b"!")


class Services:
    def __init__(self, postgres, redis, s3):
        self.postgres, self.redis, self.s3 = postgres, redis, s3
        self._numbers = itertools.count(1)

    def new_site(self):
        """The settings of an empty site that shares nothing with the others."""
        number = next(self._numbers)
        self.postgres.run(f"CREATE DATABASE site{number}")
        return {
            "database_url": self.postgres.url(f"site{number}"),
            "redis_url": self.redis.url(number),
            "s3_url": f"s3://{BUCKET}/site{number}",
            "s3_endpoint": f"http://127.0.0.1:{self.s3.port}",
            "s3_access_key": "hdrboard",
            "s3_secret_key": self.s3.password,
        }


@contextmanager
def public_folder():
    """One that PostgreSQL's and nginx's own users can enter, which pytest's are not."""
    with TemporaryDirectory(prefix="hdrboard-services-") as name:
        Path(name).chmod(0o755)
        yield Path(name)


@contextmanager
def running_services():
    with public_folder() as folder, ExitStack() as stack:
        daemons = [kind(folder / kind.__name__.lower()) for kind in (Postgres, Redis, S3)]
        for daemon in daemons:
            stack.enter_context(closing(daemon)).start()
        yield Services(*daemons)


def as_environment(settings):
    return {f"HDRBOARD_{name.upper()}": value for name, value in settings.items()}
