"""Writes a data set: a folder for each split, a challenge file and the secret."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from hdrboard_scoring.catalog import HDR_VIDEO
from hdrboard_scoring.parallel import Progress, ignore_progress, map_images
from hdrboard_scoring.problems import InvalidInput, blaming, printable
from hdrboard_scoring.scenes import SCENES_FILE
from hdrboard_synthesis.building import seeds
from hdrboard_synthesis.building.challenge_file import challenge_file
from hdrboard_synthesis.building.options import Options
from hdrboard_synthesis.building.planning import TRAINING, Take, plan
from hdrboard_synthesis.examples import TIMES, is_black, photograph
from hdrboard_synthesis.footage import Scene
from hdrboard_synthesis.likeness import read_frame, read_shot, survey
from hdrboard_synthesis.motion import animate
from hdrboard_synthesis.procedural import harbour
from hdrboard_synthesis.relighting import log_uniform
from hdrboard_synthesis.sensor import NTIRE_SENSOR, Radiance, Sensor
from hdrboard_synthesis.sequences import find_white, write_sequence

CHALLENGE_FILE, SECRET_FILE = "challenge.yaml", "secret.txt"

_NTIRE_ASPECT = 1060 / 1900


def build_dataset(
    scenes: Sequence[Scene],
    output: Path,
    options: Options,
    *,
    sensor: Sensor = NTIRE_SENSOR,
    secret: str | None = None,
    progress: Progress = ignore_progress,
) -> list[Take]:
    """`output` appears only once it is whole. The same inputs and secret give the same splits."""
    if output.exists() and not (output.is_dir() and next(output.iterdir(), None) is None):
        raise InvalidInput(f"{printable(str(output))}: exists already. Give a new or empty folder.")
    output, secret = output.resolve(), secret or seeds.new_secret()
    # The examples are not counted yet, but they take several times as long as this.
    surveys = map_images(survey, scenes, progress=lambda done, total: progress(done, 8 * total))
    takes = plan(scenes, surveys, options)

    output.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{output.name}-", dir=output.parent) as scratch:
        folder = Path(scratch, "new")
        for split in options.shares:
            (folder / split).mkdir(parents=True, mode=0o777 if split == TRAINING else 0o700)

        def make(take: Take) -> Take | None:
            random = seeds.stream("" if take.split == TRAINING else secret, options.seed, take.id)
            if options.protocol == HDR_VIDEO:
                with blaming(str(take.shot[0]) if take.shot else take.scene):
                    _write_video(random, take, options, folder / take.split / take.id)
                return take
            clip = _film(random, take, options.max_side, TIMES)
            if len(take.shot) > 1 and is_black(clip[1]):  # as in a fade
                return None
            with blaming(str(take.shot[0]) if take.shot else take.scene):
                photograph(random, clip, sensor).write(folder / take.split, take.id)
            return take

        made = map_images(
            make, takes, progress=lambda done, total: progress(total + 7 * done, 8 * total)
        )
        if dark := sorted({take.scene for take in takes} - {take.scene for take in made if take}):
            raise InvalidInput(*(f"{scene}: is black. Leave it out." for scene in dark))
        takes = [take for take in made if take]
        for split in () if options.protocol == HDR_VIDEO else options.shares:
            names = {take.id: take.scene for take in takes if take.split == split}
            (folder / split / SCENES_FILE).write_text(json.dumps(names, indent=1))
        if options.validation or options.test:
            (folder / CHALLENGE_FILE).write_text(
                challenge_file(output.name, options.shares, options.protocol)
            )
            seeds.write_secret(folder / SECRET_FILE, secret)
        output.mkdir(exist_ok=True)  # not replaced: it may be a mount, or the current folder
        for path in folder.iterdir():
            path.replace(output / path.name)
    return takes


def _write_video(random: np.random.Generator, take: Take, options: Options, folder: Path) -> None:
    shot, side = take.shot, options.max_side
    clip: Iterable[Radiance]
    if len(shot) > 1:
        samples = read_shot((shot[0], shot[len(shot) // 2], shot[-1]))
        clip = (_shrink(read_frame(file, samples[0].shape), side) for file in shot)
    else:
        start = -(options.frames // 2)
        clip = samples = _film(random, take, side, range(start, start + options.frames))
    write_sequence(random, clip, find_white(samples), options.noise, folder)


def _film(
    random: np.random.Generator, take: Take, max_side: int, times: Sequence[int]
) -> list[Radiance]:
    if not take.shot:
        return harbour(random, round(max_side * _NTIRE_ASPECT), max_side, times)
    clip = [_shrink(frame, max_side) for frame in read_shot(take.shot)]
    if len(clip) > 1:
        return clip
    side = max(clip[0].shape[:2])
    speeds = side * log_uniform(random, 0.001, 0.008), side * log_uniform(random, 0.003, 0.02)
    return animate(random, clip[0], times, *speeds, moving_share=random.uniform(0.05, 0.25))


def _shrink(picture: Radiance, max_side: int) -> Radiance:
    height, width = picture.shape[:2]
    if (scale := max_side / max(height, width)) >= 1:
        return picture
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA))
