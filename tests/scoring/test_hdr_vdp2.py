import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from hdrboard_scoring.perceptual.hdr_vdp2.quality import SMALLEST_SIDE, pixels_per_degree, quality
from tests.support.plain_hdr_vdp2 import plain_quality

LARGEST_VALUE = 65504 * 10000
CLOSE = 0.005  # a tenth of the gap at which an implementation still conforms


def scene(height=72, width=100, level=100):
    """Smooth shapes over two decades, with a fine texture."""
    rows, columns = np.ogrid[:height, :width]
    shapes = 10 ** (np.sin(rows / 9) * np.cos(columns / 13))
    return noisy(level * shapes[..., None] * [1, 0.8, 0.5], 0.05, seed=1)


def flat(level):
    return np.full_like(scene(), level)


def noisy(image, amount, seed=2):
    factors = np.random.default_rng(seed).lognormal(0, amount, image.shape)
    return (image * factors).astype(np.float32)


def painted(image, region, value):
    image = image.copy()
    image[region] = value
    return image


def scaled(image, region, factor):
    return painted(image, region, image[region] * factor)


PIXEL, PATCH, LEFT = np.s_[30, 40], np.s_[8:14, 70:78], np.s_[:, :50]
LAMP = painted(scene(level=1e-3), PATCH, 1e4)
SUN = painted(scene(level=1e-3), PIXEL, LARGEST_VALUE)
HALF_BLACK = painted(scene(), LEFT, 0)
FAINT_BLUE = scaled(flat(5000), np.s_[..., 2], 1e-3)
HARD_PAIRS = {
    "nearly perfect": (noisy(scene(), 3e-4), scene()),
    "nearly perfect, flat and bright": (noisy(flat(9000), 3e-4), flat(9000)),
    "barely brighter": (scene() * 1.0011, scene()),
    "only a faint channel": (scaled(FAINT_BLUE, np.s_[..., 2], 1.002), FAINT_BLUE),
    "one pixel, barely": (scaled(flat(300), PIXEL, 1.002), flat(300)),
    "one pixel": (scaled(scene(), PIXEL, 2), scene()),
    "one corner": (scaled(scene(), np.s_[-1, -1], 0), scene()),
    "small region": (scaled(scene(), PATCH, 1.01), scene()),
    "black region": (noisy(HALF_BLACK, 0.02), HALF_BLACK),
    "lifted black": (HALF_BLACK + 1e-3, HALF_BLACK),
    "black result": (flat(0), scene(level=1e4)),
    "black reference": (scene(), flat(0)),
    "shadows beside a lamp": (scaled(LAMP, LEFT, 1.5), LAMP),
    "noise around a lamp": (noisy(LAMP, 0.01), LAMP),
    "clipped lamp": (LAMP.clip(0, 100), LAMP),
    "shadows beside the sun": (scaled(SUN, np.s_[50:], 100), SUN),
    "stray sun": (SUN, scene(level=1e-3)),
    "all at the largest value": (flat(LARGEST_VALUE), scene()),
}


def assert_matches_plain(*arguments):
    assert quality(*arguments) == pytest.approx(plain_quality(*arguments), abs=CLOSE)


def published_calls(folder):
    """Arguments, each with the Q that the authors' release gave for them under GNU Octave."""
    for case in json.loads((folder / "cases.json").read_text())["cases"]:
        with np.load(folder / case["file"]) as arrays:
            pair = np.stack([arrays["test"], arrays["reference"]])
        for call in [case, *case["other_calls"]]:
            images = pair / call.get("divisor", 1)
            if call["encoding"] == "luminance":
                images = images @ np.array([[0.2126], [0.7152], [0.0722]], np.float32)
            yield (*images, call["encoding"], call["ppd"]), call["Q"]


@pytest.mark.parametrize("implementation", [quality, plain_quality])
def test_scores_match_the_authors_release(shared, implementation):
    calls, expected = zip(*published_calls(shared / "hdr-vdp-2/cases"), strict=True)
    assert [implementation(*call) for call in calls] == pytest.approx(expected, abs=CLOSE)


@pytest.mark.parametrize("name", HARD_PAIRS)
def test_round_off_does_not_show_in_absolute_light(name):
    assert_matches_plain(*HARD_PAIRS[name], "rgb-bt.709", 32)


@pytest.mark.parametrize("name", HARD_PAIRS)
def test_round_off_does_not_show_on_a_display(name):
    test, reference = (np.minimum(image / 1000, 20) for image in HARD_PAIRS[name])
    assert_matches_plain(test, reference, "sRGB-display", 32)


@pytest.mark.parametrize(
    "size", [(17, 17), (17, 2003), (521, 19), (33, 34), (34, 35), (67, 71), (137, 283)]
)
@pytest.mark.parametrize("resolution", [0.4, 8, 60, 300])
def test_any_size_and_resolution_matches_the_plain_version(size, resolution):
    assert_matches_plain(noisy(scene(*size), 0.1), scene(*size), "rgb-bt.709", resolution)


def test_a_frame_large_enough_for_mapped_memory_matches_the_plain_version():
    reference = scene(401, 659)
    assert_matches_plain(noisy(reference, 0.1), reference, "rgb-bt.709", 32)


@pytest.mark.parametrize("encoding", ["rgb-bt.709", "sRGB-display"])
@pytest.mark.parametrize("image", [scene(), flat(0), SUN], ids=["scene", "black", "sun"])
def test_identical_images_score_exactly_100(image, encoding):
    assert quality(image, image.copy(), encoding, 30) == 100


def test_an_absurd_value_on_a_display_has_a_finite_score():
    assert -100 < quality(SUN, scene(level=0.1), "sRGB-display", 30) < 100


def test_read_only_crops_score_like_copies():
    test, reference = (image[5:-5, 7:-7] for image in HARD_PAIRS["black region"])
    expected = quality(test.copy(), reference.copy(), "rgb-bt.709", 30)
    test.flags.writeable = reference.flags.writeable = False
    assert quality(test, reference, "rgb-bt.709", 30) == expected


def test_threads_do_not_disturb_each_other():
    def score(number):
        reference = scene(40 + number % 5)
        return quality(noisy(reference, 0.1, seed=number), reference, "rgb-bt.709", 30)

    with ThreadPoolExecutor(12) as pool:
        assert list(pool.map(score, range(24))) == list(map(score, range(24)))


@pytest.mark.parametrize(
    ("test", "reference", "encoding"),
    [
        (scene(30), scene(31), "rgb-bt.709"),
        (scene(SMALLEST_SIDE - 1), scene(SMALLEST_SIDE - 1), "rgb-bt.709"),
        (scene(), scene(), "luminance"),
        *((painted(scene(), PIXEL, bad), scene(), "rgb-bt.709") for bad in (-1, np.inf, np.nan)),
    ],
)
def test_wrong_shapes_and_values_are_refused(test, reference, encoding):
    with pytest.raises(ValueError, match="not defined"):
        quality(test, reference, encoding, 30)


def test_resolution_follows_the_screen_and_the_distance():
    assert pixels_per_degree(1080, 1920) == pytest.approx(32.453, abs=1e-3)
    # A square screen whose side is twice the distance spans a right angle.
    assert pixels_per_degree(900, 900, 2**0.5 * 100, 1.27) == pytest.approx(10)
