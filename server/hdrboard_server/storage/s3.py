from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from obstore.exceptions import BaseError
from obstore.store import S3Store

from hdrboard_scoring.parallel import default_threads
from hdrboard_server.errors import Unavailable
from hdrboard_server.settings import Settings
from hdrboard_server.storage.base import BLOCK_BYTES, Storage
from hdrboard_server.storage.cache import FolderCache
from hdrboard_server.storage.scratch import Scratch

_PART_BYTES = 8 << 20
_MOST_PARTS = 10_000  # S3's limit for one object
_SPAN_BYTES = 128 << 20
_STREAMS = max(default_threads(), 2)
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
        self._store = S3Store.from_url(
            settings.s3_url.get_secret_value(),
            **{name: value for name, value in config.items() if value},
            client_options={
                "allow_http": str(endpoint).startswith("http:"),
                "timeout": timedelta(days=1),  # it spans a whole download, at a team's own pace
                "read_timeout": _PATIENCE,
            },
            retry_config={"max_retries": 3, "retry_timeout": _PATIENCE / 2},
        )

    def keep(self, source: Path, key: str) -> None:
        part = max(_PART_BYTES, -(-source.stat().st_size // _MOST_PARTS))
        with _reaching():
            self._store.put(key, source, chunk_size=part, max_concurrency=2)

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
    def local_file(self, key: str) -> Iterator[Path]:
        with self.scratch.folder() as folder:
            self._download({key: self.size(key)}, folder)
            yield folder / Path(key).name

    def local_folder(self, folder: str) -> AbstractContextManager[Path]:
        def listing() -> dict[str, int]:
            if sizes := self.sizes(folder):
                return sizes
            raise FileNotFoundError(folder)

        return self._cache.holding(
            Path(folder).name,
            size=lambda: sum(listing().values()),
            fill=lambda target: self._download(listing(), target),
        )

    def forget(self, folder: str) -> None:
        self._cache.drop(Path(folder).name)

    def _download(self, sizes: dict[str, int], folder: Path) -> None:
        """In several streams, since one is slower than scoring."""

        def fetch(key: str, span: range) -> None:
            with (folder / Path(key).name).open("r+b") as file:
                file.seek(span.start)
                file.writelines(self.read(key, span))

        for key in sizes:
            (folder / Path(key).name).touch()
        parts = [
            (key, range(start, min(start + _SPAN_BYTES, size)))
            for key, size in sizes.items()
            for start in range(0, size, _SPAN_BYTES)
        ]
        with ThreadPoolExecutor(_STREAMS) as pool:
            list(pool.map(lambda part: fetch(*part), parts))  # a failure cancels the rest


@contextmanager
def _reaching(key: str | None = None) -> Iterator[None]:
    """Where no `key` is looked up, what is not found can only be the bucket."""
    try:
        yield
    except FileNotFoundError as error:
        raise (FileNotFoundError(key) if key else Unavailable("storage")) from error
    except BaseError as error:
        raise Unavailable("storage") from error
