from collections.abc import Iterator
from contextlib import contextmanager

from hdrboard_cli.output import Failure


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Wraps the imports that the base install cannot satisfy."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise missing_extra(extra, error.name) from None


def missing_extra(extra: str, module: str | None) -> Failure:
    return Failure(
        f"This needs the {extra} extra ({module} is missing). Install hdrboard again with it, "
        f"as in: pip install '.[{extra}]'"
    )
