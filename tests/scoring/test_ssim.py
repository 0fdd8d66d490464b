import numpy as np
import pytest

from hdrboard_scoring.perceptual.ssim import SMALLEST_SIDE, ssim
from tests.support.skimage_ssim import skimage_ssim


def noisy_pair(shape, low, high, noise):
    random = np.random.default_rng(0)
    scene = random.uniform(low, high, shape)
    return [random.normal(scene, noise).astype(np.float32) for _ in range(2)]


def assert_matches_scikit_image(a, b, data_range):
    expected = skimage_ssim(a.astype(np.float64), b.astype(np.float64), data_range)
    assert ssim(a, b, data_range) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(
    # The heights around 106 end a strip of rows exactly, or just fail to.
    "shape",
    [(11, 11, 3), (11, 67, 1), (53, 11, 3), (105, 31, 3), (106, 31, 1), (107, 31, 3), (251, 90, 3)],
)
def test_any_size_matches_scikit_image(shape):
    assert_matches_scikit_image(*noisy_pair(shape, 0, 1, 0.1), 1)


@pytest.mark.parametrize(
    ("low", "high", "noise", "data_range"),
    [
        pytest.param(0.999, 0.999, 1e-4, 1, id="flat and bright"),
        pytest.param(600, 600, 0.05, 256, id="flat and above the range"),
        pytest.param(0, 600, 20, 256, id="above the range"),
        pytest.param(6e4, 6e4, 0.01, 256, id="far above the range"),
        pytest.param(0, 0, 0, 1, id="black"),
    ],
)
def test_any_level_matches_scikit_image(low, high, noise, data_range):
    assert_matches_scikit_image(*noisy_pair((48, 64, 3), low, high, noise), data_range)


def test_read_only_crops_match_scikit_image():
    a, b = noisy_pair((70, 90, 3), 0, 1, 0.1)
    a.flags.writeable = False
    assert_matches_scikit_image(a[10:-10, 10:-10], b[-11:9:-1, 20:, ::-1], 1)


def test_identical_images_score_one():
    image, _ = noisy_pair((30, 40, 3), 0, 1, 0)
    assert ssim(image, image, 1) == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize("heights", [(20, 21), (SMALLEST_SIDE - 1,) * 2])
def test_unequal_or_tiny_images_are_refused(heights):
    with pytest.raises(ValueError, match="not defined"):
        ssim(*(np.ones((height, 20, 3), np.float32) for height in heights), 1)
