"""Pages and calls as a challenge grows: python -m benchmarks.pages [TEAMS...]"""

import sys
from functools import partial
from statistics import median

from benchmarks.analysis import add_scores, organizer_of
from benchmarks.cases import Case
from benchmarks.harness import served, timed
from tests.support.crowd import add_crowd
from tests.support.world import API, CHALLENGE, DEV, eventually

SUBMISSIONS_EACH, IMAGES = 5, 20
READS = {
    "Board, JSON": f"{API}{DEV}/leaderboard",
    "Board, page": f"{DEV}/leaderboard",
    "Overview": CHALLENGE,
    "Submit page": f"{DEV}/submissions",
    "Figures page": f"{CHALLENGE}/figures",
    "Console": f"{CHALLENGE}/console",
    "Console: teams": f"{CHALLENGE}/console/teams",
    "Console: submissions": f"{CHALLENGE}/console/submissions",
    "Console: statistics": f"{DEV}/console/statistics",
    "Console: integrity": f"{CHALLENGE}/console/integrity",
    "Console: viewer": f"{DEV}/console/viewer",
    "Export of the submissions": f"{API}{CHALLENGE}/exports/submissions.csv",
    "Report": f"{API}{CHALLENGE}/report.zip",
}


def measure(teams):
    case = Case(4, 256, 256).make()
    with served(case.reference) as world:
        boss = organizer_of(world)
        add_crowd(world.site, "hdr", teams, SUBMISSIONS_EACH)
        add_scores(world, IMAGES)

        def read(path):
            person = world.blue if path == READS["Submit page"] else boss
            return timed(lambda: person.web.get(path, timeout=600).raise_for_status())[0]

        def submit():
            return timed(lambda: world.blue.finished(world.blue.submit(case.archive.read_bytes())))[
                0
            ]

        def read_after_a_score():
            submit()
            return read(READS["Board, JSON"])

        actions = {"Submitting four small images, until scored": submit}
        actions["Board, first read after a score"] = read_after_a_score
        actions |= {name: partial(read, path) for name, path in READS.items()}
        for name, action in actions.items():
            yield name, median(action() for _ in range(1 if name == "Report" else 3))
            eventually(lambda: not world.anonymous.get(f"{DEV}/leaderboard")["testing"])


def main(*counts):
    columns = {int(teams): dict(measure(int(teams))) for teams in counts or (10, 1000, 10_000)}
    print(
        f"| Teams | {' | '.join(f'{teams:,}' for teams in columns)} |\n|---|{'--:|' * len(columns)}"
    )
    for name in next(iter(columns.values())):
        print(
            f"| {name} | {' | '.join(f'{1000 * each[name]:,.0f}' for each in columns.values())} |"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
