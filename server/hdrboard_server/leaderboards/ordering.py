"""A track's rules in SQL, to pick a team's best of many submissions without loading them."""

from typing import Any

from sqlalchemy import ColumnElement, and_, case
from sqlalchemy.orm import Mapped

from hdrboard_scoring.catalog import SELF_REPORTED, Column
from hdrboard_server.challenges.rules import Rules
from hdrboard_server.models import Submission


def value_of(column: Column, means: Mapped[Any] = Submission.means) -> ColumnElement[float]:
    figures = Submission.readme if column.name in SELF_REPORTED else means
    value: ColumnElement[float] = figures[column.name].as_float()
    return value


def is_eligible(rules: Rules, means: Mapped[Any] = Submission.means) -> ColumnElement[bool]:
    """Null for a submission that leaves out a figure which the limits ask for."""
    limits = (limit.admits(value_of(limit.column, means)) for limit in rules.limits)
    return and_(value_of(rules.ranking, means).is_not(None), *limits)


def best_first(rules: Rules, means: Mapped[Any] = Submission.means) -> list[ColumnElement[Any]]:
    """One that keeps to the track's limits beats any that does not."""
    values = [
        column.sign * value_of(column, means)
        for column in dict.fromkeys((rules.ranking, rules.main_metric))
    ]
    eligible_first = [case((is_eligible(rules, means), 0), else_=1)] if rules.limits else []
    return [*eligible_first, *(value.nulls_last() for value in values), Submission.id.asc()]
