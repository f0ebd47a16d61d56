import pytest

from tests.support.fixing import ScannedRepo


@pytest.fixture
def checkout(workspace, tmp_path):
    return lambda files: ScannedRepo(workspace, tmp_path / "app", files)
