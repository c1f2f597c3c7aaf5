import re
import runpy
import sys

import pytest
from PIL import Image
from support.mixamo import mixamo_glb
from support.shared import CHECKOUT, missing

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
EXTRAS = {"moderngl", "pygame", "matplotlib"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_code_runs_and_its_links_lead_somewhere(page, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    links = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []

    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for block in re.finditer(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        code = "\n" * text.count("\n", 0, block.start(1)) + block[1]  # so that a traceback gives the page's line
        try:
            exec(compile(code, page, "exec"), namespace)
        except ModuleNotFoundError as error:
            if error.name not in EXTRAS:
                raise
            missing(f"{page.name} needs {error.name}")


def test_links_to_sections_lead_to_headings():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = [
        f"{page.name}: {file}#{anchor}"
        for page in PAGES
        for file, anchor in re.findall(r"\]\(([\w./-]*)#([^)]+)\)", page.read_text(encoding="utf-8"))
        if anchor not in anchors(page.parent / file if file else page)
    ]
    assert broken == []


@pytest.mark.parametrize("other_model", [False, True])
def test_the_character_example_climbs_its_slope(other_model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mixamo.glb").write_bytes(mixamo_glb())
    monkeypatch.setattr(sys, "argv", ["character.py", *["mixamo.glb"] * other_model])
    runpy.run_path(CHECKOUT / "examples/character.py", run_name="__main__")
    assert float(re.search(r"Climbed ([\d.]+) m", capsys.readouterr().out)[1]) > 1
    with Image.open("character.gif") as film:
        assert film.n_frames == 100
