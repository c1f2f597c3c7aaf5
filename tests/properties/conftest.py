import pytest

import gambol


@pytest.fixture(autouse=True)
def runtime(_own_world):
    return gambol.install()
