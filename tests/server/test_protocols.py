"""Tracks with other metrics, formats and ranking rules."""

import csv
import io
import shutil
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from sqlalchemy import select, update

from hdrboard_scoring import Readme
from hdrboard_scoring.catalog import SELF_REPORTED
from hdrboard_scoring.hdr_files import encode_exr
from hdrboard_server.challenges import file
from hdrboard_server.errors import Conflict, Invalid
from hdrboard_server.models import Job, JobKind, JobState, Track
from tests.support.command import run
from tests.support.data import write_files, zip_of
from tests.support.processes import hdrboard, is_running
from tests.support.world import CHALLENGE, DEV, FINAL, eventually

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


def test_a_decoder_that_prints_still_gets_its_file_refused_by_name(world, video):
    load_video(world, video)
    files = video.files()
    del files["run/0001.npy"]
    files["run/0001.exr"] = encode_exr(video.frames()["run/0001"])[:-500]
    (problem,) = world.team("blue").scored(zip_of(files), VIDEO)["problems"]
    assert problem.startswith("run/0001.exr: is a damaged or cut-off OpenEXR")


def test_dropping_all_but_one_sequence_keeps_the_board(world, video, tmp_path):
    assert "HDR-VDP-2 tells little on frames of 60×44" in "".join(load_video(world, video))
    world.team("blue").scored(video.zip(), VIDEO)
    shutil.copytree(video.path / "walk", tmp_path / "fewer" / "walk")
    load_video(world, SimpleNamespace(path=tmp_path / "fewer"))
    assert "wait to be rescored" in world.boss.api.get(f"{CHALLENGE}/report.zip").json()["detail"]
    world.work()
    walk = np.mean([value for id, value in video.psnr_t().items() if "walk" in id])
    assert world.entries(VIDEO)[0]["scores"]["psnr_t"] == round(walk, 3)
    with zipfile.ZipFile(io.BytesIO(world.boss.api.get(f"{CHALLENGE}/report.zip").content)) as zip:
        assert b"Provisional: 1 job(s)" in zip.read("tables/video.dev.md")


def test_another_peak_measures_only_what_depends_on_it(world, data):
    def scores_at(peak, **track):
        track |= {"slug": "single", "metrics": ["ssim", "pu_psnr"], "peak_luminance": peak}
        world.load(tracks=[track])
        at_once = [entry["scores"] for entry in world.entries()]
        world.work()
        world.work("slow")
        return at_once, world.entries()[0]["scores"]

    world.team("blue").scored(data.validation.zip())
    _, dim = scores_at(100)
    (kept,), bright = scores_at(4000)
    assert kept == {name: dim[name] for name in ("psnr_mu", "psnr", "ssim")}
    assert bright == kept | {"pu_psnr": bright["pu_psnr"]} != dim
    assert scores_at(100, rank_by="pu_psnr") == ([], dim)


def test_a_metric_whose_package_is_gone_can_be_taken_out(world, data):
    scores = world.team("blue").scored(data.validation.zip())["scores"]
    with world.site.session() as db:
        db.execute(update(Track).values(metrics=["lpips"], rank_by="lpips"))
        db.commit()
    assert "There is no metric “lpips”" in world.boss.web.get(f"{CHALLENGE}/console").text
    assert "rank_by: lpips" in world.boss.web.get(f"{CHALLENGE}/console/settings").text
    world.load()
    assert world.entries()[0]["scores"] == scores


def test_slow_metrics_that_gave_up_are_shown_and_can_be_tried_again(world, data):
    world.load(tracks=[{"slug": "single", "metrics": ["ssim"]}])
    id = world.team("blue").scored(data.validation.zip())["id"]
    assert world.boss.post(f"/submissions/{id}/retry").status_code == 409
    with world.site.session() as db:
        db.execute(update(Job).filter_by(kind=JobKind.MEASURE).values(state=JobState.FAILED))
        db.commit()
    assert "Try again" in world.boss.web.get(f"{CHALLENGE}/console").text
    assert world.boss.post(f"/submissions/{id}/retry").status_code == 204
    world.work("slow")
    assert "ssim" in world.entries()[0]["scores"]
    assert "Try again" not in world.boss.web.get(f"{CHALLENGE}/console").text


def test_other_rules_reuse_a_baselines_results(world):
    def load(**track):
        return world.load(tracks=[{"slug": "single", "baselines": ["no-processing"], **track}])

    load()
    world.work("gpu")
    world.work()
    assert "Queued" not in "".join(load(rank_by="psnr"))
    load(metrics=["ssim"])
    world.work("slow")
    assert list(world.entries()[0]["scores"]) == ["psnr_mu", "psnr", "ssim"]
    with world.site.session() as db:
        inferences = db.scalars(select(Job.id).filter_by(kind=JobKind.RUN_BASELINE)).all()
    assert len(inferences) == 2  # one for each phase


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        (200.04, "200.04"),
        (199.9999999, "200"),
        (1e-300, "0"),
        (430 * 1e-3, "0.43"),
        (12345.67, "12,345.7"),
    ],
)
def test_a_self_reported_figure_is_ranked_as_it_is_shown(given, shown):
    kept = Readme(gmacs=given).gmacs
    assert (SELF_REPORTED["gmacs"].format(kept), kept) == (shown, float(shown.replace(",", "")))


def test_a_team_hears_why_it_takes_no_rank_but_nothing_of_hidden_scores(world, data, tmp_path):
    limits = {"gmacs": {"at_most": 200}, "psnr": {"at_least": 99}}
    world.load(tracks=[{"slug": "single", "limits": limits}])
    blue, readme = world.team("blue"), {"readme.txt": "time: 1\nGMACs: 41\nparameters: 5"}
    assert blue.scored(zip_of(data.test.files() | readme), FINAL)["unranked"] is None
    shown = blue.scored(zip_of(data.validation.files() | readme))
    assert shown["unranked"] == "The track requires PSNR at least 99 dB."
    assert "<dt>GMACs</dt><dd>41</dd>" in blue.web.get(f"/submissions/{shown['id']}").text

    results = write_files(
        tmp_path / "results", data.validation.files() | {"readme.txt": b"time: 2"}
    )
    board = ("--challenge", "hdr", "--track", "single", "--phase", "dev")
    checked = hdrboard("validate", results, *board, HDRBOARD_URL=world.url)
    assert checked.stderr.splitlines() == [
        "The readme gives: Runtime 2 s.",
        "No readme.txt gives GMACs legibly, so this would take no rank.",
    ]


def test_another_letter_case_makes_no_second_challenge(world):
    with pytest.raises(Conflict, match="The slug hdr is taken"):
        world.load(slug="HDR")
