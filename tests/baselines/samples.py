"""The registry's methods, and something to run them on."""

import json
from functools import cache

import numpy as np
import pytest
import torch
from safetensors import safe_open

from hdrboard_scoring.baselines import BASELINES, THREE_FRAMES
from hdrboard_scoring.dataset import Bracket
from hdrboard_synthesis.examples import TIMES, photograph
from hdrboard_synthesis.procedural import harbour
from hdrboard_worker.baselines.registry import load_method, new_method

CPU = torch.device("cpu")
SMALL = ("--patch", 16, "--batch", 2)
NETWORKS = [baseline for baseline in BASELINES.values() if baseline.weights != "none"]

every_baseline = pytest.mark.parametrize("baseline", BASELINES.values(), ids=BASELINES)
every_network = pytest.mark.parametrize("baseline", NETWORKS, ids=lambda each: each.name)
every_network_and_size = pytest.mark.parametrize(
    ("baseline", "size"),
    [
        pytest.param(each, size, id=f"{each.name}-{size}")
        for each in NETWORKS
        for size in each.sizes
    ],
)


def untrained(baseline, size=None):
    """By default in its smallest size."""
    torch.manual_seed(0)
    return new_method(baseline, size or baseline.sizes[0])


def ready(baseline):
    return untrained(baseline) if baseline.weights == "required" else load_method(baseline)


def metadata(path):
    with safe_open(path, "pt") as file:
        return {key: json.loads(text) for key, text in file.metadata().items() if key != "baseline"}


def example(baseline, height, width):
    made = _photograph(height, width)
    names = THREE_FRAMES if baseline.is_video else baseline.inputs
    frames = np.stack([made.frames[name] for name in names])
    stops = made.exposures if len(frames) > 1 else [0]
    return Bracket(frames, np.exp2(stops, dtype=np.float32)), made.truth


@cache
def _photograph(height, width):
    random = np.random.default_rng(0)
    return photograph(random, harbour(random, height, width, TIMES))
