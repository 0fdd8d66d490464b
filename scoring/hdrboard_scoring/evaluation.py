"""Scores results against ground truth. The command, the API and the workers all come here."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from hdrboard_scoring.averages import Scores, mean_scores, scene_means
from hdrboard_scoring.catalog import HDR_VIDEO, NTIRE, NTIRE_HDR, Parameters
from hdrboard_scoring.dataset import Dataset
from hdrboard_scoring.image import HdrImage
from hdrboard_scoring.layout import Layout, ResultFiles, pair_files
from hdrboard_scoring.limits import MAX_ARCHIVE_BYTES
from hdrboard_scoring.members import Member
from hdrboard_scoring.metrics import Truth
from hdrboard_scoring.ntire import NtirePair
from hdrboard_scoring.opening import open_split
from hdrboard_scoring.pairs import Pair, Pixels
from hdrboard_scoring.parallel import Progress, default_threads, ignore_progress, map_images
from hdrboard_scoring.png import Size, decode_png, encode_png
from hdrboard_scoring.prepared import PreparedTruth
from hdrboard_scoring.problems import InvalidInput, blaming
from hdrboard_scoring.protocols import PROTOCOLS, Scoring
from hdrboard_scoring.readme import Readme, find_readme
from hdrboard_scoring.sketches import SKETCH_SIZE
from hdrboard_scoring.sources import list_members
from hdrboard_scoring.video.frames import FrameFile, VideoPair
from hdrboard_scoring.video.naming import find_frames
from hdrboard_scoring.video.relay import Relay
from hdrboard_scoring.video.split import VideoSplit

_RATIO_CAUTION = "PSNR is below 0 dB. Is each align ratio 65535 over its image's maximum?"

Reference = Dataset | VideoSplit | PreparedTruth
Result = ResultFiles | FrameFile
OtherPhases = Mapping[str, Collection[str]] | None


@dataclass(frozen=True)
class Evaluation:
    means: Scores
    images: dict[str, Scores]
    readme: Readme
    scenes: dict[str, Scores] = field(default_factory=dict)
    """The means of each scene or sequence, where the reference names them."""
    cautions: list[str] = field(default_factory=list)
    sketch: list[float] = field(default_factory=list, repr=False)


def score_arrays(
    result: HdrImage | ArrayLike, truth: HdrImage | ArrayLike, parameters: Parameters = NTIRE
) -> Scores:
    """Score one image. Arrays are first quantized to 16 bits, as writing them to files would."""
    result_image, truth_image = HdrImage.of(result), HdrImage.of(truth)
    if result_image.size != truth_image.size:
        raise InvalidInput(f"The result is {result_image.size}, the truth {truth_image.size}.")
    with blaming("The ground truth"):
        measured = Truth.measure(truth_image, parameters)
    scoring = Scoring.of(metrics=("psnr", "psnr_mu"))
    return _measure(NtirePair(result_image, measured, scoring.peak_luminance), scoring)


def score_submission(
    results: str | PathLike[str],
    reference: str | PathLike[str],
    parameters: Parameters = NTIRE,
    *,
    protocol: str = NTIRE_HDR,
    metrics: Collection[str] | None = None,
    crop: int | None = None,
    peak_luminance: float | None = None,
    progress: Progress = ignore_progress,
    threads: int | None = None,
    max_archive_bytes: int = MAX_ARCHIVE_BYTES,
) -> Evaluation:
    """Score a zip or folder against a data set folder, or raise `InvalidInput`."""
    scoring = Scoring.of(protocol, metrics, crop, peak_luminance)
    members = list_members(Path(results), max_archive_bytes=max_archive_bytes)
    split = open_split(Path(reference), scoring.protocol, parameters)
    return evaluate(members, split, scoring, progress=progress, threads=threads)


def evaluate(
    members: Sequence[Member],
    reference: Reference,
    scoring: Scoring,
    *,
    other_phases: OtherPhases = None,
    allow_extra_ids: bool = False,
    sketch_seed: int | None = None,
    progress: Progress = ignore_progress,
    threads: int | None = None,
) -> Evaluation:
    layout = find_results(
        scoring.protocol, members, reference.ids, None if allow_extra_ids else other_phases
    )
    relay = Relay(reference.scenes if scoring.protocol == HDR_VIDEO else {})
    samples = math.ceil(SKETCH_SIZE / len(reference.ids))

    sizes = set()

    def score(position: int) -> tuple[Scores, list[float]]:
        result, pair = layout.results[position], None
        try:
            pair = read_pair(result, reference.truth(result.id), scoring)
        finally:
            previous = relay.exchange(result.id, pair)
        pair.previous = previous
        sizes.add(pair.size)
        scores = _measure(pair, scoring)
        pair.previous = None  # or each frame would keep all before it in memory
        if sketch_seed is None:
            return scores, []
        random = np.random.default_rng([sketch_seed, position])
        return scores, pair.sample_errors(random, samples).tolist()

    outcomes = map_images(
        score,
        range(len(reference.ids)),
        known_problems=[] if allow_extra_ids else layout.problems,
        progress=progress,
        threads=threads or _default_threads(scoring),
    )
    images = {id: scores for id, (scores, _) in zip(reference.ids, outcomes, strict=True)}
    means = mean_scores(images.values())
    return Evaluation(
        means={name: means[name] for name in scoring.metrics if name in means},
        images=images,
        readme=find_readme(members),
        scenes=scene_means(images, reference.scenes),
        cautions=scoring.cautions(*min(sizes, key=min))
        + [_RATIO_CAUTION] * (means.get("psnr", 0) < 0),
        sketch=[error for _, errors in outcomes for error in errors][:SKETCH_SIZE],
    )


def validate(
    members: Sequence[Member],
    sizes: Mapping[str, Size],
    *,
    protocol: str = NTIRE_HDR,
    other_phases: OtherPhases = None,
    progress: Progress = ignore_progress,
) -> Sequence[Result]:
    """Raise the problems that `evaluate` would, knowing only each image's id and size."""

    def check(result: Result) -> None:
        result.read(sizes[result.id])

    layout = find_results(protocol, members, list(sizes), other_phases)
    map_images(check, layout.results, known_problems=layout.problems, progress=progress)
    return layout.results


def load_compiled_code() -> None:
    image = HdrImage(decode_png(encode_png(np.ones((1, 1, 3), np.uint16))), 1.0)
    score_arrays(image, image)


def find_results(
    protocol: str, members: Sequence[Member], ids: Sequence[str], other_phases: OtherPhases = None
) -> Layout[Result]:
    return (find_frames if protocol == HDR_VIDEO else pair_files)(members, ids, other_phases)


def size_of(truth: Truth | Pixels) -> Size:
    return truth.image.size if isinstance(truth, Truth) else Size(*truth.shape[:2])


def read_pair(result: Result, truth: Truth | Pixels, scoring: Scoring) -> Pair:
    scoring.check_size(*(size := size_of(truth)))
    match result.read(size), truth:
        case HdrImage() as image, Truth() as measured:
            return NtirePair(image, measured, scoring.peak_luminance)
        case np.ndarray() as pixels, np.ndarray() as true_pixels:
            return VideoPair(pixels, true_pixels, scoring.crop, scoring.peak_luminance)
    raise TypeError("The results and the ground truth are of different protocols.")


def _default_threads(scoring: Scoring) -> int:
    """Floats take several times the memory of 16-bit codes, so fewer threads fit in 1.5 GB."""
    is_light = set(scoring.metrics) <= set(PROTOCOLS[NTIRE_HDR].core)
    return default_threads() if is_light else min(default_threads(), 3)


def _measure(pair: Pair, scoring: Scoring) -> Scores:
    values = {metric.name: metric.measure(pair) for metric in scoring.columns}
    scores = {name: float(value) for name, value in values.items() if value is not None}
    if undefined := [name for name, value in scores.items() if not math.isfinite(value)]:
        raise ArithmeticError(f"The metric {undefined[0]} gave {scores[undefined[0]]}.")
    return scores
