"""A review that found nothing is a result, in each of its shapes. One that failed is not."""

import json

import pytest

from rbtui.core.errors import RbtuiError
from tests.formats.reviews.test_command_lines import codex_run, lines
from tests.support.agents import add_prs, python_command, write_agent
from tests.support.bots import read_all
from tests.support.reports import KEY, add_two_prs, comment, read, review, write

SAY_SO = [
    "The change treats a missing or failed status as skipped. I did not identify a discrete bug.",
    "I did not find any actionable bugs. The tests could not be run here, but the types check.",
    "The patch fixes a crash on empty carts, and I did not spot an issue that should block it.",
    "I did not identify a discrete introduced correctness, security, or maintainability issue.",
    "There are no breaking changes. I did not find any bugs.",
    "No findings. Residual risk: I did not run the integration tests.",
    "No findings. I could not run the tests because the sandbox prevented network access.",
    "No findings. I could not run `git diff --check`.",
    "No actionable regressions were found. The lock matches the existing flow, and 18 tests pass.",
    "The new guard rejects empty names correctly and does not appear to introduce regressions.",
    "# Codex Review\n\nTarget: main\n\nNo actionable defects. Tests were read but not executed.",
    "The patch raises an error when the file cannot be read. No issues found.",
    "No issues found. I checked the empty-list case and the failure paths.",
    "No actionable issues were identified. Tests could not be run because the sandbox is closed.",
    "The change replaces the list with a set and keeps the order of the\nresults. No issues found.",
    "Loaded cached credentials.\nI have reviewed the changes. No issues found.",
    "No issues found. Disabled accounts are filtered in the query.",
    "The modified path was already covered by tests. No bugs were identified.",
    "This PR bumped aiohttp from 3.9.1 to 3.9.2. No issues found.",
    "The fix takes the lock first. Previously the check happened outside it. No issues found.",
    "The changes are limited to a privacy policy and a git hook. I did not find any bugs.",
    "The patch retries failed uploads, and warns when the repository is empty. No issues found.",
    "No bugs were found. The suite was started, but the sandbox refused to open a socket.",
    "No bugs were found. The build is green in the notes, but was not independently rerun.",
]
ONLY_DESCRIBE = [
    "The patch looks correct.",
    "The diff only updates documentation and does not affect runtime behavior.",
    "This change renames a helper and updates its two callers.",
    "The change moves a sign. The notes record the new place.",
    "The changes do not touch any code, so they should not affect behavior.",
]
MAY_COMPLAIN = [
    "No issues found, except that the handle is never closed.",
    "I found no other bugs. The total is computed before tax.",
    "The change computes the total before tax, so customers are undercharged.",
    "The patch is incorrect.",
    "The patch leaks the handle. I did not find any bugs in the tests.",
    "No blocking issues. You should add a test for empty carts.",
    "The change looks correct, but it skips the first item.",
    "I will inspect the diff first.",
]
FAILED = [
    "Review was interrupted. Please re-run /review and wait for it to complete.",
    "Reviewer failed to output a response.",
    "I could not inspect the diff in this sandbox. No actionable issues were identified.",
    "There are no changes against the base, so there are no issues to report.",
    "I could not identify any issues because the sandbox prevented me from running git diff.",
    "I couldn't run any commands in this sandbox, so I have no findings.",
    "No findings. I was unable to run `git diff` (bwrap: Permission denied).",
    "The patch was not reviewed: the sandbox failed to start. No findings.",
    "The review could not be completed in this sandbox. No findings are reported.",
    "I could not inspect any of the changes, so I have no findings.",
    "I could not inspect commit abc1234, so there are no findings.",
]
# None of these is in the words of a known error.
UNFINISHED = [
    "No actionable issues were identified, as the sandbox failed to start.",
    "The diff was not available in this environment. No issues to report.",
    "The sandbox blocked every command. No actionable findings.",
    "I only looked at 3 of 40 files. No issues found.",
    "The diff between main and HEAD contains no files. No issues found.",
    "No issues found.\n\nNote: `git diff` was denied, and this answer rests on the title.",
    "No issues found so far.",
    "No bugs found in the first 3 files. The rest of the diff was truncated.",
    "I reviewed 2 of the 31 changed files. No issues found.",
    "I could not run the tests or read the modified files. No findings.",
    "Error when talking to Gemini API.\nNo issues found.",
    "Upstream returned 503. No findings.",
    "Out of credits. No issues found.",
    "No issues found. I only had the description to go on.",
    "No findings. The base ref is ambiguous and git refuses to diff against it.",
    "### Code review\n\nNo issues found. All five review agents failed with overloaded_error.",
    "## Review summary\n\nFiles reviewed: 0\n\nIssues found: 0",
    "# Review\n## Summary\nThe analysis was cut short.\n## Findings\nNo vulnerabilities found.",
    "LGTM (automatic approval: the reviewer was unavailable).",
    "No findings, as the terminal tool was unavailable.",
    "The tests pass, and the diff was truncated. No issues found.",
    "The branch is identical to main. No issues found.",
    "Permission denied. No issues found.",
]
CODEX = "chatgpt-codex-connector[bot]"
LOG = (
    'OpenAI Codex v1.0\n--------\nuser\nReview it\nexec\n[{"file": "a.py", "message": "Quoted"}]\n'
)
FAILED_COMMAND = "exec\ngit diff in /work/repo exited 1 in 12ms:\nbwrap: Permission denied\n"


def as_claude(text):
    return {"type": "result", "subtype": "success", "is_error": False, "result": text}


def as_transcript(text):
    return f"{LOG}codex\n{text}\n{text}\n"


def as_object(text, verdict=""):
    return {"findings": [], "overall_correctness": verdict, "overall_explanation": text}


BY_CODEX = [codex_run, as_transcript, as_object]


@pytest.mark.parametrize("wrap", [str, as_claude, *BY_CODEX])
def test_an_answer_that_says_it_found_nothing_is_clean(wrap):
    assert [read(wrap(text)).findings for text in SAY_SO] == [[]] * len(SAY_SO)


@pytest.mark.parametrize("text", ONLY_DESCRIBE)
def test_a_bare_description_is_clean_only_from_codex(text):
    for wrap in BY_CODEX:
        reading = read(wrap(text))
        assert reading.findings == [] and "only describes" in reading.notes[0]
    with pytest.raises(RbtuiError, match="--format codex-text"):
        read(text)


@pytest.mark.parametrize("wrap", [str, as_claude, *BY_CODEX])
@pytest.mark.parametrize("text", MAY_COMPLAIN)
def test_what_may_be_a_complaint_is_never_clean(wrap, text):
    with pytest.raises(RbtuiError):
        read(wrap(text))


@pytest.mark.parametrize("text", FAILED)
def test_a_review_that_did_not_take_place_has_failed(text):
    shapes = [wrap(text) for wrap in (str, as_claude, *BY_CODEX)]
    assert all(read_all(one).failures for one in (*shapes, as_object(text, "patch is correct")))


def as_gemini(text, **tools):
    return {"response": text, "stats": {"tools": tools}}


@pytest.mark.parametrize("text", UNFINISHED)
def test_doubt_whether_it_reviewed_is_a_failure(text):
    shapes = [wrap(text) for wrap in (str, as_claude, as_gemini, *BY_CODEX)]
    shapes += [as_object(text, "patch is correct"), {"findings": [], "summary": text}]
    for shape in (*shapes, f"{text}\n\n```json\n[]\n```\n"):
        assert "may not have reviewed" in read_all(shape).failures[0].reason


@pytest.mark.parametrize(
    "shape",
    [
        as_object("代码质量良好", "patch is correct"),
        {"findings": [], "summary": "Scanned 3 files"},
        "Scanning 3 files, 1 skipped\n[]",
        "2 files skipped\n[]",
        "Here are my findings:\n```json\n[]\n```",
    ],
)
def test_an_empty_list_needs_no_verdict_beside_it(shape):
    assert read(shape).findings == []


@pytest.mark.parametrize("works", [False, True])
def test_an_agent_whose_tools_all_failed_has_failed(works):
    answer, statuses = "No issues found.", ["failed", "completed" if works else "declined"]
    commands = [{"type": "command_execution", "status": status} for status in statuses]
    events = lines(*({"type": "item.completed", "item": item} for item in commands))
    ends = FAILED_COMMAND + "exec\nls in /work/repo\n succeeded in 9ms:\n" * works
    for shape in (
        f"{events}\n{codex_run(answer)}",
        f"{LOG}{ends}codex\n{answer}\n",
        as_gemini(answer, totalCalls=2, totalSuccess=int(works)),
    ):
        assert bool(read_all(shape).failures) is not works


@pytest.mark.parametrize("log", [LOG, f"{LOG}codex\nNo issues found.\nERROR: stream closed\n"])
def test_a_log_that_ends_early_has_failed(log):
    assert read_all(log).failures


def test_the_last_message_may_follow_any_schema():
    for empty in ({"findings": []}, {"verdict": "approve", "findings": []}, []):
        assert read(codex_run(json.dumps(empty))).findings == []


def test_faults_are_not_lost():
    listed = "It has no other bugs.\n\nReview comment:\n\n- [P1] Close it — db.py:3-4\n  It leaks."
    for wrap in BY_CODEX:
        assert [one.place for one in read(wrap(listed)).findings] == ["db.py:3-4"]
    [only] = read(as_object("Totals ignore tax.", "patch is incorrect")).findings
    assert (only.message, only.file) == ("Totals ignore tax.", None)


@pytest.mark.parametrize(
    ("stdout", "stderr", "exit_code", "status"),
    [
        (ONLY_DESCRIBE[2], f"{LOG}codex\n{ONLY_DESCRIBE[2]}", 0, "ok"),
        (codex_run(SAY_SO[0]), "", 0, "ok"),
        (ONLY_DESCRIBE[2], "", 0, "unparsable"),
        (SAY_SO[0], f"{LOG}{FAILED_COMMAND}codex\n{SAY_SO[0]}", 0, "unparsable"),
        (SAY_SO[0], LOG, 1, "crashed"),
        ("", LOG, 0, "unparsable"),
    ],
)
def test_through_run(rbtui, workspace, tmp_path, stdout, stderr, exit_code, status):
    [pr] = add_prs(workspace, tmp_path)
    body = f"print({stdout!r}); print({stderr!r}, file=sys.stderr); sys.exit({exit_code})"
    rbtui("agent", "add", "codex", "--command", python_command(write_agent(tmp_path, body)))
    rbtui("run", "codex", "--rounds", 1, "--retries", 0, "--no-sandbox", code=int(status != "ok"))
    [result] = workspace.store.reviews.of_pr(pr.key)
    assert (result.status, result.findings) == (status, ())


def reaction(content, login=CODEX):
    return {"id": 1, "user": {"login": login}, "content": content}


def summary(status, found=None):
    state = json.dumps({"code_review": {"has_any_findings": found, "status": status.lower()}})
    table = f"| Review | Status |\n| --- | --- |\n| 📝 **Code Review** | ✅ **{status}** |"
    return review(
        f"<!-- codex-review-state:v1 {state} -->\n## Codex Review Summary\n{table}", CODEX
    )


GRAPHQL = {"number": 7, "reviews": [], "reviewThreads": [], "reactions": [reaction("THUMBS_UP")]}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.txt": SAY_SO[1]}, []),
        ({"reactions.json": [reaction("+1"), reaction("+1", "ana")]}, []),
        ({"reactions.json": [reaction("+1")], "comments.json": []}, []),
        ({"pr.json": GRAPHQL}, []),
        ({"talk.json": [review("Codex Review: Didn't find any major issues. Bravo.", CODEX)]}, []),
        ({"talk.json": [summary("Completed", False)]}, []),
        ({"reactions.json": [reaction("+1")], "c.json": [comment("Leaks", CODEX)]}, ["Leaks"]),
        ({"reactions.json": [reaction("+1", "ana")]}, None),
        ({"reactions.json": [reaction("eyes")], "comments.json": []}, None),
        ({"talk.json": [summary("Failed")], "comments.json": []}, None),
        ({"talk.json": [summary("Completed", True)]}, None),
        ({"a.txt": ""}, None),
    ],
)
def test_through_import(rbtui, workspace, tmp_path, files, expected):
    add_two_prs(workspace)
    for name, content in files.items():
        write(tmp_path / "saved" / "pr-7" / name, content)
    rbtui("import", "findings", tmp_path / "saved", "--agent", "codex", code=int(expected is None))
    results = workspace.store.reviews.of_pr(KEY)
    assert [[f.message for f in one.findings] for one in results] == [expected] * len(results)
    assert len(results) == (expected is not None)
