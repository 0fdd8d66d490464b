"""Finds the scenes among files and folders of HDR pictures."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, groupby, pairwise
from mimetypes import guess_type
from pathlib import Path
from typing import NamedTuple

from hdrboard_scoring.problems import InvalidInput, Problems, printable
from hdrboard_scoring.sources import is_litter
from hdrboard_synthesis.hdr_files import SUFFIXES

_NUMBER = re.compile(r"[0-9]+")

Shot = tuple[Path, ...]
"""A still, or consecutive frames."""


@dataclass(frozen=True)
class Scene:
    name: str
    frames: dict[int, Path]
    """In order, by frame number."""

    @property
    def longest_run(self) -> Shot:
        """Of frames with none missing between them."""
        runs = groupby(enumerate(self.frames), lambda each: each[1] - each[0] * self._step)
        return max((tuple(self.frames[number] for _, number in run) for _, run in runs), key=len)

    @property
    def _step(self) -> int:
        return min((after - before for before, after in pairwise(self.frames)), default=1)

    @property
    def shots(self) -> list[Shot]:
        """Every three frames in a row. Without any, each picture stands as a still."""
        step = self._step
        triples: list[Shot] = [
            (self.frames[number - step], file, self.frames[number + step])
            for number, file in self.frames.items()
            if number - step in self.frames and number + step in self.frames
        ]
        return triples or [(file,) for file in self.frames.values()]


class _Picture(NamedTuple):
    file: Path
    name: Path
    """One that tells nothing of this machine."""

    @property
    def numbers(self) -> list[int]:
        return [int(digits) for digits in _NUMBER.findall(self.name.stem)]


def find_scenes(sources: Sequence[Path], *, all_stills: bool = False) -> list[Scene]:
    """Files of one folder whose names differ only in a number are the frames of one scene."""
    problems = Problems()
    pictures: dict[Path, _Picture] = {}
    for source in sources:
        with problems.gathering():
            pictures |= {picture.file.resolve(): picture for picture in _pictures(source)}
    problems.raise_if_any()

    alike: dict[object, list[_Picture]] = defaultdict(list)
    for file, picture in pictures.items():
        pattern = (picture.file.parent.resolve(), _NUMBER.sub("*", picture.name.name.lower()))
        alike[file if all_stills else pattern].append(picture)
    scenes = (scene for group in alike.values() for scene in _scenes(group))
    return sorted(scenes, key=lambda scene: scene.name)


def _pictures(source: Path) -> Iterator[_Picture]:
    if source.is_file():
        if (guess_type(source)[0] or "").startswith("video/"):
            raise InvalidInput(
                f"{printable(str(source))}: is a video. Export its frames as linear OpenEXR files, "
                "and give their folder."
            )
        yield _Picture(source, Path(source.name))
        return
    if not source.is_dir():
        raise InvalidInput(f"{printable(str(source))}: does not exist. Check the path.")
    pictures = [
        file
        for file in _walk(source, set())
        if file.suffix.lower() in SUFFIXES and not is_litter(file.relative_to(source).as_posix())
    ]
    if not pictures:
        raise InvalidInput(f"{printable(str(source))}: holds no .exr or .hdr pictures.")
    for file in pictures:
        yield _Picture(file, source.resolve().name / file.relative_to(source))


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Follows links, since large footage is often linked in and not copied."""
    seen.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if not path.is_dir():
            yield path
        elif path.resolve() not in seen:
            yield from _walk(path, seen)


def _scenes(group: list[_Picture]) -> list[Scene]:
    """The last number that varies counts frames, unlike the 4 in walk_0007_4k.exr."""
    group = sorted(group, key=lambda picture: picture.numbers)
    for picture, following in pairwise(group):
        if picture.numbers == following.numbers:
            raise InvalidInput(
                f"{printable(str(picture.file))}: has the same number as "
                f"{printable(following.file.name)}. Remove one, or give --stills."
            )
    columns = enumerate(zip(*(picture.numbers for picture in group), strict=True))
    if not (varying := [place for place, column in columns if len(set(column)) > 1]):
        return [Scene(printable(group[0].name.as_posix()), {0: group[0].file})]
    counter = varying[-1]
    takes = [list(take) for _, take in groupby(group, lambda picture: picture.numbers[:counter])]
    if min(map(len, takes)) == 1:  # as when each name has a time in it too
        return [Scene(_name(group[0], varying), dict(enumerate(each.file for each in group)))]
    return [
        Scene(_name(take[0], [counter]), {each.numbers[counter]: each.file for each in take})
        for take in takes
    ]


def _name(picture: _Picture, starred: list[int]) -> str:
    places = count()
    stem = _NUMBER.sub(
        lambda digits: "*" if next(places) in starred else digits[0], picture.name.stem
    )
    return printable(picture.name.with_stem(stem).as_posix())
