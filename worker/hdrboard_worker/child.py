"""The process that opens untrusted files. It gets paths, returns JSON and has no database.

Each line of its input is a request. Each line of its output is {"progress": [done, total]}, or
the request's end: {"result": ...}, {"problems": [...]} or {"error": traceback}.
"""

import json
import os
import queue
import traceback
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from hdrboard_scoring.evaluation import evaluate, score_arrays
from hdrboard_scoring.image import HdrImage
from hdrboard_scoring.png import decode_png, encode_png
from hdrboard_scoring.prepared import PreparedTruth
from hdrboard_scoring.problems import InvalidInput
from hdrboard_scoring.sources import list_members
from hdrboard_scoring.version import __version__
from hdrboard_server.splits.importing import import_split
from hdrboard_server.storage import Storage
from hdrboard_worker.lifeline import follow_parent

_LABEL = "The upload"  # its name in storage means nothing to its sender
_BASELINE_NICENESS = 10  # scoring gets nine tenths of the cores that it shares with a baseline


def score(
    archive: str,
    truth: str,
    threads: int | None,
    other_phases: dict[str, list[str]] | None = None,
    allow_extra_ids: bool = False,
) -> object:
    path, reference = Path(archive), PreparedTruth(Path(truth))
    path.stat()  # an archive that the server has lost is not the team's mistake
    members = list_members(path, label=_LABEL, max_archive_bytes=None)  # checked on upload
    evaluation = evaluate(
        members,
        reference,
        other_phases=other_phases,
        allow_extra_ids=allow_extra_ids,
        progress=_report,
        threads=threads,
    )
    return asdict(evaluation) | {"truth_digest": reference.digest, "scorer_version": __version__}


def import_(archive: str, storage: str) -> object:
    return import_split(Path(archive), Storage(Path(storage)), _report, label=_LABEL)


def baseline(name: str, inputs: list[str], weights: str, storage: str, key: str) -> object:
    os.nice(max(_BASELINE_NICENESS - os.nice(0), 0))  # before torch starts its threads
    from hdrboard_worker.baseline_job import run_job

    frames = list(map(Path, inputs))
    return run_job(name, frames, Path(weights), Storage(Path(storage)), key, _report)


_OPERATIONS: dict[str, Callable[..., object]] = {
    "score": score,
    "import": import_,
    "baseline": baseline,
}


def main() -> None:
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    follow_parent(requests.put)
    _load_compiled_code()
    while request := json.loads(requests.get()):
        try:
            _send(result=_OPERATIONS[request["operation"]](**request["arguments"]))
        except InvalidInput as refusal:
            _send(problems=refusal.problems)
        except Exception:
            _send(error=traceback.format_exc())


def _load_compiled_code() -> None:
    image = HdrImage(decode_png(encode_png(np.ones((1, 1, 3), np.uint16))), 1.0)
    score_arrays(image, image)


def _report(done: int, total: int) -> None:
    _send(progress=[done, total])


def _send(**message: Any) -> None:
    print(json.dumps(message, allow_nan=False), flush=True)


if __name__ == "__main__":
    main()
