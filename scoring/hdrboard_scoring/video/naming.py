"""Works out which file is which frame. A frame's id is its sequence and its name: walk/0007."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from hdrboard_scoring.layout import (
    Key,
    Layout,
    id_key,
    nothing_found,
    refuse_wrong_phase,
    unexpected,
)
from hdrboard_scoring.members import Member, only_member
from hdrboard_scoring.problems import InvalidInput, printable
from hdrboard_scoring.video.frames import FrameFile

FLAT = "."
"""The name of the one sequence of a flat folder."""

_HDR_FILE = re.compile(r".*(\.exr|\.hdr|(?<!_alignratio)(?<!exposures)\.npy)", re.I | re.DOTALL)
_DEEPEST_NAME = 20
_TRUTH_MARK = re.compile(r"[_-]gt$", re.IGNORECASE)
_NUMBER = re.compile(r"(\d{1,18})", re.ASCII)


def hdr_files(members: Iterable[Member]) -> list[Member]:
    return [member for member in members if _HDR_FILE.fullmatch(member.base_name)]


def sequence_of(id: str) -> str:
    return id.rpartition("/")[0] or FLAT


def name_frames(files: Sequence[Member]) -> list[str]:
    """The ids in the order of play, without the folders that all sequences share."""
    folders = {_folders(file) for file in files}
    wrapping = 0
    while len({each[: wrapping + 1] for each in folders}) == 1 < min(map(len, folders)) - wrapping:
        wrapping += 1
    has_inner = len({each[-1:] for each in folders}) == 1 < len(folders)  # as in walk/gt/
    own = slice(wrapping, -1 if has_inner else None)
    ids = {printable("/".join([*_folders(file)[own], _stem(file)])) for file in files}
    return sorted(
        ids, key=lambda id: (_in_order(sequence_of(id)), sequence_of(id), _in_order(id), id)
    )


def by_sequence(files: Sequence[Member], sequences: Iterable[str]) -> dict[str, list[Member]]:
    """Each file goes to the longest name of a sequence that its folder's path ends in.

    If no path does, the files may lie one folder deeper or, for a lone sequence, anywhere.
    """
    names = {_folder_key(name.split("/")): name for name in sequences}
    for end in (None, -1):
        groups = defaultdict(list)
        for file in files:
            path = _folder_key(_folders(file)[:end][-_DEEPEST_NAME:])
            endings = (path[start:] for start in range(len(path) + 1))
            if name := next(filter(None, map(names.get, endings)), None):
                groups[name].append(file)
        if groups:
            return groups
    return {name: list(files) for name in names.values() if len(names) == 1}


def by_frame(files: Sequence[Member], ids: Collection[str]) -> dict[str, list[Member]]:
    """Matches files to ids, whatever their parent folders, letter case, padding and format."""
    known: dict[tuple[str, Key], list[str]] = defaultdict(list)
    for id in ids:
        for key in _spellings(id.rpartition("/")[2]):
            known[sequence_of(id), key].append(id)
    groups = defaultdict(list)
    for sequence, found in by_sequence(files, dict.fromkeys(map(sequence_of, ids))).items():
        for file in found:
            matches = (known[sequence, key] for key in _spellings(_stem(file)))
            if only := next((each for each in matches if len(each) == 1), None):
                groups[only[0]].append(file)
    return groups


def unmatched(files: Iterable[Member], matched: Mapping[str, list[Member]]) -> list[Member]:
    taken = {file.name for each in matched.values() for file in each}
    return [file for file in files if file.name not in taken]


def find_frames(
    members: Sequence[Member],
    ids: Sequence[str],
    other_phases: Mapping[str, Collection[str]] | None = None,
) -> Layout[FrameFile]:
    if not (files := hdr_files(members)):
        remedy = f"Name the frames like {ids[0]}.exr, or save them as .hdr or .npy."
        raise InvalidInput(nothing_found(members, remedy))
    found = by_frame(files, ids)
    strays = [file for file in unmatched(files, found) if _NUMBER.search(file.base_name)]
    others = {phase: set(map(id_key, each)) for phase, each in (other_phases or {}).items()}
    named = set(map(id_key, name_frames(files)))
    refuse_wrong_phase(named, set(map(id_key, ids)), others)
    return Layout(
        [FrameFile(id, only_member(found[id], f"{id}.exr")) for id in ids], unexpected(strays, ids)
    )


def _folders(file: Member) -> tuple[str, ...]:
    return tuple(name for name in file.folder.split("/") if name.strip("."))


def _stem(file: Member) -> str:
    return _TRUTH_MARK.sub("", PurePosixPath(file.base_name).stem)


def _folder_key(folders: Sequence[str]) -> Key:
    return tuple(printable(name).casefold() for name in folders if name != FLAT)


def _spellings(stem: str) -> list[Key]:
    """The whole name and, if it has just one, its number: frame_7 is 0007."""
    numbers = _NUMBER.findall(stem)
    return [id_key(stem), *([("#", str(int(numbers[0])))] if len(numbers) == 1 else [])]


def _in_order(text: str) -> list[str | int]:
    return [int(part) if odd % 2 else part for odd, part in enumerate(_NUMBER.split(text.lower()))]
