"""A site with a challenge in it, and people who use it over HTTP."""

import time
from contextlib import ExitStack
from datetime import timedelta

import httpx
import yaml

from hdrboard_cli.loading import load_challenge
from hdrboard_server.accounts import service as accounts
from hdrboard_server.accounts import tokens
from hdrboard_server.clock import now

PASSWORD = "correct horse battery"
CHALLENGE = "/challenges/hdr"
DEV = f"{CHALLENGE}/tracks/single/phases/dev"
DEV_MULTI = f"{CHALLENGE}/tracks/multi/phases/dev"
FINAL = f"{CHALLENGE}/tracks/single/phases/final"
API = "/api/v1"


def eventually(check, seconds=60):
    deadline = time.monotonic() + seconds
    while not (outcome := check()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return outcome


def from_now(**offset):
    return (now() + timedelta(**offset)).isoformat()


class Person:
    """`api` sends a token. `web` is a browser's session, made when first used."""

    def __init__(self, world, name, token):
        self.world, self.name, self.token = world, name, token
        self.authorization = {"Authorization": f"Bearer {token}"} if token else {}
        self.api = world.client(API, headers=self.authorization)
        self._web = None

    @property
    def web(self):
        if self._web is None:
            self._web = self.world.client("", follow_redirects=True)
            if self.token:
                form = {"name": self.name, "password": PASSWORD}
                self._web.post("/login", data=form).raise_for_status()
        return self._web

    def get(self, path):
        return self.api.get(path).raise_for_status().json()

    def post(self, path, **json):
        return self.api.post(path, json=json or None)

    def send(self, archive, board=DEV):
        return self.api.post(f"{board}/submissions", content=archive)

    def submit(self, archive, board=DEV):
        response = self.send(archive, board)
        assert response.status_code == 202, response.text
        return response.json()["id"]

    def finished(self, id):
        def outcome():
            submission = self.get(f"/submissions/{id}")
            return submission["status"] not in ("queued", "running") and submission

        return eventually(outcome)

    def scored(self, archive, board=DEV):
        id = self.submit(archive, board)
        self.world.work()
        return self.finished(id)


class World:
    def __init__(self, site, url, data, folder, work=lambda: None):
        self.site, self.url, self.data, self.folder, self.work = site, url, data, folder, work
        self.cleanup = ExitStack()
        self.anonymous = Person(self, "anonymous", None)

    def client(self, prefix, **options):
        client = httpx.Client(base_url=self.url + prefix, timeout=60, verify=False, **options)
        return self.cleanup.enter_context(client)

    def person(self, name, organizer=False):
        with self.site.session() as db:
            user = accounts.create_user(
                db, name, f"{name}@example.org", PASSWORD, organizer=organizer
            )
            return Person(self, name, tokens.create_api_token(db, user, "test"))

    def team(self, name, team_name=None):
        person = self.person(name)
        response = person.post(
            f"{CHALLENGE}/teams", name=team_name or name.title(), accept_terms=True
        )
        assert response.status_code == 201, response.text
        person.team = response.json()
        return person

    def definition(self, dev=None, final=None, splits=None, **keys):
        return {
            "slug": "hdr",
            "title": "Test HDR",
            "splits": {
                "validation": str(self.data.validation.path),
                "test": str(self.data.test.path),
                **(splits or {}),
            },
            "tracks": [
                {"slug": "single", "inputs": ["medium"]},
                {"slug": "multi", "inputs": ["short", "medium", "long"]},
            ],
            "phases": [
                {"slug": "dev", "split": "validation", **(dev or {})},
                {"slug": "final", "split": "test", "scores": "hidden", **(final or {})},
            ],
            **keys,
        }

    def write_challenge(self, **changes):
        path = self.folder / "challenge.yaml"
        path.write_text(yaml.safe_dump(self.definition(**changes)))
        return path

    def load(self, **changes):
        return load_challenge(self.site, self.write_challenge(**changes))

    def entries(self, board=DEV):
        return self.anonymous.get(f"{board}/leaderboard")["entries"]

    def stored(self, folder):
        return list(self.site.storage.sizes(folder))

    def unfinished(self):
        return list(self.site.storage.scratch.root.glob("*/*"))

    def content(self, key):
        return b"".join(self.site.storage.read(key))
