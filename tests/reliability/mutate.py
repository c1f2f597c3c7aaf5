"""Damage every kind of input at random, load it and play it. Each case must play, or get one of Gambol's errors.

    NUMBA_BOUNDSCHECK=1 python tests/reliability/mutate.py --cases 100000 --models ../shared/conformance/models

A case depends on its number alone, so `--first N --cases 1`, with the same `--models`, repeats a fault.
Cases run in a forked child, under caps on memory and processor time, and a new child takes over after a crash.
"""

import argparse
import logging
import multiprocessing
import os
import resource
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support.mutation import cases, models

import gambol
from gambol.testing import fresh_world

SECONDS_A_CASE = 5  # of processor time
SECONDS_IDLE = 120  # by the clock, for a case that waits for ever
MEMORY_CAP = 512 * 2**20  # on top of what the process has before the first case
DECODED_BYTES = 32 * 2**20  # low, so that a case which takes memory that no limit counts meets the cap
CASES_A_CHILD = 2000


def reader_of(number):
    return cases.READERS[number % len(cases.READERS)]


def run_case(number, root):
    """Returns "played", "refused" or what went wrong, and the details of that."""
    with warnings.catch_warnings(record=True) as warned, fresh_world(asset_root=root, threads=1):
        warnings.simplefilter("always")
        try:
            reader_of(number)(Random(number))
            outcome = "played"
        except gambol.GambolError:
            outcome = "refused"
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            frame = traceback.extract_tb(error.__traceback__)[-1]
            details = "".join(traceback.format_exception(error, limit=-6))
            return f"{type(error).__name__} at {frame.filename}:{frame.lineno}", details[-3000:]
    if warned:
        return f"{warned[0].category.__name__} at {warned[0].filename}:{warned[0].lineno}", str(warned[0].message)
    return outcome, ""


def run_child(numbers, root, results):
    if (sizes := Path("/proc/self/statm")).exists():
        cap = int(sizes.read_text().split()[0]) * resource.getpagesize() + MEMORY_CAP
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for number in numbers:
        signal.setitimer(signal.ITIMER_PROF, SECONDS_A_CASE)  # unhandled, the signal ends even a kernel that spins
        signal.alarm(SECONDS_IDLE)
        began = time.process_time()
        results.send((*run_case(number, root), time.process_time() - began))


def outcomes(numbers, root):
    """(number, outcome, details, seconds) for each case."""
    context = multiprocessing.get_context("fork")
    while numbers:
        batch, (receiver, sender) = numbers[:CASES_A_CHILD], context.Pipe(duplex=False)
        child = context.Process(target=run_child, args=(batch, root, sender), daemon=True)
        child.start()
        sender.close()
        for number in batch:
            numbers = numbers[1:]
            try:
                yield number, *receiver.recv()
            except EOFError:
                child.join()
                hung = -child.exitcode in (signal.SIGPROF, signal.SIGALRM)
                yield number, "hang" if hung else f"crash with status {child.exitcode}", "", 0.0
                break
        child.join()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cases", type=int, default=2000)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--reader", choices=sorted({each.__name__ for each in cases.READERS}), help="skip the others")
    parser.add_argument("--models", type=Path, help="a folder of real models to damage too")
    options = parser.parse_args()

    real = list(models.found_in(options.models)) if options.models else []
    built = models.built()
    cases.MODELS += built * (1 + 2 * len(real) // len(built)) + real
    gambol.limits.decoded_bytes, gambol.limits.events_per_tick = DECODED_BYTES, 1000
    gambol.warmup()
    logging.disable()
    numbers = range(options.first, options.first + options.cases)
    if options.reader:
        numbers = [number for number in numbers if reader_of(number).__name__ == options.reader]

    counts, faults, slowest = Counter(), Counter(), (0.0, 0)
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "assets")
        root.mkdir()
        (root / "Hero.glb").write_bytes(cases.hero_glb())
        os.utime(root / "Hero.glb", (0, 0))  # a file that has only just been written is read again on each use
        for number, outcome, details, seconds in outcomes(numbers, root):
            reader, sound = reader_of(number).__name__, outcome in ("played", "refused")
            counts[reader, outcome if sound else "faults"] += 1
            slowest = max(slowest, (seconds, number))
            if counts.total() % 10_000 == 0:
                print(f"{counts.total()} cases so far", flush=True)
            if not sound:
                faults[reader, outcome] += 1
                if faults[reader, outcome] == 1 or not details:
                    print(
                        f"case {number}, {reader}: {outcome}\n{details}".encode(errors="replace").decode(), flush=True
                    )

    for reader in sorted({reader for reader, _ in counts}):
        print(f"{reader}: " + ", ".join(f"{counts[reader, each]} {each}" for each in ("played", "refused", "faults")))
    for (reader, outcome), count in faults.most_common():
        print(f"{count} times in {reader}: {outcome}")
    print(f"{counts.total()} cases, {faults.total()} faults; the slowest, case {slowest[1]}, took {slowest[0]:.2f} s")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
