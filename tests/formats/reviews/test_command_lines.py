import json

import pytest

from rbtui.core.errors import RbtuiError
from tests.support.bots import read_all
from tests.support.reports import places, read

CONTEXT = {"type": "review_context", "reviewType": "all"}
PREAMBLE = "Verify each finding against current code.\n\n"


def lines(*events):
    return "\n".join(map(json.dumps, events))


def found(instructions="In @a.py around lines 3 - 5, close it.", **more):
    return {
        "type": "finding",
        "severity": "major",
        "fileName": "a.py",
        "codegenInstructions": instructions,
        **more,
    }


def complete(count, **more):
    return {"type": "complete", "status": "review_completed", "findings": count, **more}


@pytest.mark.parametrize(
    ("event", "place", "message"),
    [
        (found(), "a.py:3-5", "close it."),
        (found(PREAMBLE + "Review comment at @a.py at line 2:\nClose it."), "a.py:2", "Close it."),
        (found("Close it, as line 9 does."), "a.py", "Close it, as line 9 does."),
        (found("In a.py at line 2 and 9, close."), "a.py:2", "In a.py at line 2 and 9, close."),
        (found("", comment="It leaks.", startLine=7, endLine=8), "a.py:7-8", "It leaks."),
    ],
)
def test_coderabbit_s_events(event, place, message):
    reading = read(lines(CONTEXT, {"type": "heartbeat"}, event, complete(1)))
    assert (places(reading), reading.findings[0].severity) == ([(place, message)], "medium")


@pytest.mark.parametrize(
    ("events", "reason"),
    [
        ([{"type": "error", "errorType": "rate_limit", "message": "Wait"}], "Wait"),
        ([CONTEXT, found()], "ends before"),
        ([found(), complete(2)], "announces 2 findings"),
        ([complete(0, status="review_skipped", message="No changes")], "No changes"),
        ([complete(0, outcome="failed")], "did not review"),
        ([found(), complete(1, unreviewedFileCount=3)], "3 files unreviewed"),
    ],
)
def test_coderabbit_s_events_tell_of_a_failure(events, reason):
    assert reason in read_all(lines(*events)).failures[0].reason


BANNER = "Starting CodeRabbit review in plain text mode...\n\nReviewing\n\n"
OLDER = f"""{BANNER}{"=" * 76}
File: src/db.py
Line: 3 to 5
Type: potential_issue

Comment:
Close the handle.

Also applies to: 9-9

Prompt for AI Agent:
In src/db.py around lines 3 to 5, close it.

{"=" * 76}
File: src/web.py
Line: 7
Type: nitpick

Prompt for AI Agent:
{PREAMBLE}In @src/web.py at line 7, Name the constant.

Review completed: 2 findings ✔
"""
NEWER = f"""Connecting to CodeRabbit... 0s elapsed

{"─" * 72}
  \x1b[31mcritical\x1b[0m [Stability]
  → src/db.py:3-5

  Close the handle.

  🐛 Proposed fix

  +close()

Writing review comments... 1m 00s elapsed - still working

{"─" * 72}
  minor [Code Quality]
  → src/web.py:7

  ▶ Prompt for AI agent
  Verify each finding against
  current code.

  In @src/web.py at line 7, Name the constant.

{"─" * 40}
Review complete
2 findings ✔
"""


@pytest.mark.parametrize(("text", "severity"), [(OLDER, None), (NEWER, "high")])
def test_coderabbit_s_text(text, severity):
    assert [(f.place, f.message, f.severity) for f in read(text).findings] == [
        ("src/db.py:3-5", "Close the handle.", severity),
        ("src/web.py:7", "Name the constant.", "low"),
    ]


def test_coderabbit_s_text_is_clean_only_if_the_review_ended():
    assert read(BANNER + "Review completed: No findings ✔\n").findings == []
    assert read(lines(CONTEXT, complete(0))).findings == []
    for text, reason in (
        (BANNER, "ends before"),
        (BANNER + "[10:00:00] ❌ ERROR: Rate limit exceeded\n", "Rate limit"),
        (OLDER.replace("2 findings", "3 findings"), "announces 3"),
    ):
        assert reason in read_all(text).failures[0].reason


def codex_run(*answers, last=None):
    items = (
        {"type": "item.completed", "item": {"type": "agent_message", "text": a}} for a in answers
    )
    retry = {"type": "error", "message": "Reconnecting", "attempt": 1}
    return lines({"type": "thread.started"}, retry, *items, last or {"type": "turn.completed"})


LOCATION = {"absolute_file_path": "src/db.py", "line_range": {"start": 3, "end": 4}}


@pytest.mark.parametrize(
    "answer",
    [
        json.dumps({"findings": [{"title": "[P1] Close it", "code_location": LOCATION}]}),
        "It adds a cache.\n\nReview comment:\n\n- [P1] Close it — src/db.py:3-4\n  It leaks.",
    ],
)
def test_codex_s_last_message_is_its_review(answer):
    [finding] = read(codex_run("I will read `src/web.py:1` first.", answer)).findings
    assert (finding.place, finding.severity) == ("src/db.py:3-4", "high")
    assert "Close it" in finding.message


@pytest.mark.parametrize(
    ("events", "complaint"),
    [
        (codex_run(last={"type": "turn.failed", "error": {"message": "Quota"}}), "Quota"),
        (codex_run("No issues found.", last={"type": "item.started"}), "end before"),
        (codex_run("Reviewer failed to output a response."), "failed to output"),
        (codex_run('{"verdict": "fine"}'), "neither its review JSON"),
    ],
)
def test_codex_s_run_without_a_review_is_refused(events, complaint):
    with pytest.raises(RbtuiError, match=complaint):
        read(events)
