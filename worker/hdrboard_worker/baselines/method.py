"""What the engine and the trainer expect of every method."""

from torch import Tensor, nn

from hdrboard_scoring.baselines import Size
from hdrboard_synthesis import response


class Method(nn.Module):
    """Maps `frames` and `gains` to an HDR image: batch × RGB × height × width, gamma-encoded.

    `frames` is batch × frame × RGB × height × width, in [0, 1], from short to long. `gains` is
    batch × frame, and holds each frame's exposure as a multiple of the medium one's.

    For video, `frames` are a frame and its neighbours, and `gains` are their factors on linear
    light. The frames and the result are encoded by the power `sequences.GAMMA`.
    """

    size: Size = "full"
    stride = 1
    """The sides of the input are multiples of this."""
    reach = 0
    """No input further than this many pixels affects an output, so tiles overlap by as much."""
    floats_per_pixel = 64
    """About how much memory inference takes, which decides when to tile."""
    wants_alignment = False
    """Whether whole frames are first warped onto the medium one."""
    allows_half_precision = False

    def forward(self, frames: Tensor, gains: Tensor) -> Tensor:
        raise NotImplementedError

    def own_name(self, key: str) -> str:
        """What we call the tensor that a checkpoint, ours or its authors', calls `key`."""
        return key


def linearize(frames: Tensor, gains: Tensor) -> Tensor:
    """Each frame as linear light at the medium exposure."""
    return response.decode(frames) / gains[..., None, None, None]


def to_tones(frames: Tensor, gains: Tensor) -> Tensor:
    """At the medium exposure. Shadows stay as they are, with even noise, and highlights shrink."""
    return response.encode(linearize(frames, gains)).log1p()


def from_tones(tones: Tensor) -> Tensor:
    return tones.clamp(max=5).expm1()
