import shutil
from contextlib import closing

import pytest
import torch
from sqlalchemy import select

from hdrboard_scoring import score_submission
from hdrboard_server import housekeeping
from hdrboard_server.errors import Invalid
from hdrboard_server.jobs import service as jobs
from hdrboard_server.models import Job, JobKind
from hdrboard_worker.baselines.registry import METHODS
from hdrboard_worker.handlers import HANDLERS
from hdrboard_worker.runner import Runner
from hdrboard_worker.sandbox import Sandbox
from tests.support.command import run
from tests.support.world import CHALLENGE, DEV, DEV_MULTI, FINAL


@pytest.fixture(scope="module")
def gpu_sandbox():
    with closing(Sandbox(tick_seconds=0.5)) as sandbox:
        yield sandbox


@pytest.fixture
def work(world, gpu_sandbox):
    def both_queues():
        Runner(world.site, "gpu", gpu_sandbox).drain("gpu")
        world.work()

    return both_queues


def tracks(single, multi=()):
    return [
        {"slug": "single", "inputs": ["medium"], "baselines": single},
        {"slug": "multi", "inputs": ["short", "medium", "long"], "baselines": list(multi)},
    ]


def runs(world, name):
    listed = world.boss.get(f"{CHALLENGE}/baselines")
    return next(each["runs"] for each in listed if each["name"] == name and each["listed"])


def expected(name, split, folder):
    run("baseline", "run", name, split.path, folder / "local.zip")
    means = score_submission(folder / "local.zip", split.path).means
    return pytest.approx(means, abs=6e-4)


def test_a_reference_row_is_measured_scored_like_a_team_and_takes_no_rank(world, work, data):
    world.load(tracks=tracks("no-processing", ["no-processing", "compact-multi"]))
    world.team("good").scored(data.validation.zip(0.001), DEV_MULTI)
    world.team("poor").scored(data.validation.zip(0.3), DEV_MULTI)
    assert len(world.entries(DEV_MULTI)) == 2, "the cpu queue runs no baseline"
    work()

    good, network, plain, poor = entries = world.entries(DEV_MULTI)
    assert [each["rank"] for each in entries] == [1, None, None, 2]
    assert [each["reference"] for each in entries] == [False, True, True, False]
    assert (good["ranks"]["runtime"], poor["ranks"]["psnr"], network["ranks"]) == (1, 2, {})
    assert network["scores"] == expected("compact-multi", data.validation, world.folder)
    assert network["readme"]["runtime"] > 0
    assert network["readme"]["parameters"] > 600_000
    assert 10 < network["readme"]["gmacs"] < 100
    assert world.entries(DEV) == [plain]
    assert world.anonymous.web.get(f"{DEV_MULTI}/leaderboard").text.count(">Reference<") == 2

    assert world.entries(FINAL) == []
    assert len(world.boss.get(f"{FINAL}/leaderboard")["entries"]) == 1
    export = world.boss.get(f"{CHALLENGE}/exports/leaderboards.json")
    assert sum(row["reference"] for row in export) == 6


def test_a_baseline_is_given_its_frames_and_nothing_else(world):
    world.load(tracks=tracks(["denoise"]))
    with world.site.session() as db:
        job = db.scalars(select(Job).filter_by(kind=JobKind.RUN_BASELINE)).first()
        task = HANDLERS[job.kind].task(world.site, db, job)
        medium = job.baseline_run.split.parts["medium"]["sha256"]
    assert (job.queue, task.files, task.truth) == ("gpu", [f"parts/{medium}.zip"], None)


@pytest.mark.parametrize(
    ("names", "cause"),
    [(["merge"], "needs short, medium, long"), (["unet"], "There is no baseline “unet”")],
)
def test_a_baseline_must_exist_and_fit_its_track(world, names, cause):
    with pytest.raises(Invalid) as refusal:
        world.load(tracks=tracks(names))
    assert cause in refusal.value.problems[0]
    response = world.boss.post(f"{CHALLENGE}/tracks/single/baselines/{names[0]}")
    assert response.status_code in (404, 422)


def test_a_network_reaches_the_board_only_with_weights(world, work):
    console = f"{CHALLENGE}/console/baselines"
    assert "No worker takes baselines" in world.boss.web.post(f"{console}/single/hdrunet/run").text
    work()
    assert world.entries() == []
    assert "It comes without weights" in world.boss.web.get(console).text

    world.site.settings.weights_folder.mkdir()
    torch.save(
        METHODS["hdrunet"]().state_dict(), world.site.settings.weights_folder / "hdrunet.pth"
    )
    world.boss.web.post(f"{console}/single/hdrunet/run").raise_for_status()
    work()
    assert "the organizers' weights" in world.entries()[0]["readme"]["description"]
    assert "hdrunet" in world.boss.get(f"{CHALLENGE}/definition")["definition"]

    world.boss.web.post(f"{console}/single/hdrunet/remove").raise_for_status()
    housekeeping.tidy(world.site)
    assert world.entries() == world.stored("baselines") == []


def test_new_data_takes_the_row_off_until_it_has_run_again(world, work, data):
    world.load(tracks=tracks(["denoise"]))
    work()
    assert world.load(tracks=tracks(["denoise"]))[0] == "Nothing changed"
    world.load(tracks=tracks(["denoise"]), splits={"validation": str(data.corrected.path)})
    assert world.entries() == []
    work()
    assert world.entries()[0]["scores"] == expected("denoise", data.corrected, world.folder)
    housekeeping.tidy(world.site)
    assert len(world.stored("baselines")) == 2


def test_a_run_on_replaced_data_cannot_finish(world, data):
    world.load(tracks=tracks(["denoise"]))
    with world.site.session() as db:
        claim = jobs.claim_next(db, "gpu", "slow", world.site.settings.lease)
        world.load(tracks=tracks(["denoise"]), splits={"validation": str(data.corrected.path)})
        jobs.complete(db, claim, lambda job: pytest.fail("it was recorded"))
    assert runs(world, "denoise")[0]["status"] == "queued"


def test_a_split_without_frames_says_so(world, data, tmp_path):
    bare = shutil.copytree(
        data.validation.path,
        tmp_path / "bare",
        ignore=lambda _, names: [n for n in names if "_gt" not in n and "ratio" not in n],
    )
    world.load(tracks=tracks(["denoise"]), splits={"validation": str(bare)})
    development, final = runs(world, "denoise")
    assert (development["status"], final["status"]) == (None, "queued")
    assert "lacks its medium files" in development["problems"][0]
