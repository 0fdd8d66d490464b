"""SSIM and HDR-VDP-2 beside their peers, on one thread: python -m benchmarks.perceptual"""

import resource
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.cases import SHARED
from benchmarks.memory import peak_megabytes
from hdrboard_scoring.hdr_files import encode_exr
from hdrboard_scoring.parallel import map_images
from hdrboard_scoring.perceptual.hdr_vdp2.quality import pixels_per_degree, quality
from hdrboard_scoring.perceptual.ssim import ssim
from hdrboard_synthesis.hdr_files import read_radiance
from tests.support.data import write_files
from tests.support.plain_hdr_vdp2 import plain_quality
from tests.support.processes import COMMAND
from tests.support.skimage_ssim import skimage_ssim

FULL, CROPPED = (1920, 1080), (1900, 1060)
ROUNDS = 3
THREADS = 12


def frames(size, peak, gamma=1):
    """A noisy result and its reference, from a real HDR frame."""
    photo = cv2.resize(read_radiance(SHARED / "photos/video/rooftop_frames/00.exr"), size)
    photo = peak * (photo / photo.max()) ** (1 / gamma)
    random = np.random.default_rng(0)
    return [
        photo * np.exp(noise * random.standard_normal(photo.shape, np.float32))
        for noise in (0.05, 0.01)
    ]


def fastest(metric, arguments, rounds):
    """The least processor time that a call took, and the score."""
    seconds = []
    for _ in range(rounds):
        start = time.process_time()
        score = metric(*arguments)
        seconds.append(time.process_time() - start)
    return min(seconds), score


def ssim_row():
    arguments = (*frames(FULL, 1, gamma=2.2), 1)
    ours, score = fastest(ssim, arguments, ROUNDS)
    peers, _ = fastest(skimage_ssim, arguments, ROUNDS)
    exact = skimage_ssim(*(image.astype(np.float64) for image in arguments[:2]), 1)
    return "SSIM", FULL, ours, "scikit-image", peers, abs(score - exact)


def hdr_vdp_row(encoding, size, peak, gamma=1):
    arguments = (*frames(size, peak, gamma), encoding, pixels_per_degree(*size[::-1]))
    ours, score = fastest(quality, arguments, ROUNDS)
    peers, exact = fastest(plain_quality, arguments, 1)
    return f"HDR-VDP-2, {encoding}", size, ours, "plain NumPy", peers, abs(score - exact)


def crowded_peak(path):
    """The peak memory, in MB, once every thread has loaded its own pair of frames and scored it."""

    def score(_):
        return quality(*np.load(path), "rgb-bt.709", pixels_per_degree(*FULL[::-1]))

    map_images(score, range(THREADS), threads=THREADS)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def whole_command(length):
    """Seconds a frame and peak MB of `hdrboard score`, with as many threads as it ever takes."""
    with TemporaryDirectory() as folder:
        sides = [Path(folder, name) for name in ("results", "truth")]
        for side, frame in zip(sides, frames(FULL, 0.9), strict=True):
            exr = encode_exr(frame)
            write_files(side, {f"{number}.exr": exr for number in range(length)})
        command = [*COMMAND, "score", *sides, "--protocol", "hdr-video", "--threads", "3"]
        start, process = time.perf_counter(), subprocess.Popen(command, stdout=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(OSError, TypeError):  # it has just ended
                peak = peak_megabytes(process)
            time.sleep(0.02)
        assert process.returncode == 0
        return (time.perf_counter() - start) / length, peak


def main():
    cv2.setNumThreads(1)  # idle workers would spin, and count as processor time
    # First, since on Linux a child starts with the peak of its parent.
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        np.save(path := Path(folder, "pair.npy"), frames(FULL, 1000))
        peak = fresh.submit(crowded_peak, path).result()
    rows = [
        ssim_row(),
        hdr_vdp_row("rgb-bt.709", FULL, 1000),
        hdr_vdp_row("rgb-bt.709", CROPPED, 1000),
        hdr_vdp_row("sRGB-display", FULL, 1, gamma=2.2),
    ]
    print("| Metric | Size | hdrboard | Peer | Its time | Speed-up | Gap to the peer in float64 |")
    print("|---|---|--:|---|--:|--:|--:|")
    for metric, (width, height), ours, peer, peers, gap in rows:
        times = f"{ours * 1000:.0f} ms | {peer} | {peers * 1000:.0f} ms | {peers / ours:.1f}×"
        print(f"| {metric} | {width}×{height} | {times} | {gap:.0e} |")
    print(f"\nPeak memory with {THREADS} threads in HDR-VDP-2, frames included: {peak:.0f} MB")
    for length in (20, 200):
        seconds, peak = whole_command(length)
        print(f"All metrics of {length} EXR frames: {seconds:.2f} s a frame, {peak:.0f} MB")


if __name__ == "__main__":
    main()
