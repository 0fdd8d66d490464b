"""One optimization step, and the state that a run needs to resume."""

from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor, nn

from hdrboard_worker.baselines.method import Method
from hdrboard_worker.baselines.training.losses import LOSSES
from hdrboard_worker.baselines.training.muon import Muon
from hdrboard_worker.baselines.training.recipe import Recipe

_GRADIENT_LIMIT = 0.1
_WEIGHT_DECAY = 0.03
_NARROWEST_HIDDEN_LAYER = 16


class Trainer:
    def __init__(self, network: Method, recipe: Recipe, device: torch.device, half: bool) -> None:
        self.network = network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.step = 0
        self._recipe, self._device, self._half = recipe, device, half
        # Muon is for hidden layers. The first, the last and all biases are left to AdamW.
        kernels = [parameter for parameter in network.parameters() if parameter.ndim > 1][1:-1]
        hidden = [each for each in kernels if min(each.shape[:2]) >= _NARROWEST_HIDDEN_LAYER]
        taken = set(hidden)
        others = [each for each in network.parameters() if each not in taken]
        self._muon = Muon(hidden, recipe.learning_rate, _WEIGHT_DECAY)
        self._adam = torch.optim.AdamW(others, betas=(0.9, 0.99), weight_decay=0, fused=True)
        self._scaler = torch.amp.GradScaler(device.type, enabled=half)

    def learn(self, batch: list[Tensor]) -> float:
        """Take a step, and return the loss before it."""
        self.network.train()
        loss = self._loss(*(each.to(self._device, non_blocking=True) for each in batch))
        self.network.zero_grad()
        self._scaler.scale(loss).backward()  # type: ignore[no-untyped-call]
        for optimizer in (self._muon, self._adam):
            optimizer.param_groups[0]["lr"] = self._learning_rate()
            self._scaler.unscale_(optimizer)
        norm = nn.utils.clip_grad_norm_(self.network.parameters(), _GRADIENT_LIMIT)
        if norm.isfinite():  # in half precision it overflows now and then, and the scale adapts
            self._muon.step()
            self._adam.step()
        self._scaler.update()
        self.step += 1
        return loss.item()

    @property
    def stage(self) -> str:
        """That of the latest step, where training has several."""
        return ""

    def describe(self) -> dict[str, object]:
        """For the metadata of the weights."""
        return {"recipe": asdict(self._recipe)}

    def state_dict(self) -> dict[str, Any]:
        return {"step": self.step} | {name: part.state_dict() for name, part in self._parts()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.step = state["step"]
        for name, part in self._parts():
            if state[name]:  # a scaler has no state in full precision
                part.load_state_dict(state[name])

    def _loss(self, frames: Tensor, gains: Tensor, truths: Tensor, knees: Tensor) -> Tensor:
        with self._precision():
            results = self.network(frames, gains)
        return LOSSES[self._recipe.loss](results.float(), truths, knees)

    def _learning_rate(self) -> float:
        return self._recipe.learning_rate_at(self.step)

    def _precision(self) -> torch.autocast:
        return torch.autocast(self._device.type, torch.float16, enabled=self._half)

    def _parts(self) -> list[tuple[str, Any]]:
        return [
            ("network", self.network),
            ("muon", self._muon),
            ("adam", self._adam),
            ("scaler", self._scaler),
        ]
