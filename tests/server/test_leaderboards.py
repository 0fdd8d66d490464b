import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hdrboard_server.leaderboards.ranking import ranks
from tests.support.crowd import add_crowd
from tests.support.data import zip_of
from tests.support.world import CHALLENGE, DEV, FINAL, eventually, from_now


def test_ties_share_a_rank_and_missing_values_have_none():
    assert ranks([30, None, 35, 30, 20], higher_is_better=True) == [2, None, 1, 2, 4]
    assert ranks([0.5, 0, None], higher_is_better=False) == [2, 1, None]


@given(st.lists(st.none() | st.integers(-3, 3)))
def test_a_rank_is_one_more_than_the_number_of_better_values(values):
    for value, rank in zip(values, ranks(values, higher_is_better=True), strict=True):
        better = [other for other in values if None not in (value, other) and other > value]
        assert rank == (None if value is None else len(better) + 1)


def rows_of(page):
    rows = re.findall(r"<tr.*?</tr>", page.text, re.DOTALL)
    return [" ".join(re.sub(r"<.*?>", " ", row).split()) for row in rows]


def test_the_page_ranks_each_column_like_the_papers_tables(world, data):
    def results(noise, readme):
        return zip_of(data.validation.files(noise) | {"readme.txt": readme})

    world.team("slow").scored(results(0.01, b"t: 61.52\ncpu: 1\nextra: 0\nabout: <b>big</b>"))
    world.team("quick").scored(results(0.05, b"t: 0.2\ncpu: 0\nextra: 1"))
    world.team("twin").scored(results(0.05, b""))
    late = world.team("late")
    late.scored(results(0.001, b"t: 0.1"))
    world.boss.api.put(f"{DEV}/teams/{late.team['id']}/unranked", json={"note": "No code."})

    def cells(noise, rank=""):
        scores = data.validation.displayed(noise)
        return " ".join(f"{scores['psnr_mu']:.3f} {rank} {scores['psnr']:.3f} {rank}".split())

    eventually(lambda: not world.anonymous.get(f"{DEV}/leaderboard")["testing"])
    page = world.anonymous.web.get(f"{DEV}/leaderboard")
    assert rows_of(page) == [
        "# Team Username PSNR-µ PSNR Runtime (s) Device Extra data Description",
        f"1 Slow slow {cells(0.01, '(1)')} 61.52 (2) CPU No &lt;b&gt;big&lt;/b&gt;",
        f"2 Quick quick {cells(0.05, '(2)')} 0.2 (1) GPU Yes –",
        f"≈ 2 Twin twin {cells(0.05, '(2)')} – – – –",
        f"– Late * late {cells(0.001)} 0.1 – – –",
    ]
    assert "is not ranked: No code." in page.text


def test_a_2022_readme_adds_its_columns(world, data):
    readme = b"t: 1\nGMACs: 199.388\nparameters: 80647"
    world.team("blue").scored(zip_of(data.validation.files() | {"readme.txt": readme}))
    heading, row = rows_of(world.anonymous.web.get(f"{DEV}/leaderboard"))
    assert "GMACs Parameters" in heading
    assert "199.388 (1) 80,647 (1)" in row


@pytest.mark.parametrize(("rule", "noise"), [("best", 0.01), ("latest", 0.1), ("chosen", 0.1)])
def test_which_submission_stands(world, data, rule, noise):
    world.load(dev={"entry": rule})
    team = world.team("blue")
    for each in (0.05, 0.01, 0.1):
        team.scored(data.validation.zip(each))
    team.scored(b"not a zip")
    assert [entry["scores"] for entry in world.entries()] == [data.validation.displayed(noise)]


def test_a_hidden_phase_takes_the_chosen_entry_until_it_ends(world, data):
    team = world.team("blue")
    first, second, _ = (
        team.scored(data.test.zip(noise), FINAL)["id"] for noise in (0.1, 0.01, 0.05)
    )
    team.post(f"/submissions/{first}/choose").raise_for_status()
    invalid = team.scored(b"not a zip", FINAL)["id"]
    assert team.post(f"/submissions/{invalid}/choose").status_code == 409

    world.load(final={"closes": from_now(hours=-1)})
    world.boss.api.put(f"{CHALLENGE}/phases/final/published", json={"published": True})
    assert team.post(f"/submissions/{second}/choose").status_code == 403
    assert [entry["submission"] for entry in world.entries(FINAL)] == [first]


def test_a_board_is_never_stale(world, data):
    team = world.team("blue")
    team_path = f"/teams/{team.team['id']}"

    def shown():
        return [(entry["rank"], entry["gpu"]) for entry in world.entries()]

    assert shown() == []
    team.scored(data.validation.zip())
    assert shown() == [(1, "")]
    team.api.put(f"{CHALLENGE}/tracks/single/fact-sheet", data={"gpu": "V100"}).raise_for_status()
    assert shown() == [(1, "V100")]
    world.boss.api.put(f"{DEV}{team_path}/unranked", json={"note": "Late."})
    assert shown() == [(None, "V100")]
    world.boss.post(f"{CHALLENGE}{team_path}/disqualify", reason="Cheating.")
    assert shown() == []
    assert "Cheating." in team.send(b"zip").json()["detail"]
    world.boss.post(f"{CHALLENGE}{team_path}/approve")
    world.boss.api.put(f"{DEV}{team_path}/unranked", json={"note": ""})
    assert shown() == [(1, "V100")]
    world.load(dev={"scores": "hidden"})
    assert shown() == []


def test_the_board_is_the_same_with_and_without_compression(world, data):
    world.team("blue").scored(data.validation.zip())
    plain = world.anonymous.api.get(f"{DEV}/leaderboard", headers={"Accept-Encoding": "identity"})
    assert "content-encoding" not in plain.headers
    assert plain.json()["entries"] == world.entries() != []


def test_a_submission_can_be_chosen_while_it_waits(world, data):
    team = world.team("blue")
    first, _ = (team.submit(data.test.zip(), FINAL) for _ in range(2))
    team.post(f"/submissions/{first}/choose").raise_for_status()
    world.work()
    assert [entry["submission"] for entry in world.boss.get(f"{FINAL}/leaderboard")["entries"]] == [
        first
    ]


def test_a_long_board_comes_in_pages_that_each_hold_your_own_row(world, data):
    add_crowd(world.site, "hdr", 520, 1)
    (blue := world.team("blue")).scored(data.validation.zip(0.5))
    first, second = (rows_of(blue.web.get(f"{DEV}/leaderboard?page={n}"))[1:] for n in (1, 2))
    assert (len(first), len(second)) == (501, 21)
    assert first[-1] == second[-1]
    assert first[-1].startswith("521 Blue")
