"""Works out which file of a submission belongs to which image id."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from hdrboard_scoring.image import HdrImage, read_image
from hdrboard_scoring.members import Member, only_member
from hdrboard_scoring.png import Size
from hdrboard_scoring.problems import InvalidInput, printable

_WORD = re.compile(r"[^\W_]+")
_PADDING = re.compile(r"(?<!\d)0+(?=\d)")
_LONGEST_STEM = 255
_NESTED_ARCHIVES = (".zip", ".rar", ".7z", ".tar", ".gz")

Key = tuple[str, ...]


@dataclass(frozen=True)
class ResultFiles:
    id: str
    png: Member
    ratio: Member

    @property
    def by_name(self) -> dict[str, Member]:
        """As a tidy zip would have them."""
        return {member.base_name: member for member in (self.png, self.ratio)}

    def read(self, size: Size | None = None) -> HdrImage:
        return read_image(self.png, self.ratio, size)


Files = TypeVar("Files", covariant=True)


@dataclass(frozen=True)
class Layout(Generic[Files]):
    results: Sequence[Files]
    """One per expected id. A missing or repeated file reports itself when it is read."""
    problems: list[str]
    """About ids that were not expected."""


def id_key(text: str) -> Key:
    """The words of an id or a file's stem, without case or zero padding."""
    return tuple(_WORD.findall(_PADDING.sub("", text[:_LONGEST_STEM].lower())))


def pair_files(
    members: Sequence[Member],
    ids: Sequence[str],
    other_phases: Mapping[str, Collection[str]] | None = None,
) -> Layout[ResultFiles]:
    """Find each id's PNG and ratio. `other_phases` lets a mix-up be called by its name."""
    expected = {id_key(id): id for id in ids}
    others = {phase: set(map(id_key, ids)) for phase, ids in (other_phases or {}).items()}
    found = _group_by_id(members, set(expected), set().union(*others.values()))
    if not found:
        remedy = f"Name each image's files like {ids[0]}.png and {ids[0]}_alignratio.npy."
        raise InvalidInput(nothing_found(members, remedy))

    refuse_wrong_phase(set(found), set(expected), others)
    problems = unexpected(
        (each for key in sorted(found.keys() - expected.keys()) for each in found[key]), ids
    )
    return Layout([_choose_files(id, found.get(key, [])) for key, id in expected.items()], problems)


def refuse_wrong_phase(found: set[Key], expected: set[Key], others: Mapping[str, set[Key]]) -> None:
    """In one line, since every file would have a problem of its own."""
    for phase, keys in others.items():
        misfits = len(found ^ keys)
        if misfits <= len(keys) // 10 and misfits < len(found ^ expected):
            raise InvalidInput(
                f"These are the ids of the phase “{phase}”, not of this one. Run your method on "
                "this phase's inputs, or submit there while it is open."
            )


def unexpected(members: Iterable[Member], ids: Sequence[str]) -> list[str]:
    return [
        f"{printable(member.name)}: its id is not one of the {len(ids)} expected "
        f"({ids[0]} to {ids[-1]}). Remove it."
        for member in members
    ]


def guess_ids(members: Iterable[Member]) -> list[str]:
    """The ids of a submission with no reference: those named by a ratio file or a numbered PNG."""
    ids: dict[Key, str] = {}
    for member in members:
        name = member.base_name
        if match := re.fullmatch(r"(.+)_alignratio\.npy", name, re.IGNORECASE):
            ids[id_key(match[1])] = match[1]
    for key, files in _group_by_id(members, set(ids), set()).items():
        ids.setdefault(key, _WORD.findall(files[0].base_name)[0])
    return sorted(ids.values())


def _group_by_id(
    members: Iterable[Member], expected: set[Key], others: set[Key]
) -> dict[Key, list[Member]]:
    """A file belongs to the longest known id that its name starts with, or else to its number."""
    known = expected | others
    longest = max(map(len, known), default=0)
    groups = defaultdict(list)
    for member in members:
        stem, _, extension = member.base_name.rpartition(".")
        if extension.lower() not in ("png", "npy") or not (words := id_key(stem)):
            continue
        starts = (words[:count] for count in range(longest, 0, -1))
        if key := next((start for start in starts if start in known), None):
            groups[key].append(member)
        elif words[0].isdecimal():
            groups[words[:1]].append(member)
    return {
        key: kept
        for key, files in groups.items()
        if (kept := _without_strays(key, files, key in expected))
    }


def _without_strays(key: Key, files: list[Member], is_expected: bool) -> list[Member]:
    """Leave out pictures that merely start with a number, such as plots/1_loss.png."""
    pngs = _ending_in(".png", files)
    exact = [png for png in pngs if id_key(png.base_name[:-4]) == key]
    if exact:
        folders = {png.folder for png in exact}
        return [file for file in files if file.folder in folders or not _ending_in(".png", [file])]
    return files if is_expected or len(pngs) < len(files) else []


def _ending_in(suffix: str | tuple[str, ...], members: Sequence[Member]) -> list[Member]:
    return [member for member in members if member.name.lower().endswith(suffix)]


def _choose_files(id: str, files: list[Member]) -> ResultFiles:
    ratios = _ending_in("_alignratio.npy", files) or _ending_in(".npy", files)
    png = only_member(_ending_in(".png", files), f"{id}.png")
    return ResultFiles(id, png, only_member(ratios, f"{id}_alignratio.npy"))


def nothing_found(members: Sequence[Member], remedy: str) -> str:
    pngs, archives = _ending_in(".png", members), _ending_in(_NESTED_ARCHIVES, members)
    if archives and not pngs:
        return f"{printable(archives[0].name)}: is an archive within. Zip the results directly."
    if members:
        example = printable((pngs or members)[0].name)
        return f"No results were found, only files such as {example}. {remedy}"
    return f"No results were found: there are no files at all. {remedy}"
