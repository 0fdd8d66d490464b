"""A training run: steps, validation, the weights that it keeps, and resuming."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from torch.utils.data import DataLoader

from hdrboard_scoring.baselines import Baseline, Size
from hdrboard_scoring.dataset import Dataset
from hdrboard_scoring.packing import replacing
from hdrboard_scoring.parallel import Progress, default_threads
from hdrboard_scoring.problems import InvalidInput, printable
from hdrboard_scoring.version import __version__
from hdrboard_scoring.video.split import VideoSplit
from hdrboard_worker.baselines import devices
from hdrboard_worker.baselines.engine import Engine
from hdrboard_worker.baselines.method import Method
from hdrboard_worker.baselines.methods.hdrvideo_gan import HdrVideoGanNoDenoiser
from hdrboard_worker.baselines.registry import load_method, new_method
from hdrboard_worker.baselines.training.batches import Batches
from hdrboard_worker.baselines.training.data import TrainingData
from hdrboard_worker.baselines.training.gan import GanTrainer
from hdrboard_worker.baselines.training.losses import LOSSES
from hdrboard_worker.baselines.training.recipe import Recipe
from hdrboard_worker.baselines.training.sources import Source
from hdrboard_worker.baselines.training.trainer import Trainer
from hdrboard_worker.baselines.training.validation import Validation
from hdrboard_worker.baselines.training.vgg import Vgg
from hdrboard_worker.baselines.weight_files import save_weights

_REMEDY = "Remove it, or give the weights another name."


@dataclass(frozen=True)
class Report:
    step: int
    loss: float
    stage: str
    score: float | None
    """On the validation split, if there is one: PSNR-µ, or PSNR-T for video."""
    is_kept: bool


class Run:
    """Keeps its best weights in `output`, and its latest state beside them."""

    def __init__(
        self,
        baseline: Baseline,
        recipe: Recipe,
        data: TrainingData,
        output: Path,
        device: torch.device,
        *,
        size: Size | None = None,
        validation: Dataset | VideoSplit | None = None,
        half: bool | None = None,
        start_from: Path | None = None,
        credits: str = "",
        vgg: Vgg | None = None,
    ) -> None:
        """`size` is by default the checkpoint's, that of `start_from`, or what suits the device."""
        _check_trainable(baseline, recipe, vgg)
        data.require_fit(baseline)
        self.checkpoint = output.with_name(f"{output.name}.checkpoint")
        state = _read_checkpoint(self.checkpoint) if self.checkpoint.exists() else None
        if state is None and output.exists():
            raise InvalidInput(f"{printable(str(output))}: exists already. Give a new name.")
        torch.manual_seed(recipe.seed)
        if state is None and start_from:
            self.network = _trained_network(baseline, start_from, size)
        else:
            self.network = new_method(baseline, size or _default_size(baseline, device, state))
        if recipe.patch % self.network.stride:
            raise InvalidInput(f"The patch size must be a multiple of {self.network.stride}.")
        self._baseline, self._recipe, self._output, self._device = baseline, recipe, output, device
        self._half = device.type == "cuda" if half is None else half
        self._trainer = (
            GanTrainer(self.network, recipe, device, self._half, vgg)
            if isinstance(self.network, HdrVideoGanNoDenoiser)
            else Trainer(self.network, recipe, device, self._half)
        )
        self._validation = validation and Validation(validation, baseline)
        self._identity = {
            "baseline": baseline.name,
            "size": self.network.size,
            **asdict(recipe),
            "data": data.fingerprint,
            "VGG-19": vgg and vgg.fingerprint,
        }
        del self._identity["steps"]  # a run may be made longer
        self._record = {
            "data": data.description,
            "start_from": start_from and start_from.name,
            "credits": credits,
        }
        self._best: dict[str, float] = {}  # by the images it was scored on, which a user may change
        self._loss = math.nan
        if state is not None:
            self._resume(state)

    @property
    def step(self) -> int:
        return self._trainer.step

    def train(self, source: Source, every: int, progress: Progress) -> Iterator[Report]:
        """Validates, saves and reports `every` so many steps, and at the end."""
        on_gpu, losses = self._device.type == "cuda", []
        for batch in DataLoader(
            Batches(source, self._recipe),
            batch_size=None,
            sampler=range(self.step, self._recipe.steps),
            num_workers=default_threads() if on_gpu else 0,  # a CPU has no core to spare
            multiprocessing_context="spawn" if on_gpu else None,
            pin_memory=on_gpu,
        ):
            losses.append(self._trainer.learn(batch))
            progress(self.step, self._recipe.steps)
            if self.step % every == 0 or self.step == self._recipe.steps:
                self._loss, losses = fmean(losses), []
                yield self._take_stock()
        if not self._output.exists():  # a finished run whose weights were removed
            yield self._take_stock()

    def _take_stock(self) -> Report:
        if not math.isfinite(self._loss):
            raise InvalidInput(f"Training diverged by step {self.step}. Lower the learning rate.")
        score, is_kept = None, True
        if self._validation:
            images = self._validation.fingerprint
            score = self._validation.score(Engine(self.network, self._device, half=self._half))
            if is_kept := score > self._best.get(images, -math.inf) or not self._output.exists():
                self._best = {images: score}
        if is_kept:
            precision = "mixed" if self._half else "full"
            metric = "psnr_t" if self._baseline.is_video else "psnr_mu"
            record = self._record | {
                "size": self.network.size,
                **self._trainer.describe(),
                "step": self.step,
                f"validation_{metric}": score,
                "trained_with": f"hdrboard {__version__}, torch {torch.__version__}, "
                f"{devices.describe(self._device)}, {precision} precision",
            }
            save_weights(self.network, self._baseline, self._output, record)
        state = {
            "identity": self._identity,
            "record": self._record,
            "best": self._best,
            "loss": self._loss,
        }
        with replacing(self.checkpoint) as partial:
            torch.save(state | {"trainer": self._trainer.state_dict()}, partial)
        return Report(self.step, self._loss, self._trainer.stage, score, is_kept)

    def _resume(self, state: dict[str, Any]) -> None:
        changed = [key for key, now in self._identity.items() if state["identity"].get(key) != now]
        if self._record["start_from"] not in (None, state["record"]["start_from"]):
            changed.append("start")
        if changed:
            raise InvalidInput(
                f"{self.checkpoint}: is of a run with another {' and '.join(changed)}. {_REMEDY}"
            )
        if state["best"] and not self._validation:
            raise InvalidInput(
                "This run's weights were picked by validation. Give --validation again."
            )
        self._record = state["record"] | {key: now for key, now in self._record.items() if now}
        self._best, self._loss = state["best"], state["loss"]
        self._trainer.load_state_dict(state["trainer"])


def _check_trainable(baseline: Baseline, recipe: Recipe, vgg: Vgg | None) -> None:
    if baseline.weights == "none":
        raise InvalidInput(f"{baseline.name} is not a network, so it has nothing to learn.")
    if baseline.is_video and recipe.loss != Recipe.loss:
        raise InvalidInput(f"{baseline.name} has its paper's losses. Leave out --loss.")
    if vgg and not baseline.is_video:
        raise InvalidInput(f"{baseline.name} has no loss that needs VGG-19. Leave out --vgg.")
    if recipe.loss not in LOSSES:
        raise InvalidInput(f"The losses are {', '.join(LOSSES)}, not {printable(recipe.loss)}.")


def _read_checkpoint(path: Path) -> dict[str, Any]:
    try:
        state: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
        state["identity"] = {"size": "full"} | state["identity"]  # older ones name no size
        return {key: state[key] for key in ("identity", "record", "best", "loss", "trainer")}
    except Exception:  # unpickling a damaged file can raise anything
        raise InvalidInput(f"{path}: is not a checkpoint. {_REMEDY}") from None


def _default_size(baseline: Baseline, device: torch.device, state: dict[str, Any] | None) -> Size:
    suitable = "small" if device.type == "cpu" else "full"
    wanted = state["identity"]["size"] if state else suitable
    return next((size for size in baseline.sizes if size == wanted), "full")


def _trained_network(baseline: Baseline, weights: Path, size: Size | None) -> Method:
    network = load_method(baseline, weights)
    if size not in (None, network.size):
        raise InvalidInput(
            f"{printable(str(weights))}: holds the {network.size} size. Leave out --size."
        )
    return network
