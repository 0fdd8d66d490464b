"""Means of per-image scores. An image may lack a metric, as a first frame lacks `temporal`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from statistics import fmean

Scores = dict[str, float]
"""By the metric's name."""


def mean_scores(images: Iterable[Scores]) -> Scores:
    values = defaultdict(list)
    for scores in images:
        for metric, value in scores.items():
            values[metric].append(value)
    return {metric: fmean(each) for metric, each in values.items()}


def scene_means(images: Mapping[str, Scores], scenes: Mapping[str, str]) -> dict[str, Scores]:
    groups = defaultdict(list)
    for id, scene in scenes.items():
        if id in images:
            groups[scene].append(images[id])
    return {scene: mean_scores(each) for scene, each in groups.items()}
