import runpy
import sys

import pytest
from support.props import box, tick
from support.shared import CHECKOUT, missing

import gambol
from gambol import Tween


@pytest.fixture
def pygame():
    try:
        import pygame
    except ImportError:
        missing("pygame-ce, of the viewer extra, is not installed")
    return pygame


def test_pygames_values_keep_their_types(pygame):
    sprite = box(at=pygame.Vector2(), rect=pygame.Rect(0, 0, 10, 10), area=pygame.FRect(), tint=pygame.Color("red"))
    goals = {"at": (1, 3), "rect": (3, 0, 10, 30), "area": pygame.Rect(1, 1, 1, 1), "tint": "#0000FF"}
    for name, goal in goals.items():
        Tween.to(sprite, name, goal, 1)
    tick(0.25)
    expected = [
        pygame.Vector2(0.25, 0.75),
        pygame.Rect(1, 0, 10, 15),
        pygame.FRect([0.25] * 4),
        pygame.Color(191, 0, 64),
    ]
    assert [(type(value), value) for value in vars(sprite).values()] == [(type(value), value) for value in expected]


def test_parts_of_pygames_values_change_in_place(pygame):
    at, rect, tint = pygame.Vector2(), pygame.Rect(0, 0, 10, 10), pygame.Color("black")
    sprite = box(rect=rect, tint=tint)
    Tween.to(at, "x", 1, 1)
    Tween.to(sprite, "rect.center", (8, 45), 1)
    Tween.to(rect, "height", 10, 1)
    Tween.to(sprite, "tint[a]", 0, 1)
    gambol.spring(tint, "r", 255, damping=0.2, period=0.5)
    tick(0.25)
    assert (at.x, rect.center, tint.r, tint.a) == (0.25, (6, 15), 255, 191) and sprite.rect is rect


def test_a_rects_names_overlap_by_axis_however_it_is_reached(pygame):
    sprite = box(rect=pygame.Rect(0, 0, 10, 10))
    left, top = Tween.to(sprite, "rect.left", 5, 1), Tween.to(sprite, "rect.top", 5, 1)
    Tween.to(sprite.rect, "centerx", 9, 1)
    assert (left.cancelled, top.cancelled) == (True, False)


def test_the_menu_example_settles_on_the_chosen_button(pygame, monkeypatch, capsys):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr(sys, "argv", ["menu_2d.py", "--frames", "79"])
    runpy.run_path(str(CHECKOUT / "examples/menu_2d.py"), run_name="__main__")
    assert "Options: Rect(140, 168, 230, 46), Color(228, 87, 46, 255), cursor at 191" in capsys.readouterr().out


def test_the_club_lights_are_the_same_from_code_and_from_json(capsys):
    runpy.run_path(str(CHECKOUT / "examples/club_lights.py"), run_name="__main__")
    in_code, from_json = capsys.readouterr().out.removeprefix("In code:").split("From JSON:")
    assert in_code == from_json and "1.00 s  lights #FFFFFF #0000FF #0000FF #FFFFFF  sign #0000FF" in in_code
