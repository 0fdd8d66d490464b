import hashlib
import io
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from email.utils import parsedate_to_datetime

import pytest
from sqlalchemy import update
from tusclient.client import TusClient

from hdrboard_server import housekeeping, models
from hdrboard_server.clock import now
from hdrboard_server.uploads import resumable
from tests.support.tus import TUS, Upload, begin
from tests.support.world import API, CHALLENGE, DEV, eventually, from_now


@pytest.fixture
def team(world):
    return world.team("blue")


def only_submission(team):
    (submission,) = team.get(f"{DEV}/submissions")["items"]
    return submission


def test_tuspy_uploads_in_two_sittings(world, team, data):
    archive = data.validation.zip()
    client = TusClient(f"{world.url}{API}{DEV}/uploads", headers=team.authorization)
    first = client.uploader(
        file_stream=io.BytesIO(archive), chunk_size=1000, metadata={"filename": "é.zip"}
    )
    first.upload(stop_at=5000)
    second = client.uploader(file_stream=io.BytesIO(archive), chunk_size=3000, url=first.url)
    assert second.offset == 5000
    second.upload()
    world.work()

    submission = only_submission(team)
    assert (submission["file_name"], submission["scores"]) == ("é.zip", data.validation.displayed())
    assert submission["sha256"] == hashlib.sha256(archive).hexdigest()
    assert world.stored("uploads") == []


def test_the_protocol(world, team):
    options = world.anonymous.api.options(f"{DEV}/uploads").headers
    assert (options["Tus-Extension"], options["Tus-Max-Size"]) == (
        "creation,expiration,termination",
        "8000000000",
    )
    upload = Upload(team, 10)
    head = upload.head().headers
    assert (head["Upload-Offset"], head["Upload-Length"], head["Cache-Control"]) == (
        "0",
        "10",
        "no-store",
    )
    assert parsedate_to_datetime(head["Upload-Expires"]) > now() + timedelta(hours=23)

    for status, response in [
        (412, upload.patch(0, b"abc", **{"Tus-Resumable": "0.2.2"})),
        (415, upload.patch(0, b"abc", **{"Content-Type": "application/zip"})),
        (409, upload.patch(3, b"abc")),
        (400, upload.patch(-1, b"abc")),
        (413, upload.patch(0, bytes(11))),
        (413, upload.patch(0, iter([bytes(11)]))),
        (400, begin(team, "many")),
        (400, begin(team, 10, **{"Upload-Metadata": "filename !"})),
        (413, begin(team, 8_000_000_001)),
        (401, begin(world.anonymous, 10)),
        (404, world.team("red").api.head(upload.path, headers=TUS)),
    ]:
        assert (response.status_code, response.headers["Tus-Resumable"]) == (status, "1.0.0")
    assert upload.offset == 0

    assert upload.patch(0, b"abc").headers["Upload-Offset"] == "3"
    overridden = team.api.post(upload.path, headers=TUS | {"X-HTTP-Method-Override": "HEAD"})
    assert overridden.headers["Upload-Offset"] == "3"
    assert team.api.delete(upload.path, headers=TUS).status_code == 204
    assert (upload.head().status_code, world.stored("uploads")) == (404, [])


def test_a_dropped_connection_keeps_what_arrived(world, team):
    content = os.urandom(9_000_000)
    upload = Upload(team, len(content))
    with socket.create_connection(("127.0.0.1", int(world.url.rpartition(":")[2]))) as connection:
        connection.sendall(
            f"PATCH {API}{upload.path} HTTP/1.1\r\nHost: x\r\nContent-Length: {len(content)}\r\n"
            f"Authorization: Bearer {team.token}\r\nTus-Resumable: 1.0.0\r\nUpload-Offset: 0\r\n"
            "Content-Type: application/offset+octet-stream\r\n\r\n".encode()
            + content[:6_000_000]
        )
    offset = eventually(lambda: upload.offset)
    assert 4_000_000 < offset <= 6_000_000
    upload.patch(offset, content[offset:]).raise_for_status()
    assert only_submission(team)["sha256"] == hashlib.sha256(content).hexdigest()


def test_one_long_request_is_stored_in_chunks(team, monkeypatch):
    monkeypatch.setattr("hdrboard_server.uploads.tus._CHUNK_BYTES", 100_000)
    content = os.urandom(3_000_000)
    Upload(team, len(content)).patch(0, content).raise_for_status()
    assert only_submission(team)["sha256"] == hashlib.sha256(content).hexdigest()


def test_of_racing_requests_exactly_one_counts(world, team):
    upload, pieces, kept = Upload(team, 2000), [bytes([number]) * 1000 for number in range(6)], b""
    for offset in (0, 1000):
        with ThreadPoolExecutor(6) as pool:
            statuses = [
                response.status_code for response in pool.map(upload.patch, [offset] * 6, pieces)
            ]
        assert sorted(statuses) == [204] + [409] * 5
        kept += pieces[statuses.index(204)]
    assert only_submission(team)["sha256"] == hashlib.sha256(kept).hexdigest()
    assert upload.head().headers["Hdrboard-Submission"] == str(only_submission(team)["id"])
    assert len(world.stored("archives")) == 1


def test_quota_is_checked_at_the_start_and_again_at_the_end(world, team):
    world.load(dev={"total": 1})
    first, second = Upload(team, 4), Upload(team, 4)
    second.patch(0, b"ab")
    first.patch(0, b"abcd").raise_for_status()
    assert begin(team, 4).status_code == second.patch(2, b"cd").status_code == 429
    assert second.offset == 2
    team.post(f"/submissions/{only_submission(team)['id']}/cancel")
    assert second.patch(2, b"cd").status_code == 204


@pytest.mark.parametrize(("minutes_late", "status"), [(29, 204), (31, 403)])
def test_an_upload_begun_before_the_deadline_has_its_grace(world, team, minutes_late, status):
    upload = Upload(team, 4)
    with world.site.session.begin() as db:
        db.execute(update(models.Upload).values(created_at=now() - timedelta(hours=1)))
    world.load(dev={"closes": from_now(minutes=-minutes_late)})
    assert begin(team, 4).status_code == 403
    assert parsedate_to_datetime(upload.head().headers["Upload-Expires"]) < now() + timedelta(
        minutes=1
    )
    assert upload.patch(0, b"abcd").status_code == status


def test_an_upload_cannot_be_carried_to_another_team(team):
    upload = Upload(team, 4)
    team.api.delete(f"{CHALLENGE}/team/members/blue").raise_for_status()
    team.post(f"{CHALLENGE}/teams", name="Another").raise_for_status()
    assert upload.patch(0, b"abcd").status_code == 403
    assert team.get(f"{DEV}/submissions")["items"] == []


def test_abandoned_uploads_are_cleaned_up_and_live_ones_kept(world, team):
    abandoned = Upload(team, 4)
    abandoned.patch(0, b"ab")
    with world.site.session.begin() as db:
        db.execute(update(models.Upload).values(expires_at=now()))
    live = Upload(team, 4)
    live.patch(0, b"xy")
    world.site.broker.wake()
    litter = world.site.storage.scratch.root / "killed"
    litter.mkdir()
    os.utime(litter, (0, 0))

    assert abandoned.head().status_code == 410
    with world.site.storage.scratch.new_file() as in_use:
        os.utime(in_use.path.parent, (0, 0))
        housekeeping.tidy(world.site)
        assert (in_use.path.exists(), litter.exists()) == (True, False)
    assert list(map(world.content, world.stored("uploads"))) == [b"xy"]
    assert live.patch(2, b"z!").status_code == 204


def test_unfinished_uploads_are_capped(team):
    statuses = [begin(team, 4).status_code for _ in range(resumable.MAX_UNFINISHED + 1)]
    assert statuses[-2:] == [201, 429]
