"""Keeps a run for each baseline that a board lists. A run is two jobs: infer, then score."""

import json
import secrets
from dataclasses import asdict
from typing import Any, TypedDict

from sqlalchemy import select
from sqlalchemy.orm import Session

from hdrboard_scoring.baselines import BASELINES
from hdrboard_scoring.protocols import Scoring
from hdrboard_server.challenges.service import Board, boards
from hdrboard_server.clock import now
from hdrboard_server.jobs import service as jobs
from hdrboard_server.jobs.broker import CPU_QUEUE, GPU_QUEUE, SLOW_QUEUE
from hdrboard_server.models import BaselineRun, Challenge, Job, JobKind, Split, Status
from hdrboard_server.splits.data import input_parts
from hdrboard_server.submissions.scoring import Result

Key = tuple[int, str, str]
"""A split's id, a baseline's name and a variant."""


class Measured(TypedDict):
    readme: dict[str, Any]
    device: str


def runs_of(db: Session, challenge: Challenge) -> dict[Key, BaselineRun]:
    query = select(BaselineRun).join(Split).where(Split.challenge_id == challenge.id)
    return {(run.split_id, run.name, run.variant): run for run in db.scalars(query)}


def key_of(board: Board, name: str) -> Key:
    variant = _variant(board.rules.scoring)
    return board.split.id, name, "" if variant == _variant(Scoring.of()) else variant


def _variant(scoring: Scoring) -> str:
    return json.dumps(asdict(scoring.only(sorted(scoring.metrics))))


def scoring_of(run: BaselineRun) -> Scoring:
    return Scoring.of(**json.loads(run.variant or "{}"))


def missing_inputs(split: Split, name: str) -> list[str]:
    return [part for part in input_parts(BASELINES[name].inputs) if part not in split.parts]


def reconcile(db: Session, challenge: Challenge, *, again: str | None = None) -> list[str]:
    """Queue what is new, has failed, has other data now or is named `again`, and drop the rest.

    Call with the challenge locked. Returns a line for the log, if anything was queued.
    """
    runs, queued = runs_of(db, challenge), 0
    wanted = {
        key_of(board, name): board.split
        for board in boards(challenge)
        for name in board.track.baselines
    }
    for key, split in wanted.items():
        _, name, variant = key
        if split.truth_digest is None or missing_inputs(split, name):
            continue
        spare = (each for each in runs if each[:2] == key[:2] and each not in wanted)
        run = runs.pop(key if key in runs else next(spare, key), None)
        run = run or BaselineRun(split_id=split.id, name=name, variant=variant)
        is_scored_alike, run.variant = run.variant == variant, variant
        inputs = [split.parts[part]["sha256"] for part in input_parts(BASELINES[name].inputs)]
        is_current = (run.truth_digest, run.input_digests) == (split.truth_digest, inputs)
        if name == again or not is_current or run.status in (Status.INVALID, Status.FAILED):
            run.truth_digest, run.input_digests = split.truth_digest, inputs
            _restart(db, challenge, run)
            queued += 1
        elif not is_scored_alike:
            _score_anew(db, challenge, run)
            queued += 1
    for run in runs.values():
        jobs.cancel_where(db, Job.baseline_run_id == run.id)
        db.delete(run)
    return [f"Queued {queued} run(s) of baselines"] if queued else []


def _restart(db: Session, challenge: Challenge, run: BaselineRun) -> None:
    run.status, run.created_at, run.means, run.problems = Status.QUEUED, now(), None, []
    run.archive_key = f"baselines/{secrets.token_hex(16)}.zip"
    db.add(run)
    db.flush()
    jobs.cancel_where(db, Job.baseline_run_id == run.id)
    jobs.add(
        db,
        JobKind.RUN_BASELINE,
        challenge.id,
        run.archive_key,
        baseline_run_id=run.id,
        queue=GPU_QUEUE,
    )


def _score_anew(db: Session, challenge: Challenge, run: BaselineRun) -> None:
    """Its results still hold. If they are still being made, they get the new scoring anyway."""
    scoring = (Job.baseline_run_id == run.id) & (Job.kind == JobKind.SCORE_BASELINE)
    if jobs.cancel_where(db, scoring) or run.status is Status.SCORED:
        _queue_scoring(db, challenge.id, run)


def record_results(db: Session, job: Job, measured: Measured) -> None:
    run = db.get_one(BaselineRun, job.baseline_run_id)
    run.readme, run.device = measured["readme"], measured["device"]
    _queue_scoring(db, job.challenge_id, run)


def _queue_scoring(db: Session, challenge_id: int, run: BaselineRun) -> None:
    run.status, run.means = Status.QUEUED, None
    jobs.add(
        db,
        JobKind.SCORE_BASELINE,
        challenge_id,
        run.archive_key,
        baseline_run_id=run.id,
        queue=SLOW_QUEUE if any(each.is_slow for each in scoring_of(run).columns) else CPU_QUEUE,
        is_bulk=True,  # teams go first
    )


def record_scores(db: Session, job: Job, result: Result) -> None:
    run = db.get_one(BaselineRun, job.baseline_run_id)
    run.means, run.images = result["means"], result["images"]
