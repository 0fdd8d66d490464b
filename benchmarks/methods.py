"""Trains and scores the small size of each network: python -m benchmarks.methods [NAME...]

The weights stay in .benchmark-data/methods. A stopped run resumes from there, so remove a
network's files after changing it.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.cases import CACHE, SHARED
from benchmarks.quality import PHOTOGRAPHS, VIDEO, build
from hdrboard_scoring import score_submission
from hdrboard_scoring.baselines import BASELINES, find_baseline
from hdrboard_scoring.catalog import HDR_VIDEO, NTIRE_HDR
from hdrboard_synthesis.hdr_files import SUFFIXES
from hdrboard_worker.baselines import costs
from hdrboard_worker.baselines.registry import new_method
from tests.support.command import run

FOLDER = CACHE / "methods"
BUDGET = ("--steps", 2000, "--batch", 4, "--patch", 64, "--learning-rate", 0.004)
LEAST_GAIN = 3  # dB over no processing


class Trial(NamedTuple):
    """How the methods of one protocol are scored."""

    protocol: str
    metric: str
    references: list[str]
    """Methods that need no training. Gains are over the first."""
    splits: dict[str, list[str]]
    """The held-out footage of each."""


STILLS = Trial(NTIRE_HDR, "psnr_mu", ["no-processing"], {"photographs": PHOTOGRAPHS})
SEQUENCES = Trial(
    HDR_VIDEO,
    "psnr_t",
    ["video-rescale", "video-merge"],
    {"rooftop": [VIDEO], "moving-photographs": PHOTOGRAPHS},
)


def held_out(trial, split):
    folder = FOLDER / split
    if not folder.exists():  # renamed when whole, so that a stopped build is not taken for one
        FOLDER.mkdir(parents=True, exist_ok=True)
        options = ("--protocol", trial.protocol)
        with TemporaryDirectory(dir=FOLDER) as scratch:
            build(Path(scratch, "set"), *trial.splits[split], options=options).rename(folder)
    return folder


def train(name):
    photos = sorted((SHARED / "photos").iterdir())
    photos = [each for each in photos if each.suffix in SUFFIXES and each.name not in PHOTOGRAPHS]
    weights = FOLDER / f"{name}.safetensors"
    run("baseline", "train", name, *photos, weights, "--stills", "--size", "small", *BUDGET)
    return weights


def score(trial, split, name, weights=None):
    results, truth = FOLDER / f"{name}-{split}.zip", held_out(trial, split)
    if not results.exists() or (weights and weights.stat().st_mtime > results.stat().st_mtime):
        options = ("--weights", weights) if weights else ()
        run("baseline", "run", name, truth, results, *options)
    scored = score_submission(results, truth, protocol=trial.protocol, metrics=[trial.metric])
    return scored.means[trial.metric]


def cost(baseline, size):
    network = new_method(baseline, size)
    gmacs = costs.count_gmacs(network, baseline.frames)
    return [f"{costs.count_parameters(network):,}", f"{gmacs:,.0f}"]


def compare(trial, names):
    """Prints a row for each method and split, and yields the networks that gain too little."""
    plain = {}
    for baseline in map(find_baseline, [*trial.references, *names]):
        weights = train(baseline.name) if baseline.name in names else None
        sizes = [*cost(baseline, "small"), *cost(baseline, "full")] if weights else [""] * 4
        track = "video" if baseline.is_video else "multi" if baseline.frames > 1 else "single"
        for split in trial.splits:
            decibels = score(trial, split, baseline.name, weights)
            gain = decibels - plain.setdefault(split, decibels)
            cells = [f"`{baseline.name}`", track, split, f"{decibels:.2f}", f"{gain:.2f}", *sizes]
            print(f"| {' | '.join(cells)} |", flush=True)
            if weights and gain < LEAST_GAIN:
                yield f"{baseline.name} on {split}"


def main(names):
    sized = [name for name, baseline in BASELINES.items() if "small" in baseline.sizes]
    if not set(names) <= set(sized):
        sys.exit(f"Choose from {', '.join(sized)}.")
    sizes = "Small: parameters | GMACs | Full: parameters | GMACs"
    print(f"| Name | Track | Data | dB | Gain | {sizes} |")
    print("|---|---|---|--:|--:|--:|--:|--:|--:|")
    too_weak = []
    for trial, is_video in ((STILLS, False), (SEQUENCES, True)):
        if chosen := [name for name in names or sized if BASELINES[name].is_video == is_video]:
            too_weak += compare(trial, chosen)
    if too_weak:
        sys.exit(f"Less than {LEAST_GAIN} dB above no processing: {', '.join(too_weak)}.")


if __name__ == "__main__":
    main(sys.argv[1:])
