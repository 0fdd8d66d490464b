"""The pair of the ntire-hdr protocol."""

import numpy as np

from hdrboard_scoring.image import HdrImage
from hdrboard_scoring.metrics import Truth, compress, psnr, psnr_mu
from hdrboard_scoring.pairs import Images, Pair


class NtirePair(Pair):
    """Its linear light is what PSNR-µ tone-maps: highlights are rolled off to 1 by a tanh."""

    def __init__(self, result: HdrImage, truth: Truth, peak_luminance: float) -> None:
        super().__init__(result.size, peak_luminance)
        self.result, self.truth, self.mu = result, truth, truth.parameters.mu

    def _linearize(self) -> Images:
        return Images(
            *(
                compress(image, self.truth, slice(None)).astype(np.float32)[image.codes]
                for image in (self.result, self.truth.image)
            )
        )

    def _sample(self, random: np.random.Generator, count: int) -> Images:
        places = random.integers(self.result.codes.size, size=count)
        return Images(
            *(
                compress(image, self.truth, image.codes.flat[places]).astype(np.float32)
                for image in (self.result, self.truth.image)
            )
        )


def measure_psnr(pair: NtirePair) -> float:
    return psnr(pair.result, pair.truth)


def measure_psnr_mu(pair: NtirePair) -> float:
    return psnr_mu(pair.result, pair.truth)
