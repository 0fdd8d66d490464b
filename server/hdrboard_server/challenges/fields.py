"""The kinds of value in a challenge file, each read as people type it."""

import re
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Annotated

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
)

from hdrboard_scoring.baselines import find_baseline
from hdrboard_scoring.catalog import Column, find_column, find_metric
from hdrboard_server.errors import Invalid
from hdrboard_server.text import one_line, paragraphs


def _slug(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,49}", text):
        raise ValueError("Use up to 50 letters, digits, - and _, since this goes into addresses.")
    return text


def _line(text: str, longest: int = 120) -> str:
    try:
        return one_line("It", text, longest, required=bool(text))
    except Invalid as refusal:
        raise ValueError(refusal.detail) from None


def _markdown(text: str) -> str:
    try:
        return paragraphs("It", text, 100_000, required=False)
    except Invalid as refusal:
        raise ValueError(refusal.detail) from None


def _time(value: object) -> datetime:
    example = "Write it like 2027-03-15T23:59:00Z (UTC) or 2027-03-15T23:59:00-12:00."
    text = str(value).upper() if isinstance(value, str | datetime) else ""
    text = text.replace("AOE", "-12:00")
    text = re.sub(r"\s*(?:UTC|GMT|Z)$", "Z", text)
    text = re.sub(r"\s*(?:UTC|GMT|\s)([-+])(\d+)", lambda zone: f"{zone[1]}{zone[2]:0>2}", text)
    if re.fullmatch(r"\d{4}-\d\d-\d\d(Z|[-+][\d:]+)?", text):
        raise ValueError(f"This date has no time of day. {example}")
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f"This is not a date and time. {example}") from None
    if moment.tzinfo is None:
        raise ValueError(f"This time has no offset, so its time zone is unknown. {example}")
    if not 1970 <= moment.year <= 9000:
        raise ValueError(f"The year is out of range. {example}")
    return moment


AS_STORED = "as stored"
"""A context of validation. A stored definition must open even if its metric's package is gone."""


def _known(find: Callable[[str], Column]) -> AfterValidator:
    def check(name: str, info: ValidationInfo) -> str:
        return name if info.context == AS_STORED else find(name).name

    return AfterValidator(check)


def listed(value: object) -> object:
    return [item.strip() for item in value.split(",")] if isinstance(value, str) else value


Slug = Annotated[str, AfterValidator(_slug)]
Line = Annotated[str, AfterValidator(_line)]
Sentence = Annotated[str, AfterValidator(partial(_line, longest=300))]
Title = Annotated[Line, Field(min_length=1)]
Markdown = Annotated[str, AfterValidator(_markdown)]
Time = Annotated[datetime, BeforeValidator(_time)]
BaselineName = Annotated[str, AfterValidator(lambda name: find_baseline(name).name)]
MetricName = Annotated[str, _known(find_metric)]
ColumnName = Annotated[str, _known(find_column)]
Number = Annotated[float, Field(ge=-1e15, le=1e15)]
Amount = Annotated[float, Field(ge=0, le=1e15)]
Count = Annotated[int, Field(ge=0, le=1_000_000)]
