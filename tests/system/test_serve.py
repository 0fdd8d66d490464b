"""`hdrboard serve` and the commands around it, used as the manual says."""

import json
import os
import re
import signal
import stat
import subprocess
from contextlib import closing

import httpx
import pytest

from tests.support.data import write_files
from tests.support.processes import Service, hdrboard, is_running
from tests.support.services import as_environment
from tests.support.world import API, CHALLENGE, DEV, PASSWORD, eventually

ON_SINGLE = ("--challenge", "hdr", "--track", "single")


def test_a_real_entrants_zip_sent_with_curl_shows_on_the_page(serve, ntire):
    world = serve()
    site = world.server.settings
    challenge = world.write_challenge(splits={"validation": str(ntire / "dataset")})
    assert hdrboard("challenge", "load", challenge, **site).returncode == 0
    token = hdrboard("user", "add", "gsa", "--email", "gsa@example.org", **site).stdout.split()[-1]

    def curl(path, *options):
        command = ["curl", "-sS", "--fail-with-body", "-H", f"Authorization: Bearer {token}"]
        return json.loads(subprocess.check_output([*command, *options, world.url + API + path]))

    curl(f"{CHALLENGE}/teams", "-H", "Content-Type: application/json", "-d", '{"name": "GSANet"}')
    accepted = curl(f"{DEV}/submissions", "--data-binary", f"@{ntire}/submissions/gsanet.zip")
    scores = eventually(lambda: curl(f"/submissions/{accepted['id']}")["scores"])
    assert scores == {"psnr_mu": 35.018, "psnr": 32.699}
    assert re.search(
        r"GSANet.*>35\.018\s.*>32\.699\s", world.anonymous.web.get(DEV).text, re.DOTALL
    )


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_is_left_behind(serve, ending):
    server = serve().server
    family = [
        server.descendant("hdrboard_worker.child"),
        server.descendant("hdrboard_worker.supervisor"),
    ]
    assert {each.laddr.ip for each in server.process.net_connections()} == {"127.0.0.1"}
    os.killpg(server.process.pid, ending)  # as a terminal does
    status = server.process.wait(20)
    if ending == signal.SIGKILL:
        eventually(lambda: not any(map(is_running, family)), 10)
    else:
        assert (status, any(map(is_running, family))) == (0, False)
        assert "Traceback" not in server.log.read_text()


def test_mistakes_on_the_server_get_a_sentence(empty_world, stack, tmp_path):
    site = as_environment(stack | {"data": empty_world.site.settings.data})
    (tmp_path / "bad.yaml").write_text("slug: a\ntraks: []")
    for run, status, words in [
        (
            hdrboard("serve", "--port", empty_world.url.rpartition(":")[2], **site),
            1,
            "Cannot listen",
        ),
        (
            hdrboard("serve", HDRBOARD_MAX_ARCHIVE_SIZE="lots", **site),
            2,
            "HDRBOARD_MAX_ARCHIVE_SIZE: ",
        ),
        (hdrboard("challenge", "load", tmp_path / "bad.yaml", **site), 2, "Line 2, traks"),
        (hdrboard("leaderboard", *ON_SINGLE, HDRBOARD_URL="http://localhost:8o"), 2, "looks like"),
        (hdrboard("user", "reset", "nobody", **site), 2, "no account called"),
    ]:
        assert (run.returncode, words in run.stderr, "Traceback" in run.stderr) == (
            status,
            True,
            False,
        )


def test_resetting_and_promoting_an_account(empty_world, stack):
    site, person = (
        as_environment(stack | {"data": empty_world.site.settings.data}),
        empty_world.person("blue"),
    )
    hdrboard("user", "promote", "blue", **site)
    assert person.get("/me")["is_organizer"]
    password = hdrboard("user", "reset", "blue", **site).stdout.split()[-1]
    assert person.api.get("/me").status_code == 401
    assert empty_world.anonymous.post("/tokens", name="blue", password=password).status_code == 201


def test_a_teams_day_in_the_terminal(serve, data, tmp_path):
    world = serve()
    world.load()
    team, home = world.team("blue", "[bold]Blue"), {"XDG_CONFIG_HOME": tmp_path, "HOME": tmp_path}

    def run(*arguments, phase="dev", **options):
        return hdrboard(
            *arguments, *ON_SINGLE, *(["--phase", phase] if phase else []), **home, **options
        )

    assert "hdrboard login" in run("leaderboard").stderr
    assert "as blue" in hdrboard("login", world.url, input=f"blue\n{PASSWORD}\n", **home).stdout
    (saved,) = tmp_path.rglob("login.json")
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    assert "Several phases are open" in run("leaderboard", phase=None).stderr

    (offer,) = team.get(f"{DEV}/downloads")
    inputs = team.api.get(offer["path"].removeprefix(API)).content
    write_files(
        tmp_path / "in", {f"{offer['file_name']}.{offer['sha256'][:8]}.partial": inputs[:99]}
    )
    assert run("download", "--to", tmp_path / "in").returncode == 0
    assert [path.read_bytes() for path in (tmp_path / "in").iterdir()] == [inputs]

    folder = write_files(
        tmp_path / "out", data.validation.files() | {"secret-model.pt": b"weights"}
    )
    assert "All 3 images are valid" in run("validate", folder).stdout
    refused = run("submit", folder, phase="final")
    assert (refused.returncode, "phase “dev”" in refused.stderr) == (2, True)
    assert world.stored("archives") == []

    score = f"{data.validation.expected()['psnr_mu']:.3f}"
    assert f"PSNR-µ {score} dB" in run("submit", folder).stdout
    assert b"secret-model" not in world.content(world.stored("archives")[0])
    assert re.search(rf"1 +\[bold\]Blue +{score} \(1\)", run("leaderboard").stdout)

    (tmp_path / "final.zip").write_bytes(data.test.zip())
    assert "scores are hidden" in run("submit", tmp_path / "final.zip", phase="final").stdout
    same_server_by_another_name = world.url.replace("127.0.0.1", "localhost")
    assert "Log in" in run("submit", folder, HDRBOARD_URL=same_server_by_another_name).stderr


def test_the_demo(tmp_path):
    with closing(Service(tmp_path / "log", "demo", "--port", 0, TMPDIR=tmp_path)) as demo:
        url = demo.printed(r"Open (\S+)/challenges/demo")[1]

        def names(track, reference):
            board = f"{url}{API}/challenges/demo/tracks/{track}/phases/development/leaderboard"
            entries = httpx.get(board).json()["entries"]
            return [entry["team"] for entry in entries if entry["reference"] == reference]

        assert (names("single", False)[0], names("multi", False)[0]) == ("Bilateral", "Patchwork")
        eventually(lambda: len(names("multi", True)) == 3, 120)
        assert sorted(names("multi", True)) == ["compact-multi", "merge", "no-processing"]
        assert sorted(names("single", True)) == ["compact-single", "denoise", "no-processing"]
        login = {"name": "organizer", "password": demo.printed(r"organizer +(\S+)")[1]}
        assert httpx.post(f"{url}{API}/tokens", json=login).status_code == 201
        demo.process.send_signal(signal.SIGINT)
        assert demo.process.wait(20) == 0
    assert [path.name for path in tmp_path.iterdir()] == ["log"]


@pytest.mark.parametrize("own_workers", [True, False], ids=["serve", "worker --queues cpu,gpu"])
def test_a_stuck_baseline_holds_up_no_team(serve, data, tmp_path, own_workers):
    world = serve(*([] if own_workers else ["--no-worker"]))
    parent = world.server
    if not own_workers:
        parent = Service(tmp_path / "log", "worker", "--queues", "cpu,gpu", **parent.settings)
        world.cleanup.callback(parent.close)
    world.load(tracks=[{"slug": "single", "baselines": ["denoise"]}])

    def running_baseline():
        return next((each for each in parent.process.children(True) if each.nice() >= 10), None)

    child = eventually(running_baseline)
    child.suspend()
    assert world.team("blue").scored(data.validation.zip())["status"] == "scored"
    assert [entry["team"] for entry in world.entries()] == ["Blue"]
    child.resume()
    eventually(lambda: len(world.entries()) == 2)
