import csv
import io
from concurrent.futures import ThreadPoolExecutor

import pytest

from hdrboard_server import housekeeping
from tests.support.data import zip_of
from tests.support.tus import Upload
from tests.support.world import CHALLENGE, DEV, FINAL


def exported(world, table):
    text = world.boss.api.get(f"{CHALLENGE}/exports/{table}.csv").content.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text, newline="")))


def upload_split(world, name, files):
    archive = zip_of(files)
    Upload(world.boss, len(archive), f"{CHALLENGE}/splits/{name}").patch(
        0, archive
    ).raise_for_status()
    world.work()
    return world.boss.web.get(f"{CHALLENGE}/console/data").text


def test_exports_hold_hidden_scores_and_keep_names_as_text(world, data):
    team = world.team("blue", "=1+1")
    team.scored(data.test.zip(), FINAL)
    team.api.put(f"{CHALLENGE}/tracks/single/fact-sheet", data={"gpu": "@SUM(1)"})

    for table in ("leaderboards", "submissions", "teams", "fact-sheets"):
        assert [row["team"] for row in exported(world, table)] == ["'=1+1"]
        assert [row["team"] for row in world.boss.get(f"{CHALLENGE}/exports/{table}.json")] == [
            "=1+1"
        ]
    (entry,), (submission,) = exported(world, "leaderboards"), exported(world, "submissions")
    assert (entry["rank"], entry["gpu"]) == ("1", "'@SUM(1)")
    assert float(entry["psnr_mu"]) == data.test.displayed()["psnr_mu"]
    assert float(submission["psnr_mu"]) == pytest.approx(data.test.expected()["psnr_mu"], abs=1e-9)
    assert [row["image"] for row in exported(world, "scores")] == list(data.test.examples)


def test_exports_span_batches_and_may_be_empty(world, data, monkeypatch):
    monkeypatch.setattr("hdrboard_server.organizing.tabular._BATCH_ROWS", 2)
    assert world.boss.get(f"{CHALLENGE}/exports/scores.json") == exported(world, "scores") == []
    world.team("blue").scored(data.test.zip(), FINAL)
    assert (
        len(world.boss.get(f"{CHALLENGE}/exports/scores.json"))
        == len(exported(world, "scores"))
        == 5
    )


def test_every_action_is_logged(world, data):
    team, boss, archive = world.team("blue"), world.boss, data.validation.zip()
    id, team_path = team.submit(archive), f"/teams/{team.team['id']}"
    assert boss.api.get(f"/submissions/{id}/archive").content == archive
    boss.post(f"{DEV}{team_path}/grant", count=2)
    boss.post(f"{DEV}{team_path}/grant", count=0)  # refused, so not logged
    boss.api.put(f"{DEV}{team_path}/unranked", json={"note": "No code."})
    boss.post(f"{CHALLENGE}{team_path}/disqualify", reason="Late.")
    boss.post(f"{CHALLENGE}{team_path}/approve")
    boss.api.put(f"{CHALLENGE}/phases/final/published", json={"published": True})
    news = boss.post(f"{CHALLENGE}/announcements", title="News", text="Hello").json()
    boss.api.delete(f"{CHALLENGE}/announcements/{news['id']}")
    definition = boss.get(f"{CHALLENGE}/definition")["definition"]
    boss.api.put(
        f"{CHALLENGE}/definition", json={"definition": definition.replace("size: 10", "size: 4")}
    )

    created, *events = exported(world, "audit")
    assert created["action"].startswith("Created the challenge\nImported the split")
    assert {event["by"] for event in events} == {"boss"}
    assert [event["action"] for event in events] == [
        "Downloaded the archive of submission 1",
        "Granted “Blue” 2 extra submission(s) on single/dev",
        "Left “Blue” unranked on single/dev: No code.",
        "Disqualified the team “Blue”: Late.",
        "Approved the team “Blue”",
        "Published the scores of the phase final",
        "Announced “News”",
        "Withdrew the announcement “News”",
        "Changed the settings:\n-team_size: 10\n+team_size: 4",
        "Exported audit.csv",
    ]


def test_replacing_ground_truth_from_the_console(world, data):
    archive = data.validation.zip()
    world.team("blue").scored(archive)
    broken = data.corrected.contents() | {"0001_gt.png": b"?"}
    assert "0001_gt.png: is not a PNG" in upload_split(world, "validation", broken)
    assert world.entries()[0]["scores"] == data.validation.displayed()

    assert "refused" not in upload_split(world, "validation", data.corrected.contents())
    assert world.entries()[0]["scores"] == data.validation.displayed(against=data.corrected)
    housekeeping.tidy(world.site)
    assert list(map(world.content, world.stored("archives"))) == [archive]


def test_an_upload_that_would_leak_ground_truth_is_refused(world, data):
    world.load(splits={"training": {"training": True}})
    assert "holds ground truth of the split test" in upload_split(
        world, "training", data.test.contents()
    )
    assert world.anonymous.get(f"{CHALLENGE}/training-data") == []


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("test:\n", "test:\n    path: /data/someone-elses\n", "Leave out the splits' paths"),
        ("test", "blind", "split test has files"),
        ("slug: hdr", "slug: new", "slug cannot change"),
        ("organizers:\n- boss", "organizers: []", "Keep yourself"),
        ("- boss", "- boss\n- blue", "no organizer called “blue”"),
    ],
)
def test_what_the_console_will_not_save(world, old, new, words):
    world.person("blue")
    definition = world.boss.get(f"{CHALLENGE}/definition")["definition"]
    response = world.boss.api.put(
        f"{CHALLENGE}/definition", json={"definition": definition.replace(old, new)}
    )
    assert words in response.json()["detail"]


def test_creating_a_challenge_needs_the_right_and_a_free_slug(world):
    definition = world.boss.get(f"{CHALLENGE}/definition")["definition"].replace("- boss", "")
    rival = world.person("rival", organizer=True)
    assert world.person("blue").post("/challenges", definition=definition).status_code == 403
    assert rival.post("/challenges", definition=definition).status_code == 409
    assert (
        rival.post(
            "/challenges", definition=definition.replace("slug: hdr", "slug: new")
        ).status_code
        == 201
    )
    assert world.boss.api.get("/challenges/new/definition").status_code == 403


def test_among_several_organizers_a_challenge_belongs_to_those_it_names(world):
    world.person("rival", organizer=True)
    assert "Nobody can open its console" in world.load(slug="new")[-2]
    assert world.boss.api.get("/challenges/new/definition").status_code == 403
    world.load(slug="new", organizers="Boss")
    assert world.boss.api.get("/challenges/new/definition").status_code == 200


def test_markdown_and_names_stay_harmless(world, data):
    script = "<script>alert(1)</script>"
    world.load(title=script, description=f"**Bold** {script} [x](javascript:alert(1))")
    world.boss.post(f"{CHALLENGE}/announcements", title=script, text=script)
    world.team("blue", script).scored(data.validation.zip())
    assert "<strong>Bold</strong>" in world.anonymous.web.get(CHALLENGE).text
    for path in (
        "/",
        CHALLENGE,
        f"{DEV}/leaderboard",
        f"{CHALLENGE}/console/teams",
        "/submissions/1",
    ):
        page = world.boss.web.get(path).raise_for_status()
        assert script not in page.text
        assert 'href="javascript' not in page.text
        assert "script-src 'self';" in page.headers["content-security-policy"]


def test_a_stale_form_undoes_nothing(world):
    form = world.boss.get(f"{CHALLENGE}/definition")
    world.load(dev={"scores": "hidden"})
    assert world.boss.web.post(f"{CHALLENGE}/console/settings", data=form).status_code == 409
    assert world.boss.api.put(f"{CHALLENGE}/definition", json=form).status_code == 409
    assert world.anonymous.get(CHALLENGE)["phases"][0]["scores"] == "hidden"


def test_hiding_a_phase_in_the_console_makes_teams_choose(world):
    text = world.boss.get(f"{CHALLENGE}/definition")["definition"].replace("public", "hidden")
    saved = world.boss.api.put(f"{CHALLENGE}/definition", json={"definition": text})
    assert saved.json()["phases"][0]["entry"] == "chosen"


def test_of_two_creations_at_once_one_wins(world):
    text = world.boss.get(f"{CHALLENGE}/definition")["definition"].replace("slug: hdr", "slug: new")
    with ThreadPoolExecutor(4) as pool:
        responses = pool.map(lambda _: world.boss.post("/challenges", definition=text), range(4))
        assert sorted(response.status_code for response in responses) == [201, 409, 409, 409]


def test_a_waiting_upload_does_not_undo_a_later_load(world, data):
    archive = zip_of(data.test.contents())
    Upload(world.boss, len(archive), f"{CHALLENGE}/splits/validation").patch(
        0, archive
    ).raise_for_status()
    world.load()
    world.work()
    assert len(world.anonymous.get(f"{DEV}/manifest")["images"]) == 3
