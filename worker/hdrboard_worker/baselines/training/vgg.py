"""The content and style losses, which compare pictures by the features of VGG-19."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from hdrboard_scoring.problems import BadFile, blaming
from hdrboard_worker.baselines.blocks.layers import conv
from hdrboard_worker.baselines.training.hub import find_weights
from hdrboard_worker.baselines.weight_files import misfits_between, read_tensors

# The width and the convolutions of each group. Nothing after the fifth's first is compared.
_GROUPS = ((64, 2), (128, 2), (256, 4), (512, 4), (512, 1))
_IMAGENET_MEAN, _IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Vgg(nn.Module):
    """Its layers are numbered as in torchvision and timm."""

    def __init__(self) -> None:
        super().__init__()
        self.name = self.fingerprint = ""
        self.features, self._compared, channels = nn.Sequential(), [], 3
        for width, count in _GROUPS:
            self._compared.append(len(self.features) + 1)
            for _ in range(count):
                self.features.extend([conv(channels, width), nn.ReLU()])
                channels = width
            self.features.append(nn.MaxPool2d(2))
        del self.features[-1]
        self.requires_grad_(False)

    def forward(self, results: Tensor, truths: Tensor) -> tuple[Tensor, Tensor]:
        """The content loss and the style loss of pictures in [0, 1], as means over five layers."""
        pairs = list(zip(self._activations(results), self._activations(truths), strict=True))
        content = [functional.l1_loss(*pair) for pair in pairs]
        style = [functional.l1_loss(_gram(result), _gram(truth)) for result, truth in pairs]
        return torch.stack(content).mean(), torch.stack(style).mean()

    def _activations(self, pictures: Tensor) -> Iterator[Tensor]:
        mean, deviation = pictures.new_tensor([_IMAGENET_MEAN, _IMAGENET_DEVIATION])[
            ..., None, None
        ]
        features = (pictures - mean) / deviation
        for number, layer in enumerate(self.features):
            features = layer(features)
            if number in self._compared:
                yield features


def load_vgg(file_or_name: str) -> Vgg:
    vgg, file = Vgg(), find_weights(file_or_name)
    wanted = vgg.state_dict()
    with blaming(str(file)):
        found = {key: tensor for key, tensor in read_tensors(file).items() if key in wanted}
        if misfits := misfits_between(wanted, found):
            raise BadFile(
                f"is not VGG-19: {min(misfits)} is missing or misshapen. "
                "Give torchvision's or timm's weights, without batch normalization."
            )
    vgg.load_state_dict(found)
    vgg.name = file.name if file == Path(file_or_name) else file_or_name
    digest = hashlib.sha256(b"".join(each.numpy().tobytes() for each in wanted.values()))
    vgg.fingerprint = digest.hexdigest()
    return vgg


def _gram(features: Tensor) -> Tensor:
    rows = features.flatten(2)
    return rows @ rows.mT / rows[0].numel()
