"""Against SciPy's own tests where they apply, and by simulation where frames share a scene."""

import json

import numpy as np
import pytest
from scipy import stats

from hdrboard_scoring import InvalidInput
from hdrboard_scoring.statistics import Units, differences, holm, margins, rank_stability
from tests.support.command import run
from tests.support.data import Split, write_files

TRIALS = 2000


def units_of(sizes):
    scenes = [f"scene {scene}" for scene, size in enumerate(sizes) for _ in range(size)]
    ids = list(map(str, range(len(scenes))))
    return Units.of(ids, dict(zip(ids, scenes, strict=True))), Units.of(ids, {})


def simulate(random, entries, sizes):
    """Equally good entries. Each has its own luck with a scene, and less with each frame."""
    luck = random.normal(0, 1, (entries, len(sizes))).repeat(sizes, axis=1)
    return 35 + luck + random.normal(0, 0.5, luck.shape)


def test_with_no_scenes_it_is_the_paired_t_test():
    scores = np.random.default_rng(0).normal(35, 2, (3, 12))
    _, images = units_of([12])
    gap, margin, p = (each[0, 2] for each in differences(scores, images))
    expected = stats.ttest_rel(scores[0], scores[2])
    assert p == pytest.approx(expected.pvalue)
    assert (gap - margin, gap + margin) == pytest.approx(expected.confidence_interval())
    low, high = stats.ttest_1samp(scores[1], 0).confidence_interval()
    assert margins(scores, images)[1] == pytest.approx((high - low) / 2)


@pytest.mark.parametrize("sizes", [[50, 50, 50, 51], [120, 45, 26, 10], [7] * 25, [60, *[3] * 11]])
def test_intervals_cover_the_truth_although_frames_share_scenes(sizes):
    scores = simulate(np.random.default_rng(1), TRIALS, sizes)
    by_scene, by_image = (
        np.mean(abs(scores.mean(axis=1) - 35) < margins(scores, units)) for units in units_of(sizes)
    )
    assert by_scene > 0.935
    assert by_scene < 0.965 or max(sizes) > sum(sizes) / 2  # a dominant scene makes it cautious
    assert by_image < 0.7


def test_blocks_allow_for_drift_within_a_lone_scene():
    random, scores = np.random.default_rng(2), np.zeros((TRIALS, 260))
    for frame in range(1, 260):
        scores[:, frame] = 0.8 * scores[:, frame - 1] + random.normal(0, 1, TRIALS)
    scores, (blocks, images) = scores[:, 60:], units_of([200])
    assert (blocks.kind, blocks.are_few) == ("block", True)
    assert np.mean(abs(scores.mean(axis=1)) < margins(scores, blocks)) > 0.92
    assert np.mean(abs(scores.mean(axis=1)) < margins(scores, images)) < 0.6


@pytest.mark.parametrize("sizes", [[120, 45, 26, 10], [7] * 25])
def test_equal_entries_are_seldom_told_apart(sizes):
    random, (units, _) = np.random.default_rng(3), units_of(sizes)
    tests = [differences(simulate(random, 8, sizes), units).p for _ in range(TRIALS)]
    assert 0.005 < np.mean([p[0, 1] < 0.05 for p in tests]) < 0.065
    assert np.mean([p.min() < 0.05 for p in tests]) > 0.1
    assert np.mean([holm(p).min() < 0.05 for p in tests]) < 0.065


def test_a_small_steady_lead_is_found_under_large_differences_between_scenes():
    random, (units, _) = np.random.default_rng(4), units_of([7] * 25)
    scores = simulate(random, 1, [7] * 25) + random.normal([[0.07], [0]], 0.05, (2, 175))
    assert differences(scores, units).p[0, 1] < 1e-6
    assert margins(scores, units).min() > 0.2


def test_holm_steps_down_and_never_falls():
    p = np.array([[1, 0.01, 0.04], [0.01, 1, 0.03], [0.04, 0.03, 1]])
    assert holm(p)[np.triu_indices(3, 1)] == pytest.approx([0.03, 0.06, 0.06])
    assert (holm(p) == holm(p).T).all()


def test_ranks_are_stable_where_gaps_are_wide_and_twins_share_their_chance():
    random, (_, units) = np.random.default_rng(5), units_of([40])
    leader, wobble = random.normal(35, 2, 40), random.normal(0, 1, 40)
    scores = np.stack([leader, leader, leader - 5 + wobble - wobble.mean(), leader - 5])
    best, worst, first = rank_stability(scores, units)
    assert (best.tolist(), worst.tolist()) == ([1, 1, 3, 3], [1, 1, 4, 4])
    assert first.tolist() == [0.5, 0.5, 0, 0]
    assert differences(scores, units).p[0, 1] == 1
    chances = [rank_stability(scores[2:], units).first.tolist() for _ in range(2)]
    assert chances[0] == chances[1] == pytest.approx([0.5, 0.5], abs=0.05)


@pytest.fixture
def rivals(tmp_path):
    split = Split(tmp_path / "split", 1, 6)
    a, b = (write_files(tmp_path / f"{noise}", split.files(noise)) for noise in (0.02, 0.03))
    return split, a, b


def test_compare_gives_a_minus_b(rivals):
    split, a, b = rivals
    answer = json.loads(run("compare", a, b, split.path, "--json"))["psnr_mu"]
    gap = split.expected(0.02)["psnr_mu"] - split.expected(0.03)["psnr_mu"]
    assert answer["difference"] == pytest.approx(gap)
    assert 0 < answer["interval"][0] < gap < answer["interval"][1]
    assert answer["p"] < 0.001
    assert "B is better" in run("compare", b, a, split.path)
    same = json.loads(run("compare", a, a, split.path, "--json"))["psnr"]
    assert same == {"difference": 0, "interval": [0, 0], "p": 1}
    (b / "0002.png").unlink()
    with pytest.raises(InvalidInput, match=r"B: 0002\.png: is missing"):
        run("compare", a, b, split.path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_compare_resamples_the_scenes_that_a_split_names(rivals, encoding):
    split, a, b = rivals
    scenes = json.dumps({str(id): "café" if id < 3 else 7 for id in range(6)}, ensure_ascii=False)
    (split.path / "scenes.json").write_text(scenes, encoding)
    assert "by scene, over 2 of them. That is too few" in run("compare", a, b, split.path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"0": "a"}', "no scene for 5 id"), ("[1]", "each id a name"), ("{'0': 1}", "not JSON")],
)
def test_a_bad_list_of_scenes_is_named(rivals, text, cause):
    split, a, b = rivals
    (split.path / "scenes.json").write_text(text)
    with pytest.raises(InvalidInput, match=f"scenes.json: .*{cause}"):
        run("compare", a, b, split.path)
