"""Counting what Python does, which unlike timing it gives the same answer on every run."""

import gc
import sys


def calls_made_by(work):
    calls = []
    gc.disable()  # a collection would add the finalisers of earlier tests' garbage
    sys.setprofile(lambda *_: calls.append(None))
    try:
        work()
    finally:
        sys.setprofile(None)
        gc.enable()
    return len(calls)
