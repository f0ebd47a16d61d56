from dataclasses import replace

import pytest

from rbtui.core.labels import Label
from rbtui.store.mining import Mined
from tests.support.contest import add_agent, add_contest, add_prs, as_json
from tests.support.git import Repo
from tests.support.records import add_golden, add_links, add_pr, add_review, finding, golden


def costs_of(rbtui, agent, *flags):
    (row,) = as_json(rbtui("costs", agent, "--json", *flags))
    return row


def test_misses_noise_and_resources(workspace, rbtui):
    usage = {"prompt_tokens": 900, "completion_tokens": 100, "cost_usd": 0.5}
    add_agent(
        workspace, add_prs(workspace, 2), "bot", [1, 2], false=3, duration_ms=8000, usage=usage
    )
    row = costs_of(rbtui, "bot")
    assert (row["high_severity_recall"], row["false_alarms_per_pr"]) == (0.5, 3)
    assert [(c["message"], c["rounds_missed"]) for c in row["missed_security"]] == [
        ("security fault 1", 3),
        ("security fault 2", 3),
    ]
    per = {
        unit: [row[f"{name}_per_{unit}"] for name in ("seconds", "tokens", "cost_usd")]
        for unit in ("review", "true_finding")
    }
    assert per == {"review": [8, 1000, 0.5], "true_finding": [4, 500, 0.25]}
    text = rbtui("costs").stdout
    assert "security fault 2" in text and "an estimate" in text and "$0.250" in text


def test_what_is_not_known_is_null_and_not_zero(workspace, rbtui):
    add_contest(workspace)
    row = costs_of(rbtui, "strong")
    unknown = [
        "already_said_per_pr",
        "actionable_share",
        "acted_on_share",
        "cost_usd_per_review",
        "seconds_per_true_finding",
    ]
    assert [row[name] for name in unknown] == [None] * 5
    assert "No review reported a cost." in rbtui("costs").stdout


def test_minutes_hold_for_one_command_until_made_the_default(workspace, rbtui):
    add_agent(workspace, add_prs(workspace, 1), "bot", [0, 1], false=3, rounds=1)

    def saved(*flags):
        return costs_of(rbtui, "bot", *flags)["estimated_minutes_saved_per_pr"]

    assert [saved(), saved("--minutes-false", 10), saved()] == [5, -10, 5]
    saved("--minutes-true", 30, "--set-default")
    assert saved() == 45
    rbtui("costs", "--set-default", code=2)
    assert "from 0 to" in rbtui("costs", "--minutes-true", "nan", code=1).stderr


def test_pending_findings_give_ranges(workspace, rbtui):
    add_agent(workspace, add_prs(workspace, 1), "bot", [], unlabelled=2, usage={"cost_usd": 1})
    row = costs_of(rbtui, "bot")
    assert row["estimated_minutes_saved_per_pr"] is None
    assert row["bounds"]["estimated_minutes_saved_per_pr"] == [-10, 20]
    assert row["bounds"]["cost_usd_per_true_finding"] == [0.5, None]
    assert "≥ $0.500" in rbtui("costs").stdout


def test_repeats_of_itself_and_of_people_and_linters(workspace, rbtui):
    pr = add_pr(workspace)
    goldens = add_golden(
        workspace,
        pr,
        golden("by a person", producer="human_review"),
        golden("by a linter too", source={"sources": [{"type": "later_fix"}, {"type": "tool"}]}),
        golden("by a model", producer="llm_review:x"),
    )
    again = finding("the third again", label=Label(True, actionable=False))
    vague = finding("novel", label=Label(True, actionable=True))
    stored = add_review(workspace, pr, "bot", *map(finding, "abc"), again, vague)
    add_links(workspace, stored, goldens, {(0, 0), (1, 1), (2, 2), (3, 2)})
    row = costs_of(rbtui, "bot")
    assert (row["already_said_per_pr"], row["duplicates_per_pr"]) == (2, 1)
    assert row["estimated_minutes_saved_per_pr"] == 40  # the duplicate saves nothing
    assert (row["actionable_share"], row["based_on"]["actionable_share"]) == (0.5, 2)


@pytest.mark.parametrize("known_by", ["a later revision", "mining"])
def test_lines_that_the_author_went_on_to_change(workspace, rbtui, tmp_path, known_by):
    lines = [f"line {n}\n" for n in range(1, 31)]
    repo = Repo(tmp_path / "app")
    base = repo.commit({"README": "x\n"})
    head = repo.commit({"app.py": "".join(lines), "gone.py": "x\n"})
    lines[4], lines[20] = "rewritten\n", lines[20] + "inserted\n"
    last = repo.commit({"app.py": "header\n" + "".join(lines), "gone.py": None})
    pr, later = repo.as_pr(workspace, base, head), repo.as_pr(workspace, base, last)
    workspace.store.prs.save(pr)
    workspace.store.sets.add("main", [pr.key])
    goldens = add_golden(workspace, pr, golden("fault"))
    changed = [
        finding("rewritten", 5),
        replace(finding("rewritten inside", 4), end_line=6),
        replace(finding("grew", 20), end_line=23),
        finding("deleted", file="gone.py"),
    ]
    unlocated = replace(finding("overall"), file=None, start_line=None, end_line=None)
    stored = add_review(workspace, pr, "bot", *changed, finding("only moved", 10), unlocated)
    add_links(workspace, stored, goldens, set())
    assert costs_of(rbtui, "bot")["acted_on_share"] is None
    if known_by == "mining":
        Mined(workspace.store.connection).record("main", pr.key, last, last)
    else:
        workspace.store.prs.save(later)
    row = costs_of(rbtui, "bot")
    assert (row["acted_on_share"], row["based_on"]["acted_on_share"]) == (0.8, 5)


def test_a_filter_narrows_every_figure(workspace, rbtui):
    add_agent(workspace, add_prs(workspace, 2), "bot", [1, 2], false=3)
    row = costs_of(rbtui, "bot", "--severity", "medium")
    assert (row["estimated_minutes_saved_per_pr"], row["missed_security"]) == (10, [])
    assert len(costs_of(rbtui, "bot", "--language", "go")["missed_security"]) == 1
