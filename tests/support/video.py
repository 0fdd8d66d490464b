"""A small generated split of video, and results for it."""

import numpy as np

from hdrboard_scoring.sources import list_members
from hdrboard_scoring.video.split import VideoSplit
from hdrboard_synthesis.procedural import harbour
from hdrboard_synthesis.sequences import find_white, write_sequence
from tests.support.data import npy, zip_of


def toned(linear):
    return np.log1p(5000 * np.asarray(linear, np.float64).clip(min=0)) / np.log(5001)


class Video:
    def __init__(self, path, seed=0, lengths=(("walk", 3), ("run", 4)), size=(44, 60)):
        self.path, random = path, np.random.default_rng(seed)
        path.mkdir(parents=True)
        for name, length in lengths:
            clip = harbour(random, *size, range(length))
            write_sequence(random, clip, find_white(clip), 0.01, path / name)
        split = VideoSplit(list_members(path), "video")
        self.truths = {id: split.truth(id) for id in split.ids}

    def frames(self, noise=0.02):
        random = np.random.default_rng(0)
        return {
            id: (truth * random.normal(1, noise, truth.shape)).astype(np.float32)
            for id, truth in self.truths.items()
        }

    def files(self, noise=0.02):
        return {f"{id}.npy": npy(frame) for id, frame in self.frames(noise).items()}

    def zip(self, noise=0.02):
        return zip_of(self.files(noise))

    def psnr_t(self, noise=0.02, crop=10):
        """By id, as its definition reads."""
        inside = np.s_[crop : -crop or None, crop : -crop or None]
        return {
            id: -10 * np.log10(np.mean((toned(frame) - toned(self.truths[id]))[inside] ** 2))
            for id, frame in self.frames(noise).items()
        }
