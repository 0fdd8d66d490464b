import fcntl
import os
import shutil
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor

import pytest
from limits import parse
from prometheus_client.parser import text_string_to_metric_families
from pydantic import ValidationError

from hdrboard_server.database import CONNECTIONS
from hdrboard_server.errors import TooMany
from hdrboard_server.jobs.broker import RedisBroker
from hdrboard_server.settings import Settings
from hdrboard_server.storage.cache import FolderCache
from hdrboard_server.storage.scratch import Scratch, locked
from hdrboard_server.throttle import Throttle
from tests.support.services import free_ports, self_signed
from tests.support.world import API, CHALLENGE, DEV, eventually


@pytest.mark.parametrize("settings", [{}, {"metrics_token": "s3cret"}])
def test_metrics_need_their_token(world, data, settings):
    client = world.client("")
    for header in ({}, {"Authorization": "Bearer"}, world.boss.authorization):
        assert client.get("/metrics", headers=header).status_code == 401
    world.team("blue").submit(data.validation.zip())
    client.get("/reset/a-secret")
    answer = client.get("/metrics", headers={"Authorization": "Bearer s3cret"})
    assert answer.is_success == bool(settings)
    if settings:
        families = text_string_to_metric_families(answer.text)
        values = {(s.name, *s.labels.values()): s.value for each in families for s in each.samples}
        assert values["hdrboard_jobs", "cpu", "queued"] == 1
        assert values["hdrboard_oldest_job_seconds", "cpu"] > 0
        assert values["hdrboard_workers", "cpu"] == 0
        assert values["hdrboard_request_seconds_count", "GET", "/reset/{secret}", "410"] == 1
        assert "a-secret" not in answer.text


def test_while_storage_is_out_nothing_is_accepted_spent_or_failed(world, data, monkeypatch):
    monkeypatch.setattr("hdrboard_server.jobs.service.MAX_FAILURES", 1)
    world.site.settings.lease_seconds = 0.4
    team, client = world.team("blue"), world.client("")
    waiting = team.submit(data.validation.zip())
    assert client.get("/readyz").status_code == 200

    files = world.site.settings.data / "files"
    away = files.rename(world.folder / "away")
    refused = team.send(data.validation.zip())
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "10")
    assert [client.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
    world.work()
    assert [each["status"] for each in team.get(f"{DEV}/submissions")["items"]] == ["queued"]
    away.rename(files)
    eventually(lambda: world.work() or team.get(f"/submissions/{waiting}")["status"] == "scored")


@pytest.mark.parametrize("settings", [{"metrics_token": "s3cret"}])
def test_while_postgres_is_down_pages_say_so_and_then_all_goes_on(world, services):
    services.postgres.close()
    try:
        answers = [
            world.client("").get(path) for path in ("/", f"{API}{DEV}/leaderboard", "/readyz")
        ]
        metrics = world.client("").get("/metrics", headers={"Authorization": "Bearer s3cret"})
    finally:
        services.postgres.start()
    assert 'status="503"' in metrics.text
    assert [answer.status_code for answer in answers] == [503] * 3
    assert "database is unavailable" in answers[0].text
    assert world.entries() == []


def test_a_crowd_larger_than_the_pools_is_served(world):
    world.team("blue")
    paths = [f"{DEV}/leaderboard", f"{API}{DEV}/leaderboard", CHALLENGE] * 50
    client = world.client("")
    with ThreadPoolExecutor(100) as crowd:
        assert set(crowd.map(lambda path: client.get(path).status_code, paths)) == {200}
    assert world.site.engine.pool.checkedin() <= CONNECTIONS


@pytest.mark.parametrize(
    ("range_", "status", "part"),
    [
        ("bytes=2-5", 206, slice(2, 6)),
        ("bytes=7-", 206, slice(7, None)),
        ("bytes=-3", 206, slice(7, None)),
        ("bytes=4-99", 206, slice(4, None)),
        ("bytes=0-1,4-5", 200, slice(None)),
        ("bytes=10-", 416, None),
    ],
)
def test_downloads_take_a_range(world, range_, status, part):
    path = f"/submissions/{world.team('blue').submit(b'0123456789')}/archive"
    answer = world.boss.api.get(path, headers={"Range": range_})
    assert answer.status_code == status
    assert part is None or answer.content == b"0123456789"[part]
    assert (
        world.boss.api.get(path, headers={"Range": range_, "If-Range": '"old"'}).status_code == 200
    )


def test_replicas_count_attempts_together_and_alone_without_redis(services):
    url, limit = services.new_site()["redis_url"], parse("2 per hour")
    unreachable = Throttle(f"redis://127.0.0.1:{free_ports(1)[0]}")
    for first, second in ((Throttle(url), Throttle(url)), (unreachable, unreachable)):
        first.count(limit, "key")
        second.count(limit, "key")
        with pytest.raises(TooMany):
            first.count(limit, "key")


def test_the_cache_keeps_to_its_size_but_drops_nothing_in_use(tmp_path):
    cache, fetched = FolderCache(tmp_path / "cache", 250, Scratch(tmp_path / "scratch")), []

    def cached():
        return sorted(path.name for path in (tmp_path / "cache").iterdir())

    def holding(name, size=100):
        def fill(folder):
            fetched.append(name)
            (folder / "file").write_bytes(bytes(size))

        return cache.holding(name, lambda: size, fill)

    for age, name in enumerate("abac", start=1):
        with holding(name) as folder:
            os.utime(folder, (age, age))
    assert (fetched, cached()) == (["a", "b", "c"], ["a", "c"])
    with holding("a") as in_use, holding("large", 999) as large:
        assert [(each / "file").stat().st_size for each in (in_use, large)] == [100, 999]
    assert cached() == ["a"]


@pytest.mark.parametrize("frozen_while", ["fetching", "evicting"])
def test_a_frozen_user_of_the_cache_holds_up_no_other(tmp_path, frozen_while):
    cache = FolderCache(tmp_path / "cache", 250, Scratch(tmp_path / "scratch"))

    def fill(folder):
        (folder / "file").write_text("truth")

    def read(fill=fill):
        with cache.holding("a", lambda: 5, fill) as folder:
            return (folder / "file").read_text()

    def let_another_read():
        assert other.submit(read).result(timeout=10) == "truth"

    def fill_late(folder):
        let_another_read()
        fill(folder)

    with ThreadPoolExecutor(1) as other:
        if frozen_while == "fetching":
            assert read(fill_late) == "truth"
        else:
            read()
            with locked(tmp_path / "cache" / "a", fcntl.LOCK_EX):
                let_another_read()
    assert read(lambda _: pytest.fail("It was not kept.")) == "truth"
    assert not any((tmp_path / "scratch").iterdir())


def test_ground_truth_is_fetched_from_s3_once(world, data, services):
    team = world.team("blue")
    team.scored(data.validation.zip())
    world.site.storage.remove_folder("truth")
    assert team.scored(data.validation.zip())["status"] == "scored"
    world.load()
    shutil.rmtree(world.site.settings.data / "files" / "cache")
    assert team.scored(data.validation.zip())["status"] == "scored"


@pytest.mark.parametrize("is_lost", [False, True])
def test_damaged_ground_truth_gives_no_score_until_it_is_mended(world, data, is_lost):
    world.site.settings.lease_seconds, team = 8, world.team("blue")
    keys = [key for key in world.stored("truth") if key.endswith("/0.npy")]
    for key in keys:
        world.site.storage.write(key, world.content(key)[:-9] + bytes(9))
        if is_lost:
            world.site.storage.remove(key)
    id = team.submit(data.validation.zip())
    world.work()
    assert team.get(f"/submissions/{id}")["status"] == "queued"
    world.load()
    eventually(lambda: world.work() or team.get(f"/submissions/{id}")["status"] == "scored")
    assert team.finished(id)["scores"] == data.validation.displayed()


def test_a_damaged_archive_is_not_blamed_on_the_team(world, data, monkeypatch):
    monkeypatch.setattr("hdrboard_server.jobs.service.MAX_FAILURES", 1)
    id = (team := world.team("blue")).submit(data.validation.zip())
    world.site.storage.write(world.stored("archives")[0], b"rot")
    world.work()
    assert team.finished(id)["status"] == "failed"


def test_downloads_that_wait_for_s3_hold_up_no_page(world, services):
    path = f"/submissions/{world.team('blue').submit(b'zip')}/archive"
    with ThreadPoolExecutor(50) as pool:
        services.s3.process.suspend()
        try:
            downloads = [pool.submit(world.boss.api.get, path) for _ in range(50)]
            eventually(lambda: world.app.state.limits.sending.statistics().tasks_waiting > 30, 15)
            assert world.boss.get(CHALLENGE)
        finally:
            services.s3.process.resume()
    assert {each.result().content for each in downloads} == {b"zip"}


@pytest.mark.parametrize(
    "setting",
    [
        {"database_url": "mysql://host/db"},
        {"database_url": "postgresql://user:p@ss@host/db"},
        {"redis_url": "redis://:pa/ss@host"},
        {"redis_url": "redis://host:99999"},
        {"redis_url": "redis://host/hdrboard"},
        {"s3_url": "bucket"},
        {"s3_url": "s3://bucket//prefix"},
    ],
)
def test_a_mistyped_address_is_refused(setting):
    with pytest.raises(ValidationError):
        Settings(**setting)


def test_redis_gets_no_password_over_a_certificate_that_is_not_trusted(services, tmp_path):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*self_signed(tmp_path))
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:
        url = Settings(
            redis_url=f"rediss://:secret@127.0.0.1:{listener.getsockname()[1]}"
        ).redis_url
        woken = pool.submit(RedisBroker(url.get_secret_value()).wake)
        with listener.accept()[0] as connection, pytest.raises(ssl.SSLError, match="UNKNOWN_CA"):
            context.wrap_socket(connection, server_side=True).close()
        assert not woken.result()
