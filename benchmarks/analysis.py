"""Statistics, the viewer and the report at full size: python -m benchmarks.analysis"""

import shutil

import numpy as np
from playwright.sync_api import sync_playwright
from sqlalchemy import insert, select

from benchmarks.cases import NTIRE, Case
from benchmarks.harness import served, timed
from hdrboard_cli.loading import load_challenge
from hdrboard_scoring import sketches
from hdrboard_server.models import Job, JobKind, JobState, Score, Submission
from tests.support.crowd import add_crowd
from tests.support.world import CHALLENGE, DEV, PASSWORD, eventually

TEAMS, IMAGES = 200, 201


def organizer_of(world):
    boss = world.person("boss", organizer=True)
    file = world.folder / "c.yaml"
    file.write_text(file.read_text() + "organizers: [boss]\n")
    load_challenge(world.site, file)
    return boss


def add_scores(world, count=IMAGES):
    random = np.random.default_rng(0)
    job = {"kind": JobKind.SCORE, "queue": "cpu", "challenge_id": 1, "archive_key": ""}

    def score(submission):
        images = {
            f"{n:04}": {key: random.normal(mean) for key, mean in submission.means.items()}
            for n in range(count)
        }
        return {
            **dict.fromkeys(("submission_id", "job_id"), submission.id),
            "truth_digest": submission.truth_digest,
            "scorer_version": "",
            "means": submission.means,
            "images": images,
            "sketch": sketches.pack(random.normal(0, 0.02, sketches.SKETCH_SIZE)),
        }

    with world.site.session.begin() as db:
        scored = db.scalars(select(Submission)).all()
        db.execute(insert(Job), [job | {"id": each.id, "state": JobState.DONE} for each in scored])
        db.execute(insert(Score), list(map(score, scored)))


def statistics():
    with served(Case(4, 256, 256).make().reference) as world:
        boss = organizer_of(world)
        add_crowd(world.site, "hdr", TEAMS, 1)
        add_scores(world)
        seconds, _ = timed(
            lambda: eventually(lambda: world.anonymous.get(f"{DEV}/leaderboard")["tie_method"])
        )
        yield f"Ties on the board, {TEAMS} teams × {IMAGES} images, loading SciPy", seconds
        for name, path in (
            ("Intervals, tests and rank stability of the same", f"{DEV}/statistics"),
            ("Integrity of the same", f"{CHALLENGE}/integrity"),
            ("The report of the same", f"{CHALLENGE}/report.zip"),
        ):
            yield name, timed(lambda path=path: boss.api.get(path).raise_for_status())[0]


def viewer():
    case = Case(5).make()
    for number in range(case.count):
        shutil.copy(
            NTIRE / "full-size" / "0000_medium.png", case.reference / f"{number:04}_medium.png"
        )
    with served(case.reference) as world, sync_playwright() as playwright:
        organizer_of(world)
        for name in ("red", "green", "grey"):
            team = world.team(name)
            team.finished(team.submit(case.archive.read_bytes()))
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.request.post(f"{world.url}/login", form={"name": "boss", "password": PASSWORD})

        def open_viewer():
            page.goto(f"{world.url}{DEV}/console/viewer")
            page.wait_for_function("() => document.querySelector('.viewer').ariaBusy === 'false'")

        yield (
            "The viewer, 1900×1060 and three entries, right after the server starts",
            timed(open_viewer)[0],
        )
        yield (
            "The viewer, median of five later openings",
            np.median([timed(open_viewer)[0] for _ in range(5)]),
        )


def main():
    print("| What | Time |\n|---|--:|")
    for name, seconds in (*statistics(), *viewer()):
        print(f"| {name} | {seconds:.2f} s |")


if __name__ == "__main__":
    main()
