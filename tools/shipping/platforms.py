"""The libraries that each platform gets."""

from typing import NamedTuple

from ...engine.errors import GambolError
from ...engine.native.targets import Target


class Platform(NamedTuple):
    triple: str  # LLVM's name for it
    zig_target: str
    suffix: str  # of a shared library


class Variant(NamedTuple):
    """One library of a platform."""

    file: str
    target: Target
    needs: list[str]  # features of the processor, by numpy's names


# Windows gets MinGW's conventions, which both of its linkers share. No C++ or C library type crosses a kernel's edge.
_PLATFORMS = {
    "linux-x86_64": Platform("x86_64-unknown-linux-gnu", "x86_64-linux-gnu.2.17", ".so"),
    "linux-aarch64": Platform("aarch64-unknown-linux-gnu", "aarch64-linux-gnu.2.17", ".so"),
    "win32-x86_64": Platform("x86_64-w64-windows-gnu", "x86_64-windows-gnu", ".dll"),
    "win32-aarch64": Platform("aarch64-w64-windows-gnu", "aarch64-windows-gnu", ".dll"),
    "darwin-x86_64": Platform("x86_64-apple-macosx11.0", "x86_64-macos.11.0", ".dylib"),
    "darwin-aarch64": Platform("arm64-apple-macosx11.0", "aarch64-macos.11.0", ".dylib"),
}
# Of x86-64-v3, only what the loader checks for: a virtual machine may offer AVX2 without the rest.
_UNCHECKED_FEATURES = "-bmi,-bmi2,-f16c,-lzcnt,-movbe"


def platform_named(name: str) -> Platform:
    if name not in _PLATFORMS:
        raise GambolError(f"Gambol cannot compile libraries for {name}, only for {', '.join(_PLATFORMS)}")
    return _PLATFORMS[name]


def variants_of(platform: Platform) -> list[Variant]:
    """The fastest first."""

    def variant(name: str, cpu: str, features: str, needs: list[str]) -> Variant:
        return Variant(f"gambol-{name}{platform.suffix}", Target(name, platform.triple, cpu, features), needs)

    if not platform.triple.startswith("x86_64"):
        return [variant("baseline", "generic", "", [])]
    return [variant("avx2", "x86-64-v3", _UNCHECKED_FEATURES, ["AVX2", "FMA3"]), variant("baseline", "x86-64", "", [])]
