"""Results go to standard output; progress and problems go to standard error."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer

from hdrboard_scoring.catalog import METRICS, SELF_REPORTED, Column

Scores = Mapping[str, float]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]


class Failure(Exception):
    """Something went wrong that is not the input's fault."""


def complain(*lines: str) -> None:
    print(*lines, sep="\n", file=sys.stderr)


def describe_scores(scores: Mapping[str, float]) -> str:
    """A server's, which may have metrics that this install does not."""
    known = METRICS | SELF_REPORTED
    return ", ".join(
        f"{known[name].label} {known[name].with_unit(value)}"
        if name in known
        else f"{name} {value}"
        for name, value in scores.items()
    )


def print_scores(
    heading: str, metrics: Sequence[Column], rows: Mapping[str, Scores], means: Scores
) -> None:
    def cells(scores: Scores) -> list[str]:
        return [each.format(scores[each.name]) if each.name in scores else "-" for each in metrics]

    print_table(
        [heading],
        [metric.heading for metric in metrics],
        ([name, *cells(scores)] for name, scores in rows.items()),
        footer=["Mean", *cells(means)],
    )


@contextmanager
def progress_bar(title: str, *, in_bytes: bool = False) -> Iterator[Callable[[int, int], None]]:
    """A callback that takes the amount done and the total. It draws only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich import progress
    from rich.console import Console

    amount: list[progress.ProgressColumn] = (
        [progress.DownloadColumn(), progress.TransferSpeedColumn()]
        if in_bytes
        else [progress.TaskProgressColumn()]
    )
    columns = (progress.BarColumn(), *amount, progress.TimeRemainingColumn())
    with progress.Progress(
        "{task.description}", *columns, console=Console(stderr=True), transient=True
    ) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def print_table(
    left: list[str], right: list[str], rows: Iterable[list[str]], footer: list[str] | None = None
) -> None:
    """Columns of text headed `left`, then columns of numbers headed `right`."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in left:
        table.add_column(heading, overflow="fold")
    for heading in right:
        table.add_column(heading, justify="right", overflow="fold")
    for row in rows:
        table.add_row(*row)
    if footer:
        table.add_row()
        table.add_row(*footer, style="bold")
    width = None if sys.stdout.isatty() else 10_000  # a program reads whole lines
    Console(width=width, markup=False, emoji=False, highlight=False).print(table)
