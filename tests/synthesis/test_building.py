import json
import shutil
import stat

import numpy as np
import pytest

from hdrboard_cli.loading import load_challenge
from hdrboard_scoring import InvalidInput
from hdrboard_scoring.dataset import Dataset
from hdrboard_synthesis import response
from hdrboard_synthesis.footage import find_scenes
from hdrboard_synthesis.hdr_files import read_radiance
from hdrboard_synthesis.motion import animate
from tests.support.command import run
from tests.support.footage import picture, write_exr, write_hdr, write_stills, write_video

SPLITS = ("training", "validation", "test")
ONLY_TRAINING = ("--validation", 0, "--test", 0)


@pytest.fixture
def footage(tmp_path):
    write_stills(tmp_path / "footage", 5)
    write_video(tmp_path / "footage" / "walk", 11)
    return tmp_path / "footage"


def scenes_of(split):
    return json.loads((split / "scenes.json").read_text())


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_splits_share_no_scene_and_load_as_a_challenge(footage, tmp_path, empty_world):
    write_hdr(footage / "copy of a.hdr", 3 * picture(0))
    for seed in range(6):
        output = tmp_path / f"My set {seed}"
        run(
            "dataset", "build", footage, output, "--seed", seed, "--procedural", 1, "--max-side", 64
        )
        splits = [set(scenes_of(output / split).values()) for split in SPLITS]
        assert all(splits)
        assert len(set.union(*splits)) == sum(map(len, splits))
        assert (
            sum(bool(names & {"footage/a.exr", "footage/copy of a.hdr"}) for names in splits) == 1
        )

    load_challenge(empty_world.site, output / "challenge.yaml")
    challenge = empty_world.anonymous.get("/challenges/my-set-5")
    assert challenge["open_phases"] == ["development"]
    assert [phase["scores"] for phase in challenge["phases"]] == ["public", "hidden"]


def test_scored_splits_need_the_secret_to_be_repeated(footage, tmp_path):
    first, second, third = (tmp_path / name for name in ("first", "second", "third"))
    options = ("--seed", 7, "--procedural", 6, "--max-side", 32)
    run("dataset", "build", footage, first, *options)
    run("dataset", "build", footage, second, *options)
    secret = (first / "secret.txt").read_text().strip()
    (tmp_path / "notepad.txt").write_text(f"{secret}\r\n", "utf-16")
    run("dataset", "build", footage, third, *options, "--secret", tmp_path / "notepad.txt")

    assert contents(first / "training") == contents(second / "training")
    for split in SPLITS[1:]:
        ours, guessed = contents(first / split), contents(second / split)
        assert ours == contents(third / split)
        assert all(ours[name] != guessed[name] for name in ours if name.endswith("medium.png"))
    holders = [p for p in first.rglob("*") if p.is_file() and secret.encode() in p.read_bytes()]
    assert holders == [first / "secret.txt"]
    assert stat.S_IMODE(holders[0].stat().st_mode) == 0o600


def test_examples_are_consecutive_frames_with_the_middle_one_as_truth(tmp_path):
    files = write_video(tmp_path / "walk", 12)  # frame_10 sorts before frame_2
    run("dataset", "build", tmp_path / "walk", tmp_path / "set", *ONLY_TRAINING, "--gain", 5000)
    split, video = Dataset(tmp_path / "set" / "training"), list(map(read_radiance, files))
    assert len(split.ids) == 10
    assert {tuple(split.exposures(id)) for id in split.ids} == {(-2, 0, 2), (-3, 0, 3)}
    for first, id in enumerate(split.ids):
        (frames, gains), truth = split.example(id, ("short", "medium", "long"))
        linear = response.decode(truth.image.to_array())
        scale = linear.mean() / video[first + 1].mean()
        np.testing.assert_allclose(linear, scale * video[first + 1], rtol=0.01, atol=1e-4)
        assert 0.003 < (frames[1] == 248).any(axis=2).mean() < 0.15
        for frame, gain, scene in zip(frames, gains, video[first:], strict=False):
            exposed = (scale * gain * scene).clip(max=0.94)
            np.testing.assert_allclose(response.decode(frame / 255), exposed, atol=0.015)


def test_a_scored_split_shows_no_picture_twice(footage, tmp_path):
    shutil.copy(footage / "a.exr", footage / "again.exr")
    run("dataset", "build", footage, tmp_path / "set", "--validation", 0, "--test", 1)
    names = list(scenes_of(tmp_path / "set" / "test").values())
    assert len(names) == 5 + 11 // 3
    assert names.count("footage/walk/frame_*.exr") == 11 // 3


def test_a_gap_in_the_numbers_is_never_bracketed(tmp_path):
    files = write_video(tmp_path, 7)
    files[3].unlink()
    (tmp_path / "._frame_3.exr").write_bytes(b"resource fork")
    (scene,) = find_scenes([tmp_path, files[0]])
    assert scene.shots == [tuple(files[:3]), tuple(files[4:])]


def test_stills_get_camera_and_object_motion():
    ramp = np.broadcast_to(np.arange(1000, 1200, dtype=np.float32)[:, None], (200, 200, 3))

    def shifts(camera, objects):
        before, now, after = animate(
            np.random.default_rng(4), ramp, (-1, 0, 1), camera, objects, 0.3
        )
        assert now is ramp
        return (after - before)[30:-30, 30:-30, 0]

    assert abs(shifts(3, 0).mean()) > 1
    assert np.abs(np.diff(shifts(3, 0))).max() < 0.5
    assert 0.02 < (np.abs(shifts(0, 8)) > 1).mean() < 0.6


@pytest.mark.parametrize(
    ("names", "scenes"),
    [
        (["court_{}_4k.exr"], ["court_*_4k.exr"]),
        (["take1_v2.{}.exr", "take2_v2.{}.exr"], ["take1_v2.*.exr", "take2_v2.*.exr"]),
        (["{0}_at_1700{0}.exr"], ["*_at_*.exr"]),
    ],
)
def test_whichever_number_counts_the_frames(tmp_path, names, scenes):
    files = [write_video(tmp_path, 11, name=name) for name in names]
    found = find_scenes([tmp_path])
    assert [scene.name.partition("/")[2] for scene in found] == scenes
    assert [list(scene.frames.values()) for scene in found] == files


def test_a_view_that_never_changes_is_scored_once(tmp_path):
    for number in range(9):
        write_exr(tmp_path / "tripod" / f"{number}.exr", picture(0))
    run("dataset", "build", tmp_path / "tripod", tmp_path / "set", "--validation", 0, "--test", 1)
    assert len(scenes_of(tmp_path / "set" / "test")) == 1


def test_a_fade_from_black_is_skipped_and_the_result_passes_the_check(footage, tmp_path):
    for number in (0, 1):
        write_exr(footage / "walk" / f"frame_{number}.exr", np.zeros((48, 64, 3), np.float32))
    run("dataset", "build", footage, tmp_path / "set", *ONLY_TRAINING)
    assert (
        list(scenes_of(tmp_path / "set" / "training").values()).count("footage/walk/frame_*.exr")
        == 8
    )
    assert "is sound" in run(
        "dataset", "check", tmp_path / "set", "--sheet", tmp_path / "new/a.png"
    )


@pytest.mark.parametrize("numbers", [range(4), (1, 4, 9, 11)])
def test_numbered_photographs_are_not_taken_for_video(tmp_path, numbers):
    for seed in numbers:
        write_exr(tmp_path / "camera" / f"IMG_{seed}.exr", picture(seed))
    with pytest.raises(InvalidInput, match="--stills"):
        run("dataset", "build", tmp_path / "camera", tmp_path / "set")
    run("dataset", "build", tmp_path / "camera", tmp_path / "set", "--stills")
    assert len(scenes_of(tmp_path / "set" / "test")) == 1


def test_a_refused_build_names_every_file_and_leaves_nothing(footage, tmp_path):
    (footage / "walk" / "frame_7.exr").write_bytes(b"cut short")
    write_exr(footage / "night.exr", np.zeros((8, 8, 3), np.float32))
    with pytest.raises(InvalidInput) as refusal:
        run("dataset", "build", footage, tmp_path / "set", *ONLY_TRAINING)
    assert [line.split(": ")[0].rpartition("/")[2] for line in refusal.value.problems] == [
        "night.exr",
        "frame_7.exr",
    ]
    assert [path.name for path in tmp_path.iterdir()] == ["footage"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["footage/walk", "new"], "needs a scene of its own, but there are only 1"),
        (["footage/a.exr", "footage"], "exists already"),
        (["footage"], "Give the footage and then the folder"),
        (["nowhere", "new"], "does not exist"),
        (["footage", "new", "--test", "15"], "add up to"),
        (["footage", "new", "--gain", "0"], "gain must be"),
        (["footage", "new", "--secret", "footage/a.exr"], "not the secret.txt"),
    ],
)
def test_mistakes_in_the_command(footage, monkeypatch, arguments, cause):
    monkeypatch.chdir(footage.parent)
    with pytest.raises(InvalidInput, match=cause):
        run("dataset", "build", *arguments)
