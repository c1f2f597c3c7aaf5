"""The game without its window: the world, a step of it, the pause, and saving and loading."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import esper
from pyglm import glm

import gambol

from . import level
from .enemies import REACH, Enemies
from .hero import Hero
from .menu import ITEMS, Menu

STEP = 1 / 120  # short enough that no display shows the steps, so nothing needs interpolating


@dataclass
class Controls:
    """What the player, or the autoplay, asks for in one step."""

    velocity: glm.vec3 = field(default_factory=glm.vec3)
    presses: list[str] = field(default_factory=list)  # of attack, jump, pause, up, down and confirm


class Game:
    """Everything is spawned once. Loading, and so restarting, only changes its state."""

    def __init__(self, save_file: Path) -> None:
        self.running = True
        self.runtime = gambol.install()
        self.menu = Menu()
        self._save_file = save_file
        gambol.spawn(level.model(), skinning="palette")
        feet = gambol.FootPlant(level.ground)  # shared, so one call of `ground` a tick serves everyone
        self.enemies = Enemies(self.runtime, feet)
        self.hero = Hero(self.enemies, feet)
        self.enemies.target = self.hero.transform
        esper.process(0)
        self._beginning = self._state()

    def step(self, controls: Controls) -> None:
        """Advance by STEP."""
        self.hero.wanted_velocity = controls.velocity
        for press in controls.presses:
            if press == "pause":
                self._toggle_pause()
            elif self.menu.is_open:
                self._press_in_menu(press)
            elif press == "attack":
                self.hero.animator.trigger("Attack", hold=0.4)  # an early press waits for the Cancel window
            elif press == "jump":
                self.hero.animator.trigger("Jump")
        esper.process(STEP)
        for event in self.runtime.events:
            if event.name == "Strike":
                club = esper.component_for_entity(event.entity, gambol.Transform).position
                if glm.distance(club, self.hero.transform.position) < REACH:
                    self.hero.take_blow()

    def _toggle_pause(self) -> None:
        self.menu.toggle()
        self.runtime.time_scale = 0 if self.menu.is_open else 1

    def _press_in_menu(self, press: str) -> None:
        if press in ("up", "down"):
            self.menu.move(1 if press == "down" else -1)
        elif press == "confirm":
            match ITEMS[self.menu.selected]:
                case "Resume":
                    self._toggle_pause()
                case "Save":
                    self._save()
                case "Load":
                    self._load()
                case "Restart":
                    self._resume_from(self._beginning)
                case "Quit":
                    self.running = False

    def _save(self) -> None:
        try:
            self._save_file.write_text(json.dumps(self._state()), encoding="utf-8")
        except OSError as error:
            self.menu.say(f"Could not save: {error}")
        else:
            self.menu.say("Saved")
            self._toggle_pause()

    def _load(self) -> None:
        try:
            self._resume_from(json.loads(self._save_file.read_bytes()))
        except FileNotFoundError:
            self.menu.say("Nothing is saved yet")
        except (OSError, ValueError, KeyError, TypeError, gambol.AssetError) as error:
            self.menu.say(f"Could not load: {error}")
        else:
            self.menu.say("Loaded")

    def _state(self) -> dict[str, Any]:
        return {"animation": self.runtime.save(), "enemies": self.enemies.save()}

    def _resume_from(self, state: dict[str, Any]) -> None:
        self.runtime.load(state["animation"])
        self.enemies.load(state["enemies"])
        self._toggle_pause()
