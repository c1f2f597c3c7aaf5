"""`gambol plot`."""

from pathlib import Path
from typing import Annotated

import typer

from ..arguments import AssetRoot
from ..terminal import plain


def command(
    subjects: Annotated[
        list[str], typer.Argument(metavar="SUBJECT...", help="A curve file, a model, or the names of easings.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="A .png, .svg or .pdf; by default SUBJECT.png."),
    ] = None,
    clip: Annotated[str | None, typer.Option(metavar="NAME", help="A model's clip, by name or number.")] = None,
    node: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Draw only this node's channels; may be given many times.")
    ] = None,
    root: AssetRoot = Path(),
) -> None:
    """Draw a curve file, some easings or a clip's channels.

    It needs the [plot] extra. An easing is a name, or a spring as Spring(DAMPING,PERIOD).

    Examples:
      gambol plot lights.json
      gambol plot BackOut BounceOut "Spring(0.3,0.4)" -o easings.svg
      gambol plot Fox.glb --clip Run --node b_Head_05
    """
    from ..plotting.charts import chart_of
    from ..plotting.drawing import save_chart

    chart = chart_of(subjects, clip=clip, nodes=node or (), root=root)
    output = output or Path(f"{chart.stem}.png")
    save_chart(chart, output)
    print(plain(f"Wrote {output}"))
