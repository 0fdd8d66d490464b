"""Hands each frame on to the thread that has the next one, so that none is read twice."""

from collections.abc import Mapping
from concurrent.futures import Future
from itertools import pairwise

from hdrboard_scoring.pairs import Pair
from hdrboard_scoring.video.split import check_sequences


class Relay:
    def __init__(self, sequences: Mapping[str, str]) -> None:
        self._sequences = sequences
        self._before = {b: a for a, b in pairwise(sequences) if sequences[a] == sequences[b]}
        self._handed: dict[str, Future[Pair | None]] = {
            id: Future() for id in self._before.values()
        }

    def exchange(self, id: str, pair: Pair | None) -> Pair | None:
        """Give this frame, or None if it was refused, and wait for the one before."""
        if id in self._handed:
            self._handed[id].set_result(pair)
        if (before := self._before.get(id)) is None:
            return None
        previous = self._handed[before].result()
        del self._handed[before]
        if pair and previous:
            sizes = {before: previous.size, id: pair.size}
            check_sequences({each: self._sequences[each] for each in sizes}, sizes)
        return previous
