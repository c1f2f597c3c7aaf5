"""Measures every speed and memory target as a ratio within one run. Exits with 1 if one is missed."""

import argparse
import sys
from pathlib import Path

from harness import report
from harness.figures import Figure, Skipped
from workloads import crowds, features

BENCHMARKS = {
    "crossfade": crowds.crossfade,
    "crossfade-10000": crowds.crossfade_10000,
    "skinning": crowds.skinning,
    "controller": features.controller,
    "set": features.set_parameter,
    "full": features.full_character,
    "spawning": crowds.spawning,
    "snapshots": crowds.snapshots,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--markdown", type=Path, metavar="FILE", help="write the table here too")
    options = parser.parse_args()

    figures: list[Figure] = []
    skipped: list[str] = []
    print(report.machine(), report.text_row(report.HEADINGS), sep="\n\n", flush=True)
    for name in options.only or BENCHMARKS:
        try:
            for figure in BENCHMARKS[name]():
                figures.append(figure)
                print(report.text_row(report.cells(figure)), flush=True)
                if figure.note:
                    print(f"    {figure.note}", flush=True)
        except Skipped as reason:
            skipped.append(f"Skipped {name}: {reason}.")
            print(skipped[-1], flush=True)
    if options.markdown:
        options.markdown.write_text(report.markdown(figures, skipped), encoding="utf-8")
    return int(any(figure.missed for figure in figures))


if __name__ == "__main__":
    sys.exit(main())
