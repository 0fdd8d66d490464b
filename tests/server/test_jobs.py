"""Leases, tried one step at a time. tests/system kills real processes."""

import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest
import redis

from hdrboard_server import housekeeping
from hdrboard_server.jobs import service as jobs
from hdrboard_server.jobs.monitoring import progress_of
from tests.support.world import DEV

LONG, EXPIRED = timedelta(hours=1), timedelta(seconds=-1)


@pytest.fixture
def db(world):
    with world.site.session() as db:
        yield db


@pytest.fixture
def team(world, data):
    world.load(dev={"total": 1})
    team = world.team("blue")
    team.path = f"/submissions/{team.submit(data.validation.zip())}"
    return team


def messages(world):
    if url := world.site.settings.redis_url.get_secret_value():
        with redis.Redis.from_url(url) as client:
            return client.llen("cpu")
    with closing(sqlite3.connect(world.site.settings.data / "broker.sqlite3")) as broker:
        return broker.execute("SELECT count(*) FROM kombu_message").fetchone()[0]


def test_a_job_has_one_owner_while_its_lease_lasts(world, team, db):
    claim = jobs.claim_next(db, "cpu", "a", LONG)
    housekeeping.sweep(world.site)
    assert jobs.claim_next(db, "cpu", "b", LONG) is None
    assert jobs.heartbeat(db, claim, LONG, 2, 3)
    assert team.get(team.path)["progress"] == {"place": None, "images_done": 2, "images_total": 3}


def test_a_worker_that_lost_its_lease_changes_nothing(world, team, db):
    frozen = jobs.claim_next(db, "cpu", "a", EXPIRED)
    housekeeping.sweep(world.site)
    successor = jobs.claim_next(db, "cpu", "b", LONG)
    assert not jobs.heartbeat(db, frozen, LONG, 1, 3)
    jobs.complete(db, frozen, lambda job: pytest.fail("a stale result was recorded"))
    jobs.refuse(db, frozen, ["stale"])
    jobs.release(db, frozen)
    assert team.get(team.path)["status"] == "running"
    assert jobs.heartbeat(db, successor, LONG, 1, 3)


def test_cancelling_stops_a_running_job(team, db):
    claim = jobs.claim_next(db, "cpu", "a", LONG)
    team.post(f"{team.path}/cancel").raise_for_status()
    assert not jobs.heartbeat(db, claim, LONG, 1, 3)
    jobs.complete(db, claim, lambda job: pytest.fail("a cancelled job was recorded"))
    assert team.get(team.path)["status"] == "cancelled"


def test_a_job_that_keeps_failing_ends_costs_no_quota_and_can_be_retried(world, team, db):
    for _ in range(jobs.MAX_FAILURES):
        assert team.get(team.path)["status"] == "queued"
        jobs.claim_next(db, "cpu", "a", EXPIRED)
        housekeeping.sweep(world.site)
    failed = team.get(team.path)
    assert failed["status"] == "failed"
    assert "used no quota" in failed["problems"][0]
    assert team.get(f"{DEV}/quota")["total"] == 1

    world.boss.post(f"{team.path}/retry").raise_for_status()
    world.work()
    assert team.get(team.path)["status"] == "scored"


def test_shutdowns_are_not_failures(team, db):
    for _ in range(jobs.MAX_FAILURES + 1):
        jobs.release(db, jobs.claim_next(db, "cpu", "a", LONG))
    assert team.get(team.path)["status"] == "queued"


def test_a_fault_in_storage_is_not_blamed_on_the_team(world, team, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_FAILURES", 1)
    world.site.storage.remove(world.stored("archives")[0])
    world.work()
    submission = team.get(team.path)
    assert submission["status"] == "failed"
    assert str(world.site.settings.data) not in str(submission)


def test_a_burst_and_a_rescore_do_not_starve_other_teams(world, data, db):
    def take():
        claim = jobs.claim_next(db, "cpu", "a", LONG)
        return claim, world.boss.get(f"/submissions/{claim.submission_id}")["team"][0]

    early, burst, late, later = map(world.team, ("early", "burst", "late", "zed"))
    for _ in range(3):
        early.scored(data.validation.zip())
    world.load(splits={"validation": str(data.corrected.path)})
    for _ in range(6):
        burst.submit(b"zip")
    for _ in range(2):
        jobs.refuse(db, take()[0], ["invalid"])
    running, _ = take()
    first, *_ = late.submit(b"zip"), late.submit(b"zip"), later.submit(b"zip")
    assert late.get(f"/submissions/{first}")["progress"]["place"] == 2
    jobs.refuse(db, running, ["invalid"])
    assert "".join(take()[1] for _ in range(9)) == "BLZBLBEEE"


def test_a_paused_burst_waits_for_its_worker_alone_and_keeps_its_turns(world, db):
    burst = world.team("burst")
    for _ in range(4):
        burst.submit(b"zip")
    while claim := jobs.claim_next(db, "cpu", "sick", LONG):
        jobs.release(db, claim, pause=LONG)
    other = world.team("red").submit(b"zip")
    assert [jobs.claim_next(db, "cpu", "well", LONG).submission_id for _ in range(2)][1] == other


def test_a_job_that_fails_twice_lets_the_others_by(world, team, db):
    other = world.team("red").submit(b"zip")
    for _ in range(2):
        claim = jobs.claim_next(db, "cpu", "a", LONG)
        assert claim.submission_id != other
        jobs.fail(db, claim)
    assert jobs.claim_next(db, "cpu", "a", LONG).submission_id == other


def test_old_messages_are_pruned(world, monkeypatch):
    monkeypatch.setattr("hdrboard_server.jobs.broker._KEPT_MESSAGES", 2)
    for _ in range(5):
        world.site.broker.wake()
    housekeeping.tidy(world.site)
    assert messages(world) == 2


def test_a_job_that_ends_while_a_page_is_built_keeps_the_page_polling(world, team, monkeypatch):
    def progress_after_the_job_ends(*arguments):
        world.work()
        return progress_of(*arguments)

    monkeypatch.setattr(
        "hdrboard_server.submissions.views.progress_of", progress_after_the_job_ends
    )
    assert "data-busy" in team.web.get(f"{DEV}/submissions").text
    assert "data-busy" not in team.web.get(f"{DEV}/submissions").text
