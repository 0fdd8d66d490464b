"""Opens one split as people hold it: a folder, a zip, or a folder of a server's downloads."""

import re
from collections import defaultdict
from pathlib import Path

from hdrboard_scoring.dataset import INPUT_FILES, TRUTH_FILE, Dataset, SplitFiles
from hdrboard_scoring.members import Member
from hdrboard_scoring.problems import InvalidInput, printable
from hdrboard_scoring.sources import list_members

_DOWNLOAD = re.compile(r"(.+)-(short|medium|long|exposures|gt)\.zip", re.IGNORECASE)
_SPLIT_FOLDER = re.compile(r"(.*/)?(train|val|test)[^/]*", re.IGNORECASE)


def open_inputs(path: Path) -> SplitFiles:
    """Without its ground truth. Of downloads, those of the training data are passed over."""
    members = _one_split(path, with_truth=False)
    inputs = SplitFiles(each for each in members if each.name.lower().endswith(INPUT_FILES))
    if not inputs.ids:
        raise InvalidInput(f"{printable(str(path))}: holds no frames named like 0000_medium.png.")
    return inputs


def open_examples(path: Path) -> Dataset:
    return Dataset(path, members=_one_split(path, with_truth=True))


def holds_split(path: Path) -> bool:
    if not path.is_dir():
        return path.suffix.lower() == ".zip"
    names = (file.name.lower() for file in path.rglob("*"))
    return any(name.endswith(f"_{TRUTH_FILE}") or _DOWNLOAD.fullmatch(name) for name in names)


def _one_split(path: Path, *, with_truth: bool) -> list[Member]:
    members = list_members(path, max_archive_bytes=None)
    splits: dict[str, list[Member]] = defaultdict(list)
    if SplitFiles(members).ids or not path.is_dir():
        # A whole data set would pass for one split, with the scored images among the rest.
        for member in members:
            if folder := _SPLIT_FOLDER.match(member.folder):
                splits[folder[0]].append(member)
        if sum(bool(SplitFiles(files).ids) for files in splits.values()) < 2:
            return members
    else:
        for member in members:
            if download := _DOWNLOAD.fullmatch(member.name):
                splits[download[1]] += list_members(path / member.name, max_archive_bytes=None)
        fitting = {
            name: files
            for name, files in splits.items()
            if (TRUTH_FILE in SplitFiles(files).kinds) == with_truth
        }
        if len(splits := fitting or splits) < 2:
            return next(iter(splits.values()), [])
    raise InvalidInput(
        f"{printable(str(path))}: holds several splits ({printable(', '.join(sorted(splits)))}). "
        "Give a folder with only one of them."
    )
