"""Ground truth that was checked, decoded and measured once, to be scored against many times.

The folder holds manifest.json, and each image's codes in an .npy file named by its position.
"""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from hdrboard_scoring.catalog import Parameters
from hdrboard_scoring.dataset import Dataset
from hdrboard_scoring.image import HdrImage
from hdrboard_scoring.metrics import Truth
from hdrboard_scoring.npy import load_own_array
from hdrboard_scoring.parallel import Progress, ignore_progress, map_images
from hdrboard_scoring.problems import Problems

_MANIFEST = "manifest.json"


class PreparedTruth:
    def __init__(self, folder: Path) -> None:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
        self._folder = folder
        self._images: dict[str, dict[str, Any]] = {each["id"]: each for each in manifest["images"]}
        self.parameters = Parameters(**manifest["parameters"])
        self.ids = list(self._images)
        self.sizes: dict[str, list[int]] = {id: image["size"] for id, image in self._images.items()}
        self.fingerprints: list[str] = [image["sha256"] for image in self._images.values()]
        # Of what decides a score, and nothing else: encoding the PNGs anew leaves it the same.
        identity = [
            [image[key] for key in ("id", "size", "ratio", "sha256")]
            for image in self._images.values()
        ]
        encoded = json.dumps([manifest["parameters"], identity]).encode()
        self.digest = hashlib.sha256(encoded).hexdigest()

    def truth(self, id: str) -> Truth:
        facts = self._images[id]
        image = HdrImage(load_own_array(self._folder / facts["file"]), facts["ratio"])
        return Truth(image, self.parameters, facts["peak"], facts["knee"])


def damaged_files(folder: Path, digest: str) -> list[str]:
    """The names of those that are missing, or are not what was prepared under `digest`."""
    try:
        prepared = PreparedTruth(folder)
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return [_MANIFEST]
    if prepared.digest != digest:
        return [_MANIFEST]

    def is_intact(position: int) -> bool:
        id = prepared.ids[position]
        try:
            codes = prepared.truth(id).image.codes
        except (FileNotFoundError, ValueError, SyntaxError, TokenError):
            return False
        is_same = hashlib.sha256(codes.ravel().data).hexdigest() == prepared.fingerprints[position]
        return is_same and list(codes.shape[:2]) == prepared.sizes[id]

    intact = map_images(is_intact, range(len(prepared.ids)))
    return [name for name, is_so in zip(file_names(len(intact)), intact, strict=False) if not is_so]


def file_names(count: int) -> list[str]:
    """Of the folder for `count` images, with theirs first."""
    return [*(f"{position}.npy" for position in range(count)), _MANIFEST]


def prepare_truth(
    dataset: Dataset, folder: Path, progress: Progress = ignore_progress
) -> PreparedTruth:
    """Check every file of a split, and prepare its ground truth in the empty `folder`."""

    files = file_names(len(dataset.ids))

    def prepare(position: int) -> dict[str, object]:
        id, file = dataset.ids[position], files[position]
        problems, size = Problems(), None
        with problems.gathering():
            truth = dataset.truth(id)
            size = truth.image.size
        with problems.gathering():
            dataset.check_inputs(id, size)
        problems.raise_if_any()
        np.save(folder / file, truth.image.codes)
        return {
            "id": id,
            "file": file,
            "size": size,
            "sha256": hashlib.sha256(truth.image.codes.data).hexdigest(),
            "ratio": truth.image.ratio,
            "peak": truth.peak,
            "knee": truth.knee,
        }

    images = map_images(prepare, range(len(dataset.ids)), progress=progress)
    manifest = {"format": 1, "parameters": asdict(dataset.parameters), "images": images}
    (folder / _MANIFEST).write_text(json.dumps(manifest))
    return PreparedTruth(folder)
