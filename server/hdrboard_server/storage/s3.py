from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import timedelta
from functools import cache, partial
from pathlib import Path
from typing import Any

from obstore.exceptions import BaseError
from obstore.store import S3Store

from hdrboard_server.errors import Unavailable
from hdrboard_server.settings import Settings
from hdrboard_server.storage.arriving import STREAMS, Arrival, arriving
from hdrboard_server.storage.base import BLOCK_BYTES, Storage
from hdrboard_server.storage.cache import FolderCache
from hdrboard_server.storage.scratch import Scratch

_PART_BYTES = 8 << 20
_MOST_PARTS = 10_000  # S3's limit for one object
_PATIENCE = timedelta(seconds=20)


class S3Storage(Storage):
    def __init__(self, settings: Settings, local_root: Path) -> None:
        self.scratch = Scratch(local_root / "scratch")
        self._cache = FolderCache(local_root / "cache", settings.cache_size, self.scratch)
        endpoint = settings.s3_endpoint and str(settings.s3_endpoint).rstrip("/")
        config: dict[str, Any] = {
            "endpoint": endpoint,
            "region": settings.s3_region,
            "access_key_id": settings.s3_access_key,
            "secret_access_key": settings.s3_secret_key.get_secret_value(),
        }

        def connect(patience: timedelta) -> S3Store:
            return S3Store.from_url(
                settings.s3_url.get_secret_value(),
                **{name: value for name, value in config.items() if value},
                client_options={
                    "allow_http": str(endpoint).startswith("http:"),
                    "timeout": timedelta(days=1),  # it spans a whole download, at a team's pace
                    "read_timeout": patience,
                },
                retry_config={
                    "max_retries": 3,
                    "retry_timeout": patience / 2,
                    "backoff": {"init_backoff": timedelta(seconds=0.4)},
                },
            )

        # The wait for an answer includes sending the request, and so a whole part of an upload.
        self._store, self._writing = connect(_PATIENCE), connect(3 * _PATIENCE)

    def keep(self, source: Path, key: str) -> None:
        part = max(_PART_BYTES, -(-source.stat().st_size // _MOST_PARTS))
        with _reaching():
            self._writing.put(key, source, chunk_size=part, max_concurrency=2)

    def sizes(self, folder: str) -> dict[str, int]:
        with _reaching():
            return {each["path"]: each["size"] for each in self._store.list(folder).collect()}

    def size(self, key: str) -> int:
        with _reaching(key):
            return self._store.head(key)["size"]

    def read(self, key: str, span: range | None = None) -> Iterator[bytes]:
        with _reaching(key):
            answer = self._store.get(
                key, options={"range": (span.start, span.stop)} if span else {}
            )
            yield from answer.stream(BLOCK_BYTES)

    def remove(self, key: str) -> None:
        with suppress(FileNotFoundError), _reaching(key):
            self._store.delete(key)

    def remove_folder(self, folder: str) -> None:
        if keys := list(self.sizes(folder)):
            with _reaching():
                self._store.delete(keys)

    @contextmanager
    def local_file(self, key: str) -> Iterator[Arrival]:
        with (
            self.scratch.folder() as folder,
            arriving(folder / Path(key).name, self.size(key), partial(self.read, key)) as arrival,
        ):
            yield arrival

    def local_folder(self, folder: str) -> AbstractContextManager[Path]:
        @cache
        def listing() -> dict[str, int]:
            if sizes := self.sizes(folder):
                return sizes
            raise FileNotFoundError(folder)

        def fill(target: Path) -> None:
            def fetch(key: str) -> None:
                with (target / Path(key).name).open("wb") as file:
                    file.writelines(self.read(key))

            with ThreadPoolExecutor(STREAMS) as pool:
                list(pool.map(fetch, listing()))  # a failure cancels the rest

        return self._cache.holding(Path(folder).name, lambda: sum(listing().values()), fill)

    def forget(self, folder: str) -> None:
        self._cache.drop(Path(folder).name)


@contextmanager
def _reaching(key: str | None = None) -> Iterator[None]:
    """Where no `key` is looked up, what is not found can only be the bucket."""
    try:
        yield
    except FileNotFoundError as error:
        raise (FileNotFoundError(key) if key else Unavailable("storage")) from error
    except BaseError as error:
        raise Unavailable("storage") from error
