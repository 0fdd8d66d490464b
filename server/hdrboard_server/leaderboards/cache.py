"""Keeps built boards until their challenge changes. Every read checks, so none is stale."""

import gzip
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import cached_property

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from hdrboard_server.challenges.service import Board, get_board, get_challenge
from hdrboard_server.database import without_transactions
from hdrboard_server.leaderboards.entries import Leaderboard
from hdrboard_server.leaderboards.service import build
from hdrboard_server.leaderboards.ties import TieFinder, Ties
from hdrboard_server.models import Challenge, User
from hdrboard_server.periodic import surviving
from hdrboard_server.site import Site
from hdrboard_server.visibility import scores_are_public, sees_scores

_REVISION = select(Challenge.revision).where(Challenge.slug == bindparam("slug"))


@dataclass(frozen=True)
class Snapshot:
    leaderboard: Leaderboard
    revision: int = -1
    is_public: bool = True
    ties: Future[Ties] | None = None
    """Set while they are not in the leaderboard yet."""

    @cached_property
    def with_ties(self) -> "Snapshot | None":
        """Ask once they are done. None if they failed, so that the board is built again."""
        with surviving():
            if self.ties and not self.ties.cancelled():
                return replace(
                    self, leaderboard=self.ties.result().marked(self.leaderboard), ties=None
                )
        return None

    @cached_property
    def json(self) -> bytes:
        return self.leaderboard.model_dump_json().encode()

    @cached_property
    def gzipped_json(self) -> bytes:
        return gzip.compress(self.json, compresslevel=4)


_HIDDEN = Snapshot(Leaderboard(hidden=True))


class BoardCache:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._single_reads = without_transactions(site.engine)
        self._snapshots: dict[tuple[str, str, str], Snapshot] = {}
        self._tie_finder = TieFinder(site)
        self._building = threading.Lock()

    def get(
        self, challenge: str, track: str, phase: str, viewer: Callable[[Session], User | None]
    ) -> Snapshot:
        """The board as the viewer may see it. Who that is, is only asked for a hidden board."""
        key = (challenge, track, phase)
        with self._single_reads.connect() as connection:
            revision = connection.scalar(_REVISION, {"slug": challenge})
        snapshot = self._fresh(key, revision)
        if snapshot and snapshot.is_public:
            return snapshot
        with self._site.session() as db:
            # The revision is read with the challenge, before all that the snapshot holds. A change
            # in between makes the snapshot newer than its label, which only costs a rebuild.
            board = get_board(get_challenge(db, challenge), track, phase)
            if not sees_scores(viewer(db), board.challenge, board.phase):
                return _HIDDEN
            with self._building:  # a crowd of readers causes one build
                if not (snapshot := self._fresh(key, revision)):
                    snapshot = self._snapshots[key] = self._build(db, board)
            return snapshot

    def _build(self, db: Session, board: Board) -> Snapshot:
        leaderboard = build(db, board)
        ties = self._tie_finder.find(board, leaderboard)
        leaderboard.testing = ties is not None
        snapshot = Snapshot(
            leaderboard, board.challenge.revision, scores_are_public(board.phase), ties
        )
        return _completed(snapshot) or snapshot

    def _fresh(self, key: tuple[str, str, str], revision: int | None) -> Snapshot | None:
        snapshot = self._snapshots.get(key)
        if snapshot and revision is not None and snapshot.revision >= revision:
            return _completed(snapshot)
        return None


def _completed(snapshot: Snapshot) -> Snapshot | None:
    return snapshot.with_ties if snapshot.ties and snapshot.ties.done() else snapshot
