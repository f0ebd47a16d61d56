import json

import pytest

from rbtui.core.records import RunKey
from tests.support.bots import (
    COPILOT_ERROR,
    COPILOT_REVIEWS,
    codex_finding,
    copilot_count,
    diff_link,
    focus_area,
    focus_areas,
    fold,
    permalink,
    reviewer_guide,
)
from tests.support.git import Repo
from tests.support.reports import (
    KEY,
    OTHER,
    OTHER_HEAD,
    add_two_prs,
    comment,
    dump,
    places,
    review,
    write,
)

FAILED = review(COPILOT_ERROR, COPILOT_REVIEWS)
FAILED_RUN = {"type": "error", "errorType": "rate_limit", "message": "Wait an hour"}
ON_OTHER = comment("Races", "Copilot", number=8, commit=OTHER_HEAD)


@pytest.fixture(autouse=True)
def prs(workspace):
    add_two_prs(workspace)


@pytest.fixture
def take(rbtui, tmp_path_factory):
    def run(files, *options, path="", kind="findings", code=0):
        folder = tmp_path_factory.mktemp("saved") / "in"
        for name, content in files.items():
            write(folder / name, content)
        agent = ["--agent", "bot"] * (kind == "findings")
        return rbtui("import", kind, folder / path, *agent, *options, code=code)

    return run


def results(workspace):
    reviews = workspace.store.reviews
    return {
        (run.agent, one.pr_key): one.details.get("error") or [f.message for f in one.findings]
        for run in reviews.runs()
        for one in reviews.of_run(run)
    }


@pytest.mark.parametrize("options", [(), ("--silent-is-clean",), ("--keep-all", "--replace")])
def test_if_all_failed_nothing_is_stored(take, workspace, options):
    before = dump(workspace)
    files = {"7/reviews.json": [FAILED], "7/comments.json": [], "8/run.json": FAILED_RUN}
    assert COPILOT_ERROR in take(files, *options, code=1).stderr
    assert dump(workspace) == before


def test_a_failure_among_results_is_stored_and_never_becomes_clean(take, workspace):
    files = {"reviews.json": [FAILED], "comments.json": [ON_OTHER]}
    shown = take(files, "--silent-is-clean").stdout
    assert f"Copilot's review of {KEY} failed" in shown and "1 failed review" in shown
    take({"comments.json": [ON_OTHER]}, "--silent-is-clean")
    assert results(workspace) == {("bot", KEY): COPILOT_ERROR, ("bot", OTHER): ["Races"]}
    assert workspace.store.reviews.get(RunKey("bot"), KEY).status == "crashed"


def test_a_failure_replaces_a_result_only_when_asked(take, workspace):
    take({"comments.json": [comment("Leaks", "Copilot")]})
    files = {"reviews.json": [FAILED], "comments.json": [ON_OTHER]}
    assert "keeps its earlier review" in take(files).stdout
    assert results(workspace)["bot", KEY] == ["Leaks"]
    failed = json.loads(take(files, "--replace", "--json").stdout)["failed"]
    assert failed == [{"agent": "bot", "round": 1, "pr_key": KEY, "error": COPILOT_ERROR}]


def test_one_bot_s_failure_is_not_another_s(take, workspace):
    files = {"reviews.json": [FAILED], "comments.json": [comment("Leaks")]}
    take(files)
    assert results(workspace) == {("bot@dana", KEY): ["Leaks"], ("bot@Copilot", KEY): COPILOT_ERROR}
    take(files, "--merge-authors")
    assert results(workspace)["bot", KEY] == ["Leaks"]
    assert "--author" in take(files, kind="golden", code=1).stderr
    take(files, "--author", "dana", kind="golden")


def test_a_failed_part_fails_the_whole_review(take, workspace):
    files = {"7/a.json": FAILED_RUN, "7/b.txt": "a.py:1: Leaks", "8/b.txt": "a.py:1: Races"}
    assert "in a failed review 1" in take(files).stdout
    assert results(workspace) == {("bot", KEY): "Wait an hour", ("bot", OTHER): ["Races"]}


@pytest.mark.parametrize("options", [(), ("--author", COPILOT_REVIEWS), ("--author", "copilot")])
def test_copilot_is_one_reviewer_and_a_retry_mends_its_failure(take, workspace, options):
    withheld = fold("Suppressed comments (1)", "**src/db.py:9**\n* Races")
    later = review(copilot_count(1) + withheld, "copilot-pull-request-reviewer", id=10)
    files = {"a.json": [FAILED], "b.json": [later], "c.json": [comment("Leaks", "Copilot")]}
    take(files, *options)
    assert results(workspace) == {("bot", KEY): ["Races", "Leaks"]}


def test_a_bot_s_own_word_makes_a_review_clean(take, workspace):
    take({"reviews.json": [review(copilot_count("no"), COPILOT_REVIEWS)]})
    assert results(workspace) == {("bot", KEY): []}


def viewed(body, login="coderabbitai"):
    return {"number": 7, "comments": [], "reviews": [{"author": {"login": login}, "body": body}]}


NITPICK = fold("Nitpick comments (1)", fold("src/db.py (1)", "`3`: **Name it.**"))


@pytest.mark.parametrize(
    "saved",
    [
        viewed("**Actionable comments posted: 2**\n" + NITPICK),
        viewed("", "dana"),
        {"number": 7, "comments": [], "reviews": []},
        [review(copilot_count(2), COPILOT_REVIEWS)],
    ],
)
def test_an_export_without_comments_on_lines_is_never_clean(take, workspace, saved):
    assert "pulls/N/comments" in take({"a.json": saved}, "--silent-is-clean", code=1).stderr
    assert results(workspace) == {}


def test_gh_pr_view_serves_beside_the_comments_on_lines(take, workspace):
    view = viewed("**Actionable comments posted: 2**\n" + NITPICK)
    inline = comment("Leaks", "coderabbitai[bot]", line=20)
    shown = take({"a.json": view, "b.json": [inline]}).stdout
    assert f"announces 2 comments on lines of {KEY}, and 1 could be read" in shown
    assert results(workspace) == {("bot", KEY): ["**Name it.**", "Leaks"]}


def page(body, more):
    thread = {"path": "a.py", "comments": {"nodes": [{"author": {"login": "dana"}, "body": body}]}}
    threads = {"nodes": [thread], "pageInfo": {"hasNextPage": more}}
    return {"data": {"repository": {"pullRequest": {"reviewThreads": threads}}}}


def test_threads_must_reach_their_last_page(take, workspace):
    first = {"7/page-1.json": page("Leaks", True)}
    assert "--paginate" in take(first, code=1).stderr
    take(first | {"7/page-2.json": page("Races", False)})
    assert results(workspace) == {("bot", KEY): ["Leaks", "Races"]}


def test_a_finding_posted_twice_is_one(take, workspace):
    entries = "`3-4`: **Still open.**\n\n`40`: **Only here.**"
    again = review(fold("Duplicate comments (2)", fold("src/db.py (2)", entries)) + NITPICK, id=10)
    inline = comment("Leaks", "coderabbitai[bot]")
    shown = take({"a.json": [inline], "b.json": [review(NITPICK), again]}).stdout
    assert "posted twice 2" in shown
    assert results(workspace) == {("bot", KEY): ["Leaks", "**Name it.**", "**Only here.**"]}


def test_copilot_s_overview_gives_its_comments_their_severity(take, workspace):
    overview = '- <img src="h.png" alt="High severity"> [Leak](#discussion_r5) · New'
    take({"a.json": [comment(login="Copilot", id=5)], "b.json": [review(overview, "Copilot")]})
    assert workspace.store.reviews.get(RunKey("bot"), KEY).findings[0].severity == "high"


def test_links_are_followed_into_the_code(take, workspace, tmp_path):
    repo = Repo(tmp_path / "lib")
    base, seen = repo.commit({"a.py": "x = 1\n"}), repo.commit({"a.py": "eval(x)\n"})
    pr = repo.as_pr(workspace, base, repo.commit({"a.py": "# Run\neval(x)\n"}), "acme/lib")
    workspace.store.prs.save(pr)
    bodies = (
        reviewer_guide(focus_areas(focus_area(diff_link("a.py", "R2-R2")))),
        "### 💡 Codex Review\n\n" + codex_finding(permalink("a.py#L1", seen)),
    )
    saved = [{"user": {"login": "helper[bot]"}, "body": body} for body in bodies]
    take({"a.json": saved}, "--pr", pr.key)
    stored = workspace.store.reviews.get(RunKey("bot"), pr.key)
    assert [place for place, _ in places(stored)] == ["a.py:2", "a.py:2"]


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("pr-8/review.txt", "pr-8"),
        ("pr-8/review.txt", "pr-8/review.txt"),
        ("8/review.txt", "8"),
        ("8/review.txt", "8/review.txt"),
        ("acme_app_8/review.txt", "acme_app_8"),
        ("pr-8/out/7.txt", "pr-8/out"),
        ("8/gpt-7.txt", ""),
        ("2026-01-07/8.txt", ""),
        ("2026/01/07/8/review.txt", ""),
        ("round/7/8.txt", ""),
        ("8-2026-01-07.txt", ""),
    ],
)
def test_a_folder_named_for_its_pr_routes_its_files(take, workspace, name, path):
    take({name: "a.py:1: Leaks"}, path=path)
    assert results(workspace) == {("bot", OTHER): ["Leaks"]}


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("2026-01-07/review.txt", "2026-01-07"),
        ("review-07-01-2026.txt", ""),
        ("2026/01/07/review.txt", "2026/01/07"),
        ("jan-7/review.txt", ""),
        ("round-7/review.txt", "round-7"),
        ("gpt-7/review.txt", "gpt-7"),
        ("v1.7/review.txt", ""),
        ("pr-99/scan-7.txt", ""),
        ("pr-99/scan-7.txt", "pr-99"),
    ],
)
def test_other_numbers_route_nothing(take, name, path):
    assert "--pr" in take({name: "a.py:1: Leaks"}, path=path, code=1).stderr


def test_with_a_pr_named_the_folders_of_others_are_left_out(take, workspace):
    files = {f"{name}/review.txt": f"a.py:1: In {name}" for name in ("7", "8", "pr-99")}
    take(files, "--pr", KEY)
    assert results(workspace) == {("bot", KEY): ["In 7"]}
