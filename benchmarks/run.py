"""Measures every speed and memory target as a ratio within one run. Exits with 1 if one is missed or a check fails."""

import argparse
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import chart, report
from harness.figures import Figure, Skipped
from harness.processes import in_new_process
from harness.shared import CHECKOUT
from workloads import crowds, features, loads, memory, narrow_vectors, properties, real_models, rivals, startup, threads

BENCHMARKS = {
    "crossfade": crowds.crossfade,
    "crossfade-10000": crowds.crossfade_10000,
    "skinning": crowds.skinning,
    "one": rivals.one_character,
    "three": rivals.three,
    "panda": rivals.panda,
    "tweens": properties.tween_costs,
    "threads": threads.two_threads,
    "controller": features.controller,
    "set": features.set_parameter,
    "full": features.full_character,
    "bystanders": features.bystanders,
    "spawning": crowds.spawning,
    "snapshots": crowds.snapshots,
    "memory": memory.character,
    "allocation": memory.allocation,
    "knight": real_models.knight,
    "fox": real_models.fox,
    "no-avx512": narrow_vectors.without_avx512,
    "startup": startup.startup,
    "loading": loads.knight,
    "growth": loads.growth,
}
CHART = "docs/images/benchmarks.png"


class Run:
    """The figures so far, and what gave none."""

    def __init__(self) -> None:
        self.figures: list[Figure] = []
        self.remarks: list[str] = []
        self.failed = False

    @contextmanager
    def attempting(self, name: str) -> Iterator[None]:
        """One part that cannot run, or that fails its checks, does not cost the others their figures."""
        try:
            yield
            return
        except Skipped as reason:
            self.remarks.append(f"Skipped {name}: {reason}.")
        except Exception as error:
            traceback.print_exc()
            self.remarks.append(f"FAILED {name}: {error!r}")
            self.failed = True
        print(self.remarks[-1], flush=True)

    def measure(self, name: str) -> None:
        with self.attempting(name):
            for figure in in_new_process(BENCHMARKS[name]):
                self.figures.append(figure)
                print(report.text_row(report.cells(figure)) + f"\n    {figure.note}" * bool(figure.note), flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--chart", type=Path, metavar="FILE", help=f"draw the chart here; a whole run draws {CHART}")
    parser.add_argument("--markdown", type=Path, metavar="FILE", help="write the table here too")
    options, run = parser.parse_args(), Run()

    print(report.machine(), report.text_row(report.HEADINGS), sep="\n\n", flush=True)
    for name in dict.fromkeys(options.only or BENCHMARKS):
        run.measure(name)
    if options.markdown:
        with run.attempting("the Markdown table"):
            options.markdown.parent.mkdir(parents=True, exist_ok=True)
            options.markdown.write_text(report.markdown(run.figures, run.remarks), encoding="utf-8")
    if options.chart or not options.only:
        with run.attempting("the chart"):
            chart.draw(run.figures, options.chart or CHECKOUT / CHART)

    verdicts = [figure.missed for figure in run.figures if figure.target is not None]
    print(f"\n{verdicts.count(False)} of {len(verdicts)} targets met", *run.remarks, sep="\n")
    return int(run.failed or any(verdicts))


if __name__ == "__main__":
    sys.exit(main())
