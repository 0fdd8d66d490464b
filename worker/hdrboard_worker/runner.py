"""Claims jobs, has the sandbox do them, and writes down how they ended."""

import logging
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from sqlalchemy.orm import Session

from hdrboard_server.database import OUTAGES
from hdrboard_server.errors import Refusal, StorageFull, Unavailable, cause_of
from hdrboard_server.jobs import service as jobs
from hdrboard_server.jobs.service import Claim
from hdrboard_server.logs import about
from hdrboard_server.models import Job
from hdrboard_server.pairing import MARK_KEY
from hdrboard_server.periodic import repeating, surviving
from hdrboard_server.site import Site
from hdrboard_server.storage.arriving import Arrival
from hdrboard_worker.handlers import HANDLERS, Handler, Task
from hdrboard_worker.sandbox import Message, Sandbox

log = logging.getLogger(__name__)


class _Lease:
    """Renewed from a thread, so that it also lasts while files are fetched and stored."""

    def __init__(self, site: Site, claim: Claim) -> None:
        self._site, self._claim = site, claim
        self.progress = (0, 0)
        self.is_lost = False

    def renew(self) -> None:
        with self._site.session() as db:
            if not jobs.heartbeat(db, self._claim, self._site.settings.lease, *self.progress):
                self.is_lost = True


class Runner:
    def __init__(self, site: Site, name: str, sandbox: Sandbox) -> None:
        self.stopping = threading.Event()
        self._site, self._name, self._sandbox = site, name, sandbox
        self._working = threading.Lock()

    def drain(self, queue: str) -> None:
        with self._working:
            while not self.stopping.is_set():
                with self._site.session() as db:
                    if not (
                        claim := jobs.claim_next(db, queue, self._name, self._site.settings.lease)
                    ):
                        return
                with about(job_id=claim.job_id, submission_id=claim.submission_id):
                    self._run(claim)

    def _run(self, claim: Claim) -> None:
        log.info("Started attempt %d", claim.attempt)
        lease, handler = _Lease(self._site, claim), HANDLERS[claim.kind]
        with (
            repeating(lease.renew, self._site.settings.heartbeat_seconds, at_once=False),
            ExitStack() as files,
        ):
            try:
                reply = self._perform(claim, handler, lease, files)
            except (Unavailable, *OUTAGES) as error:
                reply = {"outage": cause_of(error)}
            except Exception:
                reply = {"error": traceback.format_exc()}
            self._insist(lambda db: self._record(db, claim, handler, reply))

    def _perform(
        self, claim: Claim, handler: Handler, lease: _Lease, files: ExitStack
    ) -> Message | None:
        def keep_going(done: int, total: int) -> bool:
            lease.progress = (done, total)
            return not (self.stopping.is_set() or lease.is_lost)

        storage = self._site.storage
        with self._site.session() as db:
            task = handler.task(self._site, db, db.get_one(Job, claim.job_id))
        try:
            with storage.scratch.folder() as output:
                request, arrivals = self._request(handler, task, files, output)
                reply = self._sandbox.run(
                    request,
                    keep_going,
                    handler.leases_per_image * self._site.settings.lease_seconds,
                    is_waiting=lambda: any(each.is_under_way() for each in arrivals),
                )
                if reply and "result" in reply:
                    storage.keep_all(output)
        except FileNotFoundError:
            self._require_storage()
            raise
        if reply and reply.get("is_damaged") and task.truth:
            files.close()
            storage.forget(task.truth)
        if reply and reply.get("is_disk_full"):
            raise StorageFull
        if reply and "result" not in reply:
            self._require_storage()  # files that vanish with it are no fault of the job's
        return reply

    def _request(
        self, handler: Handler, task: Task, files: ExitStack, output: Path
    ) -> tuple[Message, list[Arrival]]:
        """What the child writes under `output` is stored, with its path in there as its key."""
        storage = self._site.storage
        arrivals = [files.enter_context(storage.local_file(key)) for key in task.files]
        paths: Message = {"output": str(output), "files": [str(each.path) for each in arrivals]}
        if task.truth:
            paths["truth"] = str(files.enter_context(storage.local_folder(task.truth)))
        for arrival in [] if task.is_streamed else arrivals:
            arrival.wait()
        return {"operation": handler.operation, "arguments": paths | task.options}, arrivals

    def _require_storage(self) -> None:
        try:
            self._site.storage.size(MARK_KEY)
        except FileNotFoundError as error:
            raise Unavailable("storage") from error

    def _record(self, db: Session, claim: Claim, handler: Handler, reply: Message | None) -> None:
        match reply:
            case {"result": result}:
                try:
                    jobs.complete(db, claim, lambda job: handler.record(db, job, result))
                except Refusal as refusal:
                    jobs.refuse(db, claim, refusal.problems or [refusal.detail])
            case {"problems": problems}:
                jobs.refuse(db, claim, problems)
            case {"error": error}:
                log.error("The job failed: %s", error)
                jobs.fail(db, claim, pause=self._site.settings.lease / 2)
            case {"outage": cause}:
                log.warning("The job waits out an outage: %s", cause)
                jobs.release(db, claim, pause=self._site.settings.lease / 2)
            case None:
                jobs.release(db, claim)

    def _insist(self, write: Callable[[Session], None]) -> None:
        """Keep trying for a lease's length, so that a restart of the database wastes no work."""
        deadline = time.monotonic() + self._site.settings.lease_seconds
        while True:
            with surviving(), self._site.session() as db:
                return write(db)
            if time.monotonic() > deadline or self.stopping.wait(self._site.settings.sweep_seconds):
                return None
