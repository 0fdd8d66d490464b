"""The baselines' scores on real crops and on held-out scenes: python -m benchmarks.quality"""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.cases import SHARED
from hdrboard_scoring import read_submission, score_submission
from hdrboard_scoring.baselines import BASELINES
from tests.support.command import run

# None of these trained the shipped weights or picked their checkpoint.
PHOTOGRAPHS = ["Desk.exr", "GoldenGate.exr", "blender_night.exr", "leadenhall_market_1k.hdr"]
VIDEO = "video/rooftop_frames"


def build(folder, *footage, options=()):
    """A training split, since that depends on nothing but the seed."""
    paths = [SHARED / "photos" / name for name in footage]
    run("dataset", "build", *paths, folder, "--validation", 0, "--test", 0, *options)
    return folder / "training"


def main():
    print("| Name | Real crops | Photographs | Video | Generated | Parameters | GMACs |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with TemporaryDirectory() as name:
        folder, results = Path(name), Path(name, "results.zip")
        splits = [
            SHARED / "ntire" / "dataset",
            build(folder / "photographs", *PHOTOGRAPHS),
            build(folder / "video", VIDEO),
            build(folder / "generated", options=("--procedural", 6, "--max-side", 960)),
        ]
        for baseline in BASELINES.values():
            if baseline.weights == "required" or baseline.is_video:
                continue
            cells = [f"`{baseline.name}`"]
            for split in splits:
                run("baseline", "run", baseline.name, split, results)
                means = score_submission(results, split).means
                cells.append(f"{means['psnr_mu']:.2f} ({means['psnr']:.2f})")
            readme = read_submission(results).readme
            cells += [f"{readme.parameters:,}", f"{readme.gmacs:.1f}"] if readme.gmacs else ["", ""]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
