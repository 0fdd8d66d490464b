"""HDRVideo-GAN's training (Anand et al., 2021, sections 4.4 and 5), in three stages of one run."""

from dataclasses import asdict, replace
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from hdrboard_worker.baselines.blocks.warping import warp
from hdrboard_worker.baselines.methods.hdrvideo_gan import HdrVideoGan, HdrVideoGanNoDenoiser
from hdrboard_worker.baselines.methods.video_rescale import encoded_gains
from hdrboard_worker.baselines.training.discriminator import Discriminator
from hdrboard_worker.baselines.training.losses import root_mean_square, tone_map_video
from hdrboard_worker.baselines.training.recipe import Recipe
from hdrboard_worker.baselines.training.trainer import Trainer
from hdrboard_worker.baselines.training.vgg import Vgg

_DENOISER_EPOCHS, _GAN_EPOCHS, _FINE_TUNING_EPOCHS = 100, 70, 15  # the steps are shared as these
_WEIGHTS = {"l1": 30, "adversarial": 5}
_VGG_WEIGHTS = {"content": 1, "style": 1000}
_ALPHA = 0.3  # what those count for in fine-tuning. The temporal term has the rest
_DISCRIMINATOR_RATE = 1e-4


class GanTrainer(Trainer):
    """A batch has three frames in a row, with the truth of each."""

    def __init__(
        self,
        network: HdrVideoGanNoDenoiser,
        recipe: Recipe,
        device: torch.device,
        half: bool,
        vgg: Vgg | None = None,
    ) -> None:
        """Without `vgg`, there is no content loss and no style loss."""
        super().__init__(network, recipe, device, half)
        self._gan, self._vgg = network, vgg and vgg.to(device)
        self._weights = _WEIGHTS | (_VGG_WEIGHTS if vgg else {})
        self._discriminator = Discriminator(network.shape.width).to(device)
        self._discriminator_adam = torch.optim.Adam(
            self._discriminator.parameters(), _DISCRIMINATOR_RATE, fused=True
        )
        denoiser_epochs = _DENOISER_EPOCHS * isinstance(network, HdrVideoGan)
        epochs = denoiser_epochs + _GAN_EPOCHS + _FINE_TUNING_EPOCHS
        self._gan_start = recipe.steps * denoiser_epochs // epochs
        self._fine_tuning_start = recipe.steps * (epochs - _FINE_TUNING_EPOCHS) // epochs

    @property
    def stage(self) -> str:
        if self.step <= self._gan_start:
            return "denoisers"
        return "GAN" if self.step <= self._fine_tuning_start else "fine-tuning"

    def describe(self) -> dict[str, object]:
        return {
            "recipe": asdict(self._recipe) | {"loss": self._weights},
            "stage": self.stage,
            "vgg": self._vgg.name if self._vgg else "none: no content loss and no style loss",
        }

    def _learning_rate(self) -> float:
        """The denoisers finish a schedule of their own, since they are frozen afterwards."""
        start, stop = self._gan_start, self._recipe.steps
        if self.step < start:
            start, stop = 0, start
        return replace(self._recipe, steps=stop - start).learning_rate_at(self.step - start)

    def _loss(self, frames: Tensor, gains: Tensor, truths: Tensor, knees: Tensor) -> Tensor:
        if self.step < self._gan_start:
            return self._denoising_loss(frames[:, :2], gains[:, :2], truths[:, :2])
        results, _ = self._generate(frames[:, :2], gains[:, :2])
        before, truth = tone_map_video(truths[:, :2]).unbind(1)
        self._train_discriminator(results.detach(), truth, before)
        loss = self._reconstruction_loss(results, truth, before)
        if self.step < self._fine_tuning_start:
            return loss
        following, flow = self._generate(frames[:, 1:], gains[:, 1:])
        # With a gradient, the flow would learn to hide flicker instead of following motion.
        temporal = root_mean_square(following - warp(results, flow.detach()))
        return _ALPHA * loss + (1 - _ALPHA) * temporal

    def _denoising_loss(self, pair: Tensor, gains: Tensor, truths: Tensor) -> Tensor:
        """The target is each frame as it was before its noise."""
        with self._precision():
            denoised = self._gan.denoise(pair, gains)
        return functional.l1_loss(denoised, (truths * encoded_gains(gains)).clamp(max=1))

    def _generate(self, pair: Tensor, gains: Tensor) -> tuple[Tensor, Tensor]:
        """The later frame, tone-mapped, and the flow. The denoisers are frozen."""
        with self._precision():
            with torch.no_grad():
                pair = self._gan.denoise(pair, gains)
            frame, flow = self._gan.generate(pair, gains)
        return tone_map_video(frame), flow

    def _train_discriminator(self, results: Tensor, truth: Tensor, before: Tensor) -> None:
        self._discriminator.requires_grad_(True).zero_grad()
        loss = self._discriminator.own_loss(results, truth, before)
        if loss.isfinite():  # an overflow of the generator in half precision must not spread
            loss.backward()  # type: ignore[no-untyped-call]
            self._discriminator_adam.step()
        self._discriminator.requires_grad_(False)

    def _reconstruction_loss(self, results: Tensor, truth: Tensor, before: Tensor) -> Tensor:
        terms = {
            "l1": functional.l1_loss(results, truth),
            "adversarial": self._discriminator.generator_loss(results, before),
        }
        if self._vgg:
            terms["content"], terms["style"] = self._vgg(results, truth)
        return torch.stack([self._weights[name] * term for name, term in terms.items()]).sum()

    def _parts(self) -> list[tuple[str, Any]]:
        return [
            *super()._parts(),
            ("discriminator", self._discriminator),
            ("discriminator_adam", self._discriminator_adam),
        ]
