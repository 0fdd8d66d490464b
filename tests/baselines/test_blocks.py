"""Blocks against what they are meant to compute."""

import pytest
import torch
from torch.nn import functional

from hdrboard_worker.baselines.blocks.attention import (
    POOLING_RADIUS,
    ChannelAttention,
    ReferenceAttention,
)
from hdrboard_worker.baselines.blocks.deformable import DeformableConv
from hdrboard_worker.baselines.blocks.filters import box_blur
from hdrboard_worker.baselines.blocks.flow import FlowRegularization, PyramidFlow, cost_volume
from hdrboard_worker.baselines.blocks.masked import MaskedConvs
from hdrboard_worker.baselines.blocks.warping import Steering, warp


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize(("wish", "shift"), [(0, 0), (1e4, 3), (-1e4, -3)])
@torch.no_grad()
def test_a_deformable_convolution_is_a_plain_one_moved_by_at_most_its_limit(wish, shift):
    """The second of two groups wishes to move sideways."""
    layer, features = DeformableConv(4, groups=2, limit=3), torch.randn(2, 4, 9, 14)
    layer.steer.weight.zero_()
    layer.steer.bias.zero_().view(9, 2, 3)[:, 1, 0] = wish
    padded = functional.pad(features, [4, 4, 1, 1], mode="replicate")
    padded[:, 2:] = padded[:, 2:].roll(-shift, -1)
    expected = functional.conv2d(padded[..., 3:-3], layer.weight, layer.bias)
    torch.testing.assert_close(layer(features, features), expected)


@torch.no_grad()
def test_larger_features_do_not_steer_further():
    layer, features = Steering(8, 2), torch.randn(1, 8, 5, 5)
    torch.testing.assert_close(layer(1e4 * features), layer(features))


def test_a_cost_volume_peaks_at_the_true_shift():
    fixed = functional.normalize(torch.randn(1, 16, 12, 12))
    best = cost_volume(fixed, fixed.roll((1, -2), (2, 3)), radius=2).argmax(1)
    assert best[0, 2:-2, 2:-2].unique().tolist() == [5 * (2 + 1) + (2 - 2)]


def test_pyramid_flow_stays_within_its_limit():
    network = PyramidFlow(3, [8, 8], radius=2)
    for step in network.steps:
        step.decode[-1].bias.data.fill_(1e4)
    flow = network(*torch.rand(2, 1, 3, 16, 24))
    assert flow.shape == (1, 2, 16, 24)
    assert flow.unique().tolist() == [network.limit] == [12]


def test_pyramid_flow_learns_to_find_motion():
    network = PyramidFlow(3, [16], radius=1)
    optimizer = torch.optim.Adam(network.parameters(), 0.01)
    shifts = torch.tensor([[1.0, 0], [-1, 0], [0, 1], [0, -1]])
    truth = shifts[..., None, None].expand(-1, -1, 16, 16)
    for _ in range(60):
        moving = 3 * box_blur(torch.randn(4, 3, 16, 16), 1)
        error = (network(warp(moving, truth), moving) - truth).square().mean()
        optimizer.zero_grad()
        error.backward()
        optimizer.step()
    assert error < 0.3 * truth.square().mean()


def test_channel_attention_pools_globally_on_a_picture_within_its_window():
    layer, features = ChannelAttention(8), torch.randn(1, 8, POOLING_RADIUS, POOLING_RADIUS)
    weights = layer.excite(layer.squeeze(features.mean((2, 3), keepdim=True))).sigmoid()
    torch.testing.assert_close(layer(features), features * weights)


def test_attention_damps_every_frame_but_the_reference():
    frames = torch.rand(3, 1, 4, 6, 6)
    reference, *others = ReferenceAttention(4)(frames.unbind()).chunk(3, 1)
    assert torch.equal(reference, frames[1])
    assert (torch.stack(others) < frames[::2]).all()


def test_masked_convolutions_ignore_what_is_not_valid():
    layers, features = MaskedConvs(4, 2), torch.randn(1, 4, 8, 8)
    validity = (torch.rand(1, 1, 8, 8) < 0.5).float()
    assert torch.equal(layers(features + 9 * (1 - validity), validity), layers(features, validity))
    assert not torch.equal(layers(features + validity, validity), layers(features, validity))


@torch.no_grad()
def test_regularizing_keeps_an_even_flow_and_spreads_an_outlier():
    flow = torch.tensor([2.0, -1]).view(1, 2, 1, 1).repeat(1, 1, 9, 9)
    flow[0, 0, 4, 4] = 11
    smoothed = FlowRegularization(3, 8)(*torch.rand(2, 1, 3, 9, 9), flow)
    assert smoothed[0, 0, 3:6, 3:6].flatten().tolist() == pytest.approx([3] * 9, abs=0.3)
    smoothed[0, 0, 3:6, 3:6] = flow[0, 0, 3:6, 3:6]
    torch.testing.assert_close(smoothed, flow)
