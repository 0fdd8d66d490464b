"""Opens one split as people hold it: a folder, a zip, or a folder of a server's downloads."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from hdrboard_scoring.baselines import Baseline
from hdrboard_scoring.catalog import HDR_VIDEO, NTIRE, Parameters
from hdrboard_scoring.dataset import INPUT_FILES, TRUTH_FILE, Dataset, SplitFiles
from hdrboard_scoring.members import Member
from hdrboard_scoring.problems import InvalidInput, printable
from hdrboard_scoring.sources import list_members
from hdrboard_scoring.video.naming import hdr_files
from hdrboard_scoring.video.split import EXPOSURES_LIST, VideoInputs, VideoSplit

_DOWNLOAD = re.compile(r"(.+)-(short|medium|long|exposures|frames|gt)\.zip", re.IGNORECASE)
_SPLIT_FOLDER = re.compile(
    r"(.*/)?(train(ing)?|val(id|idation)?|test(ing)?)(?![a-z])[^/]*", re.IGNORECASE
)


def open_inputs(path: Path) -> SplitFiles:
    """Without its ground truth. Of downloads, those of the training data are passed over."""
    members = _one_split(path, with_truth=False)
    inputs = SplitFiles(each for each in members if each.name.lower().endswith(INPUT_FILES))
    if not inputs.ids:
        raise InvalidInput(f"{printable(str(path))}: holds no frames named like 0000_medium.png.")
    return inputs


def open_video_inputs(path: Path) -> VideoInputs:
    members = _one_split(path, with_truth=False)
    if SplitFiles(members).ids or not (inputs := VideoInputs(members)).ids:
        raise InvalidInput(
            f"{printable(str(path))}: holds no video, with frames like walk/0000.png."
        )
    return inputs


def open_examples(path: Path) -> Dataset | VideoSplit:
    members = _one_split(path, with_truth=True)
    return VideoSplit(members, str(path)) if _is_video(members) else Dataset(path, members=members)


def require_kind(split: Dataset | VideoSplit, baseline: Baseline, role: str) -> None:
    """Stills and video each have baselines of their own. `role` is what to call the split."""
    if isinstance(split, VideoSplit) != baseline.is_video:
        wanted, found = ("video", "stills") if baseline.is_video else ("stills", "video")
        raise InvalidInput(
            f"{baseline.name} takes {wanted}, but the {role} holds {found}. Give a split of "
            f"{wanted}, or choose another baseline from `hdrboard baseline list`."
        )


def open_split(
    path: Path,
    protocol: str | None = None,
    parameters: Parameters = NTIRE,
    label: str | None = None,
) -> Dataset | VideoSplit:
    """With its ground truth. Without a protocol, its files tell which it is."""
    members = _listed(path, with_truth=True, label=label)
    if protocol is None and _is_video(members):
        protocol = HDR_VIDEO
    if protocol == HDR_VIDEO:
        if parameters != NTIRE:
            raise InvalidInput(
                f"µ, gamma and the percentile are fixed in the protocol {HDR_VIDEO}."
            )
        return VideoSplit(members, label or str(path))
    return Dataset(path, parameters, label, members)


def holds_split(path: Path) -> bool:
    if not path.is_dir():
        return path.suffix.lower() == ".zip"
    names = (file.name.lower() for file in path.rglob("*"))
    return any(
        name.endswith((f"_{TRUTH_FILE}", EXPOSURES_LIST)) or _DOWNLOAD.fullmatch(name)
        for name in names
    )


def _is_video(members: list[Member]) -> bool:
    return bool(hdr_files(members)) and (
        _lists_exposures(members) or TRUTH_FILE not in SplitFiles(members).kinds
    )


def _lists_exposures(members: list[Member]) -> bool:
    return any(each.base_name.lower() == EXPOSURES_LIST for each in members)


def _holds_examples(members: list[Member]) -> bool:
    return _lists_exposures(members) or _is_video(members) or bool(SplitFiles(members).ids)


def _one_split(path: Path, *, with_truth: bool) -> list[Member]:
    members = _listed(path, with_truth=with_truth)
    splits: dict[str, list[Member]] = defaultdict(list)
    for member in members:
        if folder := _SPLIT_FOLDER.match(member.folder):
            splits[folder[0]].append(member)
    # A whole data set would pass for one split, with the scored images among the rest.
    if sum(map(_holds_examples, splits.values())) > 1:
        raise _several_splits(path, splits)
    return members


def _listed(path: Path, *, with_truth: bool, label: str | None = None) -> list[Member]:
    """The files themselves or, of a folder of downloads, those inside one split's zips."""
    members = list_members(path, label=label, max_archive_bytes=None)
    if _holds_examples(members) or not path.is_dir():
        return members
    splits: dict[str, list[Member]] = defaultdict(list)
    for member in members:
        if download := _DOWNLOAD.fullmatch(member.name):
            splits[download[1]] += list_members(path / member.name, max_archive_bytes=None)
    fitting = {
        name: files
        for name, files in splits.items()
        if (TRUTH_FILE in SplitFiles(files).kinds or _is_video(files)) == with_truth
    }
    if len(splits := fitting or splits) > 1:
        raise _several_splits(path, splits)
    return next(iter(splits.values()), [])


def _several_splits(path: Path, names: Iterable[str]) -> InvalidInput:
    return InvalidInput(
        f"{printable(str(path))}: holds several splits ({printable(', '.join(sorted(names)))}). "
        "Give a folder with only one of them."
    )
