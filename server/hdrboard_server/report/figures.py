"""Chooses the figures of a challenge, from the boards that the reader may see."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from hdrboard_scoring.catalog import Column
from hdrboard_server.challenges.service import Board, boards
from hdrboard_server.leaderboards.entries import BoardEntry, Leaderboard
from hdrboard_server.leaderboards.ordering import is_eligible, value_of
from hdrboard_server.leaderboards.service import build, competes
from hdrboard_server.models import Challenge, EntryRule, Status, Submission, Team
from hdrboard_server.report.charts import Bars, Chart, Point, Scatter, Series
from hdrboard_server.report.participation import count_participation
from hdrboard_server.visibility import scores_are_public


class Standings(NamedTuple):
    board: Board
    leaderboard: Leaderboard


def standings_of(db: Session, challenge: Challenge, *, with_hidden: bool) -> list[Standings]:
    return [
        Standings(board, build(db, board))
        for board in boards(challenge)
        if with_hidden or scores_are_public(board.phase)
    ]


def charts_of(db: Session, challenge: Challenge, standings: Sequence[Standings]) -> list[Chart]:
    """The latest phase first. Those with nothing to show are left out."""
    scatters: list[Scatter] = []
    for phase in reversed(challenge.phases):
        of_phase = [each for each in standings if each.board.phase is phase]
        for each in of_phase:
            scatters += [*_metrics([each]), *_costs(each), _progress(db, each)]
        scatters += _metrics([each for each in of_phase if each.leaderboard.entries], together=True)
    for track in challenge.tracks:
        of_track = [each for each in standings if each.board.track is track]
        scatters += [_phase_against_phase(*two) for two in pairwise(of_track)]
    charts: list[Chart] = [
        each for each in scatters if any(series.points for series in each.series)
    ]
    registered, taking_part = count_participation(db, challenge)
    counts = [("Registered", registered), *((each.board.title, each.teams) for each in taking_part)]
    return charts + [Bars("participation", "Participation", "Teams", tuple(counts))] * bool(
        registered
    )


def file_stem(board: Board) -> str:
    return f"{board.track.slug}.{board.phase.slug}"  # no slug holds a dot


def _metrics(standings: Sequence[Standings], *, together: bool = False) -> Iterator[Scatter]:
    """The second metric against the first, for one board or for a phase's tracks `together`."""
    columns = standings[0].leaderboard.metrics[:2] if standings else []
    alike = [each for each in standings if each.leaderboard.metrics[:2] == columns]
    if len(columns) < 2 or (together and len(alike) < 2):
        return
    (x, y), board = columns, alike[0].board
    if together:
        name, title = f"{board.phase.slug}.all", f"All tracks, {board.phase.title}"
        series = tuple(
            Series(
                each.board.track.title,
                _points([entry for entry in each.leaderboard.entries if not entry.reference], x, y),
            )
            for each in alike
        )
    else:
        name, title, series = f"{file_stem(board)}.scores", board.title, _by_kind(alike[0], x, y)
    yield Scatter(name, title, x.heading, y.heading, series)


def _costs(standings: Standings) -> Iterator[Scatter]:
    board, leaderboard = standings
    metric = board.rules.main_metric
    for cost in leaderboard.self_reported:
        series = tuple(
            Series(
                each.name, tuple(point for point in each.points if point.x), each.style
            )  # a logarithmic axis has no 0
            for each in _by_kind(standings, cost, metric)
        )
        if not series[0].points:
            continue
        front: list[Point] = []
        for point in sorted(series[0].points, key=lambda point: (point.x, metric.sign * point.y)):
            if not front or metric.sign * (point.y - front[-1].y) < 0:
                front.append(Point(point.x, point.y))
        line = Series("Pareto front", tuple(front), "steps")
        yield Scatter(
            f"{file_stem(board)}.{cost.name}",
            f"{board.title}: quality against cost",
            f"{cost.heading}, self-reported",
            metric.heading,
            (*series, *[line] * (len(front) > 1)),
            "log",
        )


def _progress(db: Session, standings: Standings) -> Scatter:
    """Each submission that set a record. Where teams pick their entry, only those are public."""
    board, leaderboard = standings
    column, ranked = (
        board.rules.ranking,
        {each.team: each for each in leaderboard.entries if each.rank},
    )
    query = (
        select(Submission.id, Submission.created_at, value_of(column), Team.name)
        .join(Submission.team)
        .where(
            board.holds(Submission),
            Submission.status == Status.SCORED,
            competes(board),
            is_eligible(board.rules),
        )
    )
    records: list[Point] = []
    holder = None
    for id, at, value, team in db.execute(query.order_by(Submission.id)):
        is_shown = team in ranked and (
            board.phase.entry is EntryRule.BEST or ranked[team].submission == id
        )
        if is_shown and (not records or column.sign * (column.rounded(value) - records[-1].y) < 0):
            records.append(
                Point(at, column.rounded(value), team * (team != holder), ranked[team].rank)
            )
            holder = team
    series = (
        Series("", tuple(Point(each.x, each.y) for each in records), "steps"),
        Series("", tuple(records)),
    )
    title = f"{board.title}: the best entry over time"
    return Scatter(
        f"{file_stem(board)}.progress",
        title,
        "Time (UTC)",
        column.heading,
        series * (len(records) > 1),
        "time",
    )


def _phase_against_phase(earlier: Standings, later: Standings) -> Scatter:
    metric, first, second = later.board.rules.main_metric, earlier.board.phase, later.board.phase
    before = {
        (each.team, each.reference): each.value(metric) for each in earlier.leaderboard.entries
    }

    def points(entries: Sequence[BoardEntry]) -> tuple[Point, ...]:
        pairs = (
            (before.get((each.team, each.reference)), each.value(metric), each) for each in entries
        )
        return tuple(
            Point(x, y, each.team, each.rank)
            for x, y, each in pairs
            if x is not None and y is not None
        )

    ranked, others = _split(later)
    return Scatter(
        f"{file_stem(later.board)}.against-{first.slug}",
        f"{later.board.track.title}: {second.title} against {first.title}",
        f"{metric.heading}, {first.title}",
        f"{metric.heading}, {second.title}",
        (Series("Ranked", points(ranked)), Series("Not ranked", points(others), "rings")),
        has_diagonal=True,
    )


def _by_kind(standings: Standings, x: Column, y: Column) -> tuple[Series, Series]:
    ranked, others = _split(standings)
    return Series("Ranked", _points(ranked, x, y)), Series(
        "Not ranked", _points(others, x, y), "rings"
    )


def _split(standings: Standings) -> tuple[list[BoardEntry], list[BoardEntry]]:
    """The ranked entries and the rest, less any baseline so far off that it would crowd them."""
    metric, entries = standings.board.rules.main_metric, standings.leaderboard.entries
    ranked = [each for each in entries if each.rank]
    values = [each.scores[metric.name] for each in ranked if metric.name in each.scores]

    def is_far_off(entry: BoardEntry) -> bool:
        worst, spread = (
            max(values, key=lambda value: metric.sign * value),
            max(values) - min(values),
        )
        return metric.sign * (entry.scores.get(metric.name, worst) - worst) > 2 * spread > 0

    others = [each for each in entries if not each.rank]
    return ranked, [
        each for each in others if not (each.reference and len(values) > 2 and is_far_off(each))
    ]


def _points(entries: Sequence[BoardEntry], x: Column, y: Column) -> tuple[Point, ...]:
    values = ((entry.value(x), entry.value(y), entry) for entry in entries)
    return tuple(
        Point(a, b, entry.team, entry.rank)
        for a, b, entry in values
        if a is not None and b is not None
    )
