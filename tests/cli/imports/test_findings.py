import json

import pytest

from rbtui.core import limits
from rbtui.core.labels import NO_LABEL
from rbtui.core.records import PullRequest, RunKey
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.scoring.cases import golden_entries
from rbtui.flows.triage.verdicts import record
from tests.support.git import Repo
from tests.support.reports import (
    BASE,
    CODERABBIT_BODY,
    HEAD,
    KEY,
    OTHER,
    OTHER_HEAD,
    REPO,
    SAMPLES,
    THE_FINDING,
    add_two_prs,
    candidate,
    comment,
    dump,
    finding,
    golden,
    places,
    result,
    review,
    sarif,
    write,
)


@pytest.fixture(autouse=True)
def prs(workspace):
    add_two_prs(workspace)


@pytest.fixture
def take(rbtui, tmp_path):
    def run(content, *options, name="report", kind="findings", code=0):
        agent = ["--agent", "bot"] * (kind == "findings")
        return rbtui("import", kind, write(tmp_path / name, content), *agent, *options, code=code)

    return run


def messages(workspace):
    reviews = workspace.store.reviews
    return {
        (run.agent, one.pr_key): [f.message for f in one.findings]
        for run in reviews.runs()
        for one in reviews.of_run(run)
    }


@pytest.mark.parametrize("format_", SAMPLES)
def test_every_format_serves_for_findings_and_golden_and_repeats_harmlessly(
    take, workspace, format_
):
    for _ in range(2):
        before = dump(workspace)
        take(SAMPLES[format_], "--pr", "acme_app_7")
        take(SAMPLES[format_], "--pr", "acme_app_7", kind="golden")
    assert dump(workspace) == before
    stored = workspace.store.reviews.get(RunKey("bot"), KEY)
    assert (places(stored), stored.findings[0].label) == (THE_FINDING, NO_LABEL)
    [truth] = workspace.store.golden.imported(KEY)
    assert ((truth.place, truth.message), truth.label.valid) == (THE_FINDING[0], True)


def test_a_reviewer_cannot_label_its_own_findings(take, workspace):
    take(candidate(golden()))
    take("file,line,message,valid\na.py,1,Leaks,whatever", "--pr", OTHER)
    assert [r.findings[0].label for r in workspace.store.reviews.of_run(RunKey("bot"))] == [
        NO_LABEL
    ] * 2


def test_other_findings_need_replace_or_another_round(take, workspace):
    take(candidate(finding("One")))
    assert "--replace" in take(candidate(finding("Two")), code=1).stderr
    take(candidate(finding("Two")), "--round", 2)
    take(candidate(finding("Three")), "--replace")
    assert [r.findings[0].message for r in workspace.store.reviews.of_pr(KEY)] == ["Three", "Two"]


def test_candidate_files_concatenate_and_the_first_usage_wins(rbtui, workspace, tmp_path):
    write(tmp_path / "in/a.json", candidate(finding(" One\r\n"), usage={"time_in_ms": 40}))
    write(tmp_path / "in/deep/b.json", candidate(finding(" One\r\n"), usage={"time_in_ms": 9}))
    write(tmp_path / "in/c.json", candidate(number=8, head=OTHER_HEAD))
    write(tmp_path / "in/README.md", "About these files")
    rbtui("import", "findings", tmp_path / "in", "--agent", "bot")
    assert messages(workspace) == {("bot", KEY): [" One\r\n"] * 2, ("bot", OTHER): []}
    assert workspace.store.reviews.get(RunKey("bot"), KEY).duration_ms == 40


def test_a_candidate_file_brings_its_pr_and_never_lands_on_another_revision(take, workspace):
    later = candidate(finding(), head="d" * 40)
    assert "not acme_app_7-bbbbbbbb" in take(later, "--pr", KEY, code=1).stderr
    take(later)
    assert workspace.store.sets.members("added") == ["acme_app_7-dddddddd"]
    assert "not in this workspace" in take({"pr": {"pr_number": 99}, "findings": []}, code=1).stderr


def test_one_bad_file_or_one_conflict_stores_nothing(rbtui, take, workspace, tmp_path):
    take(candidate(finding("Earlier"), number=8, head=OTHER_HEAD))
    before = dump(workspace)
    write(tmp_path / "in/1.json", candidate(finding(), number=9))
    for last, complaint in (
        ('{"pr": ', "2.json, line 1"),
        (candidate(number=8, head=OTHER_HEAD), "--replace"),
    ):
        write(tmp_path / "in/2.json", last)
        assert (
            complaint
            in rbtui("import", "findings", tmp_path / "in", "--agent", "bot", code=1).stderr
        )
        assert dump(workspace) == before


@pytest.mark.parametrize(
    "name",
    [
        f"{OTHER}.txt",
        f"{OTHER}/scan.txt",
        "8.txt",
        "round-7/pr-8.txt",
        "scan_8.txt",
        "cccccccccc.txt",
    ],
)
def test_a_folder_is_routed_by_names(rbtui, workspace, tmp_path, name):
    write(tmp_path / "in" / name, "a.py:1: Leaks")
    rbtui("import", "findings", tmp_path / "in", "--agent", "bot")
    assert messages(workspace) == {("bot", OTHER): ["Leaks"]}


def test_a_file_is_routed_by_its_content(take, workspace):
    take(sarif(result(text="Scanned"), versionControlProvenance=[{"revisionId": OTHER_HEAD}]))
    shown = take(f"PR,file,message\n#7,a.py,Listed\n{REPO}/pull/99,a.py,Elsewhere").stdout
    assert messages(workspace) == {("bot", KEY): ["Listed"], ("bot", OTHER): ["Scanned"]}
    assert "for other PRs 1" in shown and "acme/app#99" in shown


def test_a_pr_is_never_guessed(take, workspace):
    assert "--pr" in take("a.py:1: Leaks", name="scan-7.txt", code=1).stderr
    workspace.store.prs.save(
        PullRequest("other_lib_7-eeeeeeee", "", "other/lib", 7, BASE, "e" * 40)
    )
    assert "could be for" in take("a.py:1: Leaks", name="pr-7.txt", code=1).stderr
    assert "holds nothing for" in take([comment()], "--pr", OTHER, code=1).stderr


DISCUSSION = [
    comment("Leaks", "dana"),
    comment("Races", "helper[bot]"),
    comment("Races", "helper[bot]"),
    comment("Stale", "helper[bot]", number=8, commit=OTHER_HEAD),
]


def test_comments_are_split_by_author_and_silence_is_not_a_clean_review(take, workspace):
    receipt = json.loads(take(DISCUSSION, "--json").stdout)
    assert (receipt["read"], receipt["kept"], receipt["left_out"]) == (4, 3, {"saved twice": 1})
    assert messages(workspace) == {
        ("bot@dana", KEY): ["Leaks"],
        ("bot@helper", KEY): ["Races"],
        ("bot@helper", OTHER): ["Stale"],
    }
    take(DISCUSSION, "--silent-is-clean")
    assert messages(workspace)["bot@dana", OTHER] == []


def test_authors_are_not_mixed_across_imports(take, workspace):
    take([comment("Leaks", "dana")])
    take([comment("Stale", "helper[bot]", number=8, commit=OTHER_HEAD)])
    take([comment("Slow", "dana", number=8, commit=OTHER_HEAD)])
    assert messages(workspace) == {
        ("bot", KEY): ["Leaks"],
        ("bot", OTHER): ["Slow"],
        ("bot@helper", OTHER): ["Stale"],
    }


def test_one_author_or_all_can_be_the_agent(take, workspace):
    take(DISCUSSION, "--author", "Helper")
    assert messages(workspace) == {("bot", KEY): ["Races"], ("bot", OTHER): ["Stale"]}
    take(DISCUSSION, "--merge-authors", "--replace")
    assert messages(workspace)["bot", KEY] == ["Leaks", "Races"]


def test_a_mistyped_author_is_never_recorded_as_finding_nothing(take, workspace):
    error = take(DISCUSSION, "--author", "helpr", "--silent-is-clean", code=1).stderr
    assert "helper[bot], dana" in error
    assert messages(workspace) == {}


def test_an_empty_file_is_clean_only_with_the_flag(take, workspace):
    take("", "--pr", KEY, code=1)
    assert "--silent-is-clean" in take([comment("@helper review")], code=1).stderr
    take("", "--pr", KEY, "--silent-is-clean")
    assert messages(workspace) == {("bot", KEY): []}


def test_half_of_a_coderabbit_export_is_reported(take):
    body = review(CODERABBIT_BODY, commit_id=HEAD)
    assert "pulls/N/comments" in take([body]).stdout
    inline = comment(login="coderabbitai[bot]")
    assert "pulls/N/reviews" in take([inline], "--replace").stdout
    assert "pulls/N" not in take([inline, body], "--replace").stdout


def test_a_verdict_follows_its_finding_to_the_next_revision(take, workspace, tmp_path):
    repo = Repo(tmp_path / "lib")
    base = repo.commit({"a.py": "x = 1\n"})
    heads = repo.commit({"a.py": "eval(x)\n"}), repo.commit({"a.py": "# Run it\neval(x)\n"})
    first, second = (repo.as_pr(workspace, base, head, "acme/lib") for head in heads)
    for pr in (first, second):
        workspace.store.prs.save(pr)
    take("a.py:1: Runs input", "--pr", first.key)
    [found] = workspace.store.reviews.get(RunKey("bot"), first.key).findings
    record(workspace, first.key, [NewVerdict("valid", found.id, False)])
    assert "carried to 1 finding" in take("a.py:2: Runs input", "--pr", second.key).stdout


def test_findings_come_through_a_pipe(rbtui, workspace):
    rbtui("import", "findings", "-", "--agent", "bot", "--pr", KEY, input="a.py:1: Leaks")
    assert messages(workspace) == {("bot", KEY): ["Leaks"]}


def test_escapes_in_a_report_never_reach_the_terminal(take):
    shown = take(sarif(result("../\x1b[2Jx.py")), "--pr", KEY).stdout
    assert "␛[2Jx.py" in shown


def test_findings_for_one_pr_are_limited(take, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FINDINGS_PER_PR", 1)
    for kind in ("findings", "golden"):
        assert "the limit is 1" in take(candidate(finding(), finding()), kind=kind, code=1).stderr


def standing(workspace):
    return [
        (e.finding.message, e.finding.label.valid, e.membership)
        for e in golden_entries(workspace, KEY)
    ]


def test_a_validity_column_is_read_strictly(take, workspace):
    sheet = "PR;File;Finding;Verdict;Severity;Category\n"
    sheet += "7;a.py;A;TP;Critical;Bug\n7;a.py;B;no;;\n7;a.py;C;;;\n"
    assert (
        "line 5, Verdict: 'maybe'" in take(sheet + "7;a.py;D;maybe;;", kind="golden", code=1).stderr
    )
    take(sheet, "--producer", "audit", kind="golden")
    assert [valid for _, valid, _ in standing(workspace)] == [True, False, None]
    first = workspace.store.golden.imported(KEY)[0]
    assert (first.label.severity, first.label.category, first.producer) == (
        "high",
        "correctness",
        "audit",
    )


def test_other_golden_findings_are_added_proposed_or_replace_only_when_asked(take, workspace):
    take(candidate(golden("A")), kind="golden")
    assert "--add" in take(candidate(golden("B")), kind="golden", code=1).stderr
    assert "--add" in take(candidate(golden("A", "fp")), kind="golden", code=1).stderr
    take(candidate(golden("B")), "--add", kind="golden")
    take(candidate(golden("C")), "--propose", kind="golden")
    assert "Nothing changed" in take(candidate(golden("C")), "--propose", kind="golden").stdout
    assert "keeps 1 finding" in take(candidate(golden("D")), "--replace", kind="golden").stdout
    assert sorted(standing(workspace)) == [
        ("A", True, "removed"),
        ("B", True, "accepted"),
        ("C", True, "proposed"),
        ("D", True, "accepted"),
    ]


def test_findings_at_another_head_than_the_golden_set_s_are_refused(take, workspace):
    take("app.py:1: Leaks", "--pr", KEY, kind="golden")
    error = take(candidate(finding(), head="d" * 40), name="late.json", code=1).stderr
    assert f"late.json is for head {'d' * 40}" in error
    assert (workspace.store.prs.keys(), workspace.store.reviews.runs()) == ([KEY, OTHER], {})
