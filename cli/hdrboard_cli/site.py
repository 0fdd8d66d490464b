"""Opens the site for the commands that run on the server."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from hdrboard_cli.extras import needing_extra
from hdrboard_scoring.problems import InvalidInput

if TYPE_CHECKING:
    from hdrboard_server.site import Site


@contextmanager
def opened_site() -> Iterator["Site"]:
    """The migrated site in $HDRBOARD_DATA. What its services refuse becomes `InvalidInput`."""
    with needing_extra("server"):
        from pydantic import ValidationError

        from hdrboard_server.errors import Refusal
        from hdrboard_server.logs import configure_logging
        from hdrboard_server.settings import Settings
        from hdrboard_server.site import Site

    configure_logging()
    try:
        settings = Settings()
    except ValidationError as error:
        raise InvalidInput(
            *(
                "".join(f"HDRBOARD_{name}: ".upper() for name in each["loc"][:1]) + each["msg"]
                for each in error.errors()
            )
        ) from None
    try:
        yield Site(settings)
    except Refusal as refusal:
        raise InvalidInput(refusal.detail, *refusal.problems) from None
