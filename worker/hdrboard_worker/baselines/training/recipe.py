"""Everything that decides what training produces, apart from the data."""

from dataclasses import dataclass

from hdrboard_scoring.problems import InvalidInput

_WARMUP_STEPS = 100
_DECAYING_SHARE = 0.6


@dataclass(frozen=True)
class Recipe:
    steps: int = 20_000
    batch: int = 8
    patch: int = 96
    """The side of a training patch, in pixels."""
    learning_rate: float = 2e-3
    loss: str = "scores"
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 < self.learning_rate <= 1:
            raise InvalidInput("The learning rate must be above 0 and at most 1.")

    def learning_rate_at(self, step: int) -> float:
        """Warm up, hold, then fall in a straight line to zero."""
        rising = (step + 1) / min(_WARMUP_STEPS, self.steps / 10)
        falling = (self.steps - step) / (_DECAYING_SHARE * self.steps)
        return self.learning_rate * min(rising, 1, falling)
