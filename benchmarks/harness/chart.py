"""The chart: Gambol beside the other runtimes, and every target."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from .figures import Figure, Skipped, quantity, three_digits
from .report import machine

_OURS, _THEIRS, _MISSED, _INK = "#2a78b8", "#b4b9c0", "#d1492e", "#30343a"
_PEERS = ("three.js", "Panda3D", "GSAP")
_ROW, _TITLE = 0.25, 0.55  # inches


def _contests(figures: list[Figure]) -> dict[str, dict[str, float]]:
    """Each runtime's time, for the workloads that a peer ran. Of our several timings, the slowest is shown."""
    contested = {figure.workload for figure in figures if figure.against.startswith(_PEERS)}
    contests: dict[str, dict[str, float]] = defaultdict(dict)
    for figure in figures:
        if figure.workload in contested:
            times = contests[figure.workload]
            times["Gambol"] = max(times.get("Gambol", 0), figure.ours)
            times["bare kernels" if figure.against == "yardstick" else figure.against] = figure.theirs
    return contests


def _bars(axes: Any, title: str, names: list[str], lengths: list[float], colours: list[str], labels: list[str]) -> None:
    bars = axes.barh(range(len(names)), lengths, color=colours, height=0.68, tick_label=names)
    axes.bar_label(bars, labels, padding=4, color=_INK, bbox={"facecolor": "white", "edgecolor": "none", "pad": 0.5})
    axes.set_title(title, loc="left", fontweight="bold", color=_INK, fontsize=10)
    axes.set(xticks=[], ylim=(len(names) - 0.5, -0.5))
    axes.tick_params(length=0, colors=_INK)
    axes.spines[:].set_visible(False)


def _draw_contest(axes: Any, workload: str, times: dict[str, float]) -> None:
    names = sorted(times, key=times.__getitem__)
    colours = [_OURS if name == "Gambol" else _THEIRS for name in names]
    ratios = {name: f"  ({three_digits(times[name] / times['Gambol'])}x)" for name in names if name != "Gambol"}
    labels = [quantity(times[name]) + ratios.get(name, "") for name in names]
    _bars(axes, workload, names, [times[name] for name in names], colours, labels)
    axes.set_xlim(0, 1.4 * max(times.values()))


def _draw_targets(axes: Any, figures: list[Figure]) -> None:
    longest = 1.5  # a bar is cut here, so that one bad miss does not flatten the rest
    shares = [min(each.ratio / each.target, longest) for each in figures]
    colours = [_MISSED if each.missed else _OURS for each in figures]
    labels = [f"{three_digits(each.ratio)}x {each.against}" + ", missed" * each.missed for each in figures]
    names = [f"{each.workload}  (≤ {each.target:.3g}x)" for each in figures]
    _bars(axes, "Each cost as a share of its target, the line", names, shares, colours, labels)
    axes.axvline(1, color=_INK, linewidth=0.8, zorder=0)
    axes.set_xlim(0, max(*shares, 1) + 0.8)


def draw(figures: list[Figure], path: Path) -> None:
    try:
        from matplotlib import rc_context
        from matplotlib.figure import Figure as Canvas
    except ImportError:
        raise Skipped("run `pip install matplotlib`") from None

    contests, targets = _contests(figures), [figure for figure in figures if figure.target is not None]
    contest_rows = (len(contests) + 1) // 2
    heights = [_TITLE + 4 * _ROW] * contest_rows + [_TITLE + len(targets) * _ROW] * bool(targets)
    if not heights:
        raise Skipped("no figure has a peer or a target")
    with rc_context({"font.size": 9}):
        canvas = Canvas(figsize=(10, sum(heights) + 0.4), dpi=110, layout="constrained")
        canvas.supxlabel(f"Shorter is better. {machine()}.", fontsize=9, color=_INK)
        strips = canvas.subfigures(len(heights), 1, height_ratios=heights, squeeze=False)[:, 0]
        for number, (workload, times) in enumerate(contests.items()):
            if number % 2 == 0:
                grid = strips[number // 2].add_gridspec(1, 2)
            _draw_contest(strips[number // 2].add_subplot(grid[number % 2]), workload, times)
        if targets:
            _draw_targets(strips[-1].subplots(), targets)
        path.parent.mkdir(parents=True, exist_ok=True)
        canvas.savefig(path)
