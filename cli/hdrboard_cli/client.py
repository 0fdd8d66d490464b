"""A client of the REST API."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self, TypeVar
from urllib.parse import quote

import httpx

from hdrboard_cli import credentials
from hdrboard_cli.output import Failure, complain
from hdrboard_scoring.parallel import Progress
from hdrboard_scoring.problems import InvalidInput

Outcome = TypeVar("Outcome")

_TIMEOUT = httpx.Timeout(300, connect=10)  # the last piece of an upload waits for the whole to sync
_PATIENCE_SECONDS = 600
_POLL_SECONDS = 0.25


class Unreachable(Failure):
    """The server or the network failed in a way that may pass."""


class Client:
    def __init__(self, url: str, token: str | None) -> None:
        if token and not (token.isascii() and token.isprintable()):
            raise InvalidInput("That is not an API token. Copy it again.")
        self.url = url
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._http = httpx.Client(base_url=f"{url}/api/v1", headers=headers, timeout=_TIMEOUT)

    @classmethod
    def logged_in(cls) -> Self:
        return cls(*credentials.load())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    @contextmanager
    def stream(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        """A successful response. A refusal raises `InvalidInput`, with the server's words."""
        try:
            with self._http.stream(method, path.removeprefix("/api/v1"), **options) as response:
                if not response.is_success:
                    raise _error_of(response)
                yield response
        except httpx.TransportError as error:
            raise Unreachable(f"Could not reach {self.url}: {error}") from None

    def request(self, method: str, path: str, **options: Any) -> httpx.Response:
        with self.stream(method, path, **options) as response:
            response.read()
            return response

    def get(self, path: str) -> Any:
        return self.request("GET", path).json()

    def board_path(self, challenge: str, track: str, phase: str | None) -> str:
        """Without `phase`, the challenge's current one."""
        path = challenge_path(challenge)
        if phase is None:
            described = self.get(path)
            if len(open_phases := described["open_phases"]) > 1:
                raise InvalidInput(
                    f"Several phases are open. Add --phase {' or '.join(open_phases)}."
                )
            phase = described["current_phase"]
        return f"{path}/tracks/{quote(track, safe='')}/phases/{quote(phase, safe='')}"

    def wait(self, submission_id: int, progress: Progress) -> Any:
        """The submission, once it is no longer queued or running."""
        place = 1
        while True:
            submission = persistently(lambda: self.get(f"/submissions/{submission_id}"))
            if submission["status"] not in ("queued", "running"):
                return submission
            if state := submission["progress"]:
                progress(state["images_done"], state["images_total"] or 1)
                if state["place"] not in (None, place):
                    place = state["place"]
                    complain(f"Number {place} in the queue.")
            time.sleep(_POLL_SECONDS * min(place, 20))


def challenge_path(challenge: str) -> str:
    return f"/challenges/{quote(challenge, safe='')}"


def persistently(step: Callable[[], Outcome]) -> Outcome:
    """Repeat a step, which must be safe to repeat, through an outage of up to ten minutes."""
    deadline, pause = None, 0.5
    while True:
        try:
            return step()
        except Unreachable as outage:
            if deadline is None:
                deadline = time.monotonic() + _PATIENCE_SECONDS
                complain(f"{str(outage).rstrip('.')}. Trying again.")
            if time.monotonic() > deadline:
                raise
        time.sleep(pause)
        pause = min(2 * pause, 10)


def _error_of(response: httpx.Response) -> Exception:
    response.read()
    answer = f"{response.url} answered {response.status_code} {response.reason_phrase}"
    # A conflict over an upload's offset passes too: the next try asks for the offset afresh.
    lost_race = response.status_code == 409 and response.request.method == "PATCH"
    is_problem = response.headers.get("content-type") == "application/problem+json"
    problem = response.json() if is_problem and response.content else None
    if lost_race or response.status_code in (500, 502, 503, 504, 507):
        return Unreachable(
            f"{answer}: {problem['detail'].partition('. ')[0]}" if problem else answer
        )
    if problem:
        if response.is_server_error:
            return Failure(problem["detail"])
        return InvalidInput(problem["detail"], *problem["problems"])
    return Failure(f"{answer}. Check the server's address.")
