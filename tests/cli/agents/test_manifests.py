"""Manifests as vendors publish them: a private image, its pull token, and an egress list."""

import json

import pytest

from rbtui.agents.masking import Secrets
from rbtui.agents.spec import AgentSpec
from rbtui.core.errors import RbtuiError
from rbtui.flows.agents.registration import find_registered
from rbtui.store.agents import AgentStore
from tests.support.agents import add_prs
from tests.support.reports import write

TOKEN = "ghp_" + "k9Xw2Lq7Zr4Tb8Nv3Hy6" * 2
MANIFEST = {
    "name": "acme",
    "image": "registry.example/acme/bot@sha256:" + "0" * 64,
    "image_visibility": "private",
    "secrets": {"env": ["ACME_KEY", "GHCR_PULL_TOKEN"], "files": ["/run/acme/login.json"]},
    "model_api_url": "https://models.example/v1",
    "egress": ["docs.example", "login.example", "models.example"],
}


@pytest.fixture
def take(rbtui, tmp_path):
    def run(*options, **changes):
        file = write(tmp_path / "acme.json", MANIFEST | changes)
        return " ".join(rbtui("agent", "import", file, *options).output.split())

    return run


def listed(rbtui):
    [agent] = json.loads(rbtui("agent", "list", "--json").stdout)
    return [g for g in agent["grants"] if g.startswith("host")], agent["withheld_hosts"]


def test_it_says_what_the_agent_needs(take, monkeypatch):
    monkeypatch.setenv("RBTUI_OFFLINE", "1")
    said = take()
    for need in (
        "A login to the registry",
        "- ACME_KEY, exported",
        "--secret-file /run/acme/login.json=FILE",
        "2 hosts from its egress list",
        "forbids reaching models.example",
    ):
        assert need in said


def test_the_pull_token_is_not_asked_for_stored_or_passed(take, workspace, monkeypatch):
    monkeypatch.setenv("ACME_KEY", "some-value")
    for _ in range(2):
        take(secrets={"env": ["ACME_KEY", "GHCR_PULL_TOKEN"]})
        spec = find_registered(workspace, "acme").spec
        assert Secrets(spec).variables == {"ACME_KEY": "some-value"}
        monkeypatch.setenv("GHCR_PULL_TOKEN", TOKEN)
    stored = json.dumps(AgentStore(workspace.store).all())
    assert "GHCR" not in stored and TOKEN not in stored


def test_nor_does_an_earlier_import_or_a_flag_pass_it():
    earlier = {"address": "acme", "image": "a/b", "secrets": ["GHCR_PULL_TOKEN"]}
    assert AgentSpec.from_json(earlier).secrets == ()
    with pytest.raises(RbtuiError, match="never passed"):
        AgentSpec("acme", image="a/b", secrets=("GHCR_PULL_TOKEN",))


def test_only_the_user_grants_a_host(take, rbtui):
    take()
    rbtui("agent", "confirm", "acme")
    assert listed(rbtui) == ([], ["docs.example", "login.example"])
    assert "Withheld host docs.example" in rbtui("agent", "show", "acme").stdout
    take("--allow-host", "login.example")
    assert listed(rbtui) == (["host login.example"], ["docs.example"])
    assert "egress list" not in take("--allow-egress")
    assert listed(rbtui) == (["host docs.example", "host login.example"], [])


def test_offline_its_egress_list_does_not_stop_a_run(take, rbtui, workspace, tmp_path, monkeypatch):
    add_prs(workspace, tmp_path)
    monkeypatch.setenv("RBTUI_OFFLINE", "1")
    take(model_api_url=None, secrets={"env": ["GHCR_PULL_TOKEN"]})
    rbtui("agent", "confirm", "acme")
    monkeypatch.setenv("PATH", "")  # so that it gets no further than the search for an engine
    assert "podman" in rbtui("run", "acme", code=1).stderr
