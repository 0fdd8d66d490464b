"""Ground truth that was checked, decoded and measured once, to be scored against many times.

The folder holds manifest.json, and each image's pixels in an .npy file named by its position.
"""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hdrboard_scoring.catalog import HDR_VIDEO, NTIRE_HDR, Parameters
from hdrboard_scoring.dataset import Dataset
from hdrboard_scoring.image import HdrImage
from hdrboard_scoring.metrics import Truth
from hdrboard_scoring.npy import load_own_array
from hdrboard_scoring.pairs import Pixels
from hdrboard_scoring.parallel import Progress, ignore_progress, map_images
from hdrboard_scoring.png import Size
from hdrboard_scoring.problems import Problems
from hdrboard_scoring.video.naming import sequence_of
from hdrboard_scoring.video.split import VideoSplit, check_sequences

_MANIFEST = "manifest.json"


class PreparedTruth:
    def __init__(self, locate: Callable[[str], Path]) -> None:
        """`locate` gives the path of one of the folder's files, when that is needed."""
        manifest = json.loads(locate(_MANIFEST).read_bytes())
        self._locate = locate
        self._images: dict[str, dict[str, Any]] = {each["id"]: each for each in manifest["images"]}
        self.protocol: str = manifest.get("protocol", NTIRE_HDR)
        self.parameters = Parameters(**manifest["parameters"])
        self.ids = list(self._images)
        self.scenes = {id: sequence_of(id) for id in self.ids if self.protocol == HDR_VIDEO}
        self.sizes: dict[str, list[int]] = {id: image["size"] for id, image in self._images.items()}
        self.fingerprints: list[str] = [image["sha256"] for image in self._images.values()]
        # Of what decides a score, and nothing else: encoding the files anew leaves it the same.
        identity = [
            [image.get(key) for key in ("id", "size", "ratio", "sha256")]
            for image in self._images.values()
        ]
        encoded = json.dumps([manifest["parameters"], identity]).encode()
        self.digest = hashlib.sha256(encoded).hexdigest()

    def white(self, id: str) -> float:
        """As `Truth.white`, without reading the pixels."""
        facts = self._images[id]
        return float(facts.get("knee", 1) / facts.get("ratio", 1) ** self.parameters.gamma)

    def stored(self, id: str) -> NDArray[Any]:
        return load_own_array(self._locate(self._images[id]["file"]))

    def truth(self, id: str) -> Truth | Pixels:
        if self.protocol == HDR_VIDEO:
            return self.stored(id)
        facts = self._images[id]
        image = HdrImage(self.stored(id), facts["ratio"])
        return Truth(image, self.parameters, facts["peak"], facts["knee"])


def damaged_files(folder: Path, digest: str) -> list[str]:
    """The names of those that are missing, or are not what was prepared under `digest`."""
    try:
        prepared = PreparedTruth(folder.joinpath)
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return [_MANIFEST]
    if prepared.digest != digest:
        return [_MANIFEST]

    def is_intact(position: int) -> bool:
        id = prepared.ids[position]
        try:
            codes = prepared.stored(id)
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
    dataset: Dataset | VideoSplit, folder: Path, progress: Progress = ignore_progress
) -> PreparedTruth:
    """Check every file of a split, and prepare its ground truth in the empty `folder`."""

    files = file_names(len(dataset.ids))

    def prepare(position: int) -> dict[str, object]:
        id, file = dataset.ids[position], files[position]
        problems, size = Problems(), None
        with problems.gathering():
            pixels, facts = _stored_form(dataset.truth(id))
            size = Size(*pixels.shape[:2])
        with problems.gathering():
            dataset.check_inputs(id, size)
        problems.raise_if_any()
        np.save(folder / file, pixels)
        digest = hashlib.sha256(pixels.data).hexdigest()
        return {"id": id, "file": file, "size": size, "sha256": digest, **facts}

    manifest = {
        "format": 1,
        "protocol": dataset.protocol,
        "parameters": asdict(dataset.parameters) if isinstance(dataset, Dataset) else {},
        "images": map_images(prepare, range(len(dataset.ids)), progress=progress),
    }
    (folder / _MANIFEST).write_text(json.dumps(manifest))
    prepared = PreparedTruth(folder.joinpath)
    check_sequences(prepared.scenes, {id: Size(*size) for id, size in prepared.sizes.items()})
    return prepared


def _stored_form(truth: Truth | Pixels) -> tuple[NDArray[Any], dict[str, float]]:
    if isinstance(truth, Truth):
        facts = {"ratio": truth.image.ratio, "peak": truth.peak, "knee": truth.knee}
        return truth.image.codes, facts
    return truth, {}
