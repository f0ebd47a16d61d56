"""`run --all`, as people type it."""

import json

from rbtui.flows.agents.registration import add_agent, preset_spec
from rbtui.flows.agents.run_all import run_all
from rbtui.store.agents import AgentStore
from tests.support.agents import add_prs, need_sandbox, register


def by_agent(result, *keys):
    return {row["agent"]: tuple(row[key] for key in keys) for row in json.loads(result.stdout)}


def test_no_reviewer_stops_another(rbtui, workspace, tmp_path):
    need_sandbox()
    (pr,) = add_prs(workspace, tmp_path)
    agents = AgentStore(workspace.store)
    agents.save("a-guest", {"address": "a-guest", "command": ["true"]}, confirmed=False)
    agents.save("b-gone", {"address": "b-gone", "command": [str(tmp_path / "gone")]}, True)
    agents.save("c-newer", {"address": "c-newer", "command": ["true"], "novel": 1}, True)
    register(workspace, tmp_path / "d", "sys.exit(3)", "d-crash")
    register(workspace, tmp_path / "e", "report('Bad')", "e-good")
    (tmp_path / "clean.json").write_text("[]")
    rbtui("import", "findings", tmp_path / "clean.json", "--agent", "theirs", "--pr", pr.key)

    first = rbtui("run", "--all", "--rounds", 1, "--retries", 0, code=1)

    assert "e-good on main, 1 round: 1 review with 1 finding" in first.stdout
    assert "theirs was passed over" in first.stdout
    for words in ("4 of 5", "agent confirm a-guest", "not on this machine", "agent log d-crash"):
        assert words in first.stderr
    assert "Next: `rbtui judge`" in first.stderr
    again = rbtui("run", "--all", "--rounds", 1, "--retries", 0, "--json", code=1)
    assert by_agent(again, "status", "already_done", "failed") == {
        "a-guest": ("refused", 0, 0),
        "b-gone": ("refused", 0, 0),
        "c-newer": ("refused", 0, 0),
        "d-crash": ("incomplete", 0, 1),
        "e-good": ("complete", 1, 0),
        "theirs": ("passed_over", 0, 0),
    }


def test_a_preset_gets_one_round_unless_it_began_more(rbtui, workspace, tmp_path):
    need_sandbox()
    first, _ = add_prs(workspace, tmp_path, 2)
    register(workspace, tmp_path, "report()")
    for name in ("once", "twice"):
        add_agent(workspace, preset_spec(name, "ruff"))
    rbtui("run", "twice", "--rounds", 2, "--pr", first.key)

    ran = by_agent(rbtui("run", "--all", "--json"), "rounds", "reviews")

    assert ran == {"bot": (3, 6), "once": (1, 2), "twice": (2, 2)}


def test_it_resumes_where_it_was_stopped(rbtui, workspace, tmp_path):
    need_sandbox()
    add_prs(workspace, tmp_path)
    for name in ("one", "two"):
        register(workspace, tmp_path / name, "report()", name)
    flow = run_all(workspace, rounds=1)
    next(step for step in flow if step.task == "Running one" and step.done)
    flow.close()

    ran = by_agent(rbtui("run", "--all", "--rounds", 1, "--json"), "already_done", "reviews")

    assert ran == {"one": (1, 0), "two": (0, 1)}


def test_what_concerns_every_reviewer_is_said_once(rbtui, workspace, tmp_path):
    add_prs(workspace, tmp_path)
    assert "agent add" in rbtui("run", "--all", code=1).stderr
    for name in ("one", "two"):
        register(workspace, tmp_path / name, "report()", name)
    assert rbtui("run", "--all", "--set", "nope", code=1).output.count("no set named") == 1
    for words in ([], ["one", "--all"], ["--all", "--endpoint", "http://127.0.0.1:9"]):
        rbtui("run", *words, code=2)
