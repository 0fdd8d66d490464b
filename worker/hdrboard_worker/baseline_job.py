"""The child's work on a baseline. It is given input frames, and no path to the ground truth."""

from dataclasses import asdict
from pathlib import Path

from hdrboard_scoring.baselines import Baseline, find_baseline
from hdrboard_scoring.dataset import SplitFiles
from hdrboard_scoring.packing import digest_of
from hdrboard_scoring.parallel import Progress
from hdrboard_scoring.problems import InvalidInput
from hdrboard_scoring.sources import list_members
from hdrboard_scoring.video.split import VideoInputs
from hdrboard_server.baselines.runs import Measured
from hdrboard_worker.baselines import devices
from hdrboard_worker.baselines.engine import Engine
from hdrboard_worker.baselines.registry import load_method
from hdrboard_worker.baselines.running import run_baseline

_SUFFIXES = (".safetensors", ".pth", ".pt")


def run_job(
    name: str, inputs: list[Path], weights: Path, results: Path, progress: Progress
) -> Measured:
    baseline = find_baseline(name)
    file, remark = _own_weights(baseline, weights), ""
    if file:
        remark = f"the organizers' weights {digest_of(file)[:8]}"
    engine = Engine(load_method(baseline, file), devices.choose_device())
    frames = [each for zip in inputs for each in list_members(zip, max_archive_bytes=None)]
    split = VideoInputs(frames) if baseline.is_video else SplitFiles(frames)
    results.parent.mkdir()
    with devices.explaining_memory("Free some, and run it again."):
        readme = run_baseline(baseline, engine, split, results, progress, remark)
    return Measured(readme=asdict(readme), device=devices.describe(engine.device))


def _own_weights(baseline: Baseline, folder: Path) -> Path | None:
    if baseline.weights == "none":
        return None
    candidates = [folder / f"{baseline.name}{suffix}" for suffix in _SUFFIXES]
    file = next(filter(Path.is_file, candidates), None)
    if file is None and baseline.weights == "required":
        raise InvalidInput(
            f"It comes without weights. On the worker, save them as {candidates[0]} or "
            f"{candidates[1].name}, then run it again."
        )
    return file
