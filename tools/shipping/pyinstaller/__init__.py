"""PyInstaller's hooks for Gambol, which it finds through an entry point."""

from pathlib import Path

from ....assets.sample import BUNDLED_GLB, sample_glb
from ....engine.native.libraries import BUNDLE

_PACKAGE = Path(__file__).parents[3]


def hook_folders() -> list[str]:
    return [str(Path(__file__).parent)]


def files_to_bundle(folder: str) -> dict[str, str]:
    """Make what a player would otherwise wait for. Returns each file, with its folder in the frozen program."""
    from ..building import build_libraries

    places = dict.fromkeys(build_libraries(Path(folder)), BUNDLE)
    sample = Path(folder, BUNDLED_GLB.name)
    sample.write_bytes(sample_glb())
    places[sample] = BUNDLED_GLB.parent
    return {str(file): str("gambol" / place.relative_to(_PACKAGE)) for file, place in places.items()}
