"""Runs a baseline on a split and writes the submission. File work overlaps with the method's."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from hdrboard_scoring.baselines import Baseline
from hdrboard_scoring.dataset import Bracket, SplitFiles
from hdrboard_scoring.hdr_files import encode_exr
from hdrboard_scoring.packing import replacing, write_zip
from hdrboard_scoring.parallel import Progress, ignore_progress, map_ahead
from hdrboard_scoring.readme import Readme
from hdrboard_scoring.submission import result_files
from hdrboard_scoring.video.split import VideoInputs
from hdrboard_synthesis.sequences import GAMMA
from hdrboard_worker.baselines import costs, devices
from hdrboard_worker.baselines.engine import Engine

_WARM_UP_SIDE = 64


def run_baseline(
    baseline: Baseline,
    engine: Engine,
    split: SplitFiles | VideoInputs,
    output: Path,
    progress: Progress = ignore_progress,
    own_weights: str = "",
) -> Readme:
    """Returns what was measured, which also goes into the zip. Ground truth is never opened.

    `own_weights` describes weights that were not shipped, and whose training data is unknown.
    """
    split.require_inputs(baseline.inputs)
    gmacs = costs.count_gmacs(engine.method, baseline.frames)
    size = f"{engine.method.size} size" * (len(baseline.sizes) > 1)
    notes = [baseline.summary, size, "self-ensemble of 8" * (len(engine.views) > 1), own_weights]
    readme = Readme(
        cpu=engine.device.type == "cpu",
        extra_data=None if own_weights else baseline.weights == "shipped",
        gmacs=gmacs and round(gmacs * len(engine.views), 2),
        parameters=costs.count_parameters(engine.method),
        description="; ".join(filter(None, notes)),
    )
    encode = _frame_files if baseline.is_video else result_files
    seconds: list[float] = []

    def results() -> Iterator[tuple[str, NDArray[np.float32]]]:
        brackets = map_ahead(lambda id: split.bracket(id, baseline.inputs), split.ids)
        for id, bracket in zip(split.ids, brackets, strict=True):
            if not seconds:
                _warm_up(engine, bracket)
            start = time.perf_counter()
            result = engine.reconstruct(bracket)
            seconds.append(time.perf_counter() - start)
            progress(len(seconds), len(split.ids))
            yield id, result

    def measured() -> Readme:
        return replace(readme, runtime=float(f"{fmean(seconds):.3g}"))

    def files() -> Iterator[tuple[str, bytes]]:
        for encoded in map_ahead(lambda result: encode(*result), results()):
            yield from encoded
        description = f"{baseline.name}: {readme.description}; on {devices.describe(engine.device)}"
        yield "readme.txt", replace(measured(), description=description).to_text().encode()

    progress(0, len(split.ids))
    with replacing(output) as partial:
        write_zip(partial, files())
    return measured()


def _frame_files(id: str, encoded: NDArray[np.float32]) -> list[tuple[str, bytes]]:
    return [(f"{id}.exr", encode_exr(encoded**GAMMA))]


def _warm_up(engine: Engine, bracket: Bracket) -> None:
    """Loading kernels is not part of a method's runtime."""
    engine.reconstruct(bracket._replace(frames=bracket.frames[:, :_WARM_UP_SIDE, :_WARM_UP_SIDE]))
