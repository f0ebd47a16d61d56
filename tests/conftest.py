import os

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from rbtui.flows.workspace import Workspace, models_folder

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Tests that need real models find them here. All others see an empty model folder.
os.environ.setdefault("RBTUI_TEST_MODELS", str(models_folder()))


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Keeps every test away from the developer's workspace, models and settings."""
    monkeypatch.setenv("RBTUI_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("RBTUI_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("RBTUI_AUTHOR", "tester")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "xdg-config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "xdg-data"))
    for variable in ("RBTUI_OFFLINE", "RBTUI_ENCODER_PRECISION", "NO_COLOR"):
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture
def workspace(isolated):
    with Workspace() as opened:
        yield opened


@pytest.fixture
def rbtui(isolated):
    """Runs a command in this process on the `workspace` fixture's folder, and checks its exit."""
    from rbtui.cli.main import cli

    def run(*args, code=0, input=None):
        result = CliRunner().invoke(cli, list(map(str, args)), input=input, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run
