"""Checks a split's files and lays them out for storage. It needs no database."""

from collections.abc import Iterator
from pathlib import Path

from hdrboard_scoring.dataset import INPUT_FILES, RATIO_FILE, TRUTH_FILE, Dataset
from hdrboard_scoring.members import Data
from hdrboard_scoring.packing import content_of, digest_of, write_zip
from hdrboard_scoring.parallel import Progress
from hdrboard_scoring.prepared import prepare_truth
from hdrboard_server.splits.data import TRUTH_PART, Part, SplitData, part_key, truth_key


def import_split(
    source: Path, output: Path, progress: Progress, label: str | None = None
) -> SplitData:
    """Raises `InvalidInput`, with every problem. Each file's path under `output` is its key."""
    dataset = Dataset(source, label=label)
    # A zip for each kind of input serves any track's choice of frames without a second copy.
    kinds = {Path(kind).stem: [kind] for kind in INPUT_FILES if kind in dataset.kinds}
    kinds[TRUTH_PART] = [TRUTH_FILE, RATIO_FILE]
    count, passes = len(dataset.ids), 1 + len(kinds)

    def files(part: str, earlier_passes: int) -> Iterator[tuple[str, Data]]:
        for done, id in enumerate(dataset.ids, start=earlier_passes * count + 1):
            for kind in kinds[part]:
                yield f"{id}_{kind}", content_of(dataset.file(id, kind))
            progress(done, passes * count)

    (folder := output / "unnamed").mkdir()
    truth = prepare_truth(dataset, folder, lambda done, _: progress(done, passes * count))
    _name(folder, output / truth_key(truth.digest))
    parts = {}
    for earlier_passes, part in enumerate(kinds, start=1):
        write_zip(path := output / part, files(part, earlier_passes))
        digest = digest_of(path)
        parts[part] = Part(sha256=digest, size=path.stat().st_size)
        _name(path, output / part_key(digest))
    return SplitData(
        truth_digest=truth.digest, sizes=truth.sizes, fingerprints=truth.fingerprints, parts=parts
    )


def _name(path: Path, target: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    path.replace(target)
