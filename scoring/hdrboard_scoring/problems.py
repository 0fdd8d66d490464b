"""Refusals. A problem is one line that names a file, what is wrong with it, and the remedy."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from hdrboard_scoring.limits import MAX_LISTED_PROBLEMS

_LONGEST_NAME = 160


class InvalidInput(ValueError):
    """The input cannot be scored, for all the reasons in `problems`."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = list(problems)

    def __str__(self) -> str:
        return "\n".join(self.problems)


class BadFile(Exception):
    """What is wrong with some bytes, from a decoder that does not know their file's name."""


def printable(name: str) -> str:
    """A file name that cannot flood a log, add a line to it or drive a terminal."""
    if len(name) > _LONGEST_NAME:
        name = "…" + name[-_LONGEST_NAME:]
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in name)


def check_ranges(settings: object, ranges: Mapping[str, tuple[float, float]]) -> None:
    """Refuse the first named attribute that is outside its lowest and highest value."""
    for name, (lowest, highest) in ranges.items():
        if not lowest <= (value := getattr(settings, name)) <= highest:
            raise InvalidInput(f"{name} must be from {lowest:g} to {highest:g}, not {value}.")


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Report a `BadFile` as a problem of the file called `name`."""
    try:
        yield
    except BadFile as fault:
        raise InvalidInput(f"{printable(name)}: {fault}") from None


class Problems(list[str]):
    """Gathers the problems of many checks, so that a user hears them all at once."""

    @contextmanager
    def gathering(self) -> Iterator[None]:
        try:
            yield
        except InvalidInput as refusal:
            self.extend(refusal.problems)

    def raise_if_any(self) -> None:
        lines = list(dict.fromkeys(self))
        if (unlisted := len(lines) - MAX_LISTED_PROBLEMS) > 1:
            raise InvalidInput(*lines[:MAX_LISTED_PROBLEMS], f"And {unlisted:,} more problems.")
        if lines:
            raise InvalidInput(*lines)
