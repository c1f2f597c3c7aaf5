import pytest
from support.processes import run


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    """A folder that `gambol compile` filled. Its objects stay in the kernel cache, so later builds only link."""
    folder = tmp_path_factory.mktemp("libraries") / "new folder"
    run("-m", "gambol", "compile", "-o", folder)
    return folder


@pytest.fixture(scope="session")
def expected():
    """The state, the checksum and the height that game.py prints when it compiles its own kernels."""
    return run(__file__.replace("conftest", "game"))[0].splitlines()[0].split()
