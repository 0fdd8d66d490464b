"""A training run: steps, validation, the weights that it keeps, and resuming."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from torch.utils.data import DataLoader

from hdrboard_scoring.baselines import Baseline
from hdrboard_scoring.dataset import Dataset
from hdrboard_scoring.image import HdrImage
from hdrboard_scoring.metrics import psnr_mu
from hdrboard_scoring.packing import replacing
from hdrboard_scoring.parallel import Progress, default_threads, map_ahead
from hdrboard_scoring.problems import InvalidInput, printable
from hdrboard_scoring.version import __version__
from hdrboard_worker.baselines import devices
from hdrboard_worker.baselines.engine import Engine
from hdrboard_worker.baselines.registry import METHODS
from hdrboard_worker.baselines.training.batches import Batches
from hdrboard_worker.baselines.training.losses import LOSSES
from hdrboard_worker.baselines.training.recipe import Recipe
from hdrboard_worker.baselines.training.sources import Source
from hdrboard_worker.baselines.training.trainer import Trainer
from hdrboard_worker.baselines.weight_files import load_weights, save_weights


@dataclass(frozen=True)
class Report:
    step: int
    loss: float
    psnr_mu: float | None
    """On the validation split, if there is one."""
    is_kept: bool


class Run:
    """Keeps its best weights in `output`, and its latest state beside them."""

    def __init__(
        self,
        baseline: Baseline,
        recipe: Recipe,
        data: list[str],
        output: Path,
        device: torch.device,
        *,
        half: bool | None = None,
        start_from: Path | None = None,
    ) -> None:
        if baseline.weights == "none":
            raise InvalidInput(f"{baseline.name} is not a network, so it has nothing to learn.")
        if recipe.loss not in LOSSES:
            raise InvalidInput(f"The losses are {', '.join(LOSSES)}, not {printable(recipe.loss)}.")
        torch.manual_seed(recipe.seed)
        self.network = METHODS[baseline.name]()
        if recipe.patch % self.network.stride:
            raise InvalidInput(f"The patch size must be a multiple of {self.network.stride}.")
        if start_from:
            load_weights(self.network, baseline, start_from)
        self._baseline, self._recipe, self._output, self._device = baseline, recipe, output, device
        self._half = device.type == "cuda" if half is None else half
        self._trainer = Trainer(self.network, recipe, device, self._half)
        self._record = {
            "recipe": asdict(recipe),
            "data": data,
            "start_from": start_from and start_from.name,
        }
        self._best: dict[str, float] = {}  # by the images it was scored on, which a user may change
        self.checkpoint = output.with_name(f"{output.name}.checkpoint")
        if self.checkpoint.exists():
            self._resume()
        elif output.exists():
            raise InvalidInput(f"{printable(str(output))}: exists already. Give a new name.")

    @property
    def step(self) -> int:
        return self._trainer.step

    def train(
        self,
        source: Source,
        *,
        validation: Dataset | None,
        every: int,
        credits: str,
        progress: Progress,
    ) -> Iterator[Report]:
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
                yield self._take_stock(fmean(losses), validation, credits)
                losses = []

    def _take_stock(self, loss: float, validation: Dataset | None, credits: str) -> Report:
        if not math.isfinite(loss):
            raise InvalidInput(f"Training diverged by step {self.step}. Lower the learning rate.")
        score, is_kept = None, True
        if validation is not None:
            images, score = self._validate(validation)
            is_kept = score > self._best.get(images, -math.inf) or not self._output.exists()
        record = self._record | {
            "step": self.step,
            "validation": validation and {"images": len(validation.ids), "psnr_mu": score},
            "credits": credits,
            "trained_with": f"hdrboard {__version__}, torch {torch.__version__}, "
            f"{devices.describe(self._device)}, {'mixed' if self._half else 'full'} precision",
        }
        if is_kept:
            self._best = {} if score is None else {images: score}
            save_weights(self.network, self._baseline, self._output, record)
        state = {"trainer": self._trainer.state_dict(), "run": self._identity(), "best": self._best}
        with replacing(self.checkpoint) as partial:
            torch.save(state, partial)
        return Report(self.step, loss, score, is_kept)

    def _validate(self, dataset: Dataset) -> tuple[str, float]:
        """A digest of the ground truth, and the mean PSNR-µ."""
        engine, inputs = Engine(self.network, self._device), self._baseline.inputs
        digest, scores = hashlib.sha256(), []
        for bracket, truth in map_ahead(lambda id: dataset.example(id, inputs), dataset.ids):
            digest.update(truth.image.codes.data)
            scores.append(psnr_mu(HdrImage.from_array(engine.reconstruct(bracket)), truth))
        return digest.hexdigest(), fmean(scores)

    def _identity(self) -> dict[str, Any]:
        """What a run must share with the one that it resumes. It may take more steps."""
        recipe = asdict(self._recipe) | {"steps": None}
        return {"baseline": self._baseline.name, **recipe, "data": self._record["data"]}

    def _resume(self) -> None:
        remedy = "Remove it, or give the weights another name."
        try:
            state = torch.load(self.checkpoint, map_location="cpu", weights_only=True)
            changed = [key for key, value in self._identity().items() if state["run"][key] != value]
        except Exception:  # unpickling a damaged file can raise anything
            raise InvalidInput(f"{self.checkpoint}: is not a checkpoint. {remedy}") from None
        if changed:
            raise InvalidInput(
                f"{self.checkpoint}: is of a run with another {' and '.join(changed)}. {remedy}"
            )
        self._trainer.load_state_dict(state["trainer"])
        self._best = state["best"]
