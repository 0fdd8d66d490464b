"""Scores a network in training by the challenge's own metric."""

import hashlib
from collections.abc import Sequence
from statistics import fmean

from hdrboard_scoring.dataset import Dataset
from hdrboard_scoring.image import HdrImage
from hdrboard_scoring.metrics import psnr_mu
from hdrboard_scoring.parallel import map_ahead, map_images
from hdrboard_worker.baselines.engine import Engine


class Validation:
    def __init__(self, dataset: Dataset, inputs: Sequence[str]) -> None:
        """Reads every file now, so that a bad one costs no training."""
        self._dataset, self._inputs = dataset, inputs
        dataset.require_inputs(inputs)

        def digest(id: str) -> bytes:
            return hashlib.sha256(dataset.example(id, inputs)[1].image.codes.data).digest()

        self.fingerprint = hashlib.sha256(b"".join(map_images(digest, dataset.ids))).hexdigest()

    def psnr_mu(self, engine: Engine) -> float:
        examples = map_ahead(lambda id: self._dataset.example(id, self._inputs), self._dataset.ids)
        return fmean(
            psnr_mu(HdrImage.from_array(engine.reconstruct(bracket)), truth)
            for bracket, truth in examples
        )
