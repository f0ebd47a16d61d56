"""Whatever is written beside it, a command that only reads gives the result of one moment."""

import re
import shutil

import pytest

import rbtui as api
from rbtui.flows.workspace import Workspace
from rbtui.store.agents import AgentStore
from rbtui.store.connection import Connection
from tests.support.packs import fill_every_table
from tests.support.records import add_golden, add_review, finding, golden

COMMANDS = [
    "score --json",
    "score --by severity",
    "history --json",
    "costs --json",
    "compare bot@v1 other --json",
    "export csv --table findings",
    "export markdown",
    "export pairs",
    "report --out OUT",
    "pr list --json",
    "set list --json",
    "agent list --json",
    "golden list --json",
    "golden stats --json",
    "golden history --json",
    "agreement recorded people --json",
    "API",
]


def rewrite(workspace):
    """One commit that changes every PR."""
    store = workspace.store
    with store.transaction():
        AgentStore(store).remove("bot@v1")
        AgentStore(store).discard_results("broken")
        for pr in store.prs.all():
            add_golden(workspace, pr, golden("Another"), golden("And another"), golden("More"))
            add_review(workspace, pr, "bot@v1", finding("Replaced"))
            store.sets.add("small", [pr.key])
            store.sets.add("new", [pr.key])
        store.sets.remove("main", [pr.key])


@pytest.mark.parametrize("command", COMMANDS)
def test_a_commit_between_two_reads(command, workspace, rbtui, tmp_path, monkeypatch):
    def result(commit_after):
        """With the commit after so many reads. Also gives how many there were."""
        home = shutil.copytree(workspace.home, tmp_path / f"copy{commit_after}")
        reads, read = [], Connection.rows

        def interrupted(connection, *query):
            reads.append(query)
            if len(reads) == commit_after + 1:
                with Workspace(home) as beside:
                    rewrite(beside)
            return read(connection, *query)

        with monkeypatch.context() as patch:
            patch.setattr(Connection, "rows", interrupted)
            if command == "API":
                with api.open_workspace(home) as opened:
                    said = str(opened.score())
            else:
                out = tmp_path / "report.html"
                said = rbtui("--home", home, *command.replace("OUT", str(out)).split()).stdout
                said += out.read_text() if "OUT" in command else ""
        return re.sub(r"\d\d:\d\d(:[\d.]+)?", "", said), len(reads)

    for pr in fill_every_table(workspace, tmp_path):
        add_review(workspace, pr, "other", finding("Nothing checks the limit", 2))
    workspace.close()
    (before, count), (after, _) = result(-1), result(0)
    assert before != after
    for reads in {1, 2, count // 3, count // 2, count - 1} - {0}:
        assert result(reads)[0] in (before, after), reads
