"""Checks results against a phase's public manifest, so that mistakes cost no upload."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hdrboard_cli.output import complain, describe_scores, progress_bar
from hdrboard_scoring.catalog import SELF_REPORTED
from hdrboard_scoring.evaluation import Result, validate
from hdrboard_scoring.members import Member
from hdrboard_scoring.png import Size
from hdrboard_scoring.readme import Readme, find_readme
from hdrboard_scoring.sources import list_members
from hdrboard_scoring.submission import pack_results


def check(results: Path, manifest: dict[str, Any]) -> tuple[list[Member], Sequence[Result]]:
    members = list_members(results, max_archive_bytes=manifest["max_archive_size"])
    sizes = {id: Size(*size) for id, size in manifest["images"].items()}
    with progress_bar("Checking") as progress:
        found = validate(
            members,
            sizes,
            protocol=manifest["protocol"],
            other_phases=manifest["other_phases"],
            progress=progress,
        )
    _report_readme(find_readme(members), manifest["needed_figures"])
    return members, found


def _report_readme(readme: Readme, needed: list[str]) -> None:
    if figures := readme.figures:
        complain(f"The readme gives: {describe_scores(figures)}.")
    if missing := [SELF_REPORTED[name].label for name in needed if name not in figures]:
        complain(f"No readme.txt gives {' or '.join(missing)} legibly, so this would take no rank.")


@contextmanager
def checked_archive(results: Path, manifest: dict[str, Any]) -> Iterator[Path]:
    """The zip itself or, for a folder, a temporary zip of only the results and the readme."""
    members, found = check(results, manifest)
    if not results.is_dir():
        yield results
        return
    with TemporaryDirectory() as scratch:
        archive = Path(scratch, f"{results.resolve().name}.zip")
        pack_results(members, found, archive)
        yield archive
