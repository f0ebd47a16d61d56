"""A PR's number stands for its key."""

import pytest

from rbtui import open_workspace
from rbtui.core.errors import RbtuiError
from rbtui.core.records import PullRequest, RunKey, make_pr_key
from tests.support.records import add_review
from tests.support.records import finding as stored_finding
from tests.support.reports import finding, write
from tests.support.workbench import workbench

PRS = [("acme/app", 12), ("acme/app", 123), ("acme/app", 5), ("acme/lib", 5), ("acme/app", 0)]


@pytest.fixture(autouse=True)
def keys(workspace):
    keys = []
    for index, (nwo, number) in enumerate([*PRS, ("12ft/ladder", 7)]):
        head = "abcdef"[index] * 40
        keys.append(make_pr_key(nwo, number, head))
        workspace.store.prs.save(PullRequest(keys[-1], "", nwo, number, "0" * 40, head))
    return keys


def test_one_pr_has_it_or_the_candidates_are_listed(workspace, keys):
    found = {"123": 1, "#123": 1, "#12": 0, "12": 0, "12f": 5, "acme_app_12": 0, "acme_app_12-": 0}
    for name, index in found.items():
        assert workspace.find_pr(name).key == keys[index]
    refused = {"5": keys[2:4], "#9": ["the number 9"], "1": ["the number 1"], "0": ["No PR"]}
    for name, told in (refused | {"acme_app_1": ["No PR"]}).items():
        with pytest.raises(RbtuiError) as error:
            workspace.find_pr(name)
        assert all(part in str(error.value) for part in told)


def test_a_number_in_a_file_is_not_the_start_of_another(rbtui, workspace, keys, tmp_path):
    workspace.store.prs.save(PullRequest("acme_web_34-aaaaaaaa", "", "acme/web", 34))
    path = write(tmp_path / "all.json", [finding(pr_key="acme_web_3")])
    assert "acme_web_3" in rbtui("import", "findings", path, "--agent", "bot", code=1).stderr
    assert not workspace.store.reviews.agents()


def test_in_commands_and_the_api(rbtui, workspace, keys, tmp_path):
    rbtui("set", "add", "two", "123", "#12")
    assert set(workspace.store.sets.members("two")) == set(keys[:2])
    with open_workspace() as opened:
        opened.import_findings(write(tmp_path / "a.json", [finding()]), agent="bot", pr="#123")
    assert list(workspace.store.reviews.statuses(RunKey("bot"))) == [keys[1]]


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("123.json", {}),
        ("#123.json", {}),
        ("#123/review.json", {}),
        ("all.json", {"pr": "#123"}),
        ("all.json", {"pr_key": "123"}),
    ],
)
def test_in_imported_files(rbtui, workspace, keys, tmp_path, name, fields):
    write(tmp_path / "in" / name, [finding(**fields)])
    rbtui("import", "findings", tmp_path / "in", "--agent", "bot")
    assert list(workspace.store.reviews.statuses(RunKey("bot"))) == [keys[1]]


@pytest.mark.parametrize("typed", ["12", "acme_app_12"])
async def test_in_the_triage_filter(workspace, keys, typed):
    others = [keys[1], keys[5]]
    workspace.store.sets.add("main", [keys[0], *others])
    add_review(workspace, workspace.find_pr(keys[0]), "bot", stored_finding("first remark"))
    for key in others:
        add_review(workspace, workspace.find_pr(key), "bot", stored_finding("second remark"))
    async with workbench(workspace, screen="triage") as ui:
        await ui.press("/", *f"pr:{typed}", "enter")
        assert "first remark" in ui.text and "second remark" not in ui.text
