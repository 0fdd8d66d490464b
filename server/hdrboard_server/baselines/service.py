"""What organizers see of the baselines, and do with them."""

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from hdrboard_scoring.baselines import BASELINES
from hdrboard_server.baselines.runs import Key, key_of, missing_inputs, reconcile, runs_of
from hdrboard_server.challenges.service import Board
from hdrboard_server.errors import Invalid, NotFound
from hdrboard_server.jobs.broker import GPU_QUEUE
from hdrboard_server.models import BaselineRun, Challenge, Status, Track, User
from hdrboard_server.organizing import audit
from hdrboard_server.site import Site
from hdrboard_server.visibility import require_organizer, rounded


class RunView(BaseModel):
    phase: str
    status: Status | None = Field(description="Null while the phase lacks the data.")
    scores: dict[str, float] | None = None
    problems: list[str]


class BaselineView(BaseModel):
    track: str
    name: str
    summary: str
    listed: bool = Field(description="Whether the track's boards show it.")
    runs: list[RunView]


def overview(db: Session, viewer: User, challenge: Challenge) -> list[BaselineView]:
    """Every baseline that each track could list."""
    require_organizer(viewer, challenge)
    runs = runs_of(db, challenge)
    return [
        BaselineView(
            track=track.slug,
            name=name,
            summary=baseline.summary,
            listed=name in track.baselines,
            runs=[
                _view(Board(challenge, track, phase), name, runs)
                for phase in challenge.phases
                if name in track.baselines
            ],
        )
        for track in challenge.tracks
        for name, baseline in BASELINES.items()
        if baseline.fits(track.inputs)
    ]


def add(
    site: Site, db: Session, actor: User, challenge: Challenge, track: Track, name: str
) -> None:
    """List a baseline on the track's boards. One that is listed already runs again."""
    with audit.action(db, actor, challenge, f"Ran the baseline {name} on the track {track.slug}"):
        if name not in BASELINES:
            raise NotFound(f"There is no such baseline. Choose from {', '.join(BASELINES)}.")
        if not BASELINES[name].fits(track.inputs):
            raise Invalid(f"{name} needs frames that the track {track.slug} does not allow.")
        again = name if name in track.baselines else None
        track.baselines = list(dict.fromkeys([*track.baselines, name]))
        reconcile(db, challenge, again=again)
    site.broker.wake(GPU_QUEUE)


def remove(db: Session, actor: User, challenge: Challenge, track: Track, name: str) -> None:
    summary = f"Removed the baseline {name} from the track {track.slug}"
    with audit.action(db, actor, challenge, summary):
        if name not in track.baselines:
            raise NotFound("This track does not list such a baseline.")
        track.baselines = [other for other in track.baselines if other != name]
        reconcile(db, challenge)


def _view(board: Board, name: str, runs: dict[Key, BaselineRun]) -> RunView:
    if (run := runs.get(key_of(board, name))) is None:
        missing = ", ".join(missing_inputs(board.split, name))
        problem = f"The split {board.split.slug} lacks its {missing} files. Add them under Data."
        return RunView(phase=board.phase.slug, status=None, problems=[problem])
    scores = run.means and rounded(run.means, board.rules.metrics)
    return RunView(phase=board.phase.slug, status=run.status, scores=scores, problems=run.problems)
