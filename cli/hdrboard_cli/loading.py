"""Loads a challenge file, importing its splits in this process, with no need for a worker."""

from pathlib import Path

from hdrboard_cli.output import progress_bar
from hdrboard_scoring.problems import InvalidInput, Problems
from hdrboard_server.challenges import editing, file
from hdrboard_server.challenges.service import find_challenge
from hdrboard_server.site import Site
from hdrboard_server.splits.attaching import warnings_about
from hdrboard_server.splits.importing import import_split
from hdrboard_worker.supervisor import can_run_baselines


def load_challenge(site: Site, path: Path) -> list[str]:
    """Returns a report, line by line."""
    with path.open("rb") as stream:
        definition = file.parse(stream.read(file.MAX_FILE_BYTES + 1))
    data, problems = {}, Problems()
    for slug, source in editing.split_paths(definition, path).items():
        try:
            with (
                progress_bar(f"Importing {slug}") as progress,
                site.storage.scratch.folder() as new,
            ):
                data[slug] = import_split(source, new, progress)
                site.storage.keep_all(new)
        except InvalidInput as refusal:
            problems += [f"Split {slug}: {problem}" for problem in refusal.problems]
    problems.raise_if_any()

    with site.session() as db:
        if challenge := find_challenge(db, definition.slug):
            report = editing.update(site, db, challenge, definition, data) or ["Nothing changed"]
        else:
            challenge, report = editing.create(db, definition, data)
        report += warnings_about(challenge)
        report += [
            f"The split {split.slug} has no files yet. Give it a path, or upload it in the console."
            for split in challenge.splits
            if split.truth_digest is None
        ]
        if any(track.baselines for track in challenge.tracks) and not can_run_baselines():
            report.append(
                "The baselines wait for a worker with torch. Install the baselines extra, as in: "
                "pip install '.[baselines]'"
            )
        if not challenge.organizers:
            report.append("Nobody can open its console yet. Add `organizers: [NAME]` to the file.")
        return [
            *report,
            f"{challenge.title} is at {site.settings.link(f'/challenges/{challenge.slug}')}",
        ]
