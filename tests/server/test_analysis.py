"""Ties, statistics, integrity and the viewer's pictures."""

import json

import imagecodecs
import numpy as np
import pytest

from hdrboard_scoring import HdrImage
from hdrboard_scoring.submission import result_files
from tests.support.command import run
from tests.support.data import Split, zip_of
from tests.support.world import CHALLENGE, DEV, DEV_MULTI, eventually


def results(split, noise, seed=0, extra=0):
    """Errors that another seed does not share, and `extra` noise on top of them."""
    random, disguise = np.random.default_rng(seed + 100), np.random.default_rng(99)
    images = {
        id: disguise.normal(random.normal(example.truth.to_array(), noise), extra)
        for id, example in split.examples.items()
    }
    return zip_of(
        dict(file for id, image in images.items() for file in result_files(id, HdrImage.of(image)))
    )


def settled(world):
    return eventually(
        lambda: (board := world.anonymous.get(f"{DEV}/leaderboard"))["testing"] is False and board
    )


def test_the_board_shows_ties_and_only_organizers_the_figures_behind_them(world, tmp_path):
    split = Split(tmp_path / "split", 5, 12)
    world.load(splits={"validation": str(split.path)})
    archives = [results(split, noise, seed) for seed, noise in enumerate((0.02, 0.02, 0.05))]
    for name, archive in zip(("blue", "red", "grey"), archives, strict=True):
        (team := world.team(name)).scored(archive)
    board = settled(world)
    assert [entry["tied"] for entry in board["entries"]] == [None, True, False]
    assert "by image, over 12" in board["tie_method"]
    page = world.anonymous.web.get(f"{DEV}/leaderboard").text
    assert (page.count("Statistically tied"), "overstates the certainty" in page) == (1, True)
    assert team.api.get(f"{DEV}/statistics").status_code == 403

    entries = world.boss.get(f"{DEV}/statistics")["entries"]
    assert [each["rank_range"] for each in entries] == [[1, 2], [1, 2], [3, 3]]
    assert sum(each["chance_first"] for each in entries) == pytest.approx(1)
    assert all(each["interval"][0] < each["mean"] < each["interval"][1] for each in entries)
    for number in (0, 1):
        (tmp_path / f"{number}.zip").write_bytes(archives[number])
    local = json.loads(run("compare", tmp_path / "0.zip", tmp_path / "1.zip", split.path, "--json"))
    assert entries[1]["p_above"] == pytest.approx(local["psnr_mu"]["p"])  # Holm leaves the largest

    (split.path / "scenes.json").write_text(json.dumps({id: int(id) // 3 for id in split.examples}))
    assert not any(
        "rescoring" in line for line in world.load(splits={"validation": str(split.path)})
    )
    assert (
        settled(world)["tie_method"]
        == "Resampled by scene, over 4 of them. That is too few to conclude much."
    )


def test_copies_and_leaks_are_shown_to_organizers_and_change_nothing(world, data):
    def findings():
        found = world.boss.get(f"{CHALLENGE}/integrity")
        return sorted(
            (each["kind"], *(suspect["team"] for suspect in each["submissions"])) for each in found
        )

    split, teams = data.validation, [world.team(f"team{number}") for number in range(6)]
    for seed, team in enumerate(teams[:3]):
        team.scored(results(split, 0.02, seed))
    teams[0].scored(results(split, 0.02, 0))  # a team may repeat itself
    assert findings() == []

    teams[3].scored(results(split, 0.02, 0), DEV_MULTI)
    teams[4].scored(results(split, 0.02, 1, extra=0.001))
    teams[5].scored(results(split, 0.005, 5))
    assert findings() == [
        ("identical", "Team0", "Team3"),
        ("near-identical", "Team1", "Team4"),
        ("too good", "Team5"),
    ]
    teams[2].scored(results(split, 0.00001, 2), DEV_MULTI)
    assert ("too good", "Team2") in findings()
    assert "Near-identical results" in world.boss.web.get(f"{CHALLENGE}/console/integrity").text
    assert sorted(entry["rank"] for entry in world.entries()) == [1, 2, 3, 4, 5]
    assert teams[0].api.get(f"{CHALLENGE}/integrity").status_code == 403


def test_pictures_hold_the_stored_light_to_half_a_percent(world, data):
    blue, example = world.team("blue"), data.validation.examples["0001"]
    id = blue.scored(data.validation.zip())["id"]

    def get(source, person=world.boss, image="0001", **options):
        return person.api.get(
            f"{DEV}/pictures", params={"image": image, "source": source, **options}
        )

    white = np.percentile(example.truth.to_array() ** 2.24, 99)
    for source, image in (("truth", example.truth), (id, data.validation.images()["0001"])):
        high, low = np.split(imagecodecs.png_decode(get(source, step=2).content).astype(int), 2)
        light = np.expm1((16 * high + low) / 4095 * np.log1p(2**28)) / 2**16
        np.testing.assert_allclose(
            light, image.to_array()[::2, ::2] ** 2.24 / white, rtol=0.003, atol=1e-7
        )
        assert get(source, blue).status_code == 403
    assert (imagecodecs.png_decode(get("medium").content) == example.frames["medium"]).all()
    invalid = blue.scored(b"not a zip")["id"]
    assert [get(source).status_code for source in (invalid, "gt", "short", "9" * 30)] == [404] * 4
    assert get("truth", image="../0").status_code == 404
