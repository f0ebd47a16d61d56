import json

import pytest

from rbtui.core.records import RunKey
from rbtui.flows.judges.choice import chosen_judge
from rbtui.flows.judges.hosted import hosted_coverage, hosted_judges
from tests.support.reports import (
    KEY,
    aacr_folder,
    dump,
    golden,
    martian_folder,
    reviewbench_folder,
    write,
)

ONE, TWO = "acme_app_1-00000000", "acme_app_2-00000000"


def two_prs(folder):
    return reviewbench_folder(
        folder, {7: [golden(" As written \r\n"), golden("No", "fp")], 8: []}, [8]
    )


@pytest.mark.parametrize("build", [two_prs, martian_folder, aacr_folder])
def test_importing_twice_changes_nothing(rbtui, workspace, tmp_path, build):
    folder = build(tmp_path / "bench")
    assert "Nothing changed" not in rbtui("import", "bench", folder).stdout
    before = dump(workspace)
    assert "Nothing changed" in rbtui("import", "bench", folder).stdout
    assert dump(workspace) == before


def test_reviewbench_gives_a_full_set_then_its_test_list(rbtui, workspace, tmp_path):
    rbtui("import", "bench", two_prs(tmp_path / "ReviewBench"))
    store = workspace.store
    assert {name: len(store.sets.members(name)) for name in store.sets.names()} == {
        "reviewbench": 2,
        "reviewbench-test": 1,
    }
    assert workspace.find_set() == "reviewbench"
    assert [(f.message, f.label.valid) for f in store.golden.imported(KEY)] == [
        (" As written \r\n", True),
        ("No", False),
    ]
    assert len(store.golden.reviewed_prs()) == 2
    rbtui("import", "bench", tmp_path / "ReviewBench", "--set", "ours")
    assert store.sets.names()[2:] == ["ours", "ours-test"]


def test_a_pr_without_a_golden_file_is_not_a_clean_one(rbtui, workspace, tmp_path):
    folder = two_prs(tmp_path / "bench")
    (folder / f"golden/{KEY}.json").unlink()
    assert "1 PR without a golden file" in rbtui("import", "bench", folder).stdout
    assert KEY not in workspace.store.golden.reviewed_prs()


@pytest.mark.parametrize(
    ("name", "edit", "complaint"),
    [
        (
            f"golden/{KEY}.json",
            lambda d: d["findings"][1].update(tp_fp="maybe"),
            "findings[1].tp_fp",
        ),
        (
            f"golden/{KEY}.json",
            lambda d: d["pr"].update(head="c" * 40),
            "differs from the manifest",
        ),
        ("corpus/manifest.json", lambda d: d.append(d[0]), "listed twice"),
        ("corpus/manifest.json", lambda d: d[0].update(head="--upload-pack=x"), "a commit's SHA"),
        ("corpus/manifest.json", lambda d: d[0].update(pr_key="../../x"), "a PR's key"),
        ("corpus/test/test.json", lambda d: d[0].update(pr_number=9), "not in the manifest"),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_stored(
    rbtui, workspace, tmp_path, name, edit, complaint
):
    path = two_prs(tmp_path / "bench") / name
    document = json.loads(path.read_text())
    edit(document)
    write(path, document)
    before = dump(workspace)
    error = rbtui("import", "bench", tmp_path / "bench", code=1).stderr
    assert path.name in error and complaint in error
    assert dump(workspace) == before


def test_another_folder_is_refused_with_the_layouts(rbtui, tmp_path):
    assert "golden_comments/" in rbtui("import", "bench", tmp_path / "none", code=1).stderr


def test_martian_tools_are_agents_and_its_decisions_a_judge(rbtui, workspace, tmp_path):
    martian_folder(tmp_path / "clone/offline")
    assert "results/judge-a" in rbtui("import", "bench", tmp_path / "clone").stdout
    reviews = workspace.store.reviews
    assert reviews.get(RunKey("keen"), ONE).findings[0].message == " user may be None "
    assert [f.message for f in reviews.get(RunKey("late"), ONE).findings] == ["Typo"]
    assert reviews.get(RunKey("shy"), TWO).findings == ()
    assert reviews.get(RunKey("late"), TWO) is None
    assert chosen_judge(workspace) is None

    rows = {
        row["agent"]: row
        for row in json.loads(rbtui("score", "--judge", "judge-a", "--json").stdout)
    }
    # The judge failed on the second PR, which is no miss; and unmatched is not false.
    assert rows["keen"]["bounds"]["grounded_recall"] == [0.25, 0.75]
    assert rows["keen"]["counts"]["unmatched_fp_count"] is None
    assert (rows["shy"]["grounded_recall"], rows["shy"]["pending_count"]) == (0, 0)
    assert rows["late"]["rank"] is None


def test_every_judge_folder_can_be_compared_and_none_overwrites_another(rbtui, workspace, tmp_path):
    folder = martian_folder(tmp_path / "bench")
    rbtui("import", "bench", folder)
    first, second = (hosted_coverage(workspace, name) for name in hosted_judges(workspace))
    stale = workspace.store.golden.imported(ONE)[1].id
    assert [unit for unit in first if first[unit] != second[unit]] == [(ONE, "keen", stale)]
    assert not any(unit[:2] == (TWO, "keen") for unit in first)

    before = dump(workspace)
    assert "--replace" in rbtui("import", "bench", folder, "--results", "judge-b", code=1).stderr
    assert dump(workspace) == before
    rbtui("import", "bench", folder, "--results", "judge-b", "--replace")
    assert workspace.store.reviews.get(RunKey("keen"), ONE).findings[0].message == "None user"
    assert hosted_coverage(workspace, "judge-a") == first


def test_martian_without_evaluations_has_findings_and_no_judge(rbtui, workspace, tmp_path):
    folder = martian_folder(tmp_path / "bench")
    for path in folder.rglob("evaluations.json"):
        path.unlink()
    rbtui("import", "bench", folder)
    assert workspace.store.reviews.statuses(RunKey("shy")) == {ONE: "ok", TWO: "ok"}
    assert (workspace.store.judges.all(), hosted_judges(workspace)) == ([], [])


def test_aacr_rejected_comments_are_false_golden_findings(rbtui, workspace, tmp_path):
    rbtui("import", "bench", aacr_folder(tmp_path / "bench"))
    findings = workspace.store.golden.imported(KEY)
    assert [(f.place, f.label.valid, f.label.category, f.producer) for f in findings] == [
        ("a.c:4-9", True, "correctness", "human_review"),
        ("a.c", True, "performance", "human_review"),
        ("a.c:4-9", False, "security", "llm_review:m1"),
    ]
    assert (findings[0].label.context_required, findings[0].label.severity) == (
        "broader-project-context",
        None,
    )


def test_a_benchmark_never_drops_golden_findings_that_came_since(rbtui, workspace, tmp_path):
    def load(name, *messages, options=(), code=0):
        folder = reviewbench_folder(tmp_path / name, {7: list(map(golden, messages))})
        done = rbtui("import", "bench", folder, "--set", "s", *options, code=code)
        return done.output, [f.message for f in workspace.store.golden.imported(KEY)]

    load("first", "Old")
    assert load("second", "Old", "New")[1] == ["Old", "New"]  # a new edition
    assert load("first", "Old")[1] == ["Old", "New"]

    write(tmp_path / "audit.json", [golden("Audited")])
    rbtui("import", "golden", tmp_path / "audit.json", "--pr", KEY, "--replace")
    said, messages = load("second", "Old", "New")
    assert messages == ["Audited"] and "stay as they are" in said
    said, messages = load("third", "Newest", code=1)
    assert messages == ["Audited"] and "--replace" in said
    assert load("third", "Newest", options=["--replace"])[1] == ["Newest"]
