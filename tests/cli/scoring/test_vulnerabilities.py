import csv
import io

import pytest

from rbtui.core.golden.proposals import LATER_FIX
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.triage.verdicts import record
from tests.support.contest import add_agent, add_contest, as_json
from tests.support.records import add_golden, add_links, add_pr, add_review, finding, golden
from tests.support.vulnerabilities import (
    BUGS,
    add_reviewers,
    add_vulnerabilities,
    vulnerability,
)


@pytest.fixture
def prs(workspace):
    return add_vulnerabilities(workspace)


def grid(rbtui, *options):
    text = rbtui("export", "csv", "--table", "vulnerabilities", *options).stdout
    return list(csv.DictReader(io.StringIO(text)))


def cells(rbtui, agent, *options):
    return {row["bug_id"][-1:]: row[agent] for row in grid(rbtui, *options)}


def sentence(rbtui, *options):
    return rbtui("score", "--by", "cwe", *options).stdout.split("\n")[1]


def slices(rbtui, facet, agent, *options):
    rows = as_json(rbtui("score", "--by", facet, "--json", *options))
    return {row["slice"]: row for row in rows if row["agent"] == agent}


def test_a_crash_and_an_unjudged_finding_are_not_misses(workspace, prs, rbtui):
    add_reviewers(workspace, prs)
    assert cells(rbtui, "keen") == {"1": "caught", "2": "2 of 3", "3": "missed", "4": "missed"}
    assert cells(rbtui, "shaky") == {
        "1": "caught", "2": "pending", "3": "not reviewed", "4": "missed",
    }  # fmt: skip
    assert sentence(rbtui) == (
        "keen caught 1 of 4 in every round, and 1 in some; nobody caught 1; "
        "1 is pending or not reviewed."
    )


def test_an_open_round_beside_decided_ones_gives_a_range(workspace, prs, rbtui):
    add_agent(workspace, prs, "bot", lambda pr, _: [0] * (pr < 3), rounds=2)
    add_review(workspace, prs[0][0], "bot", round=3, status="timed_out")
    add_review(workspace, prs[1][0], "bot", finding("not judged"), round=3)
    add_review(workspace, prs[2][0], "bot", round=3)
    assert cells(rbtui, "bot") == {"1": "2–3 of 3", "2": "2–3 of 3", "3": "missed", "4": "0–1 of 3"}


def test_a_scan_that_is_not_limited_to_the_change_yet_has_caught_nothing(workspace, prs, rbtui):
    add_agent(workspace, prs, "scan", [0], rounds=1, details={"awaits_code": True})
    assert set(cells(rbtui, "scan").values()) == {"pending"}
    assert sentence(rbtui) == "No catch yet among 4; 4 are pending or not reviewed."


@pytest.mark.parametrize(
    ("caught", "expected"),
    [
        ({"a": [], "b": []}, "Nobody caught any of the 4."),
        ({"a": [1], "b": [1, 2, 3]}, "b caught 3 of 4; nobody caught 1."),
        ({"a": [1, 2], "b": [3, 4]}, "a and b each caught 2 of 4; each was caught by someone."),
        ({"a": [1, 2, 3, 4]}, "a caught 4 of 4."),
    ],
)
def test_the_first_sentence_gives_the_answer(workspace, prs, rbtui, caught, expected):
    for agent, numbers in caught.items():
        add_agent(workspace, prs, agent, lambda pr, _, own=numbers: [0] * (pr in own), rounds=1)
    assert sentence(rbtui) == expected


def test_each_family_is_a_slice_with_its_cells(workspace, prs, rbtui):
    add_reviewers(workspace, prs)
    keen, shaky = (slices(rbtui, "cwe", agent) for agent in ("keen", "shaky"))
    assert list(keen) == ["Injection", "File Handling", "Resource Lifecycle Management"]
    injection = keen["Injection"]
    assert (injection["by"], injection["true_golden_count"]) == ("cwe", 2)
    assert injection["grounded_recall"] == pytest.approx(5 / 6)
    assert [
        (one["bug_id"], one["cwe"], one["route"], one["result"], one["rounds_caught"])
        for one in injection["vulnerabilities"]
    ] == [
        ("CVE-2031-0001", "CWE-89", "traced", "caught", 3),
        ("CVE-2031-0002", "CWE-79", "replayed", "some", 2),
    ]
    assert shaky["Injection"]["grounded_recall"] is None
    assert shaky["Injection"]["bounds"]["grounded_recall"] == [0.5, 1]
    assert shaky["File Handling"]["grounded_recall"] is None


def test_the_tables_count_each_finding_once_and_the_json_follows_the_average(workspace, rbtui):
    crowded, lone = add_pr(workspace, 1), add_pr(workspace, 2)
    many = [vulnerability(f"B-{n}", "CWE-89", message=f"fault {n}") for n in range(3)]
    prs = [
        (crowded, add_golden(workspace, crowded, *many)),
        (lone, add_golden(workspace, lone, vulnerability("B-9", "CWE-79"))),
    ]
    add_agent(workspace, prs, "bot", lambda pr, _: [0] * (pr == 2), rounds=1)
    lines = [line.split() for line in rbtui("score", "--by", "cwe").stdout.split("\n")]
    assert ["Injection*", "4", "25.0"] in lines and ["high*", "4", "25.0"] in lines
    assert slices(rbtui, "cwe", "bot")["Injection"]["grounded_recall"] == 0.5
    assert slices(rbtui, "cwe", "bot", "--micro")["Injection"]["grounded_recall"] == 0.25


def test_a_finding_needs_no_id_or_cwe_but_must_be_true_and_accepted(workspace, rbtui):
    pr = add_pr(workspace)
    audited = golden("Path is not checked\n\nMore words.", cwe="CWE-22")
    stored = add_golden(workspace, pr, audited, golden("Slow", severity="low"), golden("No", False))
    workspace.store.golden.add(pr.key, [vulnerability("B-1", "CWE-79")], "proposed", "t", "Mined")
    add_agent(workspace, [(pr, stored)], "bot", [0, 2], rounds=1)
    assert [(r["title"], r["family"], r["route"], r["bot"]) for r in grid(rbtui)] == [
        ("Path is not checked", "File Handling", "real", "caught"),
        ("Slow", "No family", "real", "missed"),
    ]
    assert stored[0].id[:8] in rbtui("score", "--by", "cwe").stdout


def test_an_audit_spreadsheet_gives_rows_named_by_their_tickets(workspace, rbtui, tmp_path):
    pr, sheet = add_pr(workspace), tmp_path / "audit.csv"
    sheet.write_text(
        "ticket,pr_key,file,line,severity,cwe,message\n"
        f"SEC-7,{pr.key},app.py,3,critical,CWE-89,Query built from input\n"
        f",{pr.key},app.py,9,low,CWE-22,Path is not checked\n"
    )
    rbtui("import", "golden", sheet)
    assert [(row["bug_id"], row["family"], row["severity"]) for row in grid(rbtui)] == [
        ("SEC-7", "Injection", "high"),
        ("", "File Handling", "low"),
    ]


def test_the_grid_follows_filters_and_verdicts(workspace, prs, rbtui):
    add_reviewers(workspace, prs)
    assert list(cells(rbtui, "keen", "--severity", "high")) == ["3", "1"]
    assert list(cells(rbtui, "keen", "--shared")) == ["1", "2", "4"]
    pr, [fault] = prs[1]
    [unjudged] = workspace.store.reviews.of_pr(pr.key)[-1].findings
    record(workspace, pr.key, [NewVerdict("link", unjudged.id, True, fault.id)])
    assert cells(rbtui, "shaky")["2"] == "caught"
    assert cells(rbtui, "shaky", "--judge-only")["2"] == "pending"


def test_a_reviewers_own_cwe_never_scores(workspace, prs, rbtui):
    for pr, goldens in prs:
        found = add_review(workspace, pr, "bot", finding("wrong kind", cwe="CWE-416"))
        add_links(workspace, found, goldens, {(0, 0)} if pr.number == 3 else set())
    recalls = {name: row["grounded_recall"] for name, row in slices(rbtui, "cwe", "bot").items()}
    assert recalls == {"Injection": 0, "File Handling": 1, "Resource Lifecycle Management": 0}


def test_routes_split_the_scores_and_clean_prs_count_as_noise(workspace, prs, rbtui):
    for number, kind in ((5, "real"), (6, "replayed")):
        pr = add_pr(workspace, number, kind=kind)
        prs.append((pr, add_golden(workspace, pr)))
    audited = add_pr(workspace, 7)
    prs.append((audited, add_golden(workspace, audited, golden("Seen in an audit"))))
    add_agent(workspace, prs, "bot", lambda pr, _: [0] * (pr in (1, 2)), false=1, rounds=1)
    by_route = slices(rbtui, "route", "bot")
    assert {name: row["pr_count"] for name, row in by_route.items()} == {
        "traced": 2, "replayed": 4, "real": 1,
    }  # fmt: skip
    recalls = [row["grounded_recall"] for row in by_route.values()]
    assert recalls == [1, pytest.approx(1 / 3), 0]


def test_no_pr_is_called_traced_in_a_set_that_was_not_made_from_fixes(workspace, rbtui):
    add_contest(workspace)
    assert list(slices(rbtui, "route", "strong")) == ["real"]
    assert "Vulnerabilities" not in rbtui("export", "markdown").stdout


def test_an_imported_finding_of_a_later_fix_is_traced(workspace, rbtui):
    pr = add_pr(workspace)
    prs = [(pr, add_golden(workspace, pr, golden("Mended later", producer=LATER_FIX)))]
    add_agent(workspace, prs, "bot", [0], rounds=1)
    assert list(slices(rbtui, "route", "bot")) == ["traced"]


def test_the_markdown_report_has_the_grid_and_recall(workspace, prs, rbtui):
    add_reviewers(workspace, prs)
    text = rbtui("export", "markdown").stdout
    assert (
        "| CVE-2031-0002 | Title of CVE-2031-0002 | CWE-79 | medium | replayed | 2 of 3 |" in text
    )
    assert "| Injection\\* | 2 | 83.3 | 50–100 |" in text
    redacted = rbtui("export", "markdown", "--no-code").stdout
    assert "| CVE-2031-0002 | Cross-site Scripting |" in redacted and "Title of" not in redacted


def test_the_projects_name_is_left_out_of_a_short_title(workspace, rbtui):
    pr = add_pr(workspace)
    fault = vulnerability("B-1", "CWE-22", title="Shop is vulnerable to path traversal")
    add_agent(workspace, [(pr, add_golden(workspace, pr, fault))], "bot", [0], rounds=1)
    assert "B-1  path traversal  CWE-22" in rbtui("score", "--by", "cwe").stdout
    assert grid(rbtui)[0]["title"] == "Shop is vulnerable to path traversal"


def test_text_stays_text_and_secrets_stay_out(workspace, rbtui):
    pr, token = add_pr(workspace), "ghp_" + "a1B2c3D4e5F6" * 3
    fault = vulnerability("=1+1", "CWE-798", title=f"@SUM(A1) \x1b[2J leaks {token}")
    add_agent(workspace, [(pr, add_golden(workspace, pr, fault))], "=bot", [0], rounds=1)
    [row] = grid(rbtui)
    assert (row["bug_id"], row["title"][:5], row["'=bot"]) == ("'=1+1", "'@SUM", "caught")
    printed = [rbtui("score", "--by", "cwe", *more).stdout for more in ((), ("--json",))]
    for text in (row["title"], rbtui("export", "markdown").stdout, *printed):
        assert "leaks" in text and token not in text and "\x1b" not in text
    assert {"title", "description", "file"}.isdisjoint(grid(rbtui, "--no-code")[0])


def test_a_set_without_reviewers_still_lists_its_rows(prs, rbtui):
    assert sorted(row["bug_id"] for row in grid(rbtui)) == [bug[0] for bug in BUGS]
    assert "No agent has reviewed this set" in rbtui("score", "--by", "cwe").stderr
