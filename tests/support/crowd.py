"""Fills a site with many teams and submissions, straight into the database."""

import random

from sqlalchemy import func, insert, select

from hdrboard_server.challenges.service import get_challenge
from hdrboard_server.clock import now
from hdrboard_server.models import (
    AuditEvent,
    FactSheet,
    Job,
    JobKind,
    Membership,
    Status,
    Submission,
    Team,
    TeamStatus,
    User,
)
from hdrboard_server.operations.tables import continue_ids


def add_crowd(site, slug, teams, submissions_each, waiting_each=0):
    """All on the challenge's first track and phase."""
    chance = random.Random(0)
    with site.session.begin() as db:
        challenge = get_challenge(db, slug)
        track, phase = challenge.tracks[0], challenge.phases[0]
        first = db.scalar(select(func.coalesce(func.max(User.id), 0))) + 1
        ids = range(first, first + teams)

        def add(table, rows):
            if rows := list(rows):
                db.execute(insert(table), rows)

        def named(id):
            return {"id": id, "name": f"Crowd {id}", "name_identity": f"crowd {id}"}

        def submission(id, scored):
            means = {"psnr": chance.gauss(33, 2), "psnr_mu": chance.gauss(35, 2)}
            return {
                "team_id": id,
                "user_id": id,
                "track_id": track.id,
                "phase_id": phase.id,
                "status": Status.SCORED if scored else Status.QUEUED,
                "means": means if scored else None,
                "readme": {
                    "runtime": round(chance.random(), 2),
                    "cpu": False,
                    "description": "A U-Net",
                },
                "truth_digest": phase.split.truth_digest,
                "uses_grant": False,
                "file_name": "results.zip",
                "archive_key": "none",
                "archive_size": 1,
                "archive_sha256": "0" * 64,
            }

        account = {"password_hash": "", "awaits_verification": False, "is_organizer": False}
        add(
            User,
            (named(id) | account | {"email": f"{id}", "email_identity": f"{id}"} for id in ids),
        )
        team = {"challenge_id": challenge.id, "status": TeamStatus.APPROVED}
        add(Team, (named(id) | team | {"invitation": f"{id}"} for id in ids))
        add(Membership, ({"team_id": id, "user_id": id} for id in ids))
        facts = dict.fromkeys(("code_url", "gpu", "ensemble", "extra_data"), "") | {
            "updated_at": now()
        }
        add(FactSheet, (facts | {"team_id": id, "track_id": track.id} for id in ids))
        add(
            AuditEvent,
            ({"challenge_id": challenge.id, "user_id": id, "summary": "x"} for id in ids),
        )
        kinds = [True] * submissions_each + [False] * waiting_each
        add(Submission, (submission(id, scored) for scored in kinds for id in ids))
        waiting = select(Submission.id).where(
            Submission.status == Status.QUEUED, Submission.team_id >= first
        )
        job = {
            "kind": JobKind.SCORE,
            "queue": "cpu",
            "challenge_id": challenge.id,
            "archive_key": "none",
        }
        add(Job, (job | {"submission_id": id} for id in db.scalars(waiting)))
        challenge.revision += 1
        continue_ids(db.connection())
