"""Draws a chart with matplotlib. Names stay text: nothing in them is read as mathematics."""

import io
import textwrap
import warnings
from datetime import datetime
from functools import cache

import matplotlib as mpl
from matplotlib import dates, font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from hdrboard_server.report.charts import Bars, Chart, Format, Point, Scatter
from hdrboard_server.report.labels import place_labels

_COLOURS = ("#5040cc", "#e07b00", "#00897b", "#c2185b", "#6d4c41")
_MARKERS = "os^Dv"
_GREY = "#6b6b7b"
_LONGEST_LABEL, _MOST_LABELS = 28, 25
_STYLE = {
    "font.family": ["DejaVu Sans", "sans-serif"],
    "font.size": 9,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e6ec",
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "svg.fonttype": "none",  # the browser has fonts for every script
    "svg.hashsalt": "hdrboard",
    "timezone": "UTC",
}


def to_file(chart: Chart, format: Format) -> bytes:
    """The same chart always gives the same bytes. Not for several threads at once."""
    with mpl.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        undated = {"Date" if format == "svg" else "CreationDate": None}
        to_figure(chart, format).savefig(file := io.BytesIO(), format=format, metadata=undated)
    return file.getvalue()


def to_figure(chart: Chart, format: Format) -> Figure:
    figure = Figure(figsize=(5.2, 3.9), dpi=144, layout="constrained")
    FigureCanvasAgg(figure)
    axes = figure.add_subplot()
    axes.set_title(textwrap.fill(chart.title, 58, max_lines=3), loc="left", fontsize=10)
    axes.set_xlabel(_shortened(chart.x_label, 70))
    if isinstance(chart, Bars):
        _draw_bars(axes, chart)
        return figure
    _draw_scatter(axes, chart)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")  # or the labels would move what they were fitted to
    points = [
        point for series in chart.series if series.style != "steps" for point in series.points
    ]
    named = sorted(
        (point for point in points if point.label), key=lambda point: point.rank or _MOST_LABELS / 2
    )
    labels = [(_position(point), _label(point, format)) for point in named[:_MOST_LABELS]]
    place_labels(axes, labels)
    return figure


def _draw_bars(axes: Axes, chart: Bars) -> None:
    names, counts = zip(*chart.counts, strict=True)
    bars = axes.barh(range(len(names)), counts, color=_COLOURS[0], height=0.6)
    axes.set_yticks(range(len(names)), [_shortened(name, 36) for name in names])
    axes.bar_label(bars, padding=3)
    axes.invert_yaxis()
    axes.margins(x=0.1)
    axes.xaxis.set_major_locator(ticker.MaxNLocator(5, integer=True))


def _draw_scatter(axes: Axes, chart: Scatter) -> None:
    shown = [series for series in chart.series if series.points]
    handles, dotted = [], 0
    for series in shown:
        x, y = zip(*map(_position, series.points), strict=True)
        if series.style == "steps":
            handles += axes.step(x, y, where="post", color=_GREY, linewidth=0.9, zorder=1)
        elif series.style == "rings":
            handles += axes.plot(
                x, y, "o", color=_GREY, markerfacecolor="white", markersize=5.5, zorder=1.5
            )
        else:
            colour, marker = _COLOURS[dotted % len(_COLOURS)], _MARKERS[dotted % len(_MARKERS)]
            handles += axes.plot(x, y, marker, color=colour, markersize=5.5 if len(x) < 60 else 3)
            dotted += 1
    if chart.x_scale == "log":
        axes.set_xscale("log")
    axes.margins(0.14)
    if chart.x_scale == "log":
        axes.xaxis.set_major_locator(_log_ticks(*axes.get_xlim()))
        axes.xaxis.set_major_formatter(ticker.FuncFormatter(lambda value, _: _plain(value)))
        axes.xaxis.set_minor_formatter(ticker.NullFormatter())
    if chart.x_scale == "time":
        locator = dates.AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    if chart.has_diagonal:
        low, *_, high = sorted([*axes.get_xlim(), *axes.get_ylim()])
        axes.set(xlim=(low, high), ylim=(low, high))
        axes.axline((low, low), slope=1, color=_GREY, linewidth=0.7, linestyle="--", zorder=1)
    axes.set_ylabel(_shortened(chart.y_label, 50))
    axes.grid()
    if len(shown) > 1 and shown[0].name:
        names = [_shortened(series.name, _LONGEST_LABEL) for series in shown]
        axes.figure.legend(
            handles, names, loc="outside lower center", ncols=min(len(names), 3), frameon=False
        )


def _log_ticks(low: float, high: float) -> ticker.Locator:
    if high / low < 8:
        return ticker.MaxNLocator(6, steps=[1, 2, 5, 10])
    return ticker.LogLocator(subs=(1,) if high / low > 300 else (1, 2, 5))


def _plain(value: float) -> str:
    if value >= 1e6:
        return f"{value / 1e6:g}M"
    return f"{value / 1e3:g}k" if value >= 1e4 else f"{value:g}"


def _position(point: Point) -> tuple[float, float]:
    x = dates.date2num(point.x) if isinstance(point.x, datetime) else point.x  # type: ignore[no-untyped-call]
    return x, point.y


def _label(point: Point, format: Format) -> str:
    label = _shortened(point.label, _LONGEST_LABEL)
    if format == "pdf" and not set(map(ord, label)) <= _glyphs():
        return f"Rank {point.rank}" if point.rank else "Not ranked"
    return label


@cache
def _glyphs() -> frozenset[int]:
    return frozenset(font_manager.get_font(font_manager.findfont("DejaVu Sans")).get_charmap())


def _shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"
