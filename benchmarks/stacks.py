"""Scoring on the production stack against the embedded one: python -m benchmarks.stacks [N...]

On shared cores, the S3 server and PostgreSQL take time from the worker. Apart, the worker has half
of the cores to itself on either stack, as it would on a host of its own.
"""

import os
import sys
from statistics import median

import psutil

from benchmarks.cases import Case
from benchmarks.harness import clusters
from benchmarks.memory import submit

ROUNDS = 3


def pin(process, cores):
    for each in (process, *process.children(recursive=True)):
        for thread in each.threads():
            os.sched_setaffinity(thread.id, cores)


def move_workers(stacks, cores, others):
    """Each starts anew, so that it counts its cores again."""
    pin(psutil.Process(), others)
    os.sched_setaffinity(0, cores)
    for cluster in stacks.values():
        cluster.workers[0].close()
        cluster.workers[0].start()
    os.sched_setaffinity(0, others)


def compare(stacks, case):
    """After one submission each, which verifies the ground truth."""
    rounds = [
        [submit(cluster.world, case.archive, by_tus=False)[1] for cluster in stacks.values()]
        for _ in range(1 + ROUNDS)
    ]
    embedded, production = map(median, zip(*rounds[1:], strict=True))
    return f"{embedded:.2f} s | {production:.2f} s | {production / embedded - 1:+.0%}"


def main(*counts):
    cores = sorted(os.sched_getaffinity(0))
    cases = [Case(n, deflated=False, distinct=min(n, 60)) for n in map(int, counts or [60, 201])]
    print("| Input | Cores | Embedded | Production | Gap |\n|---|---|--:|--:|--:|")
    for case in [Case(60, noise=0), *cases]:
        with clusters(case.make().reference) as stacks:
            print(f"| {case} | shared | {compare(stacks, case)} |", flush=True)
            move_workers(stacks, cores[: len(cores) // 2], cores[len(cores) // 2 :])
            print(f"| {case} | apart | {compare(stacks, case)} |", flush=True)
        pin(psutil.Process(), cores)


if __name__ == "__main__":
    main(*sys.argv[1:])
