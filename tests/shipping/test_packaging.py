import re
import tomllib

from support.shared import CHECKOUT

PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def test_compressed_is_both_decoders():
    extras = PROJECT["optional-dependencies"]
    assert extras["compressed"] == extras["draco"] + extras["meshopt"]


def test_nothing_says_to_install_gambol_by_name():
    """It is on no package index, so that name would find nothing, or a stranger's package."""
    folders = "assets", "benchmarks", "components", "docs", "engine", "examples", "systems", "tools"
    files = [path for folder in folders for path in CHECKOUT.glob(f"{folder}/**/*") if path.suffix in (".py", ".md")]
    files += CHECKOUT / "README.md", CHECKOUT / "pyproject.toml"
    by_name = re.compile(r"gambol\[|(pip install|uv add|poetry add)( [\w-]+)* [\"']?gambol\b", re.IGNORECASE)
    ours = [path for path in files if "node_modules" not in path.parts]
    assert [path for path in ours if by_name.search(path.read_text(encoding="utf-8"))] == []
