"""What there is to draw."""

from ... import Instances, Runtime
from ...engine.data.model import Model
from ...engine.errors import ArgumentError


def gather(runtime: Runtime, only: Model | None = None) -> dict[Model, Instances]:
    """The enabled characters of each model that has any, or of one model."""
    if not isinstance(runtime, Runtime):
        raise ArgumentError(f"draw takes the runtime that gambol.install() returns, not {runtime!r:.80}")
    crowds = [(model, runtime.instances(model)) for model in (runtime.models if only is None else [only])]
    return {model: instances for model, instances in crowds if len(instances.entities)}
