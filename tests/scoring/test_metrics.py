import json

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from hdrboard_scoring import HdrImage, InvalidInput, Parameters, score_arrays, score_submission
from hdrboard_scoring.dataset import Dataset
from hdrboard_scoring.evaluation import evaluate
from hdrboard_scoring.prepared import prepare_truth
from hdrboard_scoring.protocols import Scoring
from hdrboard_scoring.sources import list_members
from tests.support.data import write_files, zip_of
from tests.support.oracle import oracle_scores


@pytest.mark.parametrize("name", ["gsanet", "no-processing"])
def test_scores_match_the_challenges_own_program(ntire, name):
    expected = json.loads((ntire / "submissions/expected.json").read_text())[name]
    evaluation = score_submission(ntire / f"submissions/{name}.zip", ntire / "dataset")
    assert list(evaluation.images) == [image["id"] for image in expected["images"]]
    for metric in ("psnr", "psnr_mu"):
        assert evaluation.means[metric] == pytest.approx(expected[metric], abs=1e-4)
        for image in expected["images"]:
            assert evaluation.images[image["id"]][metric] == pytest.approx(image[metric], abs=1e-4)


@given(
    seed=st.integers(0, 2**32),
    # The last is large enough to be mapped through a table of all codes.
    shape=st.sampled_from([(1, 1), (1, 7), (9, 4), (60, 90), (150, 148), (400, 420)]),
    levels=st.sampled_from([2, 50, 65535]),
    skew=st.floats(1, 8),
    noise=st.sampled_from([0, 0.3, 5, 500, 50000]),
    ratio=st.floats(1e-3, 1e7),
    gain=st.sampled_from([1, 1.00001, 0.9, 1e-4, 300]),
    mu=st.floats(1, 1e5),
    gamma=st.floats(1, 3),
    percentile=st.one_of(st.floats(1, 100), st.just(100)),
)
def test_scores_match_the_oracle(
    seed, shape, levels, skew, noise, ratio, gain, mu, gamma, percentile
):
    random = np.random.default_rng(seed)
    codes = np.rint(random.random((*shape, 3)) ** skew * levels)
    assume(np.percentile(codes, percentile) > 0)
    truth = HdrImage(codes.astype(np.uint16), ratio)
    result = HdrImage(
        random.normal(codes, noise).clip(0, 65535).round().astype(np.uint16), ratio * gain
    )
    scores = score_arrays(result, truth, Parameters(mu, gamma, percentile))
    assert scores == pytest.approx(oracle_scores(result, truth, mu, gamma, percentile), abs=1e-6)


def test_a_perfect_image_scores_the_cap():
    image = np.random.default_rng(0).random((8, 8, 3))
    assert score_arrays(image, image) == {"psnr": 120, "psnr_mu": 120}


def test_psnr_of_a_known_error():
    truth = HdrImage(np.full((4, 4, 3), 1000, np.uint16), 500)
    result = HdrImage(np.full((4, 4, 3), 550, np.uint16), 250)  # 10% above the peak, unclipped
    assert score_arrays(result, truth)["psnr"] == pytest.approx(20)


@pytest.mark.parametrize(("ours", "theirs"), [(2e-38, 3e38), (3e38, 2e-38)])
def test_absurd_ratios_give_finite_scores(ours, theirs):
    codes = np.arange(48, dtype=np.uint16).reshape(4, 4, 3) * 1300
    scores = score_arrays(HdrImage(codes, ours), HdrImage(codes, theirs), Parameters(gamma=10))
    assert np.isfinite(list(scores.values())).all()


def test_the_memory_order_of_an_array_does_not_matter():
    random = np.random.default_rng(0)
    result, truth = random.random((2, 6, 9, 3))
    assert score_arrays(np.asfortranarray(result), truth) == score_arrays(result, truth)


@pytest.mark.parametrize(
    ("result", "truth", "words"),
    [
        (np.ones((4, 4, 3)), np.zeros((4, 4, 3)), "black"),
        (np.ones((20, 20, 3)), np.eye(1, 1200).reshape(20, 20, 3), "percentile 99"),
        (np.ones((4, 5, 3)), np.ones((4, 4, 3)), "5×4"),
        (np.ones((3, 4, 4)), np.ones((3, 4, 4)), "height, width, 3"),
        (np.full((4, 4, 3), np.nan), np.ones((4, 4, 3)), "NaN"),
    ],
)
def test_arrays_without_a_score_are_refused(result, truth, words):
    with pytest.raises(InvalidInput, match=words):
        score_arrays(result, truth)


@pytest.mark.parametrize("bad", [{"mu": 0}, {"gamma": float("nan")}, {"percentile": 101}])
def test_senseless_parameters_are_refused(bad):
    with pytest.raises(InvalidInput, match=next(iter(bad))):
        Parameters(**bad)


def test_prepared_truth_gives_the_very_same_scores(data, tmp_path):
    members = list_members(write_files(tmp_path / "results", data.test.files()))
    dataset = Dataset(data.test.path)
    evaluation = evaluate(members, prepare_truth(dataset, tmp_path), Scoring.of(), threads=3)
    assert evaluation == evaluate(members, dataset, Scoring.of(), threads=1)
    assert evaluation.means == pytest.approx(data.test.expected(), abs=1e-9)


def test_the_digest_follows_the_ground_truth_and_nothing_else(data, tmp_path):
    def digest(name, source):
        (tmp_path / name).mkdir()
        return prepare_truth(Dataset(source), tmp_path / name).digest

    bare = {
        f"a/{name}": content
        for name, content in data.validation.contents().items()
        if "long" not in name
    }
    (tmp_path / "bare.zip").write_bytes(zip_of(bare))
    original = digest("original", data.validation.path)
    assert digest("zipped", tmp_path / "bare.zip") == original
    assert digest("other", data.corrected.path) != original
