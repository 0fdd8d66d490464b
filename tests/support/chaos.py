"""Teams submit while faults strike, and then every promise is checked.

The seed decides the faults, their lengths and the traffic. How the processes interleave is not ours
to decide.
"""

import hashlib
import random
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count

import httpx
import pytest
from sqlalchemy import select

from hdrboard_cli import transfer
from hdrboard_cli.client import Client, Unreachable
from hdrboard_scoring.parallel import ignore_progress
from hdrboard_server.models import PENDING, Job, JobState, Score, Submission
from tests.support import faults
from tests.support.data import zip_of
from tests.support.world import API, DEV, Person, eventually

QUOTA = 10_000
OUTCOMES = {
    "valid": "scored",
    "dawdle": "scored",
    "broken": "invalid",
    "crash": "failed",
    "hang": "failed",
}


@dataclass
class Entry:
    team: Person
    kind: str
    noise: float
    content: bytes
    by_tus: bool
    id: int | None = None

    @property
    def sha256(self):
        return hashlib.sha256(self.content).hexdigest()


class Chaos:
    def __init__(self, cluster, seed, *, can_fill_disk):
        self.cluster, self.world, self.random = cluster, cluster.world, random.Random(seed)
        self.entries, self.recoveries, self.lost_answers = [], defaultdict(list), 0
        self.faults = faults.ANYWHERE + (
            faults.IN_PRODUCTION if cluster.services else faults.EMBEDDED
        )
        self.faults += [faults.fill_the_disk] * can_fill_disk
        self._numbers, self._lease = count(), self.world.site.settings.lease_seconds
        self.world.load(dev={"total": QUOTA, "free_attempts_per_day": QUOTA})
        self.teams = [self.world.team(f"team{number}") for number in range(8)]

    def run(self, fault_count, submissions_each):
        """Every kind of fault comes in each round. A hang, which lasts minutes, comes once."""
        schedule = [faults.send_a_file_that_hangs_the_decoder]
        while len(schedule) < fault_count:
            schedule += self.random.sample(self.faults, len(self.faults))
        for fault in schedule[:fault_count]:
            self._suffer(fault, submissions_each)
        eventually(lambda: not self._pending(self.entries), 30 * self._lease)
        self._check()

    def duration(self):
        return self.random.uniform(0.2, 1.4) * self._lease  # some outlast a lease, and some do not

    def pause(self):
        time.sleep(self.duration())

    def prepare(self, kind):
        noise = self.random.choice([0.01, 0.02, 0.04, 0.08])
        files = self.world.data.validation.files(noise) | {kind: str(next(self._numbers))}
        if kind == "broken":
            del files["0001.png"]
        entry = Entry(
            self.random.choice(self.teams), kind, noise, zip_of(files), self.random.random() < 0.5
        )
        self.entries.append(entry)
        return entry

    def send(self, entry, web=None, delay=0):
        """As a careful team would: with no answer, look whether it arrived before sending again."""
        time.sleep(delay)
        for attempt in count():
            url = (
                web or self.cluster.webs[(len(entry.content) + attempt) % len(self.cluster.webs)]
            ).url
            try:
                entry.id = (attempt and self._arrived(entry, url)) or self._upload(entry, url)
                return
            except (httpx.TransportError, Unreachable):
                assert attempt < 1000
                time.sleep(0.25)

    def busy_worker(self):
        def running():
            self.send(entry := self.prepare("dawdle"))
            while self._pending([entry]):
                with self.world.site.session() as db:
                    job = select(Job.worker).filter_by(
                        submission_id=entry.id, state=JobState.RUNNING
                    )
                    if name := db.scalar(job):
                        return name
                time.sleep(0.02)
            return None

        pid = int(eventually(running).partition("@")[0])
        return next(worker for worker in self.cluster.workers if worker.process.pid == pid)

    def _suffer(self, fault, submissions):
        kinds = self.random.choices(["valid", "dawdle", "broken"], [16, 1, 3], k=submissions)
        with ThreadPoolExecutor(submissions) as teams:
            sent = [
                teams.submit(self.send, self.prepare(kind), delay=self.random.expovariate(1))
                for kind in kinds
            ]
            time.sleep(self.random.uniform(0, 0.5))
            fault(self)
            ended = time.monotonic()
            for each in sent:
                each.result()
        self.send(self.prepare("valid"))
        innocent = [entry for entry in self.entries if OUTCOMES[entry.kind] != "failed"]
        eventually(lambda: not self._pending(innocent), 20 * self._lease)
        self.recoveries[fault.__name__].append(time.monotonic() - ended)

    def _upload(self, entry, url):
        with Client(url, entry.team.token) as client:
            if not entry.by_tus:
                return client.request("POST", f"{DEV}/submissions", content=entry.content).json()[
                    "id"
                ]
            (path := self.cluster.folder / entry.sha256).write_bytes(entry.content)
            return transfer.upload(client, DEV, path, ignore_progress)

    def _arrived(self, entry, url):
        with Client(url, entry.team.token) as client:
            known = {
                each["sha256"]: each["id"] for each in client.get(f"{DEV}/submissions")["items"]
            }
        self.lost_answers += entry.sha256 in known
        return known.get(entry.sha256)

    def _pending(self, entries):
        with self.world.site.session() as db:
            pending = set(db.scalars(select(Submission.id).where(Submission.status.in_(PENDING))))
        return [entry for entry in entries if entry.id in pending]

    def _check(self):
        with self.world.site.session() as db:
            stored = {each.id: each for each in db.scalars(select(Submission))}
            scorings = Counter(db.scalars(select(Score.submission_id)))
        assert sorted(stored) == sorted(entry.id for entry in self.entries)
        for entry in self.entries:
            submission, outcome = stored[entry.id], OUTCOMES[entry.kind]
            assert submission.status == outcome, (entry.id, entry.kind, submission.problems)
            assert self.world.content(submission.archive_key) == entry.content
            assert scorings[entry.id] == (outcome == "scored")
            if outcome == "scored":
                expected = self.world.data.validation.expected(entry.noise)
                assert submission.means == pytest.approx(expected, abs=1e-4)
            else:
                cause = "0001.png: is missing" if outcome == "invalid" else "used no quota"
                assert cause in submission.problems[0]
        for team in self.teams:
            spent = sum(e.team is team and OUTCOMES[e.kind] == "scored" for e in self.entries)
            assert (
                httpx.get(f"{self.world.url}{API}{DEV}/quota", headers=team.authorization).json()[
                    "total"
                ]
                == QUOTA - spent
            )
