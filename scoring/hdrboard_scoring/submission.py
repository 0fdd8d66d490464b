"""Reading and writing a whole submission, one image in memory at a time."""

from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from hdrboard_scoring.evaluation import Result
from hdrboard_scoring.image import HdrImage
from hdrboard_scoring.layout import guess_ids, pair_files
from hdrboard_scoring.members import Member
from hdrboard_scoring.npy import encode_numbers
from hdrboard_scoring.packing import content_of, replacing, write_zip
from hdrboard_scoring.png import encode_png
from hdrboard_scoring.problems import InvalidInput
from hdrboard_scoring.readme import Readme, find_readme, readme_member
from hdrboard_scoring.sources import list_members

Pixels = HdrImage | ArrayLike


class Submission(Mapping[str, HdrImage]):
    """The images of a submission by id. Each is decoded when it is asked for."""

    def __init__(self, members: list[Member]) -> None:
        if not (ids := guess_ids(members)):
            raise InvalidInput("No results were found. Name them like 0000.png.")
        self._files = {files.id: files for files in pair_files(members, ids).results}
        self.readme = find_readme(members)

    def __getitem__(self, id: str) -> HdrImage:
        return self._files[id].read()

    def __contains__(self, id: object) -> bool:
        return id in self._files

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)


def read_submission(path: str | PathLike[str]) -> Submission:
    """Open a zip or a folder of results."""
    return Submission(list_members(Path(path)))


def write_submission(
    path: str | PathLike[str],
    images: Mapping[str, Pixels] | Iterable[tuple[str, Pixels]],
    readme: Readme | None = None,
) -> None:
    """Write a zip of results. An existing file is replaced only once the new one is whole."""

    def files() -> Iterator[tuple[str, bytes]]:
        seen = set()
        for id, pixels in images.items() if isinstance(images, Mapping) else images:
            if id in seen:
                raise InvalidInput(f"The id {id} is given twice.")
            seen.add(id)
            yield from result_files(id, pixels)
        if readme is not None:
            yield "readme.txt", readme.to_text().encode()

    with replacing(Path(path)) as partial:
        write_zip(partial, files())


def result_files(id: str, pixels: Pixels) -> list[tuple[str, bytes]]:
    """The name and content of each file that holds one result."""
    try:
        image = HdrImage.of(pixels)
    except InvalidInput as refusal:
        raise InvalidInput(f"{id}: {refusal}") from None
    return [
        (f"{id}.png", encode_png(image.codes)),
        (f"{id}_alignratio.npy", encode_numbers(np.float32(image.ratio))),
    ]


def pack_results(members: list[Member], results: Iterable[Result], path: Path) -> None:
    """Zip the results and the readme as they are, leaving every other file behind."""
    wanted = {name: member for result in results for name, member in result.by_name.items()}
    if readme := readme_member(members):
        wanted[readme.base_name] = readme
    write_zip(path, ((name, content_of(member)) for name, member in wanted.items()))
