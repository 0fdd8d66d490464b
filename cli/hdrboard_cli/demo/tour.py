"""Generates the demonstration's challenge, and takes part in it through the real API."""

import json
import sys
import time
from datetime import timedelta
from importlib.resources import files
from pathlib import Path
from string import Template

from hdrboard_cli import transfer
from hdrboard_cli.client import Client
from hdrboard_cli.demo import methods
from hdrboard_cli.loading import load_challenge
from hdrboard_cli.output import describe_scores, print_table
from hdrboard_scoring import Readme, write_submission
from hdrboard_scoring.baselines import THREE_FRAMES
from hdrboard_scoring.catalog import HDR_VIDEO
from hdrboard_scoring.dataset import Bracket, Dataset
from hdrboard_scoring.hdr_files import encode_exr
from hdrboard_scoring.opening import open_video_inputs
from hdrboard_scoring.packing import write_zip
from hdrboard_scoring.parallel import ignore_progress
from hdrboard_server.accounts import passwords, tokens
from hdrboard_server.accounts.service import create_user
from hdrboard_server.clock import now
from hdrboard_server.site import Site
from hdrboard_synthesis.building.builder import build_dataset
from hdrboard_synthesis.building.options import Options
from hdrboard_synthesis.sequences import GAMMA
from hdrboard_worker.supervisor import can_run_baselines

_DATA = Options(validation=0.4, test=0.4, procedural=10, max_side=480)
_VIDEO = Options(0.5, 0.5, procedural=4, max_side=320, protocol=HDR_VIDEO, frames=4)
_BASELINES = {
    "single": ["no-processing", "denoise", "compact-single"],
    "multi": ["no-processing", "merge", "compact-multi"],
    "video": ["video-rescale", "video-merge"],
}
# Each team's submissions, in order: the track and the method.
_TEAMS = {
    "Median": [("single", methods.median), ("multi", methods.median), ("video", methods.median)],
    "Bilateral": [
        ("single", methods.median),
        ("single", methods.bilateral),
        ("video", methods.bilateral),
    ],
    "Short": [("multi", methods.short_frame)],
    "Patchwork": [
        ("multi", methods.short_frame),
        ("multi", methods.bilateral),
        ("multi", methods.patched),
    ],
}


def set_up(site: Site, folder: Path, url: str) -> None:
    print("Generating a challenge and submitting to it.", flush=True)
    logins = {name: _add_account(site, name) for name in ("organizer", *map(str.lower, _TEAMS))}
    data = folder / "harbour"
    build_dataset([], data, _DATA)
    build_dataset([], data / "video", _VIDEO)
    load_challenge(site, _write_challenge_file(data))
    split = Dataset(data / "validation")
    brackets = {id: split.bracket(id, THREE_FRAMES) for id in split.ids}

    video = open_video_inputs(data / "video" / "validation")
    clips = {id: video.bracket(id) for id in video.ids}

    for team, submissions in _TEAMS.items():
        with Client(url, logins[team.lower()][1]) as client:
            client.request("POST", "/challenges/demo/teams", json={"name": team})
            for track, method in submissions:
                archive = _run(method, track, clips if track == "video" else brackets, folder)
                id = transfer.upload(
                    client, client.board_path("demo", track, None), archive, ignore_progress
                )
                scores = client.wait(id, ignore_progress)["scores"]
                print(f"  {team}, {track}: {describe_scores(scores)}", flush=True)

    if can_run_baselines():
        print("The baselines are running, and will join the boards in a few seconds.")
    else:
        print("With the baselines extra installed, the boards would show the baselines too.")

    print()
    print_table(
        ["Log in as", "Password"], [], ([name, password] for name, (password, _) in logins.items())
    )
    print("\nTo submit from a terminal, as the team Patchwork:")
    print(f"  export HDRBOARD_URL={url} HDRBOARD_TOKEN={logins['patchwork'][1]}")
    print(f"  {sys.argv[0]} submit {archive} --challenge demo --track multi")
    print(f"\nOpen {url}/challenges/demo, and press Ctrl-C here to stop.", flush=True)


def _add_account(site: Site, name: str) -> tuple[str, str]:
    """Its password and an API token."""
    password = passwords.generate()
    with site.session() as db:
        user = create_user(db, name, f"{name}@example.org", password, organizer=name == "organizer")
        return password, tokens.create_api_token(db, user, "Demonstration")


def _write_challenge_file(folder: Path) -> Path:
    today = now().replace(hour=0, minute=0, second=0, microsecond=0)
    days = {"opens": -7, "changes": 21, "closes": 28}
    times = {name: (today + timedelta(days=count)).isoformat() for name, count in days.items()}
    baselines = {
        track: json.dumps(names if can_run_baselines() else [])
        for track, names in _BASELINES.items()
    }
    template = Template(files(__package__).joinpath("challenge.yaml").read_text())
    path = folder / "challenge.yaml"
    path.write_text(template.substitute(times | baselines))
    return path


def _run(method: methods.Method, track: str, brackets: dict[str, Bracket], folder: Path) -> Path:
    start = time.perf_counter()
    results = {id: method(bracket) for id, bracket in brackets.items()}
    runtime = (time.perf_counter() - start) / len(brackets)
    readme = Readme(runtime, cpu=True, extra_data=False, description=method.__doc__)
    archive = folder / f"{track}-{method.__name__}.zip"
    if track == "video":
        frames = (
            (f"{id}.exr", encode_exr(result**GAMMA / brackets[id].gains[1]))
            for id, result in results.items()
        )
        write_zip(archive, [*frames, ("readme.txt", readme.to_text().encode())])
    else:
        write_submission(archive, results, readme)
    return archive
