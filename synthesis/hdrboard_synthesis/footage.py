"""Finds the scenes among files and folders of HDR pictures."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from hdrboard_scoring.problems import InvalidInput, Problems, printable
from hdrboard_scoring.sources import is_litter
from hdrboard_synthesis.hdr_files import SUFFIXES

_LAST_NUMBER = re.compile(r"(.*?)([0-9]+)([^0-9]*)", re.DOTALL)

Shot = tuple[Path, ...]
"""A still, or three consecutive frames."""


@dataclass(frozen=True)
class Scene:
    name: str
    frames: dict[int, Path]
    """In order, by frame number."""

    @property
    def shots(self) -> list[Shot]:
        """Every three frames in a row. Without any, each picture stands as a still."""
        step = min((after - before for before, after in pairwise(self.frames)), default=1)
        triples: list[Shot] = [
            (self.frames[number - step], file, self.frames[number + step])
            for number, file in self.frames.items()
            if number - step in self.frames and number + step in self.frames
        ]
        return triples or [(file,) for file in self.frames.values()]


def find_scenes(sources: Sequence[Path], *, all_stills: bool = False) -> list[Scene]:
    """Files of one folder whose names differ only in their last number are a scene's frames."""
    problems = Problems()
    names: dict[Path, tuple[Path, Path]] = {}
    for source in sources:
        with problems.gathering():
            names |= {file.resolve(): (file, name) for file, name in _pictures(source)}
    problems.raise_if_any()

    series: dict[object, list[tuple[int, Path, Path]]] = defaultdict(list)
    for file, name in names.values():
        if not all_stills and (match := _LAST_NUMBER.fullmatch(file.stem)):
            key = (file.parent.resolve(), match[1].lower(), match[3].lower(), file.suffix.lower())
            series[key].append((int(match[2]), file, name))
        else:
            series[file].append((0, file, name))
    return sorted(map(_scene, series.values()), key=lambda scene: scene.name)


def _pictures(source: Path) -> Iterator[tuple[Path, Path]]:
    """Each picture, and a name for it that tells nothing of this machine."""
    if source.is_file():
        yield source, Path(source.name)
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
        yield file, source.resolve().name / file.relative_to(source)


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Follows links, since large footage is often linked in and not copied."""
    seen.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if not path.is_dir():
            yield path
        elif path.resolve() not in seen:
            yield from _walk(path, seen)


def _scene(members: list[tuple[int, Path, Path]]) -> Scene:
    members = sorted(members)
    for (number, file, _), (next_number, next_file, _) in pairwise(members):
        if number == next_number:
            raise InvalidInput(
                f"{printable(str(file))}: is frame {number}, and so is "
                f"{printable(next_file.name)}. Remove one, or give --stills."
            )
    name = members[0][2]
    if len(members) > 1:
        name = name.with_stem(_LAST_NUMBER.sub(r"\1*\3", name.stem))
    return Scene(printable(name.as_posix()), {number: file for number, file, _ in members})
