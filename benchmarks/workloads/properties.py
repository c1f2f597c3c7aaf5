"""Tweens and curves: the measurements of tweens.py."""

from collections.abc import Iterator

import tweens
from harness.figures import Figure, Skipped

COUNT = 10_000
RUNS = 3


def tween_costs() -> Iterator[Figure]:
    runs = [tweens.measure(COUNT) for _ in range(RUNS)]  # within a run GSAP follows us, so several interleave the two
    for run in runs:
        run["start_among_few"] = run["start"] / run["start_growth"]
        run["turnover_among_few"] = run["turnover"] / run["turnover_growth"]
    best = {name: min(run[name] for run in runs) for name, value in runs[0].items() if value is not None}
    targets = tweens.TARGETS
    bare = ("a bare setattr", best["bare_setattr"])
    assert best["python_calls_per_match"] <= targets["python_calls_per_match"], "a curve runs Python for each match"

    each = f"each of {COUNT:,}"
    yield Figure(f"Attribute tweens, {each}", best["attribute_tween"], *bare, target=targets["attribute_to_setattr"])
    yield Figure(f"One curve on Transforms, {each}", best["projected_match"], *bare, note="no Python call for each")
    few = ("among 100", best["start_among_few"])
    yield Figure(f"Starting a tween among {COUNT:,}", best["start"], *few, target=targets["start_growth"])
    few = ("among 100", best["turnover_among_few"])
    yield Figure(f"Replacing a match among {COUNT:,}", best["turnover"], *few, target=targets["turnover_growth"])
    if "gsap_tween" not in best:
        raise Skipped("for GSAP, install Node.js, and run `npm install --prefix benchmarks/peers`")
    gsap = ("GSAP", best["gsap_tween"])
    yield Figure(f"Transform tweens, {each}", best["transform_tween"], *gsap, target=targets["transform_to_gsap"])
