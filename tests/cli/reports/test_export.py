import hashlib
import json

import pytest

from rbtui.core.records import Review, RunKey
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.scoring.cases import golden_entries
from rbtui.flows.triage.verdicts import record
from rbtui.flows.workspace import Workspace
from tests.support.reports import (
    KEY,
    REPO,
    aacr_folder,
    candidate,
    dump,
    finding,
    golden,
    martian_folder,
    reviewbench_folder,
    write,
)

SECOND = "acme_app_8-bbbbbbbb"
RATIOS = ["grounded_precision", "grounded_recall", "augmented_precision", "augmented_recall"]


def judged(message, status, covered=(), **more):
    return finding(message, status=status, covered_golden_indices=list(covered), **more)


def worked_case():
    """ReviewBench's rules on golden [fp, tp, tp], and a second PR on which nothing was found."""
    labels = {"classifier_severity": "low", "classifier_category": "testing"}
    items = [
        judged("c0", "matched_fp", [0, 1], matched_golden_index=0),
        judged("c1", "matched_tp", [1], matched_golden_index=1),
        judged("c2", "novel_tp", [1], **labels),
        judged("c3", "novel_fp", **labels),
    ]
    return [
        {"pr_key": KEY, "candidate_findings": items},
        {"pr_key": SECOND, "candidate_findings": []},
    ]


@pytest.fixture
def take(rbtui, tmp_path):
    truths = [golden("g0", "fp", producer="tool:x"), golden("g1"), golden("g2", severity="medium")]
    rbtui("import", "bench", reviewbench_folder(tmp_path / "ours", {7: truths, 8: [golden()]}, [8]))

    def run(details, *options, judge="hosted", code=0):
        path = write(tmp_path / "details.json", details)
        return rbtui(
            "import", "judgments", path, "--agent", "bot", "--judge", judge, *options, code=code
        )

    return run


@pytest.fixture
def results(rbtui, tmp_path):
    def run(*options, judge="hosted"):
        out = tmp_path / f"results-{judge}"
        rbtui("export", "results", "--agent", "bot", "--judge", judge, "--out", out, *options)
        return [
            json.loads((out / name).read_text())
            for name in ("results.json", "results.details.json")
        ]

    return run


def test_results_follow_reviewbench(take, results):
    take(worked_case())
    totals, details = results()
    first = totals["per_pr"][0]["metrics"]
    assert [first["overall"][name] for name in RATIOS] == [1 / 2, 1 / 2, 1 / 2, 2 / 3]
    assert (first["overall"]["novel_tp_count"], first["overall"]["novel_tp_yield"]) == (1, 1 / 4)
    assert [totals["macro"]["overall"][name] for name in RATIOS] == pytest.approx(
        [1 / 2, 1 / 4, 1 / 2, 1 / 3]
    )
    assert totals["micro"]["overall"]["grounded_recall"] == 1 / 3
    assert {name: own["candidate_count"] for name, own in first["by_severity"].items()} == {
        "high": 2,
        "low": 2,
        "medium": 0,
    }
    assert list(totals["per_pr"][1]["metrics"]["by_category"]) == ["security"]
    assert totals["corpus_stats"] == {
        "pr_count": 2,
        "repos": 1,
        "languages": {"Python": 2},
        "total_lines_changed": 152,
        "avg_lines_changed": 76,
        "total_files_changed": 4,
        "avg_files_changed": 2,
        "repo_size_kb_p50": 50,
    }
    keys = hashlib.sha256(f"{KEY}\n{SECOND}".encode()).hexdigest()
    assert totals["eval_config"]["evaluated_prs_hash"] == keys
    for given, written in zip(
        worked_case()[0]["candidate_findings"], details[0]["candidate_findings"], strict=True
    ):
        assert written.items() >= given.items()
        assert written["matched_to_ground_truth"] is given["status"].startswith("matched")


def test_results_agree_with_the_leaderboard(rbtui, take, results):
    take(worked_case())
    [row] = json.loads(rbtui("score", "--judge", "hosted", "--json").stdout)
    assert [results()[0]["macro"]["overall"][name] for name in RATIOS] == [
        row[name] for name in RATIOS
    ]


def pending_case():
    details = worked_case()
    details[0]["candidate_findings"][3] = judged("c3", "pending")
    details[1]["candidate_findings"] = [judged("c4", "pending", pending_golden_indices=[0])]
    return details


def test_pending_is_null_with_bounds_and_never_false(take, results):
    take(pending_case())
    totals, details = results()
    first = totals["per_pr"][0]["metrics"]["overall"]
    assert (first["grounded_recall"], first["augmented_precision"], first["pending_count"]) == (
        0.5,
        None,
        1,
    )
    assert (first["unmatched_fp_count"], first["bounds"]["augmented_precision"]) == (
        None,
        [0.5, 0.75],
    )
    unlabelled, undecided = (entry["candidate_findings"][-1] for entry in details)
    assert (unlabelled["matched_to_ground_truth"], unlabelled["classifier_tp_fp"]) == (False, None)
    assert (undecided["status"], undecided["matched_to_ground_truth"]) == ("pending", None)


@pytest.mark.parametrize("case", [worked_case, pending_case])
@pytest.mark.parametrize("options", [(), ("--exclude-producer", "tool:")])
def test_results_import_back_as_a_judge(rbtui, workspace, tmp_path, take, results, case, options):
    take(case())
    totals, details = results(*options)
    for _ in range(2):
        before = dump(workspace)
        rbtui(
            "import", "judgments", tmp_path / "results-hosted", "--agent", "bot", "--judge", "copy"
        )
    assert dump(workspace) == before
    again, details_again = results(*options, judge="copy")
    assert details_again == details
    assert {**again, "eval_config": None} == {**totals, "eval_config": None}


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"covered_golden_indices": [9]}, "golden finding 9 is beyond"),
        ({"file": "other.py"}, "another file"),
        ({"status": "matched_tp"}, "another label"),
        ({"status": "correct"}, "candidate_findings[0].status"),
    ],
)
def test_judgments_of_another_golden_set_or_malformed_ones_are_refused(
    take, workspace, change, complaint
):
    details, before = worked_case(), dump(workspace)
    details[0]["candidate_findings"][0] |= change
    assert complaint in take(details, code=1).stderr
    assert dump(workspace) == before


def test_judgments_overwrite_nothing_unasked(take):
    assert "cannot name an imported judge" in take(worked_case(), judge="fast", code=1).stderr
    take(worked_case())
    other = worked_case()
    other[0]["candidate_findings"][3]["status"] = "novel_tp"
    assert "already decided otherwise" in take(other, code=1).stderr
    take(other, "--replace")
    assert "other findings" in take(pending_case(), judge="second", code=1).stderr


def test_verdicts_are_exported_and_indices_survive_an_edited_golden_set(workspace, take, results):
    take(worked_case())
    false_one = workspace.store.golden.imported(KEY)[0]
    last = workspace.store.reviews.get(RunKey("bot"), KEY).findings[-1]
    changes = [
        NewVerdict("membership", false_one.id, "removed"),
        NewVerdict("valid", last.id, True),
    ]
    record(workspace, KEY, changes)
    take(worked_case(), judge="later")

    def statuses(*options, judge):
        return [
            item["status"] for item in results(*options, judge=judge)[1][0]["candidate_findings"]
        ]

    assert statuses(judge="later") == ["matched_tp", "pending", "novel_tp", "novel_tp"]
    assert statuses("--judge-only", judge="hosted")[-1] == "novel_fp"


def test_pairs_are_raw_decisions(rbtui, take):
    take(worked_case())
    pairs = [
        json.loads(line)
        for line in rbtui("export", "pairs", "--judge", "hosted").stdout.splitlines()
    ]
    assert len(pairs) == 12
    assert [(p["candidate"], p["golden"]) for p in pairs if p["linked"]] == [
        ("c0", "g0"),
        ("c0", "g1"),
        ("c1", "g1"),
        ("c2", "g1"),
    ]
    where = {
        "pr_key": KEY,
        "pr_url": f"{REPO}/pull/7",
        "agent": "bot",
        "round": 1,
        "probability": None,
    }
    assert pairs[0].items() >= where.items()
    assert "rbtui judge" in rbtui("export", "pairs", "--judge", "words", code=1).stderr


def test_findings_import_back_and_a_crash_gets_no_file(rbtui, workspace, tmp_path, take, results):
    own = [finding(severity="low", rule="S1"), {"message": "No place \x1b"}]
    rbtui(
        "import",
        "findings",
        write(tmp_path / "c.json", candidate(*own, usage={"cost_usd": 2})),
        "--agent",
        "bot",
    )
    workspace.store.reviews.save(Review(RunKey("bot"), SECOND, status="crashed"))
    shown = rbtui("export", "findings", "--agent", "bot", "--out", tmp_path / "out")
    assert "1 failed review" in shown.stderr
    assert [path.name for path in (tmp_path / "out").iterdir()] == [f"{KEY}.json"]
    before = dump(workspace)
    rbtui("import", "findings", tmp_path / "out", "--agent", "bot", "--replace")
    assert dump(workspace) == before

    totals, _ = results(judge="words")
    assert (totals["pr_count"], totals["missing_prs"]) == (1, [SECOND])
    assert totals["candidate_usage"]["total"] == {"cost_usd": 2}
    assert (
        "Its rounds are: 1"
        in rbtui(
            "export", "findings", "--agent", "bot", "--round", 2, "--out", tmp_path, code=1
        ).stderr
    )


def test_a_folder_that_cannot_be_written_is_named(rbtui, tmp_path, take):
    blocked = write(tmp_path / "file", "x") / "out"
    assert "cannot be written" in rbtui("export", "bench", "--out", blocked, code=1).stderr


def content(workspace):
    store = workspace.store
    accepted = {
        key: [e.finding for e in golden_entries(workspace, key) if e.membership == "accepted"]
        for key in store.golden.reviewed_prs()
    }
    sets = [(name, store.sets.members(name)) for name in store.sets.names()]
    return store.prs.all(), sets, accepted


def test_a_benchmark_imports_back_identically(rbtui, workspace, tmp_path, take):
    rbtui("import", "bench", martian_folder(tmp_path / "m"))
    sheet = "PR,file,message,valid,rule,severity\n8,a.py,Undecided,,R1,low\n"
    rbtui("import", "golden", write(tmp_path / "audit.csv", sheet), "--add")
    rbtui(
        "import", "golden", write(tmp_path / "idea.txt", "a.py:1: Idea"), "--propose", "--pr", KEY
    )
    assert "1 proposal" in rbtui("export", "bench", "--out", tmp_path / "out").stderr
    rbtui("--home", tmp_path / "other", "import", "bench", tmp_path / "out")
    with Workspace(tmp_path / "other") as other:
        assert content(other) == content(workspace)
    assert [
        e["pr_number"] for e in json.loads((tmp_path / "out/corpus/test/test.json").read_text())
    ] == [8]


def test_one_set_is_written_with_the_sets_within_it(rbtui, tmp_path, take):
    rbtui("import", "bench", martian_folder(tmp_path / "m"))
    rbtui("export", "bench", "--set", "ours", "--out", tmp_path / "out")
    for name in ("corpus/manifest.json", "corpus/test/test.json", f"golden/{KEY}.json"):
        written, given = (
            json.loads((tmp_path / side / name).read_text()) for side in ("out", "ours")
        )
        assert written == given


def test_aacr_imports_back_identically(rbtui, workspace, tmp_path):
    rbtui("import", "bench", aacr_folder(tmp_path / "aacr"))
    rbtui("export", "bench", "--out", tmp_path / "out")
    assert "Nothing changed" in rbtui("import", "bench", tmp_path / "out").stdout


def test_results_come_from_the_set_that_the_agent_reviewed(rbtui, take, results):
    take(worked_case()[:1])
    rbtui("set", "default", "ours-test")
    assert results()[0]["eval_config"]["set"] == "ours"


def test_judgments_in_another_order_than_the_findings_are_reported(take):
    details = worked_case()
    assert "another order" not in take(details).stdout
    details[0]["candidate_findings"].reverse()
    assert "another order" in take(details, judge="second").stdout
