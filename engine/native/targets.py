"""The processors that kernels are compiled for."""

from typing import NamedTuple


class Target(NamedTuple):
    """A kind of processor under one system, in LLVM's words."""

    name: str
    triple: str = ""
    cpu: str = ""
    features: str = ""


HOST = Target("host")  # this very process, as numba's settings describe it
