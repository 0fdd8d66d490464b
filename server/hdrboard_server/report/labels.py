"""Places labels near their points, so that none covers another label, a point or a line."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

Position = tuple[float, float]

# In typographic points.
_DISTANCES = (5, 11, 19, 28, 40, 55, 75)
_LEADER_FROM, _MARKER_RADIUS, _PADDING = 10, 3, 1
_ANGLES = (0, 180, 90, 270, 35, 145, 325, 215, 65, 115, 295, 245, 15, 165, 345, 195)


def place_labels(axes: Axes, labels: Sequence[tuple[Position, str]]) -> None:
    """Earlier labels choose first. One for which there is no room is left out."""
    scale, frame = axes.figure.dpi / 72, axes.get_window_extent()
    taken, lines = np.empty((0, 2, 2)), []  # each box is its lower and its upper corner
    for line in axes.lines:
        path = line.get_transform().transform_path(line.get_path())
        if line.get_linestyle() == "None":
            pixels, radius = np.asarray(path.vertices), _MARKER_RADIUS * scale
            taken = np.concatenate([taken, np.stack([pixels - radius, pixels + radius], axis=1)])
        else:
            lines.append(path)
    for position, text in labels:
        label = axes.annotate(
            text, position, (0, 0), textcoords="offset points", ha="center", va="center", fontsize=8
        )
        box = label.get_window_extent().padded(_PADDING * scale)
        for distance, x, y in _offsets(box.width / scale, box.height / scale):
            moved = box.translated(x * scale, y * scale)
            is_inside = frame.contains(moved.x0, moved.y0) and frame.contains(moved.x1, moved.y1)
            is_struck = any(line.intersects_bbox(moved, filled=False) for line in lines)
            covers = ((taken[:, 0] < moved.max) & (moved.min < taken[:, 1])).all(axis=1).any()
            if is_inside and not is_struck and not covers:
                label.set_position((x, y))
                taken = np.concatenate([taken, [moved.get_points()]])
                if distance > _LEADER_FROM:
                    _draw_leader(axes, position, moved, scale)
                break
        else:
            label.remove()


def _offsets(width: float, height: float) -> Iterator[tuple[float, float, float]]:
    """Of the label's centre, nearest first, with the distance of its edge from the point."""
    for distance in _DISTANCES:
        for angle in map(math.radians, _ANGLES):
            x, y = round(math.cos(angle), 9), round(math.sin(angle), 9)
            yield (
                distance,
                distance * x + width / 2 * max(-1, min(1, 3 * x)),
                distance * y + height / 2 * max(-1, min(1, 1.8 * y)),
            )


def _draw_leader(axes: Axes, position: Position, box: Bbox, scale: float) -> None:
    x, y = axes.transData.transform(position)
    nearest = (min(max(x, box.x0), box.x1) - x) / scale, (min(max(y, box.y0), box.y1) - y) / scale
    line = {"arrowstyle": "-", "color": "#9a9aa8", "linewidth": 0.5, "shrinkA": 0, "shrinkB": 3}
    axes.annotate("", position, nearest, textcoords="offset points", arrowprops=line, zorder=1)
