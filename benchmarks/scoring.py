"""Scoring through each interface, beside the plain NumPy scorer: python -m benchmarks.scoring"""

import json
import subprocess
import sys
from statistics import median

import imagecodecs
from sqlalchemy import select

from benchmarks.cases import NTIRE, Case
from benchmarks.harness import scoring_seconds, send_with_curl, served, timed
from hdrboard_cli.client import Client
from hdrboard_scoring import score_submission
from hdrboard_scoring.parallel import default_threads
from hdrboard_scoring.png import parse_png
from hdrboard_scoring.sources import list_members
from hdrboard_server.models import Score
from tests.support.processes import hdrboard

CASES = [
    Case(60),
    Case(60, noise=0),
    Case(20, deflated=False),
    Case(20, encoder="libpng"),
    Case(20, encoder="Paeth"),
    Case(6, 3840, 2160),
    Case(2000, 128, 128),
    Case(4, 256, 256),
]
ROUNDS = 3


def inflate_floor(case):
    """Seconds that all cores need for libdeflate's two passes, the zip's and the PNG's, alone."""
    members = [member for member in list_members(case.archive) if member.name.endswith(".png")]
    size = case.height * (1 + 6 * case.width)

    def inflate(member):
        packed = member._read_packed()
        outer = 0
        if case.deflated:
            outer, packed = timed(
                lambda: imagecodecs.deflate_decode(packed, raw=True, out=member.size)
            )
        stream = parse_png(packed, depth=16, size=None).stream
        return outer + timed(lambda: imagecodecs.deflate_decode(stream, out=size))[0]

    return sum(map(inflate, members)) / default_threads()


def measure(case):
    plain_command = [sys.executable, "-B", NTIRE / "plain_scorer.py", case.results, case.reference]
    command = ("score", case.archive, case.reference, "--json")
    seconds = {"plain": [], "server": [], "command": [], "python": []}

    def run(name, action):
        elapsed, outcome = timed(action)
        seconds[name].append(elapsed)
        return outcome

    with served(case.reference) as world, Client(world.url, world.blue.token) as client:
        for _ in range(ROUNDS):
            plain = json.loads(run("plain", lambda: subprocess.check_output(plain_command)))
            id = send_with_curl(world, case.archive)
            client.wait(id, lambda *_: None)
            with world.site.session() as db:
                score = db.scalars(select(Score).filter_by(submission_id=id)).one()
            seconds["server"].append(scoring_seconds(world, id))
            printed = run("command", lambda: hdrboard(*command))
            returned = run("python", lambda: score_submission(case.archive, case.reference))
            for means in (score.means, json.loads(printed.stdout), returned.means):
                assert all(abs(means[key] - plain[key]) < 1e-4 for key in ("psnr", "psnr_mu"))
    return {name: median(times) for name, times in seconds.items()} | {"floor": inflate_floor(case)}


def main():
    print("| Input | Zip | Plain scorer | Server | `hdrboard score` | Python | Inflate floor |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for case in CASES[: int(sys.argv[1])] if sys.argv[1:] else CASES:
        seconds = measure(case.make())
        plain = seconds.pop("plain")
        cells = " | ".join(f"{each:.2f} s, {plain / each:.1f}x" for each in seconds.values())
        print(
            f"| {case} | {case.archive.stat().st_size / 1e6:.0f} MB | {plain:.2f} s | {cells} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
