"""What holds for every method in the registry, on each device at hand."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hdrboard_scoring import score_arrays
from hdrboard_scoring.baselines import BASELINES
from hdrboard_scoring.dataset import Bracket
from hdrboard_synthesis.examples import TIMES, photograph
from hdrboard_synthesis.procedural import harbour
from hdrboard_worker.baselines import costs
from hdrboard_worker.baselines.alignment import align
from hdrboard_worker.baselines.engine import Engine, as_tensors
from hdrboard_worker.baselines.registry import METHODS
from hdrboard_worker.baselines.tiling import plan_tiles
from tests.baselines.samples import CPU, NETWORKS, every_baseline, example, ready, untrained

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


def test_the_catalog_and_the_registry_agree():
    assert list(METHODS) == list(BASELINES)
    for baseline in BASELINES.values():
        assert bool(costs.count_parameters(untrained(baseline))) == (baseline.weights != "none")


@every_baseline
@pytest.mark.parametrize("size", [(1, 1), (3, 70), (53, 49)])
def test_any_size(baseline, size):
    frames = np.random.default_rng(0).integers(0, 256, (baseline.frames, *size, 3), np.uint8)
    gains = np.float32([0.25, 1, 4] if len(frames) > 1 else [1])
    engine = Engine(ready(baseline), CPU)
    for pixels in (frames, 0 * frames, 255 + 0 * frames):
        result = engine.reconstruct(Bracket(pixels, gains))
        assert result.shape == (*size, 3)
        assert np.isfinite(result).all()
        assert result.min() >= 0


@every_baseline
def test_tiles_leave_no_seam(baseline):
    method, calls = ready(baseline), []
    method.register_forward_hook(lambda *_: calls.append(1))
    bracket, _ = example(baseline, 18, max(350, 2 * method.reach + 100))
    whole = Engine(method, CPU).reconstruct(bracket)
    tiled = Engine(method, CPU, memory=1).reconstruct(bracket)
    assert len(calls) > 5
    np.testing.assert_allclose(tiled, whole, atol=2e-5)


@given(st.integers(1, 300), st.integers(1, 300), st.integers(0, 10**7), st.integers(0, 8))
def test_tiles_cover_each_pixel_once_within_the_memory_given(rows, columns, max_pixels, reach):
    height, width, covered = 16 * rows, 16 * columns, np.zeros((rows, columns), int)
    for down, across in plan_tiles(height, width, max_pixels, reach=16 * reach, stride=16):
        covered[tuple(slice(s.core.start // 16, s.core.stop // 16) for s in (down, across))] += 1
        area = (down.seen.stop - down.seen.start) * (across.seen.stop - across.seen.start)
        assert area <= max(max_pixels, (64 + 32 * reach) ** 2)
    assert (covered == 1).all()


def test_running_out_of_memory_leads_to_smaller_tiles():
    baseline = BASELINES["denoise"]
    method, (bracket, _) = ready(baseline), example(baseline, 40, 60)
    bracket = bracket._replace(frames=np.tile(bracket.frames, (1, 1, 300, 1)))
    whole = Engine(method, CPU).reconstruct(bracket)

    def refuse_large(_, inputs):
        if inputs[0].numel() > 3 * 500_000:
            raise torch.OutOfMemoryError

    method.register_forward_pre_hook(refuse_large)
    np.testing.assert_allclose(Engine(method, CPU).reconstruct(bracket), whole, atol=2e-5)


def test_the_ensemble_is_the_mean_of_eight_views():
    baseline = BASELINES["compact-single"]
    (frames, gains), _ = example(baseline, 32, 48)
    plain, views = Engine(ready(baseline), CPU), []
    for turns in range(4):
        for step in (1, -1):
            view = np.rot90(frames[:, ::step], turns, (1, 2)).copy()
            views.append(np.rot90(plain.reconstruct(Bracket(view, gains)), -turns)[::step])
    averaged = Engine(ready(baseline), CPU, ensemble=True).reconstruct(Bracket(frames, gains))
    unclipped = np.min(views, axis=0) > 0
    np.testing.assert_allclose(averaged[unclipped], np.mean(views, axis=0)[unclipped], atol=1e-5)
    assert np.abs(averaged - views[0]).max() > 5e-3


@pytest.mark.parametrize("name", ["merge", *(each.name for each in NETWORKS)])
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_half_precision_costs_under_two_hundredths_of_a_decibel(name, device):
    baseline = BASELINES[name]
    bracket, truth = example(baseline, *((16, 24) if baseline.weights == "required" else (48, 80)))
    full = Engine(ready(baseline), CPU).reconstruct(bracket)
    half = Engine(ready(baseline), torch.device(device), half=True).reconstruct(bracket)
    assert score_arrays(half, truth) == pytest.approx(score_arrays(full, truth), abs=0.02)


def test_alignment_undoes_a_pan_between_unequal_exposures():
    random = np.random.default_rng(0)
    (scene,) = harbour(random, 200, 320, [0])
    clip = [np.roll(scene, (-5 * time, 14 * time), (0, 1)) for time in TIMES]
    made = photograph(random, clip)
    bracket = Bracket(np.stack(list(made.frames.values())), np.exp2(made.exposures, dtype="f4"))
    frames, gains = as_tensors(bracket, CPU)
    aligned = align(frames, gains)
    for side, time in ((0, -1), (2, 1)):
        exact = frames[0, side].roll((5 * time, -14 * time), (1, 2))
        assert (aligned[0, side] == exact).all(0)[60:-20, 20:-20].float().mean() > 0.75
