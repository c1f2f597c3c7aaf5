"""Measures every speed and memory target as a ratio within one run. Exits with 1 if one is missed or a check fails."""

import argparse
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import builds, chart, report
from harness.figures import Figure, Skipped
from harness.processes import in_new_process
from harness.shared import CHECKOUT
from workloads import (
    actions,
    busy_frame,
    calls,
    crowds,
    features,
    growth,
    hosts,
    loads,
    matching,
    memory,
    narrow_vectors,
    outfits,
    properties,
    real_files,
    real_models,
    rivals,
    shipping,
    springs,
    sprites,
    startup,
    threads,
)

BENCHMARKS = {
    "crossfade": crowds.crossfade,
    "crossfade-10000": crowds.crossfade_10000,
    "skinning": crowds.skinning,
    "one": rivals.one_character,
    "three": rivals.three,
    "panda": rivals.panda,
    "tweens": properties.tween_costs,
    "waiting": properties.waiting,
    "threads": threads.two_threads,
    "controller": features.controller,
    "set": features.set_parameter,
    "full": features.full_character,
    "feet": features.planted_feet,
    "matching": matching.motion_matching,
    "spring-bones": springs.spring_joints,
    "sprites": sprites.sprites,
    "bystanders": features.bystanders,
    "windows": actions.windows,
    "action-bystanders": actions.bystanders,
    "outfit": outfits.outfit,
    "outside-pose": outfits.outside_pose,
    "spawning": crowds.spawning,
    "snapshots": crowds.snapshots,
    "busy": busy_frame.busy_frame,
    "ten-times": growth.ten_times,
    "memory": memory.character,
    "allocation": memory.allocation,
    "knight": real_models.knight,
    "ual": real_models.ual,
    "fox": real_models.fox,
    "first-play": real_files.first_play,
    "clip-bytes": real_files.prepared_clips,
    "slow-paths": real_files.slow_paths,
    "no-avx512": narrow_vectors.without_avx512,
    "startup": startup.startup,
    "libraries": shipping.libraries,
    "frozen": shipping.frozen,
    "loading": loads.knight,
    "growth": loads.growth,
    "bvh": loads.bvh,
    **hosts.BENCHMARKS,
}
# What --against runs on both builds. It also times a cold start, as "startup".
COMPARED = {
    name: crowds.one_character if name == "one" else BENCHMARKS[name]
    for name in (
        *("crossfade", "crossfade-10000", "skinning", "one", "controller", "set", "full", "bystanders"),
        *("spawning", "snapshots", "knight", "ual", "fox", "memory", "first-play", "clip-bytes"),
    )
}
COMPARED["calls"] = calls.calls
COMPARED["tween-ticks"] = properties.tween_ticks
TIME_TARGET = 1.1  # as a ratio to the other build
OTHER_TARGETS = {"memory": 1.0, "first-play": 1 / 5, "clip-bytes": 1 / 2, "calls": None}  # those have their own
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

    def measure(self, name: str, figures: Iterable[Figure]) -> None:
        with self.attempting(name):
            for figure in figures:
                self.figures.append(figure)
                print(report.text_row(report.cells(figure)) + f"\n    {figure.note}" * bool(figure.note), flush=True)

    def compare(self, source: str, names: list[str], rounds: int) -> None:
        """Hold this checkout against the build in a folder or a commit."""
        with builds.installed(source) as theirs, builds.installed(str(CHECKOUT)) as ours:
            if "startup" in names:  # first, while the kernel caches are empty
                self.measure("startup", _cold_starts(ours, theirs))
            else:  # or else the first round would compile, and hold on to the compiler's memory
                for build in (ours, theirs):
                    with self.attempting(f"compiling {build.name}"):
                        build.run(startup.cold_start)
            for name in filter(COMPARED.__contains__, names):
                target = OTHER_TARGETS.get(name, TIME_TARGET)
                self.measure(name, builds.compare(COMPARED[name], ours, theirs, rounds=rounds, target=target))


def _cold_starts(ours: builds.Build, theirs: builds.Build) -> Iterator[Figure]:
    """Ours against the budget, which is the target, and against theirs."""
    (our_start,) = ours.run(startup.cold_start)
    yield our_start
    (their_start,) = theirs.run(startup.cold_start)
    yield Figure(our_start.workload, our_start.ours, theirs.name, their_start.ours, note=their_start.note)


def main() -> int:
    every = BENCHMARKS | COMPARED
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=every, metavar="NAME", help=", ".join(every))
    parser.add_argument("--chart", type=Path, metavar="FILE", help=f"draw the chart here; a whole run draws {CHART}")
    parser.add_argument("--markdown", type=Path, metavar="FILE", help="write the table here too")
    parser.add_argument("--against", metavar="DIR_OR_COMMIT", help="compare with another build; 0.1 is 5ad68a4")
    parser.add_argument("--rounds", type=int, default=2, metavar="N", help="processes a build and workload (default 2)")
    options = parser.parse_args()
    known = ["startup", *COMPARED] if options.against else [*BENCHMARKS]
    names = [*dict.fromkeys(options.only or known)]
    if not set(names) <= set(known):
        parser.error(f"{'with' if options.against else 'without'} --against, choose from: {', '.join(known)}")
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    if options.against and options.chart:
        parser.error("--against draws no chart")
    run = Run()

    print(report.machine(), report.text_row(report.HEADINGS), sep="\n\n", flush=True)
    if options.against:
        run.compare(options.against, names, options.rounds)
    else:
        for name in names:
            run.measure(name, in_new_process(BENCHMARKS[name]))
    if options.markdown:
        with run.attempting("the Markdown table"):
            options.markdown.parent.mkdir(parents=True, exist_ok=True)
            options.markdown.write_text(report.markdown(run.figures, run.remarks), encoding="utf-8")
    if options.chart or not (options.only or options.against):
        with run.attempting("the chart"):
            chart.draw(run.figures, options.chart or CHECKOUT / CHART)

    verdicts = [figure.missed for figure in run.figures if figure.target is not None]
    print(f"\n{verdicts.count(False)} of {len(verdicts)} targets met", *run.remarks, sep="\n")
    return int(run.failed or any(verdicts))


if __name__ == "__main__":
    sys.exit(main())
