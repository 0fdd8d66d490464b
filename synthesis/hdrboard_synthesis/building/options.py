from dataclasses import dataclass

from hdrboard_scoring.catalog import NTIRE_HDR
from hdrboard_scoring.problems import InvalidInput, check_ranges


@dataclass(frozen=True)
class Options:
    validation: float = 0.15
    """The share of the scenes that this split gets. Training gets what is left."""
    test: float = 0.15
    per_still: int = 3
    """Training examples from each still. A scored split gets one, or teams could average them."""
    per_video: int = 60
    procedural: int = 0
    """Generated scenes to add."""
    max_side: int = 1900
    seed: int = 0
    protocol: str = NTIRE_HDR
    frames: int = 8
    """Of a sequence that is made from a still, or generated."""
    noise: float = 0.01
    """Of a sequence's frames, on a scale of 0 to 1. The paper gives no figure."""

    def __post_init__(self) -> None:
        check_ranges(self, {"noise": (0, 1)})
        if not (self.validation >= 0 and self.test >= 0 and self.validation + self.test <= 1):
            raise InvalidInput("The validation and test shares must add up to between 0 and 1.")

    @property
    def shares(self) -> dict[str, float]:
        """Of the splits that get any scenes."""
        training = round(1 - self.validation - self.test, 9)
        shares = {"training": training, "validation": self.validation, "test": self.test}
        return {split: share for split, share in shares.items() if share > 0}
