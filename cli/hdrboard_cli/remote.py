"""Commands that talk to a server, for teams."""

import json
import socket
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, prompt

from hdrboard_cli.local import Results
from hdrboard_cli.output import (
    AsJson,
    Failure,
    complain,
    describe_scores,
    print_table,
    progress_bar,
)
from hdrboard_scoring.catalog import SELF_REPORTED, Column
from hdrboard_scoring.problems import InvalidInput

Challenge = Annotated[str, Option(help="The challenge's slug, as in its address.")]
Track = Annotated[str, Option(help="The track's slug.")]
Phase = Annotated[str | None, Option(help="The phase's slug.", show_default="the current phase")]


def login(
    url: Annotated[str, Argument(help="The server's address.")],
    token: Annotated[bool, Option("--token", help="Ask for an API token, not a password.")] = False,
) -> None:
    """Log in to a server, and save a token for the other commands."""
    from hdrboard_cli import credentials
    from hdrboard_cli.client import Client

    url = credentials.tidy_url(url)
    if token:
        secret = prompt("API token", hide_input=True).strip()
    else:
        answers = {
            "name": prompt("Name or e-mail address"),
            "password": prompt("Password", hide_input=True),
            "label": f"hdrboard login on {socket.gethostname()}"[:60],
        }
        with Client(url, None) as client:
            secret = client.request("POST", "/tokens", json=answers).json()["token"]
    with Client(url, secret) as client:
        name = client.get("/me")["name"]
    credentials.save(url, secret)
    print(f"Logged in to {url} as {name}. The token is in {credentials.login_file()}.")


def download(
    challenge: Challenge,
    track: Track,
    phase: Phase = None,
    training: Annotated[bool, Option("--training", help="Also fetch the training data.")] = False,
    to: Annotated[Path, Option(help="The folder to save the zips in.")] = Path(),
) -> None:
    """Download a phase's inputs. Run it again to resume."""
    from hdrboard_cli import transfer
    from hdrboard_cli.client import Client, challenge_path

    with Client.logged_in() as client:
        offers = client.get(f"{client.board_path(challenge, track, phase)}/downloads")
        if training:
            offers += client.get(f"{challenge_path(challenge)}/training-data")
        if not offers:
            raise InvalidInput(
                "There is nothing to download: the phase has not opened, or has no inputs."
            )
        to.mkdir(parents=True, exist_ok=True)
        for offer in offers:
            with progress_bar("Downloading", in_bytes=True) as progress:
                path = transfer.download(client, offer, to, progress)
            print(path)


def validate(results: Results, challenge: Challenge, track: Track, phase: Phase = None) -> None:
    """Check results as the server would, without sending them."""
    from hdrboard_cli.checking import check
    from hdrboard_cli.client import Client

    with Client.logged_in() as client:
        manifest = client.get(f"{client.board_path(challenge, track, phase)}/manifest")
    check(results, manifest)
    print(f"All {len(manifest['images'])} images are valid.")


def submit(
    results: Results,
    challenge: Challenge,
    track: Track,
    phase: Phase = None,
    wait: Annotated[bool, Option(help="Wait for the score.")] = True,
    as_json: AsJson = False,
) -> None:
    """Check results, upload them and print their score. A broken upload resumes when run again."""
    from hdrboard_cli import transfer
    from hdrboard_cli.checking import checked_archive
    from hdrboard_cli.client import Client

    with Client.logged_in() as client:
        board = client.board_path(challenge, track, phase)
        with (
            checked_archive(results, client.get(f"{board}/manifest")) as archive,
            progress_bar("Uploading", in_bytes=True) as progress,
        ):
            id = transfer.upload(client, board, archive, progress)
        complain(f"Submission {id} is accepted, and will be scored even if you stop this command.")
        complain(f"Its page is {client.url}/submissions/{id}")
        with progress_bar("Scoring") as progress:
            submission = client.wait(id, progress) if wait else client.get(f"/submissions/{id}")
    _report(submission, as_json)


def leaderboard(
    challenge: Challenge, track: Track, phase: Phase = None, as_json: AsJson = False
) -> None:
    """Show a leaderboard."""
    from hdrboard_cli.client import Client

    with Client.logged_in() as client:
        board = client.get(f"{client.board_path(challenge, track, phase)}/leaderboard")
    if as_json:
        print(json.dumps(board))
    elif board["hidden"]:
        print("The scores are hidden until the organizers publish them.")
    elif not board["entries"]:
        print("There are no entries yet.")
    else:
        columns = [Column(**each) for each in board["metrics"]]
        columns += [
            each
            for name, each in SELF_REPORTED.items()
            if any(entry["readme"][name] is not None for entry in board["entries"])
        ]
        headings = [each.heading if each.decimals is None else each.label for each in columns]
        print_table(["#", "Team"], headings, (_row(entry, columns) for entry in board["entries"]))
        if any(entry["tied"] for entry in board["entries"]):
            print(f"~ is statistically tied with the ranked entry above. {board['tie_method']}")
        for entry in board["entries"]:
            if entry["note"]:
                print(f"* {entry['team']} is unranked: {entry['note']}")


def _report(submission: dict[str, Any], as_json: bool) -> None:
    status = submission["status"]
    if as_json:
        print(json.dumps(submission))
    elif submission["scores"]:
        print(describe_scores(submission["scores"]))
    elif status == "scored":
        print("It is valid. Its scores are hidden until the organizers publish them.")
    if submission["unranked"]:
        complain(f"It takes no rank. {submission['unranked']}")
    if status == "invalid":
        raise InvalidInput(*submission["problems"])
    if status in ("failed", "cancelled"):
        raise Failure(" ".join([f"The submission's status is {status}.", *submission["problems"]]))


def _row(entry: dict[str, Any], columns: list[Column]) -> list[str]:
    def cell(column: Column) -> str:
        value, rank = (
            (entry["readme"] | entry["scores"]).get(column.name),
            entry["ranks"].get(column.name),
        )
        return "-" if value is None else column.format(value) + f" ({rank})" * bool(rank)

    kind = "reported" if entry["reported"] else "reference" if entry["reference"] else None
    place = "~" * bool(entry["tied"]) + str(entry["rank"] or ("*" if entry["note"] else "-"))
    return [place, entry["team"] + f" ({kind})" * bool(kind), *map(cell, columns)]
