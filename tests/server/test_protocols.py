"""Tracks with other metrics, formats and ranking rules."""

import csv
import io
import zipfile
from pathlib import Path

import numpy as np
import pytest
from sqlalchemy import select

from hdrboard_server.challenges import file
from hdrboard_server.errors import Conflict, Invalid
from hdrboard_server.models import Job, JobKind
from tests.support.command import run
from tests.support.data import write_files, zip_of
from tests.support.processes import is_running
from tests.support.world import CHALLENGE, DEV, eventually

VIDEO = f"{CHALLENGE}/tracks/video/phases/dev"


def load_video(world, video, **track):
    splits = {"dev": "clips", "final": "clips"}
    tracks = [
        {"slug": "single"},
        {"slug": "video", "protocol": "hdr-video", "splits": splits, **track},
    ]
    return world.load(splits={"clips": str(video.path)}, tracks=tracks)


def mean_psnr_t(video, **options):
    return round(np.mean(list(video.psnr_t(**options).values())), 3)


def test_a_video_track_ranks_at_once_and_fills_in_its_slow_metrics(world, video, data):
    load_video(world, video)
    blue, red = world.team("blue"), world.team("red")
    first = blue.scored(video.zip(), VIDEO)
    assert list(first["scores"]) == ["psnr_t", "temporal"]
    assert first["scores"]["psnr_t"] == mean_psnr_t(video)
    red.scored(video.zip(0.1), VIDEO)
    assert red.scored(data.validation.zip())["scores"] == data.validation.displayed()
    assert "Name the frames like" in red.scored(data.validation.zip(), VIDEO)["problems"][0]
    assert world.anonymous.get(f"{VIDEO}/leaderboard")["measuring"] == 2

    world.work("slow")
    board = world.anonymous.get(f"{VIDEO}/leaderboard")
    names = ["psnr_t", "ssim", "hdr_vdp2", "temporal", "pu_psnr", "pu_ssim"]
    assert (board["measuring"], [each["name"] for each in board["metrics"]]) == (0, names)
    assert [entry["ranks"] for entry in board["entries"]] == [
        dict.fromkeys(names, n) | {"hdr_vdp2": 1}  # which sees nothing in so few pixels
        for n in (1, 2)
    ]
    assert blue.get(f"/submissions/{first['id']}")["scores"].items() > first["scores"].items()
    (scoring,) = world.boss.get(f"/submissions/{first['id']}/scores")
    assert sorted(scoring["images"]["walk/0001"]) == sorted(names)

    exported = world.boss.api.get(f"{CHALLENGE}/exports/scores.csv").text
    rows = {row["image"]: row for row in csv.DictReader(io.StringIO(exported))}
    assert (rows["walk/0000"]["temporal"], rows["0000"]["ssim"]) == ("", "")
    assert 0 < float(rows["walk/0001"]["ssim"]) < 1
    statistics = world.boss.get(f"{VIDEO}/statistics?metric=temporal")
    assert "by sequence, over 2" in statistics["method"]
    assert [(each["team"], each["chance_first"]) for each in statistics["entries"]] == [
        ("Blue", 1),
        ("Red", 0),
    ]
    for page in ("leaderboard", "submissions", "console/statistics", "console/viewer"):
        viewer = world.boss if "console" in page else blue
        assert "PU-SSIM" in viewer.web.get(f"{VIDEO}/{page}").text


def test_a_served_site_starts_what_slow_metrics_need_and_stops_it(serve, video):
    world = serve()
    load_video(world, video, metrics=["ssim"])
    blue = world.team("blue")
    id = blue.submit(video.zip(), VIDEO)
    eventually(lambda: "ssim" in (blue.get(f"/submissions/{id}")["scores"] or {}))
    assert world.server.descendant("slow").nice() >= 10
    processes = world.server.process.children(recursive=True)
    world.server.process.terminate()
    world.server.process.wait(30)
    eventually(lambda: not any(map(is_running, processes)), 5)


def test_teams_get_video_frames_without_their_truth_and_submit_a_folder(
    world, video, tmp_path, monkeypatch
):
    load_video(world, video)
    monkeypatch.setenv("HDRBOARD_URL", world.url)
    monkeypatch.setenv("HDRBOARD_TOKEN", world.team("blue").token)
    board = ("--challenge", "hdr", "--track", "video", "--phase", "dev")
    (archive,) = run("download", *board, "--to", tmp_path / "inputs").splitlines()
    with zipfile.ZipFile(archive) as frames:
        assert {Path(name).suffix for name in frames.namelist()} == {".png", ".txt"}
    assert "Wrote 7 images" in run(
        "baseline", "run", "video-rescale", tmp_path / "inputs", tmp_path / "r.zip"
    )
    run("submit", write_files(tmp_path / "results", video.files()), *board, "--no-wait")
    world.work()
    assert f"{mean_psnr_t(video):.3f} (1)" in run("leaderboard", *board)


def test_a_column_added_later_is_filled_in_and_another_crop_rescores(world, video):
    load_video(world, video, metrics=[])
    world.team("blue").scored(video.zip(), VIDEO)
    assert "Queued 1 submission(s) for further metrics" in load_video(
        world, video, metrics=["ssim"]
    )
    assert list(world.entries(VIDEO)[0]["scores"]) == ["psnr_t"]
    world.work("slow")
    assert list(world.entries(VIDEO)[0]["scores"]) == ["psnr_t", "ssim"]
    assert load_video(world, video, metrics=["ssim"])[0] == "Nothing changed"

    assert "Queued 1 submission(s) for rescoring" in load_video(world, video, metrics=[], crop=2)
    assert world.entries(VIDEO) == []
    world.work()
    assert world.entries(VIDEO)[0]["scores"] == {"psnr_t": mean_psnr_t(video, crop=2)}
    with pytest.raises(Conflict, match="its protocol must stay"):
        load_video(world, video, protocol="ntire-hdr")


def test_a_slow_metric_that_ranks_comes_first_and_one_that_fails_costs_no_score(world, data):
    world.load(tracks=[{"slug": "single", "rank_by": "ssim", "metrics": ["pu_psnr"]}])
    scored = world.team("blue").scored(data.validation.zip())
    assert list(scored["scores"]) == ["ssim", "psnr_mu", "psnr"]
    for key in world.stored("archives"):
        world.site.storage.write(key, b"damaged")
    world.work("slow")
    with world.site.session() as db:
        assert db.scalars(select(Job.failures).filter_by(kind=JobKind.MEASURE)).one() > 0
    assert world.entries()[0]["scores"] == scored["scores"]


def test_the_fewest_gmacs_win_among_those_that_keep_the_floor(world, data):
    def submit(team, noise, gmacs):
        readme = f"runtime : 1\nnumber of operations [GMACs] : {gmacs}\nparameters : 5\n"
        team.scored(zip_of(data.validation.files(noise) | {"readme.txt": readme}))

    floor = data.validation.displayed(0.04)["psnr_mu"]
    limits = {"psnr_mu": {"at_least": floor}, "gmacs": {"at_most": 200}}
    world.load(tracks=[{"slug": "single", "rank_by": "gmacs", "limits": limits}])
    blue, red, green, grey = map(world.team, ("blue", "red", "green", "grey"))
    for team, noise, gmacs in [
        (blue, 0.01, 150), (blue, 0.04, 90), (blue, 0.08, 10), (blue, 0.01, ""),
        (red, 0.01, 200), (green, 0.08, 300), (grey, 0.01, ""),
    ]:  # fmt: skip
        submit(team, noise, gmacs)
    assert [
        (each["rank"], each["team"], each["readme"]["gmacs"], each["note"])
        for each in world.entries()
    ] == [
        (1, "Blue", 90, None),
        (2, "Red", 200, None),
        (
            None,
            "Green",
            300,
            f"The track requires GMACs at most 200 and PSNR-µ at least {floor} dB.",
        ),
        (None, "Grey", None, "It gives no GMACs figure."),
    ]
    assert not world.anonymous.get(f"{DEV}/leaderboard")["testing"]
    assert world.boss.api.get(f"{CHALLENGE}/report.zip").is_success


@pytest.mark.parametrize(
    ("track", "problem"),
    [
        ({"protocol": "hdr-video"}, "holds ntire-hdr data, but the track single is hdr-video"),
        ({"protocol": "video"}, "There is no protocol “video”"),
        ({"metrics": "temporal"}, "temporal needs the protocol hdr-video"),
        ({"rank_by": "lpips"}, "There is no metric “lpips”"),
        ({"crop": 4}, "cannot crop"),
        ({"limits": {"gmacs": {"at_mots": 1}}}, "Did you mean at_most?"),
        ({"splits": {"devel": "test"}}, "There is no phase devel"),
        ({"baselines": ["video-merge"]}, "needs frames"),
    ],
)
def test_rules_that_do_not_fit_are_refused(world, track, problem):
    with pytest.raises(Invalid) as refusal:
        world.load(tracks=[{"slug": "single", **track}])
    assert problem in refusal.value.problems[0]


@pytest.mark.parametrize("name", ["efficiency", "ntire2021"])
def test_the_examples_survive_the_consoles_editor(name):
    text = file.dump(
        file.parse((Path(__file__).parents[2] / "examples" / f"{name}.yaml").read_bytes())
    )
    assert file.dump(file.parse(text)) == text
    assert ("at_most: 200" if name == "efficiency" else "psnr_mu: 34.804") in text
