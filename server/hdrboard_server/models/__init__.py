"""The tables. They hold facts; the rules are in each feature's service."""

from hdrboard_server.models.accounts import Purpose, Token, User
from hdrboard_server.models.base import Base
from hdrboard_server.models.baselines import BaselineRun
from hdrboard_server.models.challenges import (
    Announcement,
    AuditEvent,
    Challenge,
    EntryRule,
    Phase,
    Split,
    Track,
    Visibility,
)
from hdrboard_server.models.installation import Installation
from hdrboard_server.models.jobs import ACTIVE, Job, JobKind, JobState, Worker
from hdrboard_server.models.submissions import COUNTED, PENDING, Entry, Score, Status, Submission
from hdrboard_server.models.teams import FactSheet, Membership, Team, TeamStatus
from hdrboard_server.models.uploads import Chunk, Upload

__all__ = [
    "ACTIVE",
    "COUNTED",
    "PENDING",
    "Announcement",
    "AuditEvent",
    "Base",
    "BaselineRun",
    "Challenge",
    "Chunk",
    "Entry",
    "EntryRule",
    "FactSheet",
    "Installation",
    "Job",
    "JobKind",
    "JobState",
    "Membership",
    "Phase",
    "Purpose",
    "Score",
    "Split",
    "Status",
    "Submission",
    "Team",
    "TeamStatus",
    "Token",
    "Track",
    "Upload",
    "User",
    "Visibility",
    "Worker",
]
