"""The challenge file that comes with a built data set."""

import json
import re
from collections.abc import Collection
from datetime import UTC, datetime, time, timedelta

from hdrboard_scoring.catalog import HDR_VIDEO, NTIRE_HDR

_VIDEO_TRACKS = """\
tracks:
  - slug: video
    title: HDR video
    protocol: hdr-video
    baselines: [video-rescale, video-merge]
"""
_TRACKS = """\
tracks:
  - slug: single
    title: Single frame
    inputs: [medium]
    baselines: [no-processing, denoise, compact-single]
  - slug: multi
    title: Multiple frames
    inputs: [short, medium, long]
    baselines: [no-processing, merge, compact-multi]
"""
_SPLITS = {
    "training": "{path: training, training: true}",
    "validation": "validation",
    "test": "test",
}
# By split: the phase's slug, its length in days, and its rules.
_PHASES = {
    "validation": ("development", 56, ["per_day: 5"]),
    "test": ("final", 7, ["total: 3", "scores: hidden"]),
}


def challenge_file(name: str, splits: Collection[str], protocol: str = NTIRE_HDR) -> str:
    """The protocol's tracks, and a phase for each scored split, the first of which opens today."""
    slug = "-".join(re.findall(r"[a-z0-9]+", name.lower()))[:50] or "challenge"
    lines = [f"slug: {json.dumps(slug)}", "splits:"]
    lines += [f"  {split}: {_SPLITS[split]}" for split in splits]
    lines += [*(_VIDEO_TRACKS if protocol == HDR_VIDEO else _TRACKS).splitlines(), "phases:"]
    opens = datetime.combine(datetime.now(UTC), time(), UTC)
    for split in filter(splits.__contains__, _PHASES):
        phase, days, rules = _PHASES[split]
        closes = opens + timedelta(days=days)
        keys = [f"split: {split}", f"opens: {opens:%FT%TZ}", f"closes: {closes:%FT%TZ}", *rules]
        lines += [f"  - slug: {phase}", *(f"    {key}" for key in keys)]
        opens = closes
    return "\n".join(lines) + "\n"
