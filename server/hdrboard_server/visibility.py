"""Who sees which scores. Every page, API call, plot and export asks here."""

from collections.abc import Iterable

from hdrboard_scoring.catalog import Metric
from hdrboard_server.errors import Forbidden
from hdrboard_server.models import Challenge, Phase, User, Visibility


def organizes(viewer: User | None, challenge: Challenge) -> bool:
    return viewer is not None and viewer.is_organizer and viewer in challenge.organizers


def require_organizer(viewer: User, challenge: Challenge) -> None:
    """The gate to exact and per-image scores, exports, archives and the console."""
    if not organizes(viewer, challenge):
        raise Forbidden("Only the organizers of this challenge may do that.")


def scores_are_public(phase: Phase) -> bool:
    return phase.scores is Visibility.PUBLIC or phase.published_at is not None


def sees_scores(viewer: User | None, challenge: Challenge, phase: Phase) -> bool:
    """Whether the viewer may know a phase's means, and anything that follows from their order."""
    return scores_are_public(phase) or organizes(viewer, challenge)


def rounded(means: dict[str, float], metrics: Iterable[Metric]) -> dict[str, float]:
    """Means as they are displayed. Further digits would help to probe the ground truth."""
    return {each.name: each.rounded(means[each.name]) for each in metrics if each.name in means}
