"""Real sites on loopback, with one challenge and one team."""

import json
import subprocess
import time
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import select

from hdrboard_cli.loading import load_challenge
from hdrboard_server.models import Score, Submission
from hdrboard_server.settings import Settings
from hdrboard_server.site import Site
from tests.support.cluster import Cluster
from tests.support.processes import Server, hdrboard
from tests.support.services import running_services
from tests.support.world import API, DEV, World

STACKS = ("Embedded", "Production")
CHALLENGE_FILE = """
slug: hdr
splits: {{validation: '{}'}}
tracks: [slug: single]
phases: [{{slug: dev, split: validation}}]
"""


def timed(action):
    start = time.perf_counter()
    outcome = action()
    return time.perf_counter() - start, outcome


@contextmanager
def served(reference):
    with TemporaryDirectory() as name:
        folder = Path(name)
        with closing(Server(folder / "log", HDRBOARD_DATA=folder)) as server:
            world = World(Site(Settings(data=folder)), server.url, None, folder)
            (folder / "c.yaml").write_text(CHALLENGE_FILE.format(reference))
            load = ("challenge", "load", folder / "c.yaml")
            hdrboard(*load, HDRBOARD_DATA=folder).check_returncode()
            world.server, world.blue = server, world.team("blue")
            with world.cleanup:
                yield world


@contextmanager
def clusters(reference, names=STACKS):
    """By name, a site on each stack with one worker."""
    with TemporaryDirectory() as name, running_services() as production, ExitStack() as stack:
        made = {}
        for title in names:
            services = production if title == "Production" else None
            (folder := Path(name, title)).mkdir()
            made[title] = stack.enter_context(Cluster(folder, folder, None, services, workers=1))
            world = made[title].world
            (folder / "c.yaml").write_text(CHALLENGE_FILE.format(reference))
            made[title].import_seconds, _ = timed(
                partial(load_challenge, world.site, folder / "c.yaml")
            )
            world.blue = world.team("blue")
        yield made


def scoring_seconds(world, id):
    """From the submission's record to its score's."""
    with world.site.session() as db:
        scored = db.scalars(select(Score.created_at).filter_by(submission_id=id)).one()
        return (scored - db.get_one(Submission, id).created_at).total_seconds()


def send_with_curl(world, archive):
    authorization = f"Authorization: Bearer {world.blue.token}"
    command = ["curl", "-sS", "--fail-with-body", "-H", authorization, "-X", "POST", "-T", archive]
    return json.loads(subprocess.check_output([*command, f"{world.url}{API}{DEV}/submissions"]))[
        "id"
    ]
