"""Works out which file is which frame. A frame's id is its sequence and its name: walk/0007."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from hdrboard_scoring.layout import Key, Layout, id_key, nothing_found, unexpected, wrong_phase
from hdrboard_scoring.members import Member, only_member
from hdrboard_scoring.problems import InvalidInput, printable
from hdrboard_scoring.video.frames import FrameFile

FLAT = "."
"""The name of the one sequence of a flat folder."""

_HDR_FILE = re.compile(r".*(\.exr|\.hdr|(?<!_alignratio)(?<!exposures)\.npy)", re.I | re.DOTALL)
_TRUTH_MARK = re.compile(r"[_-]gt$", re.IGNORECASE)
_NUMBER = re.compile(r"(\d{1,18})", re.ASCII)


def hdr_files(members: Iterable[Member]) -> list[Member]:
    return [member for member in members if _HDR_FILE.fullmatch(member.base_name)]


def sequence_of(id: str) -> str:
    return id.rpartition("/")[0] or FLAT


def name_frames(files: Sequence[Member]) -> list[str]:
    """The ids in the order of play, without the folders that wrap all sequences."""
    folders = {_folders(file) for file in files}
    wrapping = 0
    while len({each[: wrapping + 1] for each in folders}) == 1 < min(map(len, folders)) - wrapping:
        wrapping += 1
    ids = {printable("/".join([*_folders(file)[wrapping:], _stem(file)])) for file in files}
    return sorted(
        ids, key=lambda id: (_in_order(sequence_of(id)), sequence_of(id), _in_order(id), id)
    )


class Frames:
    """Matches files to ids, whatever their parent folders, letter case, padding and format."""

    def __init__(self, ids: Collection[str]) -> None:
        self._sequences: dict[Key, dict[Key, list[str]]] = defaultdict(lambda: defaultdict(list))
        for id in ids:
            folder, _, stem = id.rpartition("/")
            for key in _spellings(stem):
                self._sequences[_folder_key(folder.split("/"))][key].append(id)

    def id_of(self, file: Member) -> str | None:
        frames = self._sequences.get(self.sequence_key(_folders(file)), {})
        matches = (frames.get(key, []) for key in _spellings(_stem(file)))
        return next((ids[0] for ids in matches if len(ids) == 1), None)

    def sequence_key(self, folders: Sequence[str]) -> Key:
        """Of the longest sequence name that the path ends in, or else of the only sequence."""
        endings = (_folder_key(folders[start:]) for start in range(len(folders) + 1)[-20:])
        known = next(filter(self._sequences.__contains__, endings), None)
        if known is None and len(self._sequences) == 1:
            return next(iter(self._sequences))
        return known or ()

    def assign(self, files: Iterable[Member]) -> dict[str | None, list[Member]]:
        """By id, with the files that are no frame's under None."""
        groups = defaultdict(list)
        for file in files:
            groups[self.id_of(file)].append(file)
        return groups


def find_frames(
    members: Sequence[Member],
    ids: Sequence[str],
    other_phases: Mapping[str, Collection[str]] | None = None,
) -> Layout[FrameFile]:
    if not (files := hdr_files(members)):
        remedy = f"Name the frames like {ids[0]}.exr, or save them as .hdr or .npy."
        raise InvalidInput(nothing_found(members, remedy))
    found = Frames(ids).assign(files)
    strays = [file for file in found.get(None, []) if _NUMBER.search(file.base_name)]
    others = {phase: set(map(id_key, each)) for phase, each in (other_phases or {}).items()}
    named = set(map(id_key, name_frames(files)))
    problems = wrong_phase(named, set(map(id_key, ids)), others) + unexpected(strays, ids)
    return Layout([FrameFile(id, only_member(found[id], f"{id}.exr")) for id in ids], problems)


def _folders(file: Member) -> tuple[str, ...]:
    return tuple(name for name in file.folder.split("/") if name.strip("."))


def _stem(file: Member) -> str:
    return _TRUTH_MARK.sub("", PurePosixPath(file.base_name).stem)


def _folder_key(folders: Sequence[str]) -> Key:
    return tuple(printable(name).casefold() for name in folders if name)


def _spellings(stem: str) -> list[Key]:
    """The whole name and, if it has just one, its number: frame_7 is 0007."""
    numbers = _NUMBER.findall(stem)
    return [id_key(stem), *([("#", str(int(numbers[0])))] if len(numbers) == 1 else [])]


def _in_order(text: str) -> list[str | int]:
    return [int(part) if odd % 2 else part for odd, part in enumerate(_NUMBER.split(text.lower()))]
