"""The engine against naive inference, on a GPU if there is one: python -m benchmarks.inference"""

import io
import zipfile
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import torch
from torch.nn import functional

from benchmarks.harness import timed
from hdrboard_scoring import score_submission
from hdrboard_scoring.baselines import BASELINES
from hdrboard_scoring.opening import open_inputs
from hdrboard_worker.baselines import devices
from hdrboard_worker.baselines.alignment import align
from hdrboard_worker.baselines.engine import Engine
from hdrboard_worker.baselines.registry import load_method, new_method
from hdrboard_worker.baselines.running import run_baseline
from tests.support.command import run

DEVICE = devices.choose_device()
ROUNDS = 3
IMAGES = 4


def network(baseline):
    """A network's time does not depend on its weights, so random ones serve where none ship."""
    torch.manual_seed(0)
    return new_method(baseline, "full") if baseline.weights == "required" else load_method(baseline)


@torch.no_grad()
def naive(baseline, split, output):
    """A typical test script: read, run in eager fp32, write, one image after another."""
    method = network(baseline).to(DEVICE).eval()
    with zipfile.ZipFile(output, "w") as archive:
        for id in sorted(path.name[:4] for path in split.glob("*_medium.png")):
            pixels = [cv2.imread(split / f"{id}_{name}.png")[..., ::-1] for name in baseline.inputs]
            frames = torch.from_numpy(np.stack(pixels).transpose(0, 3, 1, 2).copy())
            frames = frames.to(DEVICE)[None] / 255
            stops = np.load(split / f"{id}_exposures.npy") if len(pixels) > 1 else [0]
            gains = torch.tensor(np.exp2([stops]), dtype=torch.float32, device=DEVICE)
            frames = align(frames, gains) if method.wants_alignment else frames
            height, width = frames.shape[-2:]
            padding = [0, -width % method.stride, 0, -height % method.stride]
            result = method(functional.pad(frames[0], padding, mode="replicate")[None], gains)
            image = result[0, :, :height, :width].clamp(min=0).permute(1, 2, 0).cpu().numpy()
            ratio, buffer = 65535 / image.max(), io.BytesIO()
            np.save(buffer, ratio)
            codes = np.rint(image[..., ::-1] * ratio).astype(np.uint16)
            archive.writestr(f"{id}.png", cv2.imencode(".png", codes)[1].tobytes())
            archive.writestr(f"{id}_alignratio.npy", buffer.getvalue())


def engine(baseline, split, output):
    return run_baseline(baseline, Engine(network(baseline), DEVICE), open_inputs(split), output)


def compare(baseline, split, folder):
    count, plain, ours = len(open_inputs(split).ids), [], []
    for _ in range(ROUNDS):
        plain.append(timed(lambda: naive(baseline, split, folder / "naive.zip"))[0] / count)
        seconds, readme = timed(lambda: engine(baseline, split, folder / "engine.zip"))
        ours.append(seconds / count)
    first, second = (
        score_submission(folder / f"{name}.zip", split) for name in ("naive", "engine")
    )
    gap = max(
        abs(first.images[id][metric] - second.images[id][metric])
        for id in first.images
        for metric in first.means
    )
    assert gap < 0.02
    times = f"{median(plain):.2f} s | {median(ours):.2f} s | {median(plain) / median(ours):.2f}x"
    return f"{count} | {times} | {gap:.4f} dB | {readme.runtime:.2f} s"


def build(folder, count):
    options = ("--procedural", count, "--validation", 0, "--test", 0)
    seconds, _ = timed(lambda: run("dataset", "build", folder, *options))
    return folder / "training", seconds / count


def main():
    with TemporaryDirectory() as name:
        folder = Path(name)
        split, seconds = build(folder / "all", IMAGES)
        short = split if DEVICE.type == "cuda" else build(folder / "short", 1)[0]
        print(f"On {devices.describe(DEVICE)}. Building an example took {seconds:.2f} s.\n")
        print("| Name | Images | Naive | Engine | Ratio | Largest gap | Runtime |")
        print("|---|--:|--:|--:|--:|--:|--:|")
        for baseline in BASELINES.values():
            if baseline.is_video:
                continue
            if DEVICE.type == "cpu" and len(baseline.sizes) > 1:
                continue  # in full size these are for a GPU: thousands of GMACs each
            row = compare(baseline, short if baseline.name == "hdrunet" else split, folder)
            print(f"| `{baseline.name}` | {row} |", flush=True)


if __name__ == "__main__":
    main()
