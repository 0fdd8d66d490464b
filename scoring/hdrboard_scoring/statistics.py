"""How far scores can be trusted: intervals, paired tests and the stability of ranks.

`scores` is always entries × images. Frames of a scene are alike, so whole `Units` are left out or
drawn again, never single frames. Intervals and tests take the jackknife's variance with Student's
t, which holds with few and unequal units, where the bootstrap's percentiles are too narrow. With
one image a unit, that is the ordinary t-test.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from hdrboard_scoring.averages import Scores

LEVEL = 0.05
FEW_UNITS = 10

_RESAMPLES, _RESAMPLES_AT_ONCE = 2000, 100

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Units:
    """What is taken to be drawn independently."""

    kind: Literal["scene", "block", "image"]
    of_image: NDArray[np.intp]

    @classmethod
    def of(cls, ids: Sequence[str], scenes: Mapping[str, str]) -> Self:
        """Scenes where they are named. A lone scene is cut into blocks of consecutive frames."""
        if not scenes:
            return cls("image", np.arange(len(ids)))
        names, of_image = np.unique([scenes[id] for id in ids], return_inverse=True)
        if len(names) > 1:
            return cls("scene", of_image)
        blocks = max(round(math.cbrt(len(ids))) + 1, 2)
        return cls("block", np.arange(len(ids)) * min(blocks, len(ids)) // len(ids))

    @property
    def count(self) -> int:
        return int(self.of_image.max()) + 1

    @property
    def freedom(self) -> float:
        """Satterthwaite's degrees of freedom: one less than the count, or fewer for unequal sizes.

        It is tr(B)² / tr(B²), for the covariance B of the jackknife's deviations when each unit
        has one independent effect.
        """
        shares = np.bincount(self.of_image) / len(self.of_image)
        weights, shifts = (shares / (1 - shares)) ** 2, shares @ shares / 2 - shares
        across = weights.sum() * (weights @ shifts**2) + (weights @ shifts) ** 2
        return float(
            (weights @ (1 + 2 * shifts)) ** 2 / (weights**2 @ (1 + 4 * shifts) + 2 * across)
        )

    @property
    def are_few(self) -> bool:
        return round(self.freedom) + 1 < FEW_UNITS or self.kind == "block"

    def describe(self, scene_word: str = "scene") -> str:
        """For readers of the results."""
        method = {
            "scene": f"Resampled by {scene_word}, over {self.count} of them.",
            "block": f"Resampled by block: the one {scene_word} is cut into {self.count}.",
            "image": f"Resampled by image, over {self.count} of them.",
        }[self.kind]
        uneven = ", or too uneven in size," * (self.count >= FEW_UNITS and self.kind == "scene")
        method += f" That is too few{uneven} to conclude much." * self.are_few
        unnamed = " The data names no scenes. If images share one, this overstates the certainty."
        return method + unnamed * (self.kind == "image")

    def totals(self, scores: Values) -> tuple[Values, Values]:
        """Each entry's sum in each unit, and the units' sizes."""
        sums = np.stack([np.bincount(self.of_image, row) for row in scores])
        return sums.astype(np.float64), np.bincount(self.of_image).astype(np.float64)


class Differences(NamedTuple):
    """Each is entries × entries, for the row's entry minus the column's."""

    mean: Values
    margin: Values
    """Half the width of the 95% interval."""
    p: Values


class Stability(NamedTuple):
    """By entry."""

    best_rank: NDArray[np.intp]
    worst_rank: NDArray[np.intp]
    """The two bound 95% of the resamples."""
    first: Values
    """The share of the resamples that it wins. Entries that tie for first share the win."""


def tabulate(
    entries: Sequence[Mapping[str, Scores]], metric: str, scenes: Mapping[str, str]
) -> tuple[Values, Units] | None:
    """From each entry's scores by image, or None if under two images have one from every entry."""
    ids = [
        id
        for id in scenes or (entries[0] if entries else ())
        if all(metric in entry.get(id, ()) for entry in entries)
    ]
    if len(ids) < 2 or not entries:
        return None
    scores = np.array([[entry[id][metric] for id in ids] for entry in entries])
    return scores, Units.of(ids, scenes)


def margins(scores: Values, units: Units) -> Values:
    """Half the width of each entry's 95% interval. This and the rest need two units or more."""
    return np.asarray(_critical_t(units) * np.linalg.norm(_jackknife(scores, units), axis=1))


def differences(scores: Values, units: Units) -> Differences:
    """Two-sided paired tests of every two entries, not corrected for their number."""
    # What all entries share, such as how hard a scene is, would only cost precision.
    deviations = _jackknife(scores - np.median(scores, axis=0), units)
    covariances = deviations @ deviations.T
    variances = covariances.diagonal()
    errors = np.sqrt((variances[:, None] + variances - 2 * covariances).clip(min=0))
    means = scores.mean(axis=1)
    gaps = means[:, None] - means
    p = 2 * stdtr(units.freedom, -np.abs(gaps) / errors.clip(min=1e-150))
    return Differences(gaps, _critical_t(units) * errors, p)


def holm(p: Values) -> Values:
    """Corrects a symmetric matrix of p-values for all its pairs (Holm, 1979).

    The family is every pair, even if only neighbours are read: the scores chose the neighbours.
    """
    pairs = np.triu_indices(len(p), 1)
    order = np.argsort(p[pairs])
    stepped = np.maximum.accumulate(p[pairs][order] * np.arange(len(order), 0, -1)).clip(max=1)
    rows, columns = (each[order] for each in pairs)
    corrected = np.ones_like(p)
    corrected[rows, columns] = corrected[columns, rows] = stepped
    return corrected


def rank_stability(scores: Values, units: Units, seed: int = 0) -> Stability:
    """Ranks the entries on test sets drawn with replacement from this one. Higher is better."""
    random, (sums, _) = np.random.default_rng(seed), units.totals(scores)
    # Equal entries are summed once, so that rounding cannot part them.
    distinct, of_entry = np.unique(sums, axis=0, return_inverse=True)
    chances = np.full(units.count, 1 / units.count)
    ranks = []
    for _ in range(_RESAMPLES // _RESAMPLES_AT_ONCE):
        draws = random.multinomial(units.count, chances, _RESAMPLES_AT_ONCE)
        for losses in -(draws @ distinct.T)[:, of_entry]:
            ranks.append(np.searchsorted(np.sort(losses), losses) + 1)
    wins = np.equal(ranks, 1)
    best, worst = np.quantile(ranks, [LEVEL / 2, 1 - LEVEL / 2], axis=0, method="nearest")
    return Stability(best, worst, (wins / wins.sum(axis=1, keepdims=True)).mean(axis=0))


def _jackknife(scores: Values, units: Units) -> Values:
    """How each mean moves without each unit, scaled so that a row's norm is its standard error."""
    sums, sizes = units.totals(scores)
    without = (sums.sum(axis=1, keepdims=True) - sums) / (sizes.sum() - sizes)
    return np.asarray(
        (without - scores.mean(axis=1, keepdims=True)) * math.sqrt(1 - 1 / units.count)
    )


def _critical_t(units: Units) -> float:
    return float(stdtrit(units.freedom, 1 - LEVEL / 2))
