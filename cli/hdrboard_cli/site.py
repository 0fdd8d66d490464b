"""Opens the site for the commands that run on the server."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from hdrboard_cli.extras import needing_extra
from hdrboard_cli.output import Failure
from hdrboard_scoring.problems import InvalidInput

if TYPE_CHECKING:
    from hdrboard_server.site import Opening, Site


@contextmanager
def opened_site(opening: "Opening" = "upgrading", *, existing: bool = False) -> Iterator["Site"]:
    """The migrated site of the settings. What its services refuse becomes `InvalidInput`."""
    with needing_extra("server"):
        from pydantic import ValidationError
        from sqlalchemy.exc import ProgrammingError

        from hdrboard_server.database import OUTAGES
        from hdrboard_server.errors import Refusal, Unavailable, cause_of
        from hdrboard_server.logs import configure_logging
        from hdrboard_server.settings import Settings
        from hdrboard_server.site import DATABASE_FILE, Site

    try:
        settings = Settings()
    except ValidationError as error:
        raise InvalidInput(
            *(
                "".join(f"HDRBOARD_{name}: ".upper() for name in each["loc"][:1])
                + each["msg"].removeprefix("Value error, ")
                for each in error.errors()
            )
        ) from None
    if existing and not (settings.database_url or (settings.data / DATABASE_FILE).exists()):
        raise InvalidInput(f"There is no site in {settings.data}. Set HDRBOARD_DATA.")
    configure_logging(settings)
    try:
        with needing_extra("postgres"):
            site = Site(settings, opening)
        yield site
    except Unavailable as outage:
        raise Failure(outage.for_operators) from None
    except (*OUTAGES, ProgrammingError) as fault:  # the latter for a wrong option or no rights
        raise Failure(f"The database cannot be used: {cause_of(fault)}") from None
    except Refusal as refusal:
        raise InvalidInput(refusal.detail, *refusal.problems) from None
