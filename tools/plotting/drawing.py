"""Draws a chart with matplotlib."""

import io
import warnings
from pathlib import Path
from typing import Any

from ...assets.files import write_atomically
from ...engine.errors import ArgumentError, GambolError
from ..terminal import plain
from .charts import Chart, Panel

_FORMATS = (".png", ".svg", ".pdf")
_LINE_COLORS = {"x": "#d1495b", "y": "#2a9d5c", "z": "#3a6fd8", "w": "#777777"}
_LINE_COLORS |= dict(zip("rgba", _LINE_COLORS.values(), strict=True))


def save_chart(chart: Chart, path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise ArgumentError(f"{path}: a plot is written as {', '.join(_FORMATS)}")
    try:
        from matplotlib import rc_context
        from matplotlib.figure import Figure
    except ImportError:
        raise GambolError("plotting needs matplotlib: pip install matplotlib") from None

    count = len(chart.panels)
    columns = 1 if count <= 4 else 2 if count <= 10 else 3
    rows = -(-count // columns)
    picture = io.BytesIO()
    # Names from a file are text, never mathematics, and may have letters that the font lacks.
    with rc_context({"text.parse_math": False, "font.size": 9}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure((3 + 4.5 * columns, 4.5 if count == 1 else 0.6 + 2 * rows), layout="constrained")
        figure.suptitle(_short(chart.title), fontweight="bold")
        first = None
        for index, panel in enumerate(chart.panels):
            axes = figure.add_subplot(rows, columns, index + 1, sharex=first)
            first = first or axes
            _draw(axes, panel)
            if index >= count - columns:
                axes.set_xlabel("seconds")
        try:
            figure.savefig(picture, format=path.suffix[1:].lower(), dpi=110)
        except (ValueError, OverflowError) as error:
            raise GambolError(f"these values cannot be drawn: {error}") from error
    write_atomically(path, picture.getvalue())


def _draw(axes: Any, panel: Panel) -> None:
    drawn = []
    for line in panel.lines:
        steps = line.values.dtype.kind == "U"
        values, keys = ([_short(text, 24) for text in each] if steps else each for each in (line.values, line.keys))
        drawn += axes.plot(
            panel.times, values, color=_LINE_COLORS.get(line.label), drawstyle="steps-post" if steps else None
        )
        axes.plot(panel.key_times, keys, "o", color=drawn[-1].get_color(), markersize=3.5)
    if panel.colors is not None:
        edges = [*panel.times, panel.times[-1]]
        axes.pcolormesh(edges, [-45, -15], panel.colors[None], rasterized=True)
        axes.set_ylim(-45, 270)
        axes.set_yticks([0, 128, 255])
    if len(drawn) > 1:
        labels = [_short(line.label, 24) for line in panel.lines]
        axes.legend(drawn, labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, ncols=-(-len(drawn) // 8))
    axes.set_title(_short(panel.title), loc="left")
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)


def _short(text: str, most: int = 64) -> str:
    text = plain(text)
    return text if len(text) <= most else text[: most - 3] + "..."
