"""Works out what the paths given for training hold."""

from collections.abc import Sequence
from pathlib import Path

import torch

from hdrboard_scoring.baselines import Baseline
from hdrboard_scoring.dataset import TRUTH_FILE, Dataset
from hdrboard_scoring.parallel import Progress
from hdrboard_scoring.problems import InvalidInput, printable
from hdrboard_synthesis.footage import find_scenes
from hdrboard_worker.baselines.training.sources import FootageSource, Source, SplitSource


class TrainingData:
    """One split, or any number of HDR pictures and folders of them."""

    def __init__(self, paths: Sequence[Path], *, all_stills: bool = False) -> None:
        self._dataset = None
        if not (splits := [path for path in paths if _is_split(path)]):
            self._scenes = find_scenes(paths, all_stills=all_stills)
            self.description = [scene.name for scene in self._scenes]
        elif len(paths) > 1:
            raise InvalidInput(f"{printable(str(splits[0]))}: is a split, so give it alone.")
        else:
            self._dataset = dataset = Dataset(paths[0])
            # A whole data set would pass for one split, with its scored images among the rest.
            if len(folders := {dataset.file(id, TRUTH_FILE).folder for id in dataset.ids}) > 1:
                raise InvalidInput(
                    f"{printable(str(paths[0]))}: holds several splits, such as "
                    f"{printable(max(folders))}. Give the training split's own folder."
                )
            self.description = [f"{paths[0].resolve().name}: {len(dataset.ids)} examples"]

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
            return FootageSource(self._scenes, len(baseline.inputs), scratch, progress)
        return SplitSource(
            self._dataset, baseline.inputs, scratch, progress, align_on=align_on, patch=patch
        )


def _is_split(path: Path) -> bool:
    truths = (file for file in path.rglob("*") if file.name.lower().endswith(f"_{TRUTH_FILE}"))
    return path.suffix.lower() == ".zip" or (path.is_dir() and any(truths))
