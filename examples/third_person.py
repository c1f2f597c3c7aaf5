"""A small arena game: one hero, some stairs and a hundred goblins. Its parts are in the folder `arena`.

    pip install ".[viewer]"
    python examples/third_person.py
    python examples/third_person.py --autoplay

WASD or the arrows walk, Shift runs, J attacks, Space jumps, and a drag turns the camera. Press J three times for a
combo. Esc opens the menu, in which the arrows choose and Enter confirms.
"""

import argparse
import itertools
from pathlib import Path

from arena.autoplay import autoplay
from arena.game import STEP, Controls, Game
from arena.gif import GIF_FRAME_TIME, write_gif


def play_in_window(game: Game, options: argparse.Namespace) -> None:
    from arena.window import Window  # only this needs pygame and moderngl

    window = Window(game)
    script = autoplay(game) if options.autoplay else None
    fixed_frame_time = GIF_FRAME_TIME if options.gif else 1 / 60 if options.frames else None
    controls = Controls()
    pictures = []
    unplayed = 0.0
    for frame in itertools.count(1):
        window.read_keys(controls)
        unplayed += fixed_frame_time or window.wait_for_frame()
        while unplayed >= STEP and game.running:
            game.step(next(script) if script else controls)
            controls.presses.clear()
            unplayed -= STEP
        window.draw()
        if options.gif:
            pictures.append(window.picture())
        if frame == options.frames or not game.running:
            break
        window.show()
    if options.screenshot:
        window.picture().save(options.screenshot)
    if options.gif:
        write_gif(options.gif, pictures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--autoplay", action="store_true", help="let the game play itself")
    parser.add_argument("--headless", action="store_true", help="autoplay as fast as it goes, with no window")
    parser.add_argument("--save-file", type=Path, default="arena-save.json", help="that the menu saves to and loads")
    parser.add_argument("--frames", type=int, help="stop after this many frames")
    parser.add_argument("--screenshot", type=Path, help="save the last frame to this file")
    parser.add_argument("--gif", type=Path, help="record every frame to this file")
    options = parser.parse_args()
    if options.headless and (options.frames or options.screenshot or options.gif):
        parser.error("--headless draws no frames")

    game = Game(options.save_file)
    if options.headless:
        for controls in autoplay(game):
            game.step(controls)
    else:
        play_in_window(game, options)
    print(f"{game.enemies.living.sum()} goblins are left, and the hero has {game.hero.health} health")


if __name__ == "__main__":
    main()
