"""A split of video: for each frame, its ground truth and the 8-bit picture that teams get."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from hdrboard_scoring.baselines import VIDEO_FRAMES
from hdrboard_scoring.catalog import HDR_VIDEO
from hdrboard_scoring.dataset import Bracket
from hdrboard_scoring.image import read_png_file
from hdrboard_scoring.layout import id_key
from hdrboard_scoring.limits import MAX_LIST_BYTES
from hdrboard_scoring.members import Member, decode_text, only_member
from hdrboard_scoring.pairs import Pixels
from hdrboard_scoring.png import Size, decode_frame, parse_png
from hdrboard_scoring.problems import BadFile, InvalidInput, Problems, blaming, printable
from hdrboard_scoring.video.frames import FrameFile
from hdrboard_scoring.video.naming import (
    FLAT,
    by_frame,
    by_sequence,
    hdr_files,
    name_frames,
    sequence_of,
    unmatched,
)

EXPOSURES_LIST = "exposures.txt"

_WHITE = 1.01  # Radiance files round up by less
_MOST_STOPS = 20


class VideoInputs:
    """PNG frames, and in each sequence's folder the EVs that they cycle through."""

    def __init__(self, members: Sequence[Member], ids: Sequence[str] | None = None) -> None:
        pngs = [member for member in members if member.name.lower().endswith(".png")]
        self.ids = list(ids or name_frames(pngs))
        self.scenes = {id: sequence_of(id) for id in self.ids}
        self.sequences: dict[str, list[str]] = defaultdict(list)
        for id, sequence in self.scenes.items():
            self.sequences[sequence].append(id)
        self._pngs = by_frame(pngs, self.ids)
        lists = [member for member in members if member.base_name.lower() == EXPOSURES_LIST]
        self._exposures = by_sequence(lists, self.sequences)
        self.input_names = list(VIDEO_FRAMES) if self._pngs or lists else []

    def png(self, id: str) -> Member:
        return only_member(self._pngs.get(id, []), f"{id}.png")

    def frame(
        self, id: str, name: str = VIDEO_FRAMES[0], size: Size | None = None
    ) -> NDArray[np.uint8]:
        """There is only one `name`. It is taken so that either kind of split can be asked."""
        with blaming((png := self.png(id)).name):
            return decode_frame(read_png_file(png, size), size)

    def exposures_file(self, sequence: str) -> Member:
        return only_member(self._exposures.get(sequence, []), _exposures_name(sequence))

    def gains(self, sequence: str) -> NDArray[np.float32]:
        """For each frame, the factor from linear light to its picture: 2 to the power of its EV."""
        remedy = "Write the EV of each exposure on a line of its own, such as 0 and 3."
        with blaming((file := self.exposures_file(sequence)).name):
            words = decode_text(file.read(MAX_LIST_BYTES, remedy)).split()
            if not (
                words
                and all(re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", word) for word in words)
            ):
                raise BadFile(f"is not a list of numbers. {remedy}")
            stops = np.array(list(map(float, words)))
            if np.abs(stops).max() > _MOST_STOPS:
                raise BadFile(f"holds an EV beyond ±{_MOST_STOPS}. {remedy}")
        return np.resize(np.exp2(stops).astype(np.float32), len(self.sequences[sequence]))

    def bracket(self, id: str, names: Sequence[str] = VIDEO_FRAMES) -> Bracket:
        """The frame between its neighbours. At either end, the one neighbour stands for both."""
        ids = self.sequences[self.scenes[id]]
        place, last = ids.index(id), len(ids) - 1
        places = [min(abs(place - 1), last), place, max(last - abs(last - place - 1), 0)]
        size = Size(*(middle := self.frame(id)).shape[:2])
        before, after = (self.frame(ids[each], size=size) for each in places[::2])
        return Bracket(np.stack([before, middle, after]), self.gains(self.scenes[id])[places])

    def require_inputs(self, names: Sequence[str] = VIDEO_FRAMES) -> None:
        """Before any long work begins."""
        problems = Problems()
        for sequence in self.sequences:
            with problems.gathering():
                self.gains(sequence)
        problems.raise_if_any()

    def check_inputs(self, id: str, size: Size | None) -> None:
        """If any frame has its picture, all must."""
        if not self.input_names:
            return
        problems, sequence = Problems(), self.scenes[id]
        with problems.gathering(), blaming((png := self.png(id)).name):
            parse_png(read_png_file(png, size), depth=8, size=size)
            self._require_plain_input(id, png)
        if id == self.sequences[sequence][0]:
            with problems.gathering():
                self.gains(sequence)
        problems.raise_if_any()

    def _require_plain_input(self, id: str, png: Member) -> None:
        """Teams download the inputs, so a preview of the ground truth must not pass for one."""
        stem, lists = id.rpartition("/")[2], self._exposures.get(self.scenes[id], [])
        is_apart = any(each.folder != png.folder for each in lists)
        if is_apart or id_key(png.base_name[:-4]) != id_key(stem):
            raise BadFile(
                f"may be a preview of the ground truth. If it is an input, name it {stem}.png and "
                f"keep it beside {EXPOSURES_LIST}. Otherwise remove it."
            )

    def input_files(self) -> Iterator[tuple[str, Member]]:
        """Under tidy names."""
        for sequence, ids in self.sequences.items():
            yield _exposures_name(sequence), self.exposures_file(sequence)
            yield from ((f"{id}.png", self.png(id)) for id in ids)


class VideoSplit(VideoInputs):
    protocol = HDR_VIDEO

    def __init__(self, members: Sequence[Member], label: str) -> None:
        if not (files := hdr_files(members)):
            raise InvalidInput(
                f"{printable(label)}: holds no ground truth for video. Give a folder with linear "
                "frames like walk/0000.exr, .hdr or .npy."
            )
        super().__init__(members, name_frames(files))
        self._truths = by_frame(files, self.ids)
        self._ambiguous = unmatched(files, self._truths)

    def truth_file(self, id: str) -> FrameFile:
        namesakes = self._truths.get(id) or self._ambiguous
        return FrameFile(id, only_member(namesakes, f"{id}.exr"))

    def truth(self, id: str) -> Pixels:
        pixels = (frame := self.truth_file(id)).read()
        if (peak := pixels.max()) > _WHITE:
            raise InvalidInput(
                f"{printable(frame.file.name)}: reaches {peak:.4g}, but ground truth must lie in "
                "[0, 1]. Divide the sequence, and its results, by its maximum."
            )
        return pixels


def check_sequences(sequences: Mapping[str, str], sizes: Mapping[str, Size]) -> None:
    """Frames that follow each other must have one size."""
    Problems(
        f"{id}: is {sizes[id]}, but the frame before it is {sizes[before]}. "
        "Give each sequence a folder of its own."
        for before, id in pairwise(sequences)
        if sequences[before] == sequences[id] and sizes[before] != sizes[id]
    ).raise_if_any()


def _exposures_name(sequence: str) -> str:
    return EXPOSURES_LIST if sequence == FLAT else f"{sequence}/{EXPOSURES_LIST}"
