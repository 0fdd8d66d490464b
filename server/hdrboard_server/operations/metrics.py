"""What Prometheus reads. Queues and workers are the whole site's, and requests this process's."""

from collections.abc import Iterator
from http import HTTPMethod

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from hdrboard_server.clock import now
from hdrboard_server.jobs import monitoring
from hdrboard_server.jobs.broker import QUEUES
from hdrboard_server.models import ACTIVE, Job, Status, Submission
from hdrboard_server.periodic import surviving
from hdrboard_server.site import Site


class Metrics(Collector):
    def __init__(self, site: Site) -> None:
        self._site, self._registry = site, CollectorRegistry()
        self._requests = Histogram(
            "hdrboard_request_seconds",
            "From a request's start to the start of its answer",
            ["method", "route", "status"],
            registry=self._registry,
            buckets=(0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 600),
        )
        ProcessCollector(registry=self._registry)
        self._registry.register(self)

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        """`route` is a template, since a path may hold a secret and there is no end of them."""
        known = method if method in HTTPMethod.__members__ else "other"
        self._requests.labels(known, route, status).observe(seconds)

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> list[Metric]:
        """The requests' metrics matter most while the database is down, so they outlast it."""
        with surviving():
            return [*self._read_database()]
        return []

    def _read_database(self) -> Iterator[Metric]:
        jobs = _gauge("jobs", "Jobs that wait or run", "queue", "state")
        age = _gauge("oldest_job_seconds", "The age of the oldest of those", "queue")
        workers = _gauge("workers", "Workers that answer", "queue")
        submissions = _gauge("submissions", "Submissions of all challenges", "status")
        with self._site.session() as db:
            known = monitoring.workers(db, self._site.settings.lease)
            for queue in QUEUES:
                for state in ACTIVE:
                    count = select(func.count(Job.id)).filter_by(queue=queue, state=state)
                    jobs.add_metric([queue, state], db.scalars(count).one())
                active = (Job.queue == queue) & Job.state.in_(ACTIVE)
                oldest = db.scalar(select(func.min(Job.created_at)).where(active))
                age.add_metric([queue], (now() - oldest).total_seconds() if oldest else 0)
                workers.add_metric([queue], sum(up and queue in each.queues for each, up in known))
            by_status = select(Submission.status, func.count()).group_by(Submission.status)
            for status, total in (
                dict.fromkeys(Status, 0) | dict(db.execute(by_status).all())
            ).items():
                submissions.add_metric([status], total)
        yield from (jobs, age, workers, submissions)


def _gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"hdrboard_{name}", meaning, labels=labels)
