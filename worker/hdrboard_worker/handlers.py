"""For each kind of job: what the child is asked to do, and what is written down afterwards."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

from sqlalchemy.orm import Session

from hdrboard_server.baselines import runs
from hdrboard_server.models import BaselineRun, Job, JobKind, Submission
from hdrboard_server.site import Site
from hdrboard_server.splits.data import part_key, truth_key
from hdrboard_server.splits.replacing import record_import
from hdrboard_server.submissions.scoring import (
    board_of,
    missing_metrics,
    other_phases,
    record_score,
    record_slow_metrics,
)
from hdrboard_worker.sandbox import Message


@dataclass(frozen=True)
class Task:
    files: list[str]
    """The keys of what it reads."""
    truth: str | None = None
    """The key of the ground truth, if it may have that."""
    options: Message = field(default_factory=dict)
    is_streamed: bool = False
    """Whether the child may start on its file while that is still on its way."""


def _score(site: Site, db: Session, job: Job) -> Task:
    submission = db.get_one(Submission, job.submission_id)
    board = board_of(submission)
    is_first = job.kind is JobKind.SCORE
    options = {
        "scoring": asdict(board.rules.prompt_scoring if is_first else missing_metrics(submission)),
        "threads": site.settings.scoring_threads,
        "sha256": submission.archive_sha256,
        "other_phases": other_phases(board),
        "allow_extra_ids": submission.ever_scored,  # organizers may have dropped an image since
    }
    return Task([job.archive_key], truth_key(submission.truth_digest), options, is_streamed=True)


def _import(site: Site, db: Session, job: Job) -> Task:
    return Task([job.archive_key])


def _run_baseline(site: Site, db: Session, job: Job) -> Task:
    run = db.get_one(BaselineRun, job.baseline_run_id)
    options = {
        "name": run.name,
        "weights": str(site.settings.weights_folder),
        "key": job.archive_key,
    }
    return Task(list(map(part_key, run.input_digests)), options=options)


def _score_baseline(site: Site, db: Session, job: Job) -> Task:
    run = db.get_one(BaselineRun, job.baseline_run_id)
    options = {"scoring": asdict(runs.scoring_of(run)), "threads": site.settings.scoring_threads}
    return Task([job.archive_key], truth_key(run.truth_digest), options, is_streamed=True)


@dataclass(frozen=True)
class Handler:
    operation: str
    task: Callable[[Site, Session, Job], Task]
    record: Callable[[Session, Job, Any], None]
    leases_per_image: float
    """How long the child may go without progress before it counts as hung."""


HANDLERS = {
    JobKind.SCORE: Handler("score", _score, record_score, 2.5),
    JobKind.MEASURE: Handler("score", _score, record_slow_metrics, 15),
    JobKind.IMPORT: Handler("import", _import, record_import, 15),  # it hashes zips of many GB
    JobKind.RUN_BASELINE: Handler("baseline", _run_baseline, runs.record_results, 90),
    JobKind.SCORE_BASELINE: Handler("score", _score_baseline, runs.record_scores, 15),
}
