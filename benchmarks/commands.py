"""Each command as a process, on a tiny input and a usual one: python -m benchmarks.commands"""

import subprocess
import sys
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.cases import Case
from benchmarks.harness import CHALLENGE_FILE, timed
from tests.support.processes import COMMAND, Server, environment

CASES = [Case(4, 256, 256), Case(60, noise=0)]
BOARD = ("--challenge", "hdr", "--track", "single")


def run(*arguments, **settings):
    """Its seconds and its output."""
    command, env = [*COMMAND, *map(str, arguments)], environment(**settings)
    return timed(lambda: subprocess.check_output(command, env=env, stderr=subprocess.DEVNULL))


def as_a_team(case, server, token):
    team = {"HDRBOARD_URL": server.url, "HDRBOARD_TOKEN": token}
    teams = f"{server.url}/api/v1/challenges/hdr/teams"
    curl = ["curl", "-fsS", "-H", f"Authorization: Bearer {token}", "--json", '{"name": "Blue"}']
    subprocess.check_output([*curl, teams])
    yield "`validate`", run("validate", case.archive, *BOARD, **team)[0]
    yield "`submit`, until scored", run("submit", case.archive, *BOARD, **team)[0]
    yield "`leaderboard`", run("leaderboard", *BOARD, **team)[0]


def measure(case, folder):
    site, score = {"HDRBOARD_DATA": folder / "site"}, ("score", case.archive, case.reference)
    yield "`score`, which compiles on its first run", run(*score, NUMBA_CACHE_DIR=folder)[0]
    yield "`score`", median(run(*score)[0] for _ in range(3))
    yield "`score --html`", run(*score, "--html", folder / "view.html")[0]
    yield "`compare`", run("compare", case.archive, case.results, case.reference)[0]
    yield "`dataset check`", run("dataset", "check", case.reference, "--sheet", folder / "s.png")[0]
    build = ("--procedural", case.count // 5 + 3, "--max-side", case.width, folder / "built")
    yield "`dataset build`, for each example", run("dataset", "build", *build)[0] / build[1]
    seconds, output = run("user", "add", "blue", "--email", "blue@example.org", **site)
    yield "`user add`, which creates the site", seconds
    (file := folder / "c.yaml").write_text(CHALLENGE_FILE.format(case.reference))
    yield "`challenge load`", run("challenge", "load", file, **site)[0]
    yield "`challenge load`, unchanged", run("challenge", "load", file, **site)[0]
    seconds, server = timed(lambda: Server(folder / "log", **site))
    with closing(server):
        yield "`serve`, until it answers", seconds
        yield from as_a_team(case, server, output.split()[-1].decode())
    yield "`report`", run("report", "hdr", folder / "report", **site)[0]
    yield "`backup`", run("backup", folder / "backup", **site)[0]
    yield "`restore`", run("restore", folder / "backup", HDRBOARD_DATA=folder / "new")[0]


def main():
    python = median(timed(lambda: subprocess.call([sys.executable, "-c", ""]))[0] for _ in range(5))
    print(f"--help: {median(run('--help')[0] for _ in range(5)):.2f} s. Python: {python:.2f} s.")
    columns = []
    for case in CASES:
        with TemporaryDirectory() as folder:
            columns.append(dict(measure(case.make(), Path(folder))))
    print(f"| Command | {' | '.join(map(str, CASES))} |\n|---|--:|--:|")
    for name in columns[0]:
        print(f"| {name} | {' | '.join(f'{each[name]:.2f} s' for each in columns)} |")


if __name__ == "__main__":
    main()
