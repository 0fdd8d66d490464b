"""Puts entries in order. Displayed values are compared, so equal numbers share a rank."""

from bisect import bisect_left
from collections.abc import Sequence

from hdrboard_scoring.catalog import SELF_REPORTED
from hdrboard_server.challenges.rules import Rules
from hdrboard_server.leaderboards.entries import BoardEntry


def ranks(values: Sequence[float | None], *, higher_is_better: bool) -> list[int | None]:
    """Competition ranks (1, 2, 2, 4). A missing value has none, and displaces nobody."""
    sign = -1 if higher_is_better else 1
    ordered = sorted(sign * value for value in values if value is not None)
    return [None if value is None else bisect_left(ordered, sign * value) + 1 for value in values]


def rank(entries: Sequence[BoardEntry], rules: Rules) -> list[BoardEntry]:
    """A baseline stands where its value puts it. Teams that are left unranked go last.

    A reported result may be of other data, so it is ranked only while no team is on the board.
    """
    for entry in entries:
        if not entry.reference:
            entry.note = entry.note or rules.objection(entry.scores | entry.readme.figures)
    has_teams = any(entry.submission for entry in entries)
    competing = [
        entry
        for entry in entries
        if not (entry.note or entry.reference or (entry.reported and has_teams))
    ]
    for column in (*rules.metrics, *SELF_REPORTED.values()):
        values = [entry.value(column) for entry in competing]
        places = ranks(values, higher_is_better=column.higher_is_better)
        for entry, place in zip(competing, places, strict=True):
            if place is not None:
                entry.ranks[column.name] = place
    for entry in competing:
        entry.rank = entry.ranks.get(rules.ranking.name)

    def place_of(entry: BoardEntry) -> tuple[float, ...]:
        value = entry.value(rules.ranking)
        return (
            bool(entry.note),
            value is None,
            rules.ranking.sign * (value or 0),
            entry.submission or 0,
        )

    return sorted(entries, key=place_of)
