"""Club lights: one looping curve, projected onto every entity of a class. It is built in code, and again from JSON."""

from dataclasses import dataclass

import esper

import gambol

WHITE = gambol.Color("#FFFFFF")

CURVE_JSON = """
{
  "Title": "Club lights",
  "Keyframes": [
    {"Title": "Red", "Time": 0, "Values": [{"Name": "Color", "ColorValue": [255, 0, 0, 255], "Easing": 4}]},
    {"Title": "Blue", "Time": 1, "Values": [{"Name": "Color", "ColorValue": [0, 0, 255, 255], "Easing": 4}]},
    {"Title": "Red again", "Time": 2, "Values": [{"Name": "Color", "ColorValue": [255, 0, 0, 255], "Easing": 4}]}
  ]
}
"""


@dataclass
class Light:
    color: gambol.Color = WHITE


def curve_in_code() -> gambol.Curve:
    curve = gambol.Curve("Club lights")
    for time, color in enumerate(["#FF0000", "#0000FF", "#FF0000"]):
        curve.keyframe(time).value("Color", gambol.Color(color), easing="Smooth")
    return curve


def play(curve: gambol.Curve, world: str) -> None:
    esper.switch_world(world)
    gambol.install()
    lights = []
    for x, z in [(-1, 1), (-1, -1), (1, 1), (1, -1)]:
        lights.append(Light())
        classes = ["AnimateMe"] if x == z else []
        esper.create_entity(lights[-1], gambol.Transform((x, 1, z)), gambol.Identity(classes=classes))
    # This one has no colour, so it gets the value in a Properties component. "Light.AnimateMe" would leave it out.
    sign = esper.create_entity(gambol.Identity("Sign", classes=["AnimateMe"]))

    player = gambol.CurvePlayer(curve, selector=".AnimateMe", loop=True)
    esper.create_entity(player)
    player.run()

    print(f"{world}:")
    for _ in range(10):
        esper.process(0.25)
        loose = esper.component_for_entity(sign, gambol.Properties)
        print(f"  {player.time:.2f} s  lights", *(light.color.hex for light in lights), " sign", loose["Color"].hex)


if __name__ == "__main__":
    play(curve_in_code(), "In code")
    play(gambol.Curve.from_json(CURVE_JSON), "From JSON")
