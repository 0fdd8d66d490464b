"""Walks every route in every role, looking for what must not be seen."""

import io
import zipfile
from typing import get_args

import pytest
from sqlalchemy import func, select, update

from hdrboard_server.models import AuditEvent, BaselineRun, Score, Submission
from hdrboard_server.organizing import exports
from tests.support.routes import every_route
from tests.support.tus import TUS, Upload
from tests.support.world import API, CHALLENGE, DEV, FINAL


@pytest.fixture
def scene(world, data):
    """Two teams with public and hidden scores, and someone in every role."""
    world.load(final={"entry": "best"}, pages=[{"slug": "faq", "text": "Hello"}])
    blue, red = world.team("blue"), world.team("red")
    for team, noise in ((blue, 0.01), (blue, 0.05), (red, 0.02)):
        team.scored(data.test.zip(noise), FINAL)
    blue.scored(data.validation.zip())
    blue.api.put(f"{CHALLENGE}/tracks/single/fact-sheet", files={"pdf": b"%PDF-"})
    world.boss.post(f"{CHALLENGE}/tracks/single/baselines/denoise").raise_for_status()
    world.boss.post(f"{CHALLENGE}/announcements", title="News", text="")
    rival = world.person("rival", organizer=True)
    world.load(slug="other", organizers=["rival"])
    world.outsiders = [world.anonymous, world.person("loner"), rival, red, blue]
    values = {
        "challenge": ["hdr"],
        "track": ["single"],
        "phase": ["dev", "final"],
        "split": ["validation", "test"],
        "name": ["medium", "gt", "alignratio"],
        "submission_id": [1, 2, 3, 4],
        "team_id": [blue.team["id"]],
        "table": get_args(exports.Table),
        "format": get_args(exports.Format),
        "upload_id": [Upload(blue, 4).path.rpartition("/")[2]],
        "announcement_id": [1],
        "token_id": [1],
        "slug": ["faq"],
        "baseline": ["denoise"],
        "figure": ["single.final.scores", "single.final.progress", "single.dev.scores"],
        "secret": ["wrong"],
        "invitation": ["wrong"],
    }
    world.routes = list(every_route(world.app, values))
    world.routes += [
        ("GET", f"{API}{FINAL}/pictures?image=0000&source={source}") for source in ("truth", 1)
    ]
    return world


def everything_shown_to(scene, person):
    shown = {}
    for method, path in scene.routes:
        if method == "GET":
            response = person.web.get(path, follow_redirects=False)
            assert response.status_code < 500, path
            assert response.headers["cache-control"] == "no-store"
            shown[path] = response.content
    return shown


def test_hidden_scores_make_no_difference_to_anything_that_outsiders_see(scene):
    """So not even their order shows: changing them changes no byte of any answer."""
    everyone = [scene.boss, *scene.outsiders]  # the organizer first, to fill any cache
    before = [everything_shown_to(scene, person) for person in everyone]
    with scene.site.session.begin() as db:
        for id in (1, 2, 3):
            means = {"psnr": 10.0 + id, "psnr_mu": 60.0 + id}
            db.execute(update(Submission).filter_by(id=id).values(means=means))
            db.execute(update(Score).filter_by(submission_id=id).values(means=means, images={}))
        hidden_run = update(BaselineRun).filter_by(id=2)
        db.execute(hidden_run.values(status="scored", means=means, readme={"cpu": True}))
        db.execute(update(Score).filter_by(submission_id=4).values(images={}))
        exact = db.get_one(Submission, 4).means
        db.get_one(Submission, 4).means = {
            key: round(value, 3) + 1e-4 for key, value in exact.items()
        }
    scene.boss.api.put(f"{CHALLENGE}/phases/final/published", json={"published": False})
    after = [everything_shown_to(scene, person) for person in everyone]

    assert b"63.000" in after[0][f"{FINAL}/leaderboard"]
    assert b"63.000" not in before[0][f"{FINAL}/leaderboard"]
    figure = f"{CHALLENGE}/figures/single.final.scores.svg"
    assert after[0][figure] != before[0][figure]
    assert after[1:] == before[1:]


def test_ground_truth_and_addresses_reach_no_outsider(scene, data):
    secret_files = [
        content
        for split in (data.validation, data.test)
        for name, content in split.contents().items()
        if "gt" in name or "ratio" in name
    ]
    for person in scene.outsiders:
        for path, content in everything_shown_to(scene, person).items():
            assert not content.startswith(b"\x89PNG"), path
            assert not any(secret in content for secret in secret_files), path
            assert b"@example.org" not in content.replace(
                f"{person.name}@example.org".encode(), b""
            )
            if zipfile.is_zipfile(io.BytesIO(content)):
                assert path.endswith("/downloads/medium")
                assert person.name in ("red", "blue")


def test_no_outsider_can_act_as_an_organizer(scene):
    def count_events():
        with scene.site.session() as db:
            return db.scalar(select(func.count(AuditEvent.id)))

    body = {
        "reason": "x",
        "note": "x",
        "count": 1,
        "published": True,
        "title": "x",
        "text": "x",
        "name": "red",
    }
    body["definition"] = scene.boss.get(f"{CHALLENGE}/definition")["definition"] + "title: x"
    organizer_words = (
        "/console",
        "/teams/1/",
        "/announcements",
        "/published",
        "/definition",
        "/retry",
        "/baselines",
        "/splits/",
    )
    events, tried = count_events(), 0
    for person in scene.outsiders:
        for method, path in scene.routes:
            if method in ("POST", "PUT", "DELETE") and any(
                word in path for word in organizer_words
            ):
                content = {"json": body} if path.startswith(API) else {"data": body}
                headers = TUS | {"Upload-Length": "4"}
                response = person.web.request(
                    method, path, headers=headers, follow_redirects=False, **content
                )
                to_login = response.headers.get("location", "").startswith("/login")
                assert response.status_code in (401, 403, 404) or to_login, (
                    person.name,
                    method,
                    path,
                )
                tried += 1
    assert tried > 150
    assert count_events() == events


def test_teams_see_validity_at_once_and_scores_once_published(scene, data):
    blue = scene.outsiders[-1]

    def publish(published):
        path = f"{CHALLENGE}/phases/final/published"
        scene.boss.api.put(path, json={"published": published}).raise_for_status()

    assert blue.get("/submissions/1").items() >= {"status": "scored", "scores": None}.items()
    assert blue.scored(b"not a zip", FINAL)["problems"]
    publish(True)
    assert blue.get("/submissions/1")["scores"] == data.test.displayed(0.01)
    assert [entry["team"] for entry in scene.entries(FINAL)] == ["Blue", "Red"]
    assert blue.api.get("/submissions/1/scores").status_code == 403
    publish(False)
    assert scene.entries(FINAL) == []
    assert scene.entries(DEV) != []
