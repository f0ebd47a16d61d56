import json

import pytest

from tests.support.contest import add_prs, as_json

TOKEN = "ghp_" + "aB3dE5" * 6
FIRST = "Review it.\nAuthorization: check every route.\nComment on style."
SECOND = "Review it.\nAuthorization: check every route.\n```\nNo style."


@pytest.fixture
def prompt(tmp_path):
    def write(text, encoding="utf-8"):
        (path := tmp_path / "prompt.md").write_text(text, encoding, newline="")
        return ("--prompt", path)

    return write


@pytest.fixture
def bring(workspace, rbtui, tmp_path):
    keys = [pr.key for pr, _ in add_prs(workspace, 2)]

    def run(agent, *flags, pr=0, message="A fault", **how):
        (path := tmp_path / "review.json").write_text(json.dumps([{"message": message}]))
        return rbtui("import", "findings", path, "--pr", keys[pr], "--agent", agent, *flags, **how)

    return run


def test_history_compare_and_show_give_the_prompt(bring, prompt, rbtui):
    bring("bot@1", *prompt(FIRST))
    bring("bot@2", *prompt(SECOND), "--note", "No style")
    for command in (("history", "bot"), ("compare", "bot@2", "bot@1")):
        text = rbtui(*command).stdout
        assert "-Comment on style.\n+```\n+No style." in text and "bot@2: No style" in text
    assert "````diff\n" in rbtui("compare", "bot@2", "bot@1", "--markdown").stdout
    first, second = as_json(rbtui("history", "--json"))
    assert (first["prompt"], first["prompt_diff"], second["note"]) == (FIRST, "", "No style")
    assert "Note     No style\nPrompt   Review it." in rbtui("agent", "show", "bot@2").stdout
    assert "bot@1 or bot@2" in rbtui("agent", "show", "bot", code=1).stderr


def test_a_prompt_does_not_change_under_its_results(bring, prompt, workspace):
    bring("bot")
    assert "Recorded the prompt" in bring("bot", *prompt(FIRST)).stdout
    bring("bot", *prompt(FIRST.replace("\n", " \r\n") + "\r\n", "utf-16"), pr=1)
    for flags in ((), ("--replace",)):
        assert "such as bot@v2" in bring("bot", *prompt(SECOND), *flags, message="B", code=1).stderr
    assert workspace.store.prompts.of("bot").prompt == FIRST
    bring("one", *prompt(FIRST))
    bring("one", *prompt(SECOND), code=1)
    bring("one", *prompt(SECOND), "--replace", message="B")
    assert workspace.store.prompts.of("one").prompt == SECOND


def test_agent_add_records_it_and_removal_forgets_it(bring, prompt, rbtui, workspace):
    add = ("agent", "add", "bot", "--command", "true")
    rbtui(*add, *prompt(SECOND))
    rbtui(*add, *prompt(FIRST), "--note", "First")
    rbtui(*add)
    assert workspace.store.prompts.of("bot") == (FIRST, "First")
    bring("bot")
    assert "Discarded" in rbtui(*add, *prompt(SECOND), "--replace").stderr
    rbtui("agent", "remove", "bot")
    assert workspace.store.prompts.of("bot") == ("", "")


@pytest.mark.parametrize("text", [f"Use {TOKEN}", "password=swordfish", "Send q7Zp2mX9vL4kT8wB"])
def test_credentials_are_refused_unrepeated(bring, prompt, workspace, monkeypatch, text):
    monkeypatch.setenv("OUR_API_KEY", "q7Zp2mX9vL4kT8wB")
    for flags in (prompt(f"Review.\n{text}"), ("--note", text)):
        error = bring("bot", *flags, code=1).stderr
        assert "would be stored" in error and text.split()[-1] not in error
    assert not workspace.store.reviews.agents()


def test_a_pack_carries_it_and_never_mixes_two(bring, prompt, rbtui, workspace, tmp_path):
    bring("bot", *prompt(FIRST), "--note", "First")
    listed = rbtui("pack", "create", pack := tmp_path / "first.pack").output
    assert "Agents with a prompt or note: 1" in listed
    rbtui("agent", "remove", "bot", "--results")
    bring("bot", *prompt(SECOND), pr=1)
    assert "the reviewer bot" in rbtui("pack", "import", pack, code=1).stderr
    rbtui("pack", "import", pack, "--keep")
    assert workspace.store.prompts.of("bot") == (SECOND, "")
    rbtui("pack", "import", pack, "--replace")
    assert workspace.store.prompts.of("bot") == (FIRST, "First")
    assert len(workspace.store.reviews.succeeded("bot")) == 1
