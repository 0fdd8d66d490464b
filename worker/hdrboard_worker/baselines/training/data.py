"""Works out what the paths given for training hold."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import torch

from hdrboard_scoring.baselines import Baseline
from hdrboard_scoring.dataset import Dataset
from hdrboard_scoring.members import Member
from hdrboard_scoring.opening import holds_split, open_examples, require_kind
from hdrboard_scoring.parallel import Progress
from hdrboard_scoring.problems import InvalidInput, printable
from hdrboard_scoring.video.split import VideoSplit
from hdrboard_synthesis.footage import find_scenes
from hdrboard_worker.baselines.training.sources import (
    FootageSource,
    Source,
    SplitSource,
    VideoSource,
)


class TrainingData:
    """One split, or any number of HDR pictures and folders of them."""

    def __init__(self, paths: Sequence[Path], *, all_stills: bool = False) -> None:
        self._dataset = None
        if not (splits := list(filter(holds_split, paths))):
            self._scenes = find_scenes(paths, all_stills=all_stills)
            self.description = [scene.name for scene in self._scenes]
            sizes = [
                file.stat().st_size for scene in self._scenes for file in scene.frames.values()
            ]
        elif len(paths) > 1:
            raise InvalidInput(
                f"{printable(str(splits[0]))}: is a split. Give it alone, or the zips' folder."
            )
        else:
            self._dataset = dataset = open_examples(paths[0])
            self.description = [f"{paths[0].resolve().name}: {len(dataset.ids)} examples"]
            sizes = [file.size for file in _files(dataset)]
        # Compressed files change their size with their content, and this reads none of them.
        self.fingerprint = hashlib.sha256(repr(sizes).encode()).hexdigest()

    def require_fit(self, baseline: Baseline) -> None:
        """Footage suits every baseline, but a split only those of its kind."""
        if self._dataset is not None:
            require_kind(self._dataset, baseline, "training split")

    def decode(
        self,
        baseline: Baseline,
        scratch: Path,
        progress: Progress,
        *,
        align_on: torch.device | None,
        patch: int,
    ) -> Source:
        if self._dataset is None:  # its motion is mostly small, like that which alignment leaves
            return FootageSource(self._scenes, baseline, scratch, progress)
        if isinstance(self._dataset, VideoSplit):
            return VideoSource(self._dataset, scratch, progress, patch=patch)
        return SplitSource(
            self._dataset, baseline.inputs, scratch, progress, align_on=align_on, patch=patch
        )


def _files(split: Dataset | VideoSplit) -> list[Member]:
    if isinstance(split, VideoSplit):
        truths = [split.truth_file(id).file for id in split.ids]
        return truths + [file for _, file in split.input_files()]
    return [split.file(id, kind) for id in split.ids for kind in sorted(split.kinds)]
