"""A split of a data set as organizers hold it: ground truth and input frames, by id."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hdrboard_scoring.baselines import THREE_FRAMES
from hdrboard_scoring.catalog import HDR_VIDEO, NTIRE, NTIRE_HDR, Parameters
from hdrboard_scoring.image import read_image, read_png_file
from hdrboard_scoring.layout import id_key
from hdrboard_scoring.members import Member, UnusableMember, only_member
from hdrboard_scoring.metrics import Truth
from hdrboard_scoring.npy import read_numbers
from hdrboard_scoring.png import Size, decode_frame, parse_png
from hdrboard_scoring.problems import BadFile, InvalidInput, Problems, blaming, printable
from hdrboard_scoring.scenes import read_scenes
from hdrboard_scoring.sources import list_members
from hdrboard_scoring.video.naming import hdr_files

TRUTH_FILE, RATIO_FILE, EXPOSURES_FILE = "gt.png", "alignratio.npy", "exposures.npy"
INPUT_FILES = ("short.png", "medium.png", "long.png", EXPOSURES_FILE)

_KINDS = [TRUTH_FILE, RATIO_FILE, *INPUT_FILES]
_FILE_NAME = re.compile(rf"(.+)_({'|'.join(map(re.escape, _KINDS))})", re.IGNORECASE)
_MOST_STOPS = 10


class Bracket(NamedTuple):
    """What a method is given for one image."""

    frames: NDArray[np.uint8]
    """Frame × height × width × RGB, from short to long or, for video, in order of time."""
    gains: NDArray[np.float32]
    """Each frame's exposure, as a multiple of the medium one's or, for video, of linear light."""


class SplitFiles:
    """Files named like 0007_medium.png, by id and kind. Each is decoded on each use."""

    def __init__(self, members: Iterable[Member]) -> None:
        self._files: dict[tuple[str, str], list[Member]] = defaultdict(list)
        spellings: dict[tuple[str, ...], str] = {}
        for member in members:
            if match := _FILE_NAME.fullmatch(member.base_name):
                id = spellings.setdefault(id_key(match[1]), printable(match[1]))
                self._files[id, match[2].lower()].append(member)
        self.kinds = {kind for _, kind in self._files}
        self.ids = sorted(spellings.values(), key=lambda id: (len(id), id))

    @property
    def input_names(self) -> list[str]:
        return [name for name in THREE_FRAMES if f"{name}.png" in self.kinds]

    def file(self, id: str, kind: str) -> Member:
        return only_member(self._files.get((id, kind), []), f"{id}_{kind}")

    def frame(self, id: str, name: str, size: Size | None = None) -> NDArray[np.uint8]:
        png = self.file(id, f"{name}.png")
        with blaming(png.name):
            return decode_frame(read_png_file(png, size), size)

    def exposures(self, id: str) -> NDArray[np.float64]:
        """The EV of the short, medium and long frames."""
        file = self.file(id, EXPOSURES_FILE)
        with blaming(file.name):
            return read_numbers(file, 3, "Save the three frames' EVs, such as [-3, -1, 1].")

    def gains(self, id: str) -> NDArray[np.float32]:
        exposures = self.exposures(id)
        stops = exposures - exposures[1]
        if not -_MOST_STOPS <= stops[0] < 0 < stops[2] <= _MOST_STOPS:
            with blaming(self.file(id, EXPOSURES_FILE).name):
                raise BadFile(
                    f"holds {exposures.tolist()}. Save EVs that rise from the short frame to the "
                    f"long one, by at most {_MOST_STOPS} a step, such as [-3, -1, 1]."
                )
        return np.asarray(np.exp2(stops), np.float32)

    def bracket(self, id: str, names: Sequence[str], size: Size | None = None) -> Bracket:
        """The medium frame alone, or all three with their exposures."""
        frames = []
        for name in names:
            frames.append(self.frame(id, name, size))
            size = Size(*frames[0].shape[:2])
        gains = self.gains(id) if len(names) > 1 else np.ones(1, np.float32)
        return Bracket(np.stack(frames), gains)

    def require_inputs(self, names: Sequence[str]) -> None:
        """Name every file that `bracket` would miss, before any long work begins."""
        kinds = [f"{name}.png" for name in names] + [EXPOSURES_FILE] * (len(names) > 1)
        problems = Problems(
            f"There are no *_{kind} files, and this method needs them."
            for kind in kinds
            if kind not in self.kinds
        )
        problems.raise_if_any()
        for file in (self.file(id, kind) for id in self.ids for kind in kinds):
            if isinstance(file, UnusableMember):
                problems.append(f"{printable(file.name)}: {file.fault}")
        problems.raise_if_any()

    def check_inputs(self, id: str, size: Size | None) -> None:
        """Check that the id has each kind of input that any id has, at the ground truth's size."""
        problems = Problems()
        for kind in sorted(self.kinds.intersection(INPUT_FILES)):
            member = self.file(id, kind)
            with problems.gathering(), blaming(member.name):
                if kind == EXPOSURES_FILE:
                    self.exposures(id)
                else:
                    parse_png(read_png_file(member, size), depth=8, size=size)
        problems.raise_if_any()


class Dataset(SplitFiles):
    """A folder or zip that holds a split with its ground truth."""

    protocol = NTIRE_HDR

    def __init__(
        self,
        path: Path,
        parameters: Parameters = NTIRE,
        label: str | None = None,
        members: list[Member] | None = None,
    ) -> None:
        if members is None:
            members = list_members(path, label=label, max_archive_bytes=None)
        super().__init__(members)
        self.parameters = parameters
        if TRUTH_FILE not in self.kinds:
            raise InvalidInput(
                f"{printable(label or str(path))}: holds no ground truth. "
                "Give a folder with files like 0000_gt.png and 0000_alignratio.npy."
                + f" For linear frames, use the protocol {HDR_VIDEO}."
                * bool(hdr_files(members))
            )
        self.scenes = read_scenes(members, self.ids)

    def truth(self, id: str) -> Truth:
        png = self.file(id, TRUTH_FILE)
        image = read_image(png, self.file(id, RATIO_FILE))
        with blaming(png.name):
            return Truth.measure(image, self.parameters)

    def example(self, id: str, names: Sequence[str]) -> tuple[Bracket, Truth]:
        truth = self.truth(id)
        return self.bracket(id, names, truth.image.size), truth
