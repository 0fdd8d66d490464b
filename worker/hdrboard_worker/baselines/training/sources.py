"""Where training patches come from: a split as it is, or HDR footage through the sensor model.

Every picture is decoded once, into a scratch folder. A patch then reads only its own rows, so
the data may be far larger than memory.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray

from hdrboard_scoring.baselines import Baseline
from hdrboard_scoring.dataset import Dataset
from hdrboard_scoring.parallel import Progress, map_images
from hdrboard_scoring.png import Size
from hdrboard_scoring.problems import InvalidInput
from hdrboard_scoring.video.split import VideoSplit, check_sequences
from hdrboard_synthesis.footage import Scene
from hdrboard_synthesis.hdr_files import read_radiance
from hdrboard_synthesis.likeness import survey
from hdrboard_synthesis.patches import Patch, synthesize_patch, synthesize_video_patch
from hdrboard_synthesis.sequences import GAMMA
from hdrboard_worker.baselines.alignment import align
from hdrboard_worker.baselines.engine import as_tensors


class Source(Protocol):
    def patch(self, random: np.random.Generator, size: int) -> Patch: ...


class FootageSource:
    """Each scene is drawn equally often, however long it is."""

    def __init__(
        self, scenes: Sequence[Scene], baseline: Baseline, scratch: Path, progress: Progress
    ) -> None:
        frames = baseline.frames
        self._synthesize = synthesize_video_patch if baseline.is_video else synthesize_patch
        self._times = range(-(frames // 2), frames // 2 + 1)
        # Only video can fail a survey, so stills are not decoded for one.
        map_images(survey, [scene for scene in scenes if len(scene.frames) > 1])
        pictures = [file for scene in scenes for file in scene.frames.values()]
        decoded = {file: scratch / f"{number}.npy" for number, file in enumerate(pictures)}

        def decode(file: Path) -> tuple[int, ...]:
            np.save(decoded[file], picture := read_radiance(file))
            return picture.shape

        shapes = dict(zip(pictures, map_images(decode, pictures, progress=progress), strict=True))

        def usable(shot: Sequence[Path]) -> list[Path]:
            is_video = frames > 1 and len({shapes[file] for file in shot}) == 1
            return [decoded[file] for file in (shot if is_video else [shot[len(shot) // 2]])]

        self._scenes = [[usable(shot) for shot in scene.shots] for scene in scenes]

    def patch(self, random: np.random.Generator, size: int) -> Patch:
        shots = self._scenes[random.integers(len(self._scenes))]
        shot = [_mapped(file) for file in shots[random.integers(len(shots))]]
        return self._synthesize(random, shot, self._times, size)


class SplitSource:
    def __init__(
        self,
        dataset: Dataset,
        inputs: Sequence[str],
        scratch: Path,
        progress: Progress,
        *,
        align_on: torch.device | None,
        patch: int,
    ) -> None:
        dataset.require_inputs(inputs)
        self._scratch = scratch

        def decode(number: int) -> tuple[NDArray[np.float32], float, float]:
            id = dataset.ids[number]
            bracket, truth = dataset.example(id, inputs)
            _require_room(id, truth.image.size, patch)
            frames, gains = bracket
            if align_on is not None:
                aligned = align(*as_tensors(bracket, align_on))[0].movedim(1, -1)
                frames = (255 * aligned).round().byte().contiguous().cpu().numpy()
            np.save(scratch / f"{number}-frames.npy", frames)
            np.save(scratch / f"{number}-truth.npy", truth.image.codes)
            return gains, truth.image.ratio, truth.white

        self._examples = map_images(decode, range(len(dataset.ids)), progress=progress)

    def patch(self, random: np.random.Generator, size: int) -> Patch:
        number = random.integers(len(self._examples))
        gains, ratio, knee = self._examples[number]
        frames, codes = (_mapped(self._scratch / f"{number}-{k}.npy") for k in ("frames", "truth"))
        window = _window(random, codes, size)
        return Patch(frames[window], gains, codes[window] / np.float32(ratio), knee)


class VideoSource:
    """Any three frames in a row of a split of video."""

    def __init__(self, split: VideoSplit, scratch: Path, progress: Progress, *, patch: int) -> None:
        self._runs = [
            (ids[start : start + 3], gains[start : start + 3])
            for sequence, ids in split.sequences.items()
            for gains in [split.gains(sequence)]
            for start in range(len(ids) - 2)
        ]
        if not self._runs:
            raise InvalidInput("Training needs a sequence of at least three frames.")
        self._files = {
            id: (scratch / f"{number}-frame.npy", scratch / f"{number}-truth.npy")
            for number, id in enumerate(split.ids)
        }

        def decode(id: str) -> Size:
            truth = split.truth(id)
            _require_room(id, size := Size(*truth.shape[:2]), patch)
            frame_file, truth_file = self._files[id]
            np.save(frame_file, split.frame(id, size=size))
            np.save(truth_file, truth ** (1 / GAMMA))
            return size

        sizes = map_images(decode, split.ids, progress=progress)
        check_sequences(split.scenes, dict(zip(split.ids, sizes, strict=True)))

    def patch(self, random: np.random.Generator, size: int) -> Patch:
        ids, gains = self._runs[random.integers(len(self._runs))]
        frames, truths = zip(*(map(_mapped, self._files[id]) for id in ids), strict=True)
        window = _window(random, frames[0], size)
        cut = (np.stack([each[window] for each in pictures]) for pictures in (frames, truths))
        return Patch(next(cut), gains, next(cut))


def _require_room(id: str, size: Size, patch: int) -> None:
    if min(size) < patch:
        raise InvalidInput(f"{id}: is {size}, less than a patch. Lower --patch.")


def _window(random: np.random.Generator, picture: NDArray[Any], size: int) -> tuple[Any, ...]:
    top, left = random.integers(0, np.array(picture.shape[:2]) - size + 1)
    return np.s_[..., top : top + size, left : left + size, :]


def _mapped(file: Path) -> NDArray[Any]:
    return np.asarray(np.load(file, mmap_mode="r"))
