import pytest

from rbtui.flows.judges.chat import ChatChange, changed_settings, require_chat
from rbtui.judge.backends.server import connection, pool


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(pool, "RETRY_PAUSES", (0.01, 0.01))
    monkeypatch.setattr(connection, "LOADING_PAUSE", 0.02)


@pytest.fixture
def notices(workspace):
    said = []
    workspace.notify = said.append
    return said


@pytest.fixture
def use(workspace, notices):
    """The model that `models use` would choose on these servers."""

    def chosen(*servers, **options):
        settings = changed_settings(workspace, ChatChange(servers=servers, **options))
        return require_chat(workspace, settings)

    return chosen
