import json

import pytest

from rbtui.agents.spec import AgentSpec
from rbtui.core.errors import RbtuiError
from rbtui.flows.workspace import Workspace
from rbtui.store.agents import AgentStore, Attempt
from tests.support.records import add_pr


@pytest.fixture
def dump(workspace):
    agents = AgentStore(workspace.store)
    for address in ("theirs", "shared"):
        agents.save(address, AgentSpec(address, ("/bin/theirs",)).to_json(), confirmed=True)
    key = add_pr(workspace).key
    agents.add_attempt(Attempt("theirs", 1, key, 1, "ok", log="code", output=b"\xffcode"))
    return lambda logs: json.loads(json.dumps(agents.dump(logs)))


def test_what_arrives_is_unconfirmed_and_replaces_nothing(dump, tmp_path):
    with Workspace(tmp_path / "other") as other:
        add_pr(other)
        agents = AgentStore(other.store)
        agents.save("shared", {"address": "shared", "command": ["/bin/ours"]}, confirmed=True)

        assert agents.restore(dump(True)) == ["theirs"]
        assert agents.restore(dump(True)) == []

        known = {name: (spec["command"], ok) for name, (spec, ok) in agents.all().items()}
        assert known == {"shared": (["/bin/ours"], True), "theirs": (["/bin/theirs"], False)}
        assert [(a.log, a.output) for a in agents.attempts(logs=True)] == [("code", b"\xffcode")]


def test_logs_are_left_out_unless_asked_for(dump):
    assert [(a["status"], a["log"], a["output"]) for a in dump(False)["attempts"]] == [
        ("ok", "", "")
    ]


@pytest.mark.parametrize("change", [{"round": [1]}, {"usage": 3}, {"output": 1}, {"extra": 1}])
def test_a_malformed_dump_adds_nothing(dump, tmp_path, change):
    broken = dump(True)
    broken["attempts"][0] |= change
    with Workspace(tmp_path / "other") as other:
        add_pr(other)
        with pytest.raises(RbtuiError, match="malformed"):
            AgentStore(other.store).restore(broken)
        assert AgentStore(other.store).all() == {}
