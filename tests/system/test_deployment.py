"""The compose file's own commands and environment, and the nginx example, without Docker."""

import json
import os
import re
import socket
import ssl
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import httpx
import pytest

from hdrboard_cli import transfer
from hdrboard_cli.client import Client
from hdrboard_scoring.parallel import ignore_progress
from hdrboard_server.settings import Settings
from hdrboard_server.site import Site
from tests.support.data import zip_of
from tests.support.processes import environment
from tests.support.services import Postgres, find_program, free_ports, public_folder, self_signed
from tests.support.world import API, DEV, PASSWORD, World, eventually

ROOT = Path(__file__).parents[2]
SECRETS = {"POSTGRES_PASSWORD": "0123abcd", "REDIS_PASSWORD": "4567cdef"}

pytestmark = pytest.mark.usefixtures("services")  # so they run with --production only


def compose_config(**variables):
    command = (
        [find_program("docker-compose")]
        if find_program("docker-compose")
        else ["docker", "compose"]
    )
    options = ["--env-file", os.devnull, "--profile", "gpu", "config", "--format", "json"]
    return subprocess.run(
        [*command, *options], cwd=ROOT, env=environment(**variables), capture_output=True, text=True
    )


def test_the_compose_file_has_no_default_secret_and_publishes_one_port():
    for left_out in SECRETS:
        refused = compose_config(**{name: "x" for name in SECRETS if name != left_out})
        assert refused.returncode
        assert left_out in refused.stderr
    services = json.loads(compose_config(**SECRETS).stdout)["services"]
    published = [
        (name, port["host_ip"]) for name in services for port in services[name].get("ports", [])
    ]
    assert published == [("web", "127.0.0.1")]
    assert [name for name in services if "healthcheck" not in services[name]] == ["migrate"]


def test_the_compose_files_commands_make_a_working_site(tmp_path, data):
    with public_folder() as folder, ExitStack() as stack:
        postgres = Postgres(folder / "postgres", SECRETS["POSTGRES_PASSWORD"])
        redis_port, web_port = free_ports(2)
        text = compose_config(**SECRETS).stdout
        for theirs, ours in {
            r"@(postgres|redis):|0\.0\.0\.0(?=\")": lambda m: (
                "@127.0.0.1:" if m[1] else "127.0.0.1"
            ),
            r"\b5432\b": postgres.port,
            r"(?<=: )8000\b|\b6379\b": redis_port,
            r"(?<=[\":])8000\b": web_port,
            r"(?<=\")/data\b": tmp_path / "data",
            r"\$\$": "$",
        }.items():
            text = re.sub(theirs, ours if callable(ours) else str(ours), text)
        services = json.loads(text)["services"]
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

        def launch(name, command):
            variables = environment(PATH=path, **services[name].get("environment", {}))
            log = stack.enter_context((tmp_path / f"{name}.log").open("a"))
            return subprocess.Popen(command, env=variables, stdout=log, stderr=log)

        def is_healthy(name):
            kind, *test = services[name]["healthcheck"]["test"]
            return launch(name, ["sh", "-c", *test] if kind == "CMD-SHELL" else test).wait() == 0

        def up(name, *more):
            assert not is_healthy(name)
            process = launch(name, [*services[name]["command"], *more])
            stack.callback(lambda: (process.terminate(), process.wait(30)))
            eventually(lambda: is_healthy(name))
            return process

        command = postgres.command()
        postgres.command = lambda: [*command, *services["postgres"]["command"][1:]]
        stack.enter_context(closing(postgres)).start()
        postgres.run("CREATE DATABASE hdrboard")  # the image does, for POSTGRES_USER
        assert is_healthy("postgres")
        assert launch("migrate", services["migrate"]["command"]).wait() == 1  # Redis is not up
        up("redis", "--bind", "127.0.0.1")
        assert launch("migrate", services["migrate"]["command"]).wait() == 0
        running = [up("web"), up("worker")]
        running.append(launch("gpu-worker", services["gpu-worker"]["command"]))
        stack.callback(running[-1].kill)

        variables = services["web"]["environment"].items()
        settings = {k.removeprefix("HDRBOARD_").lower(): v for k, v in variables if "HDRBOARD" in k}
        world = World(Site(Settings(**settings)), f"http://127.0.0.1:{web_port}", data, tmp_path)
        stack.callback(world.site.engine.dispose)
        stack.enter_context(world.cleanup)
        world.load(tracks=[{"slug": "single", "baselines": ["denoise"]}])
        scored = world.team("blue").scored(data.validation.zip())
        assert scored["scores"] == data.validation.displayed()
        eventually(lambda: len(world.entries()) == 2)
        for process in running:
            process.terminate()
            assert process.wait(30) == 0

    for name in ("web", "worker"):
        lines = (tmp_path / f"{name}.log").read_text().splitlines()
        events = [json.loads(line) for line in lines if line.startswith("{")]
        assert scored["id"] in [event.get("submission_id") for event in events]
        assert not any(secret in line for secret in SECRETS.values() for line in lines)


@pytest.fixture
def proxied(serve, monkeypatch):
    world = serve()
    with public_folder() as folder:
        certificate, _ = self_signed(folder)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        plain, secure = free_ports(2)
        site = (ROOT / "deploy" / "nginx.conf").read_text()
        for theirs, ours in {
            "127.0.0.1:8000": world.url.removeprefix("http://"),
            "listen 80": f"listen 127.0.0.1:{plain}",
            "listen 443": f"listen 127.0.0.1:{secure}",
            "/etc/ssl/hdrboard": str(folder),
        }.items():
            site = site.replace(theirs, ours)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        paths = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        (folder / "nginx.conf").write_text(
            f"daemon off; pid pid; events {{}} http {{ access_log off; {paths} {site} }}"
        )
        nginx = subprocess.Popen(
            [find_program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
        )
        try:
            eventually((folder / "pid").exists)
            world.url, world.port = f"https://127.0.0.1:{secure}", secure
            world.load()
            yield world
        finally:
            nginx.terminate()
            nginx.wait()


def test_large_uploads_and_tus_pass_through_nginx(proxied, data, tmp_path):
    team = proxied.team("blue")
    archive = zip_of(data.validation.files() | {"model.bin": os.urandom(80_000_000)}, 0)
    (tmp_path / "results.zip").write_bytes(archive)
    with Client(proxied.url, team.token) as client:
        by_tus = transfer.upload(client, DEV, tmp_path / "results.zip", ignore_progress)
    for id in (by_tus, team.submit(archive), team.submit(iter([archive]))):
        assert team.finished(id)["scores"] == data.validation.displayed()

    # A refusal comes before the body, so nginx cannot be holding it back.
    raw = socket.create_connection(("127.0.0.1", proxied.port), timeout=10)
    with ssl.create_default_context().wrap_socket(raw, server_hostname="127.0.0.1") as tls:
        head = f"POST {API}{DEV}/submissions HTTP/1.1\r\nHost: x\r\nContent-Length: 2000000000"
        tls.sendall(f"{head}\r\n\r\nPK".encode())
        assert tls.recv(12) == b"HTTP/1.1 401"


def test_nginx_gives_secure_cookies_https_links_and_each_clients_address(proxied):
    team = proxied.team("blue")
    assert [cookie.secure for cookie in team.web.cookies.jar] == [True]
    page = team.web.post("/challenges/hdr/team/invitation", headers={"Origin": proxied.url})
    assert f'value="{proxied.url}/' in page.text

    def log_in(address, password, claimed):
        with httpx.Client(transport=httpx.HTTPTransport(local_address=address)) as client:
            body, headers = {"name": "blue", "password": password}, {"X-Forwarded-For": claimed}
            return client.post(f"{proxied.url}{API}/tokens", json=body, headers=headers).status_code

    guesses = [log_in("127.0.0.2", "wrong", f"192.0.2.{number}") for number in range(11)]
    assert guesses == [401] * 10 + [429]
    assert log_in("127.0.0.3", PASSWORD, "127.0.0.2") == 201
