"""Definitions: as typed, as stored, and from manifests."""

import json
import sys

import pytest

from rbtui.agents.command_line import fill_variables
from rbtui.agents.manifest import manifest_spec
from rbtui.agents.sandbox.relay import Relay
from rbtui.agents.spec import AgentSpec
from rbtui.core.errors import RbtuiError
from rbtui.flows.agents.registration import command_spec

MANIFEST = {
    "name": "acme-bot",
    "display_name": "Acme",
    "image": "registry.example/acme/bot@sha256:" + "0" * 64,
    "contacts": ["acme"],
    "model_api_url": "https://models.example/v1",
    "egress": ["login.example"],
    "configuration": [{"key": "max-tokens", "value": "9", "display_value": "nine"}],
    "secrets": {"env": ["API_KEY"], "files": ["/run/key.json"]},
    "pr_timeout_seconds": 120,
}


def test_a_manifest_gives_its_grants_and_survives_storing():
    spec = manifest_spec(MANIFEST, "bot.json")
    assert (spec.address, spec.kind, spec.timeout_seconds) == ("acme-bot", "image", 120)
    assert spec.config_variables == {"RB_CONFIG_MAX_TOKENS": "9"}
    assert spec.grants == [
        "endpoint https://models.example/v1",
        "secret API_KEY",
        "secret file /run/key.json",
    ]
    assert spec.withheld_hosts == ["login.example"]
    assert AgentSpec.from_json(json.loads(json.dumps(spec.to_json()))) == spec


@pytest.mark.parametrize(
    "change",
    [
        {"image": None},
        {"image": "--privileged"},
        {"name": 3},
        {"egress": "login.example"},
        {"egress": ["https://login.example/"]},
        {"configuration": {"model": "x"}},
        {"configuration": [{"key": "a-b", "value": "1"}, {"key": "A_B", "value": "2"}]},
        {"secrets": ["API_KEY"]},
        {"pr_timeout_seconds": "soon"},
        {"model_api_url": "models.example"},
    ],
)
def test_a_bad_manifest_is_named(change):
    with pytest.raises(RbtuiError, match=r"bot\.json"):
        manifest_spec(MANIFEST | change, "bot.json")


@pytest.mark.parametrize(
    "fields",
    [
        {"secrets": ("KEY=hunter22",)},
        {"endpoint": "http://me:hunter22@127.0.0.1/v1"},
        {"endpoint": "http://127.0.0.1/v1?key=hunter22"},
    ],
)
def test_a_secrets_value_is_refused_without_being_repeated(fields):
    with pytest.raises(RbtuiError) as refusal:
        AgentSpec("bot", ("true",), **fields)
    assert "hunter22" not in str(refusal.value)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "names no program"),
        ("sh -c 'oops", "closing quotation"),
        ("ruff check . > out.json", "no shell runs it"),
        ("ruff check . | tee x", "no shell runs it"),
        ("no-such-program --flag", "no-such-program was not found"),
        ("./plain.txt", "not executable"),
    ],
)
def test_a_command_that_cannot_run_is_refused_at_once(line, cause, tmp_path, monkeypatch):
    (tmp_path / "plain.txt").touch()
    monkeypatch.chdir(tmp_path)
    with pytest.raises(RbtuiError, match=cause):
        command_spec("bot", line)


def test_only_the_script_and_granted_files_leave_the_checkout(tmp_path, monkeypatch):
    for name in ("my agent.py", "setup.py", "rules.yml"):
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    line = f"MODE='a b' '{sys.executable}' -u 'my agent.py' --rules=rules.yml setup.py . '|'"
    spec = command_spec("bot", line, folders=["rules.yml"])
    assert spec.environment == {"MODE": "a b"}
    pinned = (str(tmp_path / "my agent.py"), f"--rules={tmp_path / 'rules.yml'}")
    assert spec.command[1:] == ("-u", *pinned, "setup.py", ".", "|")


def test_no_value_is_spliced_into_a_script():
    words = ["$RB_NWO", "--of=${RB_NWO}", "echo $RB_NWO", "$RB_NWO/x; true", "$HOME"]
    assert fill_variables(words, {"RB_NWO": "a;b", "HOME": "h"}) == ["a;b", "--of=a;b", *words[2:]]


@pytest.mark.parametrize(
    ("endpoint", "inside", "proxied"),
    [
        ("http://[::1]:8080/v1", "http://127.0.0.1:8080/v1", False),
        ("http://models.example/v1", "http://models.example:8080/v1", False),
        ("https://models.example/v1", None, True),
    ],
)
def test_how_an_endpoint_is_spelled_inside(endpoint, inside, proxied, tmp_path):
    variables = Relay(AgentSpec("bot", ("true",), endpoint=endpoint), tmp_path).variables
    assert (variables.get("RB_MODEL_BASE_URL"), "HTTPS_PROXY" in variables) == (inside, proxied)
