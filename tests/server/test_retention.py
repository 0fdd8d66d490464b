from datetime import timedelta

import pytest
from sqlalchemy import update

from hdrboard_scoring.parallel import ignore_progress
from hdrboard_server import housekeeping
from hdrboard_server.clock import now
from hdrboard_server.models import Submission
from hdrboard_server.operations.backup import back_up
from tests.support.world import DEV, FINAL


@pytest.fixture
def settings():
    return {"keep_archives_days": 30}


def a_month_passes(world):
    with world.site.session.begin() as db:
        db.execute(update(Submission).values(created_at=now() - timedelta(days=31)))


def without_zips(world, ids):
    housekeeping.tidy(world.site)
    return [id for id in ids if world.boss.api.get(f"/submissions/{id}/archive").status_code == 410]


@pytest.mark.parametrize("settings", [{}, {"keep_archives_days": 30}])
def test_it_is_off_by_default_and_spares_scores_and_entries(world, data, settings):
    team = world.team("blue")
    ids = best, plain, latest = [
        team.scored(data.validation.zip(n))["id"] for n in (0.01, 0.02, 0.03)
    ]
    ids.append(invalid := team.scored(b"not a zip")["id"])
    a_month_passes(world)
    ids.append(team.scored(b"a recent one")["id"])
    before = world.entries(), team.get(f"{DEV}/submissions"), team.get(f"{DEV}/quota")

    gone = [plain, invalid] if settings else []
    assert without_zips(world, ids) == gone
    assert len(world.stored("archives")) == len(ids) - len(gone)
    assert (world.entries(), team.get(f"{DEV}/submissions"), team.get(f"{DEV}/quota")) == before
    assert back_up(world.site, world.folder / "backup", ignore_progress).problems == []

    world.load(splits={"validation": str(data.corrected.path)})
    world.work()
    statuses = [team.get(f"/submissions/{id}")["status"] for id in (best, plain, latest)]
    assert statuses == ["scored", "failed" if settings else "scored", "scored"]
    assert world.boss.get(f"/submissions/{plain}/scores")


def test_the_board_comes_back_after_a_spell_of_wrong_ground_truth(world, data):
    team = world.team("blue")
    ids = [
        team.scored(archive)["id"]
        for archive in (data.validation.zip(), *[data.corrected.zip()] * 3)
    ]
    world.load(splits={"validation": str(data.corrected.path)})
    world.work()
    a_month_passes(world)
    assert without_zips(world, ids) == [ids[2]]
    world.load()
    world.work()
    assert world.entries()[0]["scores"] == data.validation.displayed()


def test_it_tells_nothing_of_hidden_scores_and_narrows_no_choice(world, data):
    world.load(dev={"entry": "chosen"}, final={"entry": "best"})
    team = world.team("blue")
    boards = {DEV: data.validation, FINAL: data.test}
    ids = [
        team.scored(split.zip(n), board)["id"]
        for board, split in boards.items()
        for n in (0.05, 0.01, 0.08)
    ]
    a_month_passes(world)
    assert without_zips(world, ids) == []
