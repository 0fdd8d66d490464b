"""The method behind each name in `hdrboard_scoring.baselines`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from hdrboard_scoring.baselines import Baseline
from hdrboard_scoring.problems import InvalidInput
from hdrboard_worker.baselines.method import Method
from hdrboard_worker.baselines.methods.compact import Compact
from hdrboard_worker.baselines.methods.denoise import Denoise
from hdrboard_worker.baselines.methods.hdrunet import HdrUNet
from hdrboard_worker.baselines.methods.merge import Merge
from hdrboard_worker.baselines.methods.no_processing import NoProcessing
from hdrboard_worker.baselines.weight_files import load_weights

METHODS: dict[str, Callable[[], Method]] = {
    "no-processing": NoProcessing,
    "denoise": Denoise,
    "merge": Merge,
    "compact-single": partial(Compact, frames=1),
    "compact-multi": partial(Compact, frames=3),
    "hdrunet": HdrUNet,
}

SHIPPED_WEIGHTS = Path(__file__).with_name("weights")


def load_method(baseline: Baseline, weights: Path | None = None) -> Method:
    """A method that is ready to run. A network never leaves here untrained."""
    method = METHODS[baseline.name]()
    match baseline.weights, weights:
        case "none", Path():
            raise InvalidInput(f"{baseline.name} is not a network, so it takes no weights.")
        case "required", None:
            raise InvalidInput(
                f"{baseline.name} comes without weights. Give --weights with its authors' "
                f"checkpoint, or with the result of `hdrboard baseline train {baseline.name}`."
            )
        case "shipped", None:
            load_weights(method, baseline, SHIPPED_WEIGHTS / f"{baseline.name}.safetensors")
        case _, Path() as file:
            load_weights(method, baseline, file)
    return method
