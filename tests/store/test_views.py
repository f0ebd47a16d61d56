import re
from pathlib import Path

from rbtui.core.records import RunKey
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.snapshots import save_snapshot
from rbtui.flows.triage.verdicts import VerdictRecorder, record
from tests.support.contest import add_agent, add_contest, add_prs, as_json

GUIDE = (Path(__file__).parents[2] / "docs" / "sql.md").read_text(encoding="utf-8")


def test_people_appear_with_their_last_word_beside_the_judge(workspace):
    ((pr, goldens),) = prs = add_prs(workspace, 1)
    add_agent(workspace, prs, "bot", [0], rounds=1)
    (found,) = workspace.store.reviews.get(RunKey("bot"), pr.key).findings
    rows = workspace.store.connection.rows

    def say(author, linked):
        record(
            workspace, pr.key, [NewVerdict("link", found.id, linked, goldens[0].id)], author=author
        )

    def words():
        sql = "SELECT decided_by, linked FROM pair_decisions WHERE golden_id = ? ORDER BY 1"
        return rows(sql, [goldens[0].id])

    say("first", True)
    say("first", False)
    assert words() == [("first", 0), ("recorded", 1)]
    assert rows("SELECT person, judge, candidate FROM overridden_pairs") == [
        ("first", "recorded", "bot saw 0")
    ]
    recorder = VerdictRecorder(workspace)
    recorder.decide(pr.key, [NewVerdict("link", found.id, True, goldens[0].id)], "Linked")
    assert words() == [("first", 0), ("recorded", 1), ("tester", 1)]
    say("third", True)  # settles the dispute
    assert words() == [("recorded", 1), ("third", 1)]
    recorder.decide(pr.key, [NewVerdict("link", found.id, False, goldens[0].id)], "Unlinked")
    recorder.undo()
    assert words() == [("recorded", 1), ("third", 1)]
    assert rows("SELECT * FROM overridden_pairs") == []


def test_stored_scores_equal_the_leaderboard(workspace, rbtui):
    prs = add_contest(workspace)
    rbtui("publish", "weak")
    add_agent(workspace, prs, "weak@v2", [0, 1, 2, 3])
    rbtui("publish", "weak@v2")
    rows = workspace.store.connection.rows
    live = [(row["agent"], row["grounded_f"]) for row in as_json(rbtui("score", "--json"))]
    assert rows("SELECT agent, grounded_f FROM latest_scores") == live
    assert rows("SELECT agent, grounded_f FROM published_scores") == [("weak@v2", 1)]
    history = rows("SELECT snapshot, configuration FROM score_history WHERE name = 'weak'")
    assert history == [(1, ""), (2, ""), (2, "v2")]


def test_the_guides_queries_run_and_its_views_are_all_there_are(workspace):
    add_contest(workspace)
    save_snapshot(CaseCache(workspace), "main", "judged")
    connection = workspace.store.connection
    queries = re.findall(r"```sql\n(.*?)```", GUIDE, re.DOTALL)
    assert sum(bool(connection.rows(query)) for query in queries) >= 3
    for view in connection.column("SELECT name FROM sqlite_master WHERE type = 'view'"):
        columns = connection.column("SELECT name FROM pragma_table_info(?)", [view])
        assert [name for name in (view, *columns) if f"`{name}`" not in GUIDE] == []
