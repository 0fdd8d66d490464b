"""Deadline night on both stacks, on loopback: python -m benchmarks.load"""

import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx

from benchmarks.cases import Case
from benchmarks.harness import clusters, scoring_seconds
from tests.support.world import API, DEV

TEAMS, READERS, SECONDS = 100, 200, 60
CASE = Case(2)  # full-size images, few enough that two cores keep up with a hundred teams a minute
POLL_EACH_SECOND = "function delay() return math.random(500, 1500) end"


def read_the_board(url, seconds):
    with TemporaryDirectory() as folder:
        (script := Path(folder, "poll.lua")).write_text(POLL_EACH_SECOND)
        options = [
            "-t1",
            f"-c{READERS}",
            f"-d{seconds}",
            "--timeout",
            "30",
            "--latency",
            "-s",
            script,
        ]
        report = subprocess.check_output(
            ["wrk", *options, "-H", "Accept-Encoding: gzip", f"{url}{API}{DEV}/leaderboard"],
            text=True,
        )
    assert not re.search("Non-2xx|Socket errors", report), report
    return re.search(r"99%\s+(\S+)", report)[1], re.search(r"(\d+) requests in", report)[1]


def measure(cluster):
    world, archive = cluster.world, CASE.archive.read_bytes()
    teams, start = [world.team(f"team{number}") for number in range(TEAMS)], time.monotonic()

    def submit(number):
        time.sleep(max(start + number * SECONDS / TEAMS - time.monotonic(), 0))
        url = f"{cluster.webs[number % len(cluster.webs)].url}{API}{DEV}/submissions"
        answer = httpx.post(
            url, content=archive, headers=teams[number].authorization, timeout=60, verify=False
        )
        return answer.raise_for_status().json()["id"]

    with ThreadPoolExecutor(TEAMS + 1) as pool:
        start = time.monotonic()
        busy = pool.submit(read_the_board, world.url, SECONDS)
        ids = list(pool.map(submit, range(TEAMS)))
    assert {team.finished(id)["status"] for team, id in zip(teams, ids, strict=True)} == {"scored"}
    waits = [scoring_seconds(world, id) for id in ids]
    (p99, reads), (idle_p99, _) = busy.result(), read_the_board(world.url, SECONDS // 3)
    return f"{reads} | {idle_p99} | {p99} | {median(waits):.2f} s | {max(waits):.2f} s"


def main():
    print(f"Each zip holds {CASE.make().archive.stat().st_size / 1e6:.0f} MB.\n")
    print("| Stack | Reads | p99, idle | p99, busy | Median wait for a score | Longest |")
    print("|---|--:|--:|--:|--:|--:|")
    with clusters(CASE.reference) as stacks:
        for name, cluster in stacks.items():
            print(f"| {name} | {measure(cluster)} |", flush=True)


if __name__ == "__main__":
    main()
