"""What importing a split yields, and where its files are kept."""

from collections.abc import Collection
from typing import TypedDict

from hdrboard_scoring.baselines import THREE_FRAMES, VIDEO_FRAMES

TRUTH_PART, EXPOSURES_PART = "gt", "exposures"
INPUT_FRAMES = (*THREE_FRAMES, *VIDEO_FRAMES)


class Part(TypedDict):
    sha256: str
    size: int


class SplitData(TypedDict):
    protocol: str
    truth_digest: str
    scenes: dict[str, str]
    sizes: dict[str, list[int]]
    fingerprints: list[str]
    parts: dict[str, Part]


def input_parts(frames: Collection[str]) -> list[str]:
    """What a method gets that may use `frames`. Exposures mean nothing for a single one."""
    names = [frame for frame in INPUT_FRAMES if frame in frames]
    return [*names, EXPOSURES_PART] if len(names) > 1 else names


def truth_key(digest: str) -> str:
    return f"truth/{digest}"


def part_key(sha256: str) -> str:
    return f"parts/{sha256}.zip"
