from itertools import pairwise

import numpy as np
import pytest

from hdrboard_scoring.dataset import Dataset
from hdrboard_synthesis import response
from hdrboard_synthesis.sensor import NTIRE_SENSOR, Sensor


def capture(signal, sensor=NTIRE_SENSOR):
    return sensor.capture(np.random.default_rng(0), np.asarray(signal, np.float32))


def test_the_response_is_srgb_and_goes_on_past_white():
    linear = np.array([0, 0.001, 0.18, 1, 16])
    encoded = [0, 0.01292, 0.46136, 1, 1.055 * 16 ** (1 / 2.4) - 0.055]
    np.testing.assert_allclose(response.encode(linear), encoded, atol=1e-5)
    np.testing.assert_allclose(response.decode(response.encode(linear)), linear, atol=1e-12)


@pytest.mark.parametrize("signal", [0.02, 0.2, 0.7])
@pytest.mark.parametrize("sensor", [NTIRE_SENSOR, Sensor(gain=8, read_noise=9, adc_noise=1)])
def test_noise_follows_the_papers_equation(sensor, signal):
    levels = 255 * response.decode(capture(np.full(200_000, signal), sensor) / 255)
    electronic = (sensor.read_noise / sensor.gain) ** 2 + sensor.adc_noise**2
    assert levels.mean() == pytest.approx(255 * signal, rel=0.01)
    assert levels.var() == pytest.approx(255 * signal / sensor.gain + electronic + 1 / 12, rel=0.06)


def test_any_brightness_saturates_at_248():
    assert capture([2, 1e4, 3e38]).tolist() == [248] * 3


def test_the_defaults_give_the_real_frames_codes_and_noise(ntire):
    crops = Dataset(ntire / "dataset")
    truth = np.stack([crops.truth(id).image.to_array() for id in crops.ids])
    real = np.stack([crops.frame(id, "medium") for id in crops.ids])
    assert set(capture(np.linspace(0, 1, 100_000))) == set(np.unique(real))

    signal = truth**2.24
    for low, high in pairwise([0, 1e-6, 1e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 0.6, 0.9]):
        level = (signal >= low) & (signal < high)
        ours = capture([response.decode(truth[level])] * (1 + 500_000 // level.sum()))
        errors = [(codes / 255) ** 2.24 - signal[level] for codes in (ours, real[level])]
        assert errors[0].var() == pytest.approx(errors[1].var(), rel=0.15), low
