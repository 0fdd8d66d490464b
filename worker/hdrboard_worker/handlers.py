"""For each kind of job: what the child is asked to do, and what is written down afterwards."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sqlalchemy.orm import Session

from hdrboard_server.baselines import runs
from hdrboard_server.models import BaselineRun, Job, JobKind, Submission
from hdrboard_server.site import Site
from hdrboard_server.splits.data import part_key, truth_key
from hdrboard_server.splits.replacing import record_import
from hdrboard_server.submissions.scoring import other_phases, record_score
from hdrboard_worker.sandbox import Message


def _score_arguments(site: Site, db: Session, job: Job) -> Message:
    submission = db.get_one(Submission, job.submission_id)
    return _scoring(site, job, submission.truth_digest) | {
        "other_phases": other_phases(job.challenge, submission.phase),
        "allow_extra_ids": submission.ever_scored,  # organizers may have dropped an image since
    }


def _import_arguments(site: Site, db: Session, job: Job) -> Message:
    return {"archive": _path(site, job.archive_key), "storage": str(site.storage.root)}


def _baseline_arguments(site: Site, db: Session, job: Job) -> Message:
    run = db.get_one(BaselineRun, job.baseline_run_id)
    return {
        "name": run.name,
        "inputs": [_path(site, part_key(digest)) for digest in run.input_digests],
        "weights": str(site.settings.weights_folder),
        "storage": str(site.storage.root),
        "key": job.archive_key,
    }


def _baseline_score_arguments(site: Site, db: Session, job: Job) -> Message:
    return _scoring(site, job, db.get_one(BaselineRun, job.baseline_run_id).truth_digest)


def _scoring(site: Site, job: Job, truth_digest: str) -> Message:
    return {
        "archive": _path(site, job.archive_key),
        "truth": _path(site, truth_key(truth_digest)),
        "threads": site.settings.scoring_threads,
    }


def _path(site: Site, key: str) -> str:
    return str(site.storage.path(key))


@dataclass(frozen=True)
class Handler:
    operation: str
    arguments: Callable[[Site, Session, Job], Message]
    record: Callable[[Session, Job, Any], None]


HANDLERS = {
    JobKind.SCORE: Handler("score", _score_arguments, record_score),
    JobKind.IMPORT: Handler("import", _import_arguments, record_import),
    JobKind.RUN_BASELINE: Handler("baseline", _baseline_arguments, runs.record_results),
    JobKind.SCORE_BASELINE: Handler("score", _baseline_score_arguments, runs.record_scores),
}
