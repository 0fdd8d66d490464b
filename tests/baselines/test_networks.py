"""What holds for every network in the registry, in each of its sizes."""

from itertools import accumulate

import numpy as np
import pytest
import torch
from torch.profiler import profile
from torch.utils.flop_counter import FlopCounterMode

from hdrboard_worker.baselines import costs
from hdrboard_worker.baselines.blocks.deformable import DeformableConv
from hdrboard_worker.baselines.blocks.flow import FlowStep
from hdrboard_worker.baselines.engine import Engine, as_tensors
from hdrboard_worker.baselines.registry import load_method
from hdrboard_worker.baselines.training.recipe import Recipe
from hdrboard_worker.baselines.training.trainer import Trainer
from hdrboard_worker.baselines.weight_files import save_weights
from tests.baselines.samples import CPU, every_network, every_network_and_size, example, untrained


def shaken(network):
    """So that every path is alive, even behind a layer that starts at zero."""
    for parameter in network.parameters():
        parameter.data += 0.01 * torch.randn_like(parameter)
    return network


def noise(baseline, height, width):
    gains = torch.tensor([[0.25, 1, 4] if baseline.frames > 1 else [1.0]])
    return torch.rand(*gains.shape, 3, height, width), gains


def peak_bytes(action):
    with profile(profile_memory=True, acc_events=True) as profiler:
        action()
    events = sorted(profiler.profiler.kineto_results.events(), key=lambda event: event.start_ns())
    return max(accumulate(event.nbytes() for event in events if event.name() == "[memory]"))


@every_network_and_size
def test_every_parameter_has_a_gradient(baseline, size):
    network = shaken(untrained(baseline, size))
    network(*noise(baseline, 32, 32)).square().sum().backward()
    assert [name for name, each in network.named_parameters() if not each.grad.any()] == []


@every_network_and_size
def test_saved_weights_tell_their_size_and_give_the_same(baseline, size, tmp_path):
    network, (bracket, _) = shaken(untrained(baseline, size)), example(baseline, 13, 19)
    save_weights(network, baseline, tmp_path / "w.safetensors", {})
    loaded = load_method(baseline, tmp_path / "w.safetensors")
    assert loaded.size == size
    before, after = (Engine(each, CPU).reconstruct(bracket) for each in (network, loaded))
    assert after.shape == (13, 19, 3)
    assert np.array_equal(after, before)


@every_network_and_size
def test_no_network_sees_past_its_declared_reach(baseline, size):
    """Far pixels matter too little for a seam to show that, but their gradient is not zero."""
    network = shaken(untrained(baseline, size)).double().requires_grad_(False)
    for layer in network.modules():  # displacements go nearly as far as they can
        if isinstance(layer, DeformableConv):
            layer.steer.bias.fill_(56)
        elif isinstance(layer, FlowStep):
            layer.decode[-1].bias.fill_(32)
    reach, stride = network.reach, network.stride
    frames, gains = noise(baseline, stride, 2 * reach + 3 * stride)
    frames, start = frames.double().requires_grad_(), reach + stride
    network(frames, gains.double())[..., start : start + stride].sum().backward()
    seen = frames.grad.abs().sum((0, 1, 2, 3)).nonzero()
    assert reach % stride == 0
    assert reach / 2 < max(start - seen.min(), seen.max() - (start + stride - 1)) <= reach


@every_network_and_size
def test_inference_takes_about_the_memory_declared(baseline, size):
    engine = Engine(untrained(baseline, size), CPU)
    side = 128 if engine.method.floats_per_pixel < 500 else 64  # so that features outweigh weights
    bracket, _ = example(baseline, side, side)
    floats = peak_bytes(lambda: engine.reconstruct(bracket)) / 4 / side**2
    assert 0.5 < floats / engine.method.floats_per_pixel <= 1


@every_network
def test_gmacs_are_those_that_torch_counts(baseline):
    network = untrained(baseline)
    with FlopCounterMode(display=False) as counter:
        network(*noise(baseline, 16, 48))
    height, width = (side + -side % network.stride for side in (1060, 1900))
    expected = counter.get_total_flops() / 2e9 * height * width / (16 * 48)
    assert costs.count_gmacs(network, baseline.frames) == pytest.approx(expected)


@every_network
def test_one_patch_can_be_fitted(baseline):
    bracket, truth = example(baseline, 16, 16)
    truths = torch.from_numpy(truth.to_array()).float().movedim(-1, 0)[None]
    batch = [*as_tensors(bracket, CPU), truths, torch.ones(1, 1, 1, 1)]
    recipe = Recipe(steps=40, learning_rate=0.004, loss="l1")
    trainer = Trainer(untrained(baseline), recipe, CPU, half=False)
    losses = [trainer.learn(batch) for _ in range(recipe.steps)]
    assert losses[-1] < 0.5 * losses[0]
