"""Rate limits on what people can do without an account."""

import logging
import math
import time
from collections.abc import Callable
from datetime import UTC, datetime

from limits import RateLimitItem
from limits.errors import StorageError
from limits.storage import MemoryStorage, RedisStorage
from limits.strategies import MovingWindowRateLimiter

from hdrboard_server.errors import TooMany
from hdrboard_server.jobs.broker import REDIS_TIMEOUTS

log = logging.getLogger(__name__)


class Throttle:
    def __init__(self, redis_url: str = "") -> None:
        """Replicas count together in Redis. While that is down, each counts for itself."""
        self._own = MovingWindowRateLimiter(MemoryStorage())
        self._shared = redis_url and MovingWindowRateLimiter(
            RedisStorage(redis_url, wrap_exceptions=True, **REDIS_TIMEOUTS)  # type: ignore[arg-type]
        )

    def count(self, limit: RateLimitItem, *key: str) -> None:
        def hit(limiter: MovingWindowRateLimiter) -> None:
            if not limiter.hit(limit, *key):
                reset = limiter.get_window_stats(limit, *key).reset_time
                minutes = math.ceil((reset - time.time()) / 60)
                raise TooMany(
                    f"Too many attempts. Try again in {minutes} min.",
                    datetime.fromtimestamp(reset, UTC),
                )

        self._use(hit)

    def forgive(self, limit: RateLimitItem, *key: str) -> None:
        self._use(lambda limiter: limiter.clear(limit, *key))

    def _use(self, action: Callable[[MovingWindowRateLimiter], None]) -> None:
        if self._shared:
            try:
                return action(self._shared)
            except StorageError as error:
                log.warning("Counting attempts without Redis: %s", error.storage_error)
        return action(self._own)
