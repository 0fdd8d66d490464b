"""The report's tables, laid out as in the NTIRE 2021 paper (arXiv:2106.01439, tables 1 and 2)."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from hdrboard_scoring.catalog import Column, Metric
from hdrboard_server.analysis.uncertainty import Uncertainty
from hdrboard_server.challenges.service import Board
from hdrboard_server.leaderboards.entries import BoardEntry, Leaderboard
from hdrboard_server.report.participation import Participation


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | None = None
    """For a spreadsheet."""
    rank: int | None = None
    note: str | None = None


@dataclass(frozen=True)
class Table:
    caption: str
    headings: list[str]
    numeric: range
    """The columns that are set flush right."""
    rows: list[list[Cell]] = field(default_factory=list)

    @cached_property
    def notes(self) -> dict[str, str]:
        """Each footnote's text, and its mark."""
        texts = dict.fromkeys(cell.note for row in self.rows for cell in row if cell.note)
        return {text: str(n) if len(texts) > 1 else "*" for n, text in enumerate(texts, start=1)}


def results_table(board: Board, leaderboard: Leaderboard, caveat: str) -> Table:
    """Ranked entries come first, then those without a rank, and then the baselines."""
    columns = [*leaderboard.metrics, *leaderboard.self_reported]
    entries = sorted(leaderboard.entries, key=lambda entry: (entry.reference, not entry.rank))
    is_mixed = not all(entry.reported for entry in entries)

    def row(entry: BoardEntry) -> list[Cell]:
        source = (
            f"Reported in {entry.reported}, and not scored here."
            if entry.reported and is_mixed
            else None
        )
        return [
            Cell(entry.team, note=" ".join(filter(None, [entry.note, source])) or None),
            Cell(entry.user),
            *(_number(column, entry) for column in columns),
            Cell(entry.device),
            Cell(entry.ensemble),
        ]

    caption = (
        f"Results and rankings: {board.title}. Each column’s ranks are in brackets. "
        "Running times are self-reported."
    )
    if not is_mixed:
        caption += f" Reported in {'; '.join(leaderboard.sources)}."
    headings = [each.label if each in leaderboard.metrics else each.heading for each in columns]
    return Table(
        f"{caption} {caveat}".strip(),
        ["Team", "Username", *headings, "GPU", "Ensemble"],
        range(2, 2 + len(columns)),
        list(map(row, entries)),
    )


def uncertainty_table(board: Board, metric: Metric, uncertainty: Uncertainty) -> Table:
    def figure(value: float | None, form: str) -> Cell:
        return Cell("") if value is None else Cell(format(value, form), value)

    rows = [
        [
            Cell(entry.team),
            Cell(metric.format(entry.mean), metric.rounded(entry.mean), entry.rank),
            *(Cell(metric.format(end), metric.rounded(end)) for end in entry.interval),
            *(figure(rank, "d") for rank in entry.rank_range or (None, None)),
            figure(entry.chance_first, ".0%"),
            Cell("<0.001", entry.p_above)
            if entry.p_above is not None and entry.p_above < 0.001
            else figure(entry.p_above, ".3f"),
        ]
        for entry in uncertainty.entries
    ]
    caption = (
        f"Uncertainty of {metric.label}: {board.title}. Intervals and rank ranges are at 95%. p is "
        "of a paired test against the ranked entry above, with Holm’s correction. "
        + uncertainty.method
    )
    headings = [
        "Team",
        metric.label,
        "Low",
        "High",
        "Best rank",
        "Worst rank",
        "Chance of first",
        "p",
    ]
    return Table(caption, headings, range(1, len(headings)), rows)


def participation_table(registered: int, counts: Sequence[Participation]) -> Table:
    rows = [
        [
            Cell(board.track.title),
            Cell(board.phase.title),
            *(Cell(f"{count:,}", count) for count in numbers),
        ]
        for board, *numbers in counts
    ]
    caption = f"Participation. Of {registered:,} registered teams, those with a valid submission."
    return Table(caption, ["Track", "Phase", "Teams", "Submissions", "Valid"], range(2, 5), rows)


def _number(column: Column, entry: BoardEntry) -> Cell:
    if (value := entry.value(column)) is None:
        return Cell("")
    text = column.format(value)
    if column.name == "runtime" and len(text.partition(".")[2]) < 2:
        text = f"{value:,.2f}"
    return Cell(text, value, entry.ranks.get(column.name))
