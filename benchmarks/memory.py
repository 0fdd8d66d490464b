"""Time and peak memory as submissions grow, on both stacks: python -m benchmarks.memory [N...]"""

import re
import sys
from pathlib import Path
from statistics import median

from benchmarks.cases import Case
from benchmarks.harness import STACKS, clusters, scoring_seconds, send_with_curl, timed
from hdrboard_cli import transfer
from hdrboard_cli.client import Client
from hdrboard_scoring.parallel import ignore_progress
from tests.support.world import DEV

COUNTS = [60, 201, 600]


def peak_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+) kB", status)[1]) * 1024 / 1e6


def submit(world, archive, by_tus):
    """The seconds that the upload and then the scoring took, and the scores."""
    with Client(world.url, world.blue.token) as client:
        if by_tus:
            seconds, id = timed(lambda: transfer.upload(client, DEV, archive, ignore_progress))
        else:
            seconds, id = timed(lambda: send_with_curl(world, archive))
        scores = client.wait(id, ignore_progress)["scores"]
    return seconds, scoring_seconds(world, id), str(scores)


def measure(case, names):
    """The first submission also fetches the ground truth. The others alternate between stacks."""
    rounds = 5 if case.count <= 60 else 3 if case.count <= 201 else 1
    with clusters(case.reference, names) as stacks:
        runs = {name: [] for name in stacks}
        for by_tus in [True] + [False] * rounds:
            for name, cluster in stacks.items():
                runs[name].append(submit(cluster.world, case.archive, by_tus))
        assert len({scores for each in runs.values() for *_, scores in each} - {"None"}) == 1
        for name, cluster in stacks.items():
            (tus, first, _), *later = runs[name]
            curl, scoring = (median(run[column] for run in later) for column in (0, 1))
            worker = cluster.workers[0].process
            memory = [
                peak_megabytes(cluster.webs[0].process),
                sum(map(peak_megabytes, [worker, *worker.children()])),
            ]
            times = [f"{each:.1f} s" for each in (cluster.import_seconds, curl, tus, first)]
            yield " | ".join(
                [name, *times, f"{scoring:.2f} s", *(f"{each:.0f} MB" for each in memory)]
            )


def main(*counts):
    print("| Images | Zip | Stack | Import | curl | tus | First scoring | Scoring | Web | Worker |")
    print("|--:|--:|---|--:|--:|--:|--:|--:|--:|--:|")
    for count in map(int, counts or COUNTS):
        size = (
            (case := Case(count, deflated=False, distinct=min(count, 60)).make())
            .archive.stat()
            .st_size
        )
        # Side by side where there are rounds to alternate. Large sites would not both fit the disk.
        groups = [STACKS] if count <= 201 else [[name] for name in STACKS]
        for row in (row for names in groups for row in measure(case, names)):
            print(f"| {count} | {size / 1e9:.2f} GB | {row} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
