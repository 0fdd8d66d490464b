"""The method behind each name in `hdrboard_scoring.baselines`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from hdrboard_scoring.baselines import Baseline, Size
from hdrboard_scoring.problems import InvalidInput
from hdrboard_worker.baselines.method import Method
from hdrboard_worker.baselines.methods.adnet import AdNet
from hdrboard_worker.baselines.methods.ahdrnet import AhdrNet
from hdrboard_worker.baselines.methods.ca_rdn import CaRdn
from hdrboard_worker.baselines.methods.cet_cvlab import CetCvlab
from hdrboard_worker.baselines.methods.compact import Compact
from hdrboard_worker.baselines.methods.cvrg import Cvrg
from hdrboard_worker.baselines.methods.denoise import Denoise
from hdrboard_worker.baselines.methods.hdrunet import HdrUNet
from hdrboard_worker.baselines.methods.hdrvideo_gan import HdrVideoGan, HdrVideoGanNoDenoiser
from hdrboard_worker.baselines.methods.merge import Merge
from hdrboard_worker.baselines.methods.no_processing import NoProcessing
from hdrboard_worker.baselines.methods.noahtcv_multi import NoahTcvMulti
from hdrboard_worker.baselines.methods.noahtcv_single import NoahTcvSingle
from hdrboard_worker.baselines.methods.samsung import Samsung
from hdrboard_worker.baselines.methods.superartifacts import SuperArtifacts
from hdrboard_worker.baselines.methods.video_merge import VideoMerge
from hdrboard_worker.baselines.methods.video_rescale import VideoRescale
from hdrboard_worker.baselines.methods.zju231 import Zju231
from hdrboard_worker.baselines.weight_files import load_weights

METHODS: dict[str, Callable[..., Method]] = {
    "no-processing": NoProcessing,
    "denoise": Denoise,
    "merge": Merge,
    "compact-single": partial(Compact, frames=1),
    "compact-multi": partial(Compact, frames=3),
    "hdrunet": HdrUNet,
    "noahtcv-single": NoahTcvSingle,
    "ca-rdn": CaRdn,
    "cet-cvlab": CetCvlab,
    "cvrg": Cvrg,
    "ahdrnet": AhdrNet,
    "adnet": AdNet,
    "superartifacts": SuperArtifacts,
    "noahtcv-multi": NoahTcvMulti,
    "zju231": Zju231,
    "samsung": Samsung,
    "video-rescale": VideoRescale,
    "video-merge": VideoMerge,
    "hdrvideo-gan": HdrVideoGan,
    "hdrvideo-gan-no-denoiser": HdrVideoGanNoDenoiser,
}

SHIPPED_WEIGHTS = Path(__file__).with_name("weights")


def new_method(baseline: Baseline, size: Size) -> Method:
    """A network is untrained."""
    if size not in baseline.sizes:
        raise InvalidInput(f"{baseline.name} comes in one size only. Leave out --size.")
    make = METHODS[baseline.name]
    return make(size) if len(baseline.sizes) > 1 else make()


def load_method(baseline: Baseline, weights: Path | None = None) -> Method:
    """A method that is ready to run, in the size of its weights. No network leaves untrained."""
    if baseline.weights == "none":
        if weights:
            raise InvalidInput(f"{baseline.name} is not a network, so it takes no weights.")
        return new_method(baseline, "full")
    if baseline.weights == "required" and not weights:
        theirs = "its authors' checkpoint, or with " * baseline.takes_authors_checkpoint
        raise InvalidInput(
            f"{baseline.name} comes without weights. Give --weights with {theirs}"
            f"the result of `hdrboard baseline train {baseline.name}`."
        )
    candidates = (new_method(baseline, size) for size in baseline.sizes)
    file = weights or SHIPPED_WEIGHTS / f"{baseline.name}.safetensors"
    return load_weights(candidates, baseline, file)
