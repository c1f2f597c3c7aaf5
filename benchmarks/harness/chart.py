"""The chart: Gambol beside the other runtimes, and every target."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from .figures import Figure, Skipped, quantity, three_digits
from .report import machine

_OURS = "#2a78b8"
_THEIRS = "#b4b9c0"
_MISSED = "#d1492e"
_INK = "#30343a"
_PEERS = ("three.js", "Panda3D", "GSAP")
_WIDTH = 10.0  # inches, as are the next two
_ROW = 0.24
_TITLE = 0.5
_CONTEST = _TITLE + 3 * _ROW
_LONGEST = 1.3  # of a target: a bar ends here, so that one bad miss does not flatten the rest


def _contests(figures: list[Figure]) -> dict[str, dict[str, float]]:
    """Each runtime's time, for the workloads that a peer ran. We ran beside each peer, and our slowest is shown."""
    contests: dict[str, dict[str, float]] = defaultdict(dict)
    for figure in figures:
        if figure.against.startswith(_PEERS):
            times = contests[figure.workload]
            times["Gambol"] = max(times.get("Gambol", 0), figure.ours)
            times[figure.against] = figure.theirs
    return contests


def _panel(canvas: Any, title: str, names: list[str], left: float, top: float, width: float) -> Any:
    """Bare axes with a row for each name, placed in inches from the top left corner."""
    height = canvas.get_figheight()
    rows = len(names) * _ROW
    axes = canvas.add_axes((left / _WIDTH, 1 - (top + _TITLE + rows) / height, width / _WIDTH, rows / height))
    axes.set_title(title, loc="left", fontweight="bold", color=_INK, fontsize=10)
    axes.set_yticks(range(len(names)), names)
    axes.set(xticks=[], ylim=(len(names) - 0.5, -0.5))
    axes.tick_params(length=0, colors=_INK)
    axes.spines[:].set_visible(False)
    return axes


def _draw_contest(canvas: Any, number: int, workload: str, times: dict[str, float]) -> None:
    names = sorted(times, key=times.__getitem__)
    axes = _panel(canvas, workload, names, 1.3 + number % 2 * 4.9, number // 2 * _CONTEST, 2.3)
    for row, name in enumerate(names):
        bar = axes.barh(row, times[name], 0.7, color=_OURS if name == "Gambol" else _THEIRS)
        ratio = "" if name == "Gambol" else f"  ({three_digits(times[name] / times['Gambol'])}x)"
        axes.bar_label(bar, [quantity(times[name]) + ratio], padding=4, color=_INK)


def _draw_targets(canvas: Any, top: float, figures: list[Figure]) -> None:
    title = "Each cost as a fraction of its target, which is the line"
    axes = _panel(canvas, title, [figure.workload for figure in figures], 4.2, top, 2.4)
    for row, figure in enumerate(figures):
        assert figure.target
        axes.barh(row, min(figure.ratio / figure.target, _LONGEST), 0.7, color=_MISSED if figure.missed else _OURS)
        verdict = f"{'MISSED' if figure.missed else 'target'} {figure.target:.3g}x"
        label = f"  {three_digits(figure.ratio)}x {figure.against} ({verdict})"
        axes.text(_LONGEST, row, label, va="center", color=_MISSED if figure.missed else _INK)
    axes.axvline(1, color=_INK, linewidth=0.8)
    axes.set_xlim(0, _LONGEST)


def draw(figures: list[Figure], path: Path) -> None:
    try:
        import matplotlib.figure
    except ImportError:
        raise Skipped("run `pip install matplotlib`") from None

    contests = _contests(figures)
    targets = [figure for figure in figures if figure.target is not None]
    if not (contests or targets):
        raise Skipped("no figure has a peer or a target")
    middle = (len(contests) + 1) // 2 * _CONTEST
    height = middle + bool(targets) * _TITLE + len(targets) * _ROW + _TITLE
    with matplotlib.rc_context({"font.size": 9}):
        canvas = matplotlib.figure.Figure(figsize=(_WIDTH, height), dpi=110)
        canvas.text(0.5, 0.15 / height, f"Shorter is better. {machine()}.", ha="center", color=_INK)
        for number, contest in enumerate(contests.items()):
            _draw_contest(canvas, number, *contest)
        if targets:
            _draw_targets(canvas, middle, targets)
        path.parent.mkdir(parents=True, exist_ok=True)
        canvas.savefig(path, bbox_inches="tight")
