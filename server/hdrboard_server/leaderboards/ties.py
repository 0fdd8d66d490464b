"""Which neighbours on a board are statistically tied, worked out in a thread of its own.

That one bit is all that teams get. With an interval or a p-value, a team could change one image and
solve for that image's score.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise

from hdrboard_server.analysis.scores import MOST_ENTRIES, images_of
from hdrboard_server.challenges.service import Board
from hdrboard_server.leaderboards.entries import Leaderboard
from hdrboard_server.models import Split
from hdrboard_server.site import Site


@dataclass(frozen=True)
class _Question:
    metric: str
    scene_word: str
    split_id: int
    entries: tuple[tuple[int, float], ...]
    """Each ranked submission, and its displayed value."""
    version: object


@dataclass(frozen=True)
class Ties:
    method: str | None
    with_above: dict[int, bool]
    """By submission."""

    def marked(self, board: Leaderboard) -> Leaderboard:
        entries = [
            entry.model_copy(update={"tied": self.with_above.get(entry.submission or 0)})
            for entry in board.entries
        ]
        return board.model_copy(
            update={"entries": entries, "tie_method": self.method, "testing": False}
        )


class TieFinder:
    """Remembers each board's answer for as long as its entries stay. One caller at a time."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="ties")
        self._latest: dict[str, tuple[_Question, Future[Ties]]] = {}

    def find(self, board: Board, leaderboard: Leaderboard) -> Future[Ties] | None:
        """None where there is nothing to test."""
        rules = board.rules
        entries = tuple(
            (entry.submission, entry.scores[rules.ranking.name])
            for entry in leaderboard.entries
            if entry.rank and entry.submission and rules.ranking in rules.metrics
        )[:MOST_ENTRIES]
        if len(entries) < 2:
            return None
        version = board.split.truth_digest, board.split.scenes, rules.scoring
        question = _Question(rules.ranking.name, rules.scene_word, board.split.id, entries, version)
        asked, answer = self._latest.get(board.path, (None, Future()))
        if asked != question or (answer.done() and answer.exception()):
            answer.cancel()
            answer = self._thread.submit(self._answer, question)
            self._latest[board.path] = question, answer
        return answer

    def _answer(self, question: _Question) -> Ties:
        from hdrboard_scoring.statistics import LEVEL, differences, holm, tabulate  # with SciPy

        displayed = dict(question.entries)
        with self._site.session() as db:
            images = images_of(db, displayed)
            scenes = db.get_one(Split, question.split_id).scenes
        if not (table := tabulate(list(images.values()), question.metric, scenes)):
            return Ties(None, {})
        scores, units = table
        p = holm(differences(scores, units).p)
        return Ties(
            units.describe(question.scene_word),
            {
                id: bool(p[row, row + 1] > LEVEL) or displayed[above] == displayed[id]
                for row, (above, id) in enumerate(pairwise(images))
            },
        )
