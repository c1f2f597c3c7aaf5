"""The definitions of intrinsics, by the names that `callables.intrinsic` gives."""

from collections.abc import Callable

# A typer, which maps argument types to a signature or None, and `emit(context, builder, signature, arguments)`.
Definition = tuple[Callable[..., object], Callable[..., object]]
_Definer = Callable[..., Definition]

DEFINERS: dict[str, _Definer] = {}


def defines(name: str) -> Callable[[_Definer], _Definer]:
    """Register a function that makes an intrinsic's definition from its parameters."""
    return lambda definer: DEFINERS.setdefault(name, definer)
