"""Claims jobs, has the sandbox do them, and writes down how they ended."""

import logging
import threading

from sqlalchemy.orm import Session

from hdrboard_server.errors import Refusal
from hdrboard_server.jobs import service as jobs
from hdrboard_server.jobs.service import Claim
from hdrboard_server.models import Job
from hdrboard_server.site import Site
from hdrboard_worker.handlers import HANDLERS
from hdrboard_worker.sandbox import Sandbox

log = logging.getLogger(__name__)


class Runner:
    def __init__(self, site: Site, name: str, sandbox: Sandbox) -> None:
        self.stopping = threading.Event()
        self._site, self._name, self._lease = site, name, site.settings.lease
        self._sandbox = sandbox

    def drain(self, queue: str) -> None:
        while not self.stopping.is_set():
            with self._site.session() as db:
                claim = jobs.claim_next(db, queue, self._name, self._lease)
                if claim is None:
                    return
                self._run(db, claim)

    def _run(self, db: Session, claim: Claim) -> None:
        job = db.get_one(Job, claim.job_id)
        handler = HANDLERS[job.kind]
        request = {
            "operation": handler.operation,
            "arguments": handler.arguments(self._site, db, job),
        }
        db.commit()

        def keep_going(done: int, total: int) -> bool:
            return not self.stopping.is_set() and jobs.heartbeat(
                db, claim, self._lease, done, total
            )

        match self._sandbox.run(request, keep_going):
            case {"result": result}:
                try:
                    jobs.complete(db, claim, lambda job: handler.record(db, job, result))
                except Refusal as refusal:
                    jobs.refuse(db, claim, refusal.problems or [refusal.detail])
            case {"problems": problems}:
                jobs.refuse(db, claim, problems)
            case {"error": error}:
                log.error("Job %d failed: %s", claim.job_id, error)
                jobs.fail(db, claim)
            case None:
                jobs.release(db, claim)
