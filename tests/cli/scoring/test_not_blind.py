"""A result that was not blind is marked wherever it is ranked."""

import csv
import io
import json

import pytest

from tests.support.records import add_golden, add_links, add_pr, add_review, finding, golden


@pytest.fixture(autouse=True)
def results(workspace, rbtui):
    """`open` saw the answers in one review of its nine."""
    for number in (1, 2, 3):
        pr = add_pr(workspace, number)
        goldens = add_golden(workspace, pr, golden("leak"))
        for round_ in (1, 2, 3):
            for agent, details in {
                "open": {"blind": (number, round_) != (2, 2)},
                "confined": {"blind": True},
                "imported": {},
            }.items():
                found = add_review(
                    workspace, pr, agent, finding("a"), round=round_, details=details
                )
                add_links(workspace, found, goldens, {(0, 0)} if agent == "open" else set())
    rbtui("publish", "open")


@pytest.mark.parametrize(
    "command",
    [
        "score",
        "score --by severity",
        "score --sensitivity",
        "score --published",
        "costs",
        "compare open confined",
        "export markdown",
    ],
)
def test_in_text(rbtui, command):
    said = rbtui(*command.split()).stdout
    assert (
        "open (not blind)" in said and "confined (not" not in said and "imported (not" not in said
    )


def test_in_a_history(rbtui):
    assert "(not blind)" in rbtui("history", "open").stdout
    assert "(not blind)" not in rbtui("history", "confined").stdout


def test_in_data(rbtui, workspace):
    expected = {"open": False, "confined": True, "imported": None}
    for command in ("score", "history", "costs"):
        rows = json.loads(rbtui(command, "--json").stdout)
        assert {row["agent"]: row["blind"] for row in rows} == expected
    assert json.loads(rbtui("score", "--published", "--json").stdout)[0]["blind"] is False
    connection = workspace.store.connection
    assert dict(connection.rows("SELECT agent, blind FROM latest_scores")) == expected
    assert connection.rows("SELECT agent, blind FROM published_scores") == [("open", 0)]
    table = csv.DictReader(io.StringIO(rbtui("export", "csv").stdout))
    assert len({row["blind"] for row in table}) == 3
