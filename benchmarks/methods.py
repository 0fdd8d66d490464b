"""Trains and scores the small size of each network: python -m benchmarks.methods [NAME...]

The weights stay in .benchmark-data/methods. A stopped run resumes from there, so remove a
network's files after changing it.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.cases import CACHE, SHARED
from benchmarks.quality import PHOTOGRAPHS, build
from hdrboard_scoring import score_submission
from hdrboard_scoring.baselines import BASELINES, find_baseline
from hdrboard_synthesis.hdr_files import SUFFIXES
from hdrboard_worker.baselines import costs
from hdrboard_worker.baselines.registry import new_method
from tests.support.command import run

FOLDER = CACHE / "methods"
BUDGET = ("--steps", 2000, "--batch", 4, "--patch", 64, "--learning-rate", 0.004)
LEAST_GAIN = 3  # dB over no-processing


def held_out():
    folder = FOLDER / "photographs"
    if not folder.exists():  # renamed when whole, so that a stopped build is not taken for one
        FOLDER.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=FOLDER) as scratch:
            build(Path(scratch, "set"), *PHOTOGRAPHS).rename(folder)
    return folder


def train(name):
    photos = sorted((SHARED / "photos").iterdir())
    photos = [each for each in photos if each.suffix in SUFFIXES and each.name not in PHOTOGRAPHS]
    weights = FOLDER / f"{name}.safetensors"
    run("baseline", "train", name, *photos, weights, "--stills", "--size", "small", *BUDGET)
    return weights


def score(name, weights=None):
    results = FOLDER / f"{name}.zip"
    if not results.exists() or (weights and weights.stat().st_mtime > results.stat().st_mtime):
        options = ("--weights", weights) if weights else ()
        run("baseline", "run", name, held_out(), results, *options)
    return score_submission(results, held_out()).means


def cost(baseline, size):
    network = new_method(baseline, size)
    gmacs = costs.count_gmacs(network, len(baseline.inputs))
    return f"{costs.count_parameters(network):,} | {gmacs:,.0f}"


def main(names):
    sized = [name for name, baseline in BASELINES.items() if "small" in baseline.sizes]
    if not set(names) <= set(sized):
        sys.exit(f"Choose from {', '.join(sized)}.")
    plain, too_weak = score("no-processing")["psnr_mu"], []
    print("| Name | Track | PSNR-µ | Gain | Small: parameters | GMACs | Full: parameters | GMACs |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    print(f"| `no-processing` | | {plain:.2f} | | | | | |", flush=True)
    for baseline in map(find_baseline, names or sized):
        psnr_mu = score(baseline.name, train(baseline.name))["psnr_mu"]
        track = "multi" if len(baseline.inputs) > 1 else "single"
        print(
            f"| `{baseline.name}` | {track} | {psnr_mu:.2f} | {psnr_mu - plain:.2f} "
            f"| {cost(baseline, 'small')} | {cost(baseline, 'full')} |",
            flush=True,
        )
        if psnr_mu < plain + LEAST_GAIN:
            too_weak.append(baseline.name)
    if too_weak:
        sys.exit(f"Less than {LEAST_GAIN} dB above no-processing: {', '.join(too_weak)}.")


if __name__ == "__main__":
    main(sys.argv[1:])
