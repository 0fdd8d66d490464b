import hashlib
import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from hdrboard_scoring.version import __version__
from hdrboard_server.clock import now
from hdrboard_server.models import Score, Submission
from tests.support.data import write_files
from tests.support.world import API, CHALLENGE, DEV, DEV_MULTI, FINAL, eventually, from_now


def test_a_zip_is_queued_then_scored_then_ranked(world, data):
    team, archive = world.team("blue"), data.validation.zip()
    response = team.send(archive)
    assert (response.status_code, response.json()["status"]) == (202, "queued")
    assert response.json()["sha256"] == hashlib.sha256(archive).hexdigest()
    world.work()

    submission = team.get(response.headers["Location"].removeprefix(API))
    assert (submission["status"], submission["problems"]) == ("scored", [])
    assert submission["scores"] == data.validation.displayed()
    (entry,) = world.entries()
    assert (entry["rank"], entry["team"], entry["scores"]) == (1, "Blue", submission["scores"])
    assert world.entries(DEV_MULTI) == []


def test_a_score_keeps_its_images_and_its_provenance(world, data):
    id = world.team("blue").scored(data.validation.zip())["id"]
    (scoring,) = world.boss.get(f"/submissions/{id}/scores")
    assert scoring["means"] == pytest.approx(data.validation.expected(), abs=1e-9)
    assert list(scoring["images"]) == ["0000", "0001", "0002"]
    assert scoring["scorer_version"] == __version__
    assert world.stored(f"truth/{scoring['truth_digest']}")


def test_an_invalid_zip_says_why_and_never_ranks(world, data):
    team = world.team("blue")
    wrong_phase = team.scored(data.test.zip())
    assert (wrong_phase["status"], wrong_phase["scores"]) == ("invalid", None)
    assert "phase “final”" in wrong_phase["problems"][0]
    assert team.scored(b"Rar!....")["problems"] == [
        "The upload: is a rar archive, not a zip. Pack the files as a zip."
    ]
    assert world.entries() == []


def test_errors_are_problem_documents(world):
    team, loner = world.team("blue"), world.person("loner")
    wrong_token = {"Authorization": "Bearer nope"}
    for status, words, response in [
        (401, "Authorization", world.anonymous.send(b"zip")),
        (401, "revoked", team.api.get("/me", headers=wrong_token)),
        (403, "no team", loner.send(b"zip")),
        (404, "has single, multi", team.send(b"zip", DEV.replace("single", "solo"))),
        (404, "nothing at", team.api.get("/nothing")),
        (405, "Not Allowed", team.api.delete("/challenges")),
        (400, "empty", team.send(b"")),
        (400, "empty", team.send(iter([]))),
        (415, "raw body", team.api.post(f"{DEV}/submissions", files={"file": b"zip"})),
        (422, "Content-Type", loner.api.post(f"{CHALLENGE}/teams", data={"name": "x"})),
        (422, "malformed", team.api.get(f"/submissions/{10**30}")),
        (413, "1 MB", world.anonymous.api.post("/tokens", content=bytes(2_000_000))),
        (413, "1 MB", world.anonymous.api.post("/tokens", content=iter([bytes(2_000_000)]))),
    ]:
        assert response.headers["content-type"] == "application/problem+json"
        assert (response.status_code, response.json()["status"]) == (status, status)
        assert words in response.json()["detail"]
    assert world.stored("archives") == []


def begin_request(world, person, length, extra=""):
    connection = socket.create_connection(("127.0.0.1", int(world.url.rpartition(":")[2])), 10)
    connection.sendall(
        f"POST {API}{DEV}/submissions HTTP/1.1\r\nHost: x\r\nContent-Length: {length}\r\n"
        f"Authorization: Bearer {person.token}\r\n{extra}\r\n".encode()
    )
    return connection


def test_refusals_come_before_the_first_byte(world):
    for person, length, status in [
        (world.anonymous, 1000, b"401"),
        (world.person("loner"), 1000, b"403"),
        (world.team("blue"), 8_000_000_001, b"413"),
    ]:
        with begin_request(world, person, length, "Expect: 100-continue\r\n") as connection:
            assert connection.recv(12) == b"HTTP/1.1 " + status


@pytest.mark.parametrize("settings", [{"max_archive_size": "10kB"}])
def test_a_body_of_unknown_length_is_cut_off_at_the_limit(world):
    assert world.team("blue").send(iter([bytes(6000)] * 2)).status_code == 413
    assert world.stored("archives") == world.unfinished() == []


def test_a_broken_upload_leaves_nothing(world):
    team = world.team("blue")
    with begin_request(world, team, 1000) as connection:
        connection.sendall(bytes(500))
        eventually(lambda: world.unfinished())
    eventually(lambda: not world.unfinished())
    assert team.get(f"{DEV}/submissions")["items"] == []


def test_windows(world, data):
    team = world.team("blue")
    world.load(dev={"opens": from_now(hours=1)}, final={"closes": "2021-03-20T23:59:00-12:00"})
    assert "opens at" in team.send(b"zip").json()["detail"]
    assert (
        team.send(b"zip", FINAL).json()["detail"]
        == "This phase closed at 2021-03-20 23:59 UTC-12:00."
    )


@pytest.mark.parametrize("limit", ["per_day", "total"])
def test_a_quota_holds_under_concurrent_uploads(world, data, limit):
    world.load(dev={limit: 3})
    team, archive = world.team("blue"), data.validation.zip()
    with ThreadPoolExecutor(12) as pool:
        statuses = sorted(response.status_code for response in pool.map(team.send, [archive] * 12))
    assert statuses == [202] * 3 + [429] * 9
    assert len(world.stored("archives")) == 3


def test_a_quota_is_per_team_track_and_phase_and_renews(world, data):
    world.load(dev={"per_day": 1, "total": 2})
    team = world.team("blue")
    team.submit(b"zip")
    refused = team.send(b"zip")
    assert refused.status_code == 429
    assert 0 < int(refused.headers["Retry-After"]) <= 86400
    team.submit(b"zip", DEV_MULTI)
    team.submit(b"zip", FINAL)
    world.team("red").submit(b"zip")

    def next_day():
        with world.site.session.begin() as db:
            db.execute(update(Submission).values(created_at=now() - timedelta(days=1)))

    next_day()
    assert team.get(f"{DEV}/quota").items() >= {"today": 1, "total": 1}.items()
    team.submit(b"zip")
    next_day()
    assert "all its submissions" in team.send(b"zip").json()["detail"]


def test_invalid_and_cancelled_submissions_are_free_up_to_their_own_cap(world, data):
    world.load(dev={"per_day": 1, "free_attempts_per_day": 3})
    team = world.team("blue")
    assert team.scored(b"not a zip")["status"] == "invalid"
    cancelled = team.submit(data.validation.zip())
    assert team.post(f"/submissions/{cancelled}/cancel").json()["status"] == "cancelled"
    assert team.get(f"{DEV}/quota").items() >= {"today": 1, "free_attempts": 1}.items()
    team.scored(b"not a zip")
    assert team.get(f"/submissions/{cancelled}")["status"] == "cancelled"
    assert "too many invalid" in team.send(data.validation.zip()).json()["detail"]


def test_a_scored_submission_cannot_be_cancelled_even_during_a_rescore(world, data):
    team = world.team("blue")
    id = team.scored(data.validation.zip())["id"]
    assert team.post(f"/submissions/{id}/cancel").status_code == 409
    world.load(splits={"validation": str(data.corrected.path)})
    assert team.get(f"/submissions/{id}")["status"] == "queued"
    assert team.post(f"/submissions/{id}/cancel").status_code == 409


def test_granted_submissions_go_beyond_both_limits(world, data):
    world.load(dev={"per_day": 1, "total": 1})
    team, archive = world.team("blue"), data.validation.zip()
    team.submit(archive)
    world.boss.post(f"{DEV}/teams/{team.team['id']}/grant", count=1).raise_for_status()
    assert team.scored(b"not a zip")["status"] == "invalid"
    team.submit(archive)
    assert team.send(archive).status_code == 429


def test_the_place_in_the_queue(world, data):
    blue, red = world.team("blue"), world.team("red")
    first, second = blue.submit(b"zip"), red.submit(b"zip")
    assert red.get(f"/submissions/{second}")["progress"]["place"] == 2
    blue.post(f"/submissions/{first}/cancel")
    assert "number 1 in the queue" in red.web.get(f"{DEV}/submissions").text


def test_new_ground_truth_rescores_in_place(world, data):
    world.load(dev={"total": 2})
    team, archive = world.team("blue"), data.validation.zip()
    id = team.scored(archive)["id"]
    waiting = world.team("red").submit(archive)

    world.load(dev={"total": 2}, splits={"validation": str(data.corrected.path)})
    board = world.anonymous.get(f"{DEV}/leaderboard")
    assert {key: board[key] for key in ("hidden", "rescoring", "entries")} == {
        "hidden": False,
        "rescoring": 1,
        "entries": [],
    }
    world.work()
    new_scores = data.validation.displayed(against=data.corrected)
    assert [entry["scores"] for entry in world.entries()] == [new_scores] * 2
    assert team.get(f"{DEV}/quota")["total"] == 1
    new, old = world.boss.get(f"/submissions/{id}/scores")
    assert old["means"] == pytest.approx(data.validation.expected())
    assert new["truth_digest"] != old["truth_digest"]
    assert len(world.boss.get(f"/submissions/{waiting}/scores")) == 1


def test_loading_the_wrong_split_by_mistake_can_be_undone(world, data):
    quota, archive = {"total": 1}, data.validation.zip()
    world.load(dev=quota)
    scored, waiting, meanwhile = map(world.team, ("scored", "waiting", "meanwhile"))
    id = scored.scored(archive)["id"]
    waiting.submit(archive)
    world.load(dev=quota, splits={"validation": str(data.test.path)})
    refused = meanwhile.scored(archive)["id"]
    assert scored.get(f"/submissions/{id}")["status"] == "invalid"
    assert scored.get(f"{DEV}/quota")["total"] == 0

    world.load(dev=quota)
    world.boss.post(f"/submissions/{refused}/retry").raise_for_status()
    world.work()
    assert [entry["scores"] for entry in world.entries()] == [data.validation.displayed()] * 3


def test_dropping_an_image_from_a_split_keeps_its_entries(world, data, tmp_path):
    team = world.team("blue")
    id = team.scored(data.validation.zip())["id"]
    kept = {
        name: content for name, content in data.validation.contents().items() if "0001" not in name
    }
    world.load(splits={"validation": str(write_files(tmp_path / "fewer", kept))})
    assert team.scored(data.validation.zip())["status"] == "invalid"
    new, old = world.boss.get(f"/submissions/{id}/scores")
    assert new["images"] == {image: old["images"][image] for image in ("0000", "0002")}
    assert [entry["submission"] for entry in world.entries()] == [id]


def test_fresh_submissions_go_before_a_rescore(world, data):
    team = world.team("blue")
    team.scored(data.validation.zip())
    world.load(splits={"validation": str(data.corrected.path)})
    fresh = team.submit(data.validation.zip())
    world.work()
    with world.site.session() as db:
        assert db.scalars(select(Score.submission_id).order_by(Score.id)).all() == [1, fresh, 1]
