"""HDR pictures on disk."""

import imagecodecs
import numpy as np
import OpenEXR

from hdrboard_synthesis.procedural import harbour


def picture(seed, height=40, width=56):
    """Blotches that look like no other seed's."""
    blocks = np.random.default_rng(seed).lognormal(0, 1.5, (height // 4, width // 4, 3))
    return blocks.repeat(4, 0).repeat(4, 1).astype(np.float32)


def write_exr(path, pixels, **header):
    path.parent.mkdir(parents=True, exist_ok=True)
    channels = pixels if isinstance(pixels, dict) else dict(zip("RGB", pixels.T.mT, strict=True))
    planes = {name: np.ascontiguousarray(plane) for name, plane in channels.items()}
    OpenEXR.File({"type": OpenEXR.scanlineimage, **header}, planes).write(str(path))
    return path


def write_hdr(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(imagecodecs.rgbe_encode(pixels, header=True))
    return path


def write_video(folder, count, seed=0, name="frame_{}.exr"):
    frames = harbour(np.random.default_rng(seed), 48, 64, range(count))
    return [write_exr(folder / name.format(number), frame) for number, frame in enumerate(frames)]


def write_stills(folder, count):
    return [write_exr(folder / f"{chr(97 + seed)}.exr", picture(seed)) for seed in range(count)]
