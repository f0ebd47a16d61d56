"""Understanding, fixing and suppressing, by key."""

import sys

import pytest

from tests.support.fixing import ScannedRepo, place, result, ruff, sarif, tool_output
from tests.support.workbench import workbench


@pytest.fixture
def repo(workspace, tmp_path):
    return ScannedRepo(workspace, tmp_path / "app", {})


def triage(repo):
    return workbench(repo.workspace, screen="triage", pr_key=repo.pr.key, checkout=repo.path)


def resolutions(repo):
    verdicts = repo.workspace.store.decisions.current(repo.pr.key)
    return [verdicts.value("resolution", finding.id) for finding in repo.findings]


async def test_a_fix_is_previewed_applied_and_undone_with_its_verdict(repo):
    before = "import os\nkeep = 1\nsame = keep == None\n"
    repo.write({"a.py": before})
    repo.scan(ruff(repo.path, "F401,E711"))
    async with triage(repo) as ui:
        await ui.press("p")
        assert "Fixes 1 finding in 1 file" in ui.text and "Remove unused import" in ui.text
        await ui.press("escape")
        assert repo.read().decode() == before
        await ui.burst("p", "p")
        assert (repo.read().decode(), resolutions(repo)) == (before[10:], ["fixed", None])
        assert "import os" not in ui.text and ui.app.page.diff.location() == ("a.py", 2)
        await ui.press("p")
        assert "ruff calls this fix unsafe" in ui.text and "same = keep is None" in ui.text
        await ui.press("enter", "u", "u")
        assert (repo.read().decode(), resolutions(repo)) == (before, [None, None])
        assert "import os" in ui.text
        await ui.press("ctrl+r")
        repo.write({"a.py": "mine = 1\n"})
        await ui.press("u")
        assert "edited since" in ui.toasts
        assert (repo.read(), resolutions(repo)) == (b"mine = 1\n", ["fixed", None])


async def test_a_comment_is_written_with_its_reason(repo):
    repo.write({"a.py": "eval(text)\n"})
    repo.scan(tool_output(repo.path, "bandit", "-q", "-f", "sarif", "a.py"))
    async with triage(repo) as ui:
        await ui.press("K")
        assert "CWE-78: Improper Neutralization" in ui.text and "bandit.readthedocs.io" in ui.text
        await ui.press("escape", "number_sign")
        assert "`nosec B307`" in ui.text
        await ui.fill("C:\\")
        assert "could end it" in ui.words
        await ui.fill("a constant")
    assert repo.read() == b"eval(text)  # nosec B307  # reason: a constant\n"
    assert resolutions(repo) == ["wont_fix"]


@pytest.mark.parametrize("page", ["4", "3"], ids=["triage", "compare"])
async def test_the_steps_of_a_flow_lead_out_of_the_diff(repo, page):
    repo.commit({"web.py": "\n" * 40 + "name = request.args\n"})
    repo.write({"a.py": "import web\nrun(web.name)\n"})
    steps = [place("web.py", 41, "It comes from the [user]"), place("a.py", 2, "It is run")]
    flows = [{"threadFlows": [{"locations": [{"location": step} for step in steps]}]}]
    repo.scan(sarif(result("a.py", 2, codeFlows=flows, relatedLocations=[place("a.py", 1)])))
    async with triage(repo) as ui:
        await ui.press(page)
        assert "request.args" not in ui.text
        await ui.press("right_parenthesis")
        assert "Step 1 of 2 · It comes from the [user]" in ui.text and "request.args" in ui.text
        await ui.press("right_parenthesis", "right_parenthesis")
        assert "Related place 1 of 1" in ui.text and ui.app.page.diff.location() == ("a.py", 1)
        await ui.press("left_parenthesis")
        assert "Step 2 of 2 · It is run" in ui.text
        await ui.press("escape")
        assert "Step" not in ui.text


async def test_the_editor_opens_where_the_finding_is_and_its_changes_show(
    repo, tmp_path, monkeypatch
):
    repo.write({"a.py": "x = 1\neval(x)\n"})
    repo.scan(ruff(repo.path, "S307"))
    (editor := tmp_path / "editor.py").write_text(
        "import sys, pathlib\n"
        "file = pathlib.Path(sys.argv[2])\n"
        "file.write_text(f'opened_at = {sys.argv[1]}\\n' + file.read_text())\n"
    )
    monkeypatch.setenv("VISUAL", f"{sys.executable} {editor}")
    async with triage(repo) as ui:
        await ui.press("e")
        assert "opened_at = +2" in ui.text and ui.app.page.diff.location() == ("a.py", 3)
        repo.write({"a.py": "\n\n" + repo.read().decode()})  # in another window
        await ui.press("e")
        assert "opened_at = +5" in ui.text


async def test_a_whole_group_is_fixed_and_undone_at_once(repo):
    before = "".join(f'name{n} = f"text"\n' for n in range(40))
    repo.write({"a.py": before})
    repo.scan(ruff(repo.path, "F541", "sarif"))
    repo.write({"a.py": (before := before.replace("name7 ", "mine "))})
    async with triage(repo) as ui:
        await ui.press("K")
        assert "Why is this bad?" in ui.text
        await ui.press("escape", "p")
        assert "Fixes 39 findings" in ui.text and "1 on lines that changed" in ui.text
        await ui.press("enter")
        assert "Fixed ×39, 1 left out" in ui.text and repo.read().count(b'f"') == 1
        assert {one.origin for one in repo.workspace.store.decisions.of_pr(repo.pr.key)} == {"bulk"}
        await ui.press("u")
    assert (repo.read().decode(), set(resolutions(repo))) == (before, {None})


async def test_undoing_wont_fix_brings_back_the_false_that_it_replaced(repo):
    repo.write({"a.py": "import os\n"})
    repo.scan(ruff(repo.path, "F401"))
    async with triage(repo) as ui:
        states = []
        for keys in (("f", "V", "X"), ("u",), ("ctrl+r",)):
            await ui.press(*keys)
            verdicts = repo.workspace.store.decisions.current(repo.pr.key)
            states.append((verdicts.value("valid", repo.findings[0].id), *resolutions(repo)))
    assert states == [(None, "wont_fix"), (False, None), (None, "wont_fix")]


async def test_a_groups_heading_names_its_keys_in_a_small_terminal(repo):
    repo.write({f"{'long_' * 4}{n}.py": "print(missing)\nimport os\n" for n in range(20)})
    repo.scan(ruff(repo.path, "F821,F401"))
    opening = {"screen": "triage", "pr_key": repo.pr.key, "checkout": repo.path}
    async with workbench(repo.workspace, size=(80, 24), **opening) as ui:
        await ui.press(":group_by")  # by file, whose first finding has no fix
        assert "p see the fixes · K about the rule · # suppress" in ui.text
