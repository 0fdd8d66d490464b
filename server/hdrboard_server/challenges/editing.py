"""Makes a challenge match its definition."""

from collections.abc import Callable, Mapping, Sequence
from difflib import unified_diff
from os.path import expanduser
from pathlib import Path
from typing import TypeVar

from sqlalchemy import func, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from hdrboard_scoring.problems import InvalidInput
from hdrboard_scoring.protocols import Scoring
from hdrboard_server.accounts.service import find_user
from hdrboard_server.baselines.runs import reconcile
from hdrboard_server.challenges import file
from hdrboard_server.challenges.definition import (
    ChallengeDefinition,
    PhaseDefinition,
    SplitDefinition,
    Titled,
)
from hdrboard_server.challenges.fields import AS_STORED
from hdrboard_server.challenges.protecting import protect_submissions
from hdrboard_server.challenges.rules import Rules
from hdrboard_server.challenges.service import boards
from hdrboard_server.errors import Conflict, Invalid
from hdrboard_server.jobs import service as jobs
from hdrboard_server.locking import changing
from hdrboard_server.models import (
    Challenge,
    Job,
    Phase,
    Split,
    Track,
    User,
    Visibility,
)
from hdrboard_server.organizing import audit
from hdrboard_server.site import Site
from hdrboard_server.splits.attaching import attach, check_splits
from hdrboard_server.splits.data import SplitData
from hdrboard_server.submissions.rescoring import rescore_outdated

Row = TypeVar("Row", Track, Phase)

_LOGGED_LINES = 20


def definition_of(challenge: Challenge) -> ChallengeDefinition:
    def phase_definition(phase: Phase) -> dict[str, object]:
        fields = {name: getattr(phase, name) for name in PhaseDefinition.model_fields}
        return fields | {"split": phase.split.slug}

    fields = {name: getattr(challenge, name) for name in ChallengeDefinition.model_fields}
    return ChallengeDefinition.model_validate(
        fields
        | {
            "organizers": [user.name for user in challenge.organizers],
            "splits": {
                split.slug: SplitDefinition(training=split.training) for split in challenge.splits
            },
            "phases": [phase_definition(phase) for phase in challenge.phases],
        },
        context=AS_STORED,
    )


def split_paths(definition: ChallengeDefinition, challenge_file: Path) -> dict[str, Path]:
    return {
        slug: challenge_file.parent / expanduser(split.path.replace("\\", "/"))  # noqa: PTH111
        for slug, split in definition.splits.items()
        if split.path
    }


def create(
    db: Session,
    definition: ChallengeDefinition,
    data: Mapping[str, SplitData],
    actor: User | None = None,
) -> tuple[Challenge, list[str]]:
    """The new challenge, and a line about each thing that was done."""
    namesake = select(Challenge.slug).where(func.lower(Challenge.slug) == definition.slug.lower())
    if slug := db.scalar(namesake):
        raise Conflict(f"The slug {slug} is taken. Letter case makes no new challenge.")
    challenge = Challenge(slug=definition.slug, organizers=_sole_organizer(db))
    try:
        changes = ["Created the challenge", *_apply(db, challenge, definition, data)]
        audit.record(db, challenge, actor, "\n".join(changes))
        db.commit()
    except IntegrityError:
        raise Conflict(f"The slug {definition.slug} is taken.") from None
    finally:
        db.rollback()
    return challenge, changes


def update(
    site: Site,
    db: Session,
    challenge: Challenge,
    definition: ChallengeDefinition,
    data: Mapping[str, SplitData],
    actor: User | None = None,
    check: Callable[[], None] = lambda: None,
) -> list[str]:
    """Returns what changed, if anything. `check` runs first, with the challenge locked."""
    with changing(db, challenge.id):
        check()
        protect_submissions(db, challenge, definition, data)
        before = file.dump(definition_of(challenge))
        rules = {track.id: _earlier_rules(track) for track in challenge.tracks}
        changes = _apply(db, challenge, definition, data)
        if (after := file.dump(definition_of(challenge))) != before:
            changes.insert(0, f"Changed the settings:\n{_difference(before, after)}")
        # An earlier upload that still waits for a worker must not undo these files.
        loaded = [split.id for split in challenge.splits if split.slug in data]
        if count := jobs.cancel_where(db, Job.split_id.in_(loaded)):
            changes.append(f"Dropped {count} waiting upload(s) of splits")
        changes += rescore_outdated(db, challenge, rules)
        if changes:
            audit.record(db, challenge, actor, "\n".join(changes))
        else:
            db.rollback()  # not even the revision moves
    site.broker.wake()
    return changes


def _earlier_rules(track: Track) -> Rules:
    try:
        return Rules.of(track)
    except InvalidInput:  # a metric's package is gone, which this edit may be mending
        plain = Scoring.of(track.protocol, None, track.crop, track.peak_luminance)
        return Rules(plain, plain.columns[0], ())


def _apply(
    db: Session,
    challenge: Challenge,
    definition: ChallengeDefinition,
    data: Mapping[str, SplitData],
) -> list[str]:
    changes = []
    with db.no_autoflush:
        scored_on = {board.name: board.split for board in boards(challenge)}
        _assign(challenge, definition, exclude={"organizers", "splits", "tracks", "phases"})
        if definition.organizers is not None:
            challenge.organizers = _organizers(db, definition.organizers)

        known = {split.slug: split for split in challenge.splits}
        splits = {slug: known.get(slug) or Split(slug=slug) for slug in definition.splits}
        for slug, split in splits.items():
            split.training = definition.splits[slug].training
            if slug in data:
                changes += attach(split, data[slug])
        challenge.tracks = _match(Track, challenge.tracks, definition.tracks)
        challenge.phases = _match(Phase, challenge.phases, definition.phases)
        for phase, wanted in zip(challenge.phases, definition.phases, strict=True):
            phase.split = splits[wanted.split]
        challenge.splits = list(splits.values())
        for board in boards(challenge):
            has_moved = scored_on.get(board.name, board.split) is not board.split
            if has_moved or board.phase.scores is Visibility.PUBLIC:
                board.phase.published_at = None  # publishing was about other scores
    db.add(challenge)
    db.flush()
    db.expire_all()
    check_splits(challenge)
    return changes + reconcile(db, challenge)


def _match(kind: type[Row], rows: list[Row], wanted: Sequence[Titled]) -> list[Row]:
    """The rows for `wanted`, in its order, keeping those that exist under the same slug."""
    known = {row.slug: row for row in rows}
    matched = [known.get(definition.slug) or kind() for definition in wanted]
    for position, (row, definition) in enumerate(zip(matched, wanted, strict=True)):
        _assign(row, definition, exclude={"split"})
        row.position = position
    return matched


def _assign(row: object, definition: Titled, exclude: set[str]) -> None:
    for name, value in definition.model_dump(exclude=exclude).items():
        setattr(row, name, value)


def _organizers(db: Session, names: list[str]) -> list[User]:
    users = []
    for name in names:
        user = None if "@" in name else find_user(db, name)
        if user is None or not user.is_organizer:
            raise Invalid(
                f"There is no organizer called “{name}”. On the server, add one with "
                "`hdrboard user add --organizer` or `hdrboard user promote`."
            )
        users.append(user)
    return list(dict.fromkeys(users))


def _sole_organizer(db: Session) -> list[User]:
    """Where a site has one organizer, a challenge that names none can only be theirs."""
    users = list(db.scalars(select(User).filter_by(is_organizer=True).limit(2)))
    return users if len(users) == 1 else []


def _difference(before: str, after: str) -> str:
    lines = list(unified_diff(before.splitlines(), after.splitlines(), n=0))[2:]
    changed = [line[:200] for line in lines if not line.startswith("@@")]
    return "\n".join(changed[:_LOGGED_LINES] + ["…"] * (len(changed) > _LOGGED_LINES))
