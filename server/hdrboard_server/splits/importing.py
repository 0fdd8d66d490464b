"""Checks a split's files and lays them out for storage. It needs no database."""

from collections.abc import Iterator
from pathlib import Path

from hdrboard_scoring.dataset import INPUT_FILES, RATIO_FILE, TRUTH_FILE, Dataset
from hdrboard_scoring.members import Data, Member
from hdrboard_scoring.opening import open_split
from hdrboard_scoring.packing import content_of, digest_of, write_zip
from hdrboard_scoring.parallel import Progress
from hdrboard_scoring.prepared import prepare_truth
from hdrboard_scoring.video.split import VideoSplit
from hdrboard_server.splits.data import TRUTH_PART, Part, SplitData, part_key, truth_key


def import_split(
    source: Path, output: Path, progress: Progress, label: str | None = None
) -> SplitData:
    """Raises `InvalidInput`, with every problem. Each file's path under `output` is its key."""
    dataset = open_split(source, label=label)
    contents = _video_parts(dataset) if isinstance(dataset, VideoSplit) else _ntire_parts(dataset)
    count, passes = len(dataset.ids), 1 + len(contents)

    def files(part: str, earlier_passes: int) -> Iterator[tuple[str, Data]]:
        for done, (name, member) in enumerate(contents[part].items(), start=1):
            yield name, content_of(member)
            progress(earlier_passes * count + done * count // len(contents[part]), passes * count)

    (folder := output / "unnamed").mkdir()
    truth = prepare_truth(dataset, folder, lambda done, _: progress(done, passes * count))
    _name(folder, output / truth_key(truth.digest))
    parts = {}
    for earlier_passes, part in enumerate(contents, start=1):
        write_zip(path := output / part, files(part, earlier_passes))
        digest = digest_of(path)
        parts[part] = Part(sha256=digest, size=path.stat().st_size)
        _name(path, output / part_key(digest))
    return SplitData(
        protocol=dataset.protocol,
        scenes=dataset.scenes,
        truth_digest=truth.digest,
        sizes=truth.sizes,
        fingerprints=truth.fingerprints,
        parts=parts,
    )


def _ntire_parts(dataset: Dataset) -> dict[str, dict[str, Member]]:
    """A zip for each kind of input serves any track's choice of frames without a second copy."""
    kinds = {Path(kind).stem: [kind] for kind in INPUT_FILES if kind in dataset.kinds}
    kinds[TRUTH_PART] = [TRUTH_FILE, RATIO_FILE]
    return {
        part: {f"{id}_{kind}": dataset.file(id, kind) for id in dataset.ids for kind in files}
        for part, files in kinds.items()
    }


def _video_parts(split: VideoSplit) -> dict[str, dict[str, Member]]:
    truths = (split.truth_file(id).by_name for id in split.ids)
    inputs = {name: dict(split.input_files()) for name in split.input_names}
    return inputs | {TRUTH_PART: {name: file for each in truths for name, file in each.items()}}


def _name(path: Path, target: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    path.replace(target)
