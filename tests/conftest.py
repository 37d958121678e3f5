from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of public cohorts and reference answers, which is not part of the project."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the reference data in ../shared is absent")
    return folder
