import runpy
import sys

from support.display import pixels, require_modules, sample_parts
from support.shared import CHECKOUT

from gambol.testing import fresh_world


def test_it_bakes_its_hero_stands_still_under_its_menu_and_collects_every_coin(tmp_path, monkeypatch, capsys):
    require_modules("pygame")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")

    def played(frames):
        monkeypatch.setattr(sys, "argv", ["platformer.py", "--frames", str(frames), "--picture", "last.png"])
        with fresh_world():
            runpy.run_path(str(CHECKOUT / "examples/platformer.py"), run_name="__main__")
        *level, menu = capsys.readouterr().out.splitlines()[-3:]
        return level, menu

    level, opening = played(62)
    assert played(110) == (level, "Menu: at 110, Color(20, 23, 43, 140)") and "at 110" not in opening
    level, menu = played(290)
    assert level[0].startswith("Level: 0 coins left, Idle") and menu == "Menu: at -130, Color(20, 23, 43, 0)"
    jumper, boots = sample_parts(pixels("last.png")[250:320, 540:590])
    assert jumper.sum() > 50 and boots[-4:].sum() > 10  # on the ground
