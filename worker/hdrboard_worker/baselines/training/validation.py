"""Scores a network in training by the challenge's own metric."""

import hashlib
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from hdrboard_scoring.baselines import Baseline
from hdrboard_scoring.dataset import Dataset
from hdrboard_scoring.image import HdrImage
from hdrboard_scoring.measures import psnr_t
from hdrboard_scoring.metrics import psnr_mu
from hdrboard_scoring.opening import require_kind
from hdrboard_scoring.parallel import map_ahead, map_images
from hdrboard_scoring.png import Size
from hdrboard_scoring.protocols import Scoring
from hdrboard_scoring.video.frames import VideoPair
from hdrboard_scoring.video.split import VideoSplit
from hdrboard_synthesis.sequences import GAMMA
from hdrboard_worker.baselines.engine import Engine

_VIDEO = Scoring.of(VideoSplit.protocol, ["psnr_t"])


class Validation:
    def __init__(self, split: Dataset | VideoSplit, baseline: Baseline) -> None:
        """Reads every file now, so that a bad one costs no training."""
        require_kind(split, baseline, "validation split")
        split.require_inputs(baseline.inputs)
        self._split, self._inputs = split, baseline.inputs
        self.fingerprint = hashlib.sha256(b"".join(map_images(self._digest, split.ids))).hexdigest()

    def score(self, engine: Engine) -> float:
        """The mean PSNR-µ of stills, or the mean PSNR-T of video."""
        split = self._split
        if isinstance(split, Dataset):
            examples = map_ahead(lambda id: split.example(id, self._inputs), split.ids)
            return fmean(
                psnr_mu(HdrImage.from_array(engine.reconstruct(bracket)), truth)
                for bracket, truth in examples
            )
        frames = map_ahead(lambda id: (split.bracket(id), split.truth(id)), split.ids)
        return fmean(_psnr_t(engine.reconstruct(bracket), truth) for bracket, truth in frames)

    def _digest(self, id: str) -> bytes:
        split = self._split
        if isinstance(split, Dataset):
            return hashlib.sha256(split.example(id, self._inputs)[1].image.codes.data).digest()
        truth = split.truth(id)
        _VIDEO.check_size(*(size := Size(*truth.shape[:2])))
        split.frame(id, size=size)
        split.bracket(id)  # whose frames must all have that size
        return hashlib.sha256(truth.tobytes()).digest()


def _psnr_t(encoded: NDArray[np.float32], truth: NDArray[np.float32]) -> float:
    return psnr_t(VideoPair(encoded**GAMMA, truth, _VIDEO.crop, _VIDEO.peak_luminance))
