"""The process that opens untrusted files. It gets paths, returns JSON and has no credentials.

Each line of its input is a request. Each line of its output is {"progress": [done, total]}, or
the request's end: {"result": ...}, {"problems": [...]} or {"error": traceback}.
"""

import json
import os
import queue
import traceback
from collections.abc import Callable
from dataclasses import asdict
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TextIO

from hdrboard_scoring.evaluation import evaluate, load_compiled_code
from hdrboard_scoring.packing import digest_of
from hdrboard_scoring.prepared import PreparedTruth, damaged_files
from hdrboard_scoring.problems import InvalidInput
from hdrboard_scoring.protocols import Scoring
from hdrboard_scoring.sources import list_zip
from hdrboard_scoring.version import __version__
from hdrboard_server.splits.importing import import_split
from hdrboard_server.storage.arriving import ArrivingBlob
from hdrboard_server.storage.scratch import is_disk_full
from hdrboard_worker.lifeline import follow_parent, yield_the_cpu

_LABEL = "The upload"  # its name in storage means nothing to its sender


class Damaged(Exception):
    """A file of the site's is not what was stored."""


def score(
    files: list[str],
    output: str,
    truth: str,
    scoring: dict[str, Any],
    threads: int | None,
    other_phases: dict[str, list[str]] | None = None,
    allow_extra_ids: bool = False,
    sha256: str | None = None,
) -> object:
    archive, folder = ArrivingBlob(Path(files[0])), Path(truth)
    _require_intact(folder, frozenset((file, file.stat().st_mtime_ns) for file in folder.iterdir()))
    reference = PreparedTruth(folder.joinpath)
    try:
        evaluation = evaluate(
            list_zip(archive, _LABEL),
            reference,
            Scoring(**scoring),
            sketch_seed=int(reference.digest, 16),  # which teams cannot know
            other_phases=other_phases,
            allow_extra_ids=allow_extra_ids,
            progress=_report,
            threads=threads,
        )
    except InvalidInput:
        # An archive that the server has lost or damaged is not the team's mistake.
        archive.wait_for(0, archive.size)
        if sha256 and digest_of(archive.path) != sha256:
            raise Damaged("The stored archive is not what was uploaded.") from None
        raise
    return asdict(evaluation) | {"truth_digest": reference.digest, "scorer_version": __version__}


@lru_cache(maxsize=16)
def _require_intact(truth: Path, _file_times: object) -> None:
    """Once for each state of the files, since this would add a fifth to every scoring."""
    if damaged := damaged_files(truth, digest=truth.name):
        raise Damaged(f"The stored ground truth is damaged: {damaged[0]}. Load the split again.")


def import_(files: list[str], output: str) -> object:
    return import_split(Path(files[0]), Path(output), _report, label=_LABEL)


def baseline(files: list[str], output: str, name: str, weights: str, key: str) -> object:
    yield_the_cpu()
    from hdrboard_worker.baseline_job import run_job

    return run_job(name, list(map(Path, files)), Path(weights), Path(output, key), _report)


_OPERATIONS: dict[str, Callable[..., object]] = {
    "score": score,
    "import": import_,
    "baseline": baseline,
}


def main() -> None:
    _message_pipe()
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    follow_parent(requests.put)
    load_compiled_code()
    while request := json.loads(requests.get()):
        try:
            _send(result=_OPERATIONS[request["operation"]](**request["arguments"]))
        except InvalidInput as refusal:
            _send(problems=refusal.problems)
        except Damaged as damage:
            _send(error=str(damage), is_damaged=True)
        except Exception as error:
            _send(error=traceback.format_exc(), is_disk_full=is_disk_full(error))


def _report(done: int, total: int) -> None:
    _send(progress=[done, total])


def _send(**message: Any) -> None:
    print(json.dumps(message, allow_nan=False), file=_message_pipe(), flush=True)


@cache
def _message_pipe() -> TextIO:
    """What was standard output. Decoders and metrics may print, and that goes to the log."""
    pipe = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    return pipe


if __name__ == "__main__":
    main()
