"""Why a request is refused. The web layer turns these into problem documents and pages."""

from collections.abc import Sequence
from datetime import datetime
from http import HTTPStatus


class Refusal(Exception):
    status = HTTPStatus.BAD_REQUEST

    def __init__(self, detail: str, problems: Sequence[str] = ()) -> None:
        super().__init__(detail)
        self.detail = detail
        self.problems = list(problems)


class NotAuthenticated(Refusal):
    status = HTTPStatus.UNAUTHORIZED


class Forbidden(Refusal):
    status = HTTPStatus.FORBIDDEN


class NotFound(Refusal):
    status = HTTPStatus.NOT_FOUND


class Interrupted(Refusal):
    status = HTTPStatus.REQUEST_TIMEOUT


class Conflict(Refusal):
    status = HTTPStatus.CONFLICT


class Gone(Refusal):
    status = HTTPStatus.GONE


class WrongVersion(Refusal):
    status = HTTPStatus.PRECONDITION_FAILED


class TooLarge(Refusal):
    status = HTTPStatus.REQUEST_ENTITY_TOO_LARGE


class WrongMediaType(Refusal):
    status = HTTPStatus.UNSUPPORTED_MEDIA_TYPE


class Invalid(Refusal):
    status = HTTPStatus.UNPROCESSABLE_ENTITY


class TooMany(Refusal):
    status = HTTPStatus.TOO_MANY_REQUESTS

    def __init__(self, detail: str, retry_at: datetime | None = None) -> None:
        super().__init__(detail)
        self.retry_at = retry_at


class Unavailable(Refusal):
    """A service that the site stands on is down for now. Nothing that was accepted is lost."""

    status = HTTPStatus.SERVICE_UNAVAILABLE

    def __init__(self, service: str, state: str = "unavailable") -> None:
        self.summary = f"The server's {service} is {state}."
        super().__init__(f"{self.summary} Try again shortly. If it lasts, tell the organizers.")

    @property
    def for_operators(self) -> str:
        return f"{self.summary} {cause_of(self)}" if self.__cause__ else self.summary


class StorageFull(Unavailable):
    status = HTTPStatus.INSUFFICIENT_STORAGE

    def __init__(self) -> None:
        super().__init__("disk", "full")


def cause_of(error: BaseException) -> str:
    """One line, in the words of the library underneath if there is one."""
    return str(error.__cause__ or error).partition("\n")[0]
