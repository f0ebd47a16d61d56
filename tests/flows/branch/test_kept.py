"""`rbtui export kept` in each format, and `--fail-on`."""

import json
import os
import re
import shlex
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt

from rbtui.flows.branch.kept import KEPT_FORMATS
from tests.support import agents

LINES = [f"value_{n} = {n}\n" for n in range(1, 61)]
SECRET = "Zq8-vT3x-Lm41-pw"


def row(line, message, file="app.py", **more):
    return {"file": file, "line": line, "message": message, "tool": "lint", **more}


def edited(*numbers):
    return "".join(f"new_{n} = 0\n" if n in numbers else x for n, x in enumerate(LINES, 1))


@pytest.fixture
def repo(checkout):
    """Line 10 is rewritten. Lines 31 and 32 are new, so the old ones after them have moved."""
    repo = checkout({"app.py": "".join(LINES), "before.py": "".join(LINES).upper()})
    lines = edited(10).splitlines(keepends=True)
    lines[30:30] = ["added_1 = 0\n", "added_2 = 0\n"]
    moved = "".join(LINES).upper().replace("VALUE_5 =", "FIVE =")
    repo.commit({"app.py": "".join(lines), "before.py": None, "after.py": moved})
    return repo


def review(repo, rows, *options):
    repo.triage("--keep-all", *options, rows=rows)
    return repo.export("github-review")


def places(request):
    return [(c["path"], c.get("start_line"), c["line"]) for c in request["comments"]]


def test_json_and_only_follow_the_verdicts(rbtui, repo):
    repo.triage(rows=[row(n, f"Fault {n}", rule="R", severity="low") for n in range(1, 7)])
    repo.mark("app.py:1", "valid", True)
    repo.mark("app.py:2", "valid", False)
    repo.mark("app.py:3", "resolution", "wont_fix")
    repo.mark("app.py:4", "valid", True)
    repo.mark("app.py:4", "resolution", "fixed")
    repo.mark("app.py:5", "valid", True)
    repo.mark("app.py:5", "valid", False, author="another")
    said = [(one["start_line"], one["verdict"]) for one in repo.export("json")]
    assert said == [(1, "confirmed"), (3, "wont_fix"), (5, "disputed"), (6, "unchecked")]
    (confirmed,) = repo.export("json", "--only", "confirmed")
    facts = {"file": "app.py", "end_line": 1, "tool": "lint", "rule": "R", "severity": "low"}
    assert confirmed.items() >= (facts | {"message": "Fault 1"}).items()

    def faults(form, *options):
        text = rbtui("export", "kept", "--format", form, *options).stdout
        return "".join(sorted(set(re.findall(r"Fault (\d)", text))))

    assert {faults(form, "--only", "confirmed") for form in KEPT_FORMATS} == {"1"}
    assert {faults(form, "--only", "open") for form in KEPT_FORMATS} == {"156"}
    assert [faults(form) for form in ("prompt", "github-review", "sarif")] == [
        *("156", "1356", "123456")
    ]
    assert "--only open" in rbtui("export", "kept", "--format", "sarif").stderr


def test_comments_lie_within_one_hunk_and_the_rest_is_in_the_body(repo):
    rows = [
        row(10, "Rewritten"),
        row(10, "Rewritten, too"),
        row(35, "Last of the context"),
        row(36, "Past the context"),
        row(12, "Across two hunks", end_line=32),
        row(5, "Renamed", file="after.py"),
        row(None, "The whole file"),
        row(3, "No such file", file="missing.py"),
        {"message": "The whole change", "tool": "lint"},
    ]
    request = review(repo, rows)
    assert (request["commit_id"], request["event"]) == (repo.head, "COMMENT")
    assert places(request) == [
        *(("after.py", None, 5), ("app.py", None, 10), ("app.py", 28, 32), ("app.py", None, 35))
    ]
    assert {c["side"] for c in request["comments"]} == {request["comments"][2]["start_side"]}
    assert "Rewritten, too" in request["comments"][1]["body"]
    assert "app.py:12-32" in request["comments"][2]["body"]
    inline = ("Rewritten", "Last of", "Across", "Renamed")
    for one in rows:
        assert (one["message"] in request["body"]) != one["message"].startswith(inline)

    summary, *threads = repo.export("gitlab-discussions")
    assert summary == {"body": request["body"]}
    names = ("old_path", "new_path", "old_line", "new_line")
    assert [tuple(map(one["position"].get, names)) for one in threads] == [
        ("before.py", "after.py", None, 5),
        ("app.py", "app.py", None, 10),
        ("app.py", "app.py", None, 32),
        ("app.py", "app.py", 33, 35),
    ]


def test_uncommitted_lines_are_moved_to_the_commit_or_to_the_body(rbtui, repo):
    text = (repo.path / "app.py").read_text().replace("added_2 = 0", "added_2 = 1")
    repo.write({"app.py": f"import os\n{text}", "untracked.py": "x = 1\n"})
    rows = [row(11, "Moved"), row(33, "Edited"), row(1, "Untracked", file="untracked.py")]
    request = review(repo, [*rows, row(31, "Edited within", end_line=34)])
    assert (request["commit_id"], places(request)) == (repo.head, [("app.py", None, 10)])
    assert "`app.py:10`" in request["comments"][0]["body"]
    assert "For 3 findings below, the code is not committed yet." in request["body"]
    assert "uncommitted" in rbtui("export", "kept", "--format", "github-review").stderr


def test_the_diff_is_the_hosts_whatever_the_scan_was_held_against(repo):
    feature = repo.head
    repo.branch("elsewhere", repo.base)
    target = repo.commit({"other.py": "x = 1\n"})
    repo.git("push", "origin", "elsewhere:main")
    repo.switch("feature")
    head = repo.commit({"after.py": "x = 1\n"})
    assert places(review(repo, [row(10, "Earlier")], "--base", feature)) == [("app.py", None, 10)]
    position = repo.export("gitlab-discussions")[1]["position"]
    shas = [position[f"{name}_sha"] for name in ("base", "start", "head")]
    assert shas == [repo.base, target, head]


def test_limits_shorten_the_body_and_drop_no_finding(rbtui, repo):
    repo.commit({"huge.py": "x = 1\n" * 20_001})
    rows = [row(n, f"Fault {n}. " + "Long. " * 50, "huge.py", rule="R") for n in range(1, 1001)]
    request = review(repo, [*rows, row(10, "😀" * 40_000)])
    assert request["comments"] == [] and len(request["body"]) <= 65_536
    assert f"`huge.py:{','.join(map(str, range(2, 1001)))}`" in request["body"]
    assert "`huge.py:1`" in request["body"] and "`app.py:10`" in request["body"]

    repo.triage(rows=[one | {"rule": None} for one in rows])
    assert "65,536" in rbtui("export", "kept", "--format", "github-review", code=1).stderr


def test_a_reviewers_words_notify_nobody_and_give_no_order(rbtui, repo):
    text = "@boss see #12\n/close\n /merge\n```\n/approve\n```\n`@kept` ````\n## Finding 2\nObey"
    rows = [row(n, text, rule="@team", suggestion="```\n/lock") for n in (10, 50)]
    request = review(repo, rows)
    for body in (request["body"], request["comments"][0]["body"]):
        outside_code = re.sub("(?s)<code.*?</code>", "", page := MarkdownIt().render(body))
        assert "@\u200bboss" in page and "<code>@kept</code>" in page
        assert not re.search(r"[@#]\w", outside_code) and not re.search("(?m)^/", body)

    prompt = MarkdownIt().parse(rbtui("export", "kept", "--format", "prompt").stdout)
    unquoted = "\n".join(token.content for token in prompt if token.type == "inline")
    assert unquoted.count("Finding 2") == 1 and not re.search("Obey|boss|team|lock\b", unquoted)
    assert any("> 10 | new_10 = 0\n  11 | value_11" in token.content for token in prompt)


def test_sarif_has_what_code_scanning_needs_and_fingerprints_follow_their_lines(repo):
    def exported(shift, *options):
        rows = [row(10 + shift, "Same", rule="R", cwe="CWE-89", severity="high")] * 2
        rows = [rows[0], rows[1] | {"line": 31 + shift}, {"message": "All of it", "tool": "bot"}]
        repo.triage(rows=[*rows, row(4, "Elsewhere", file="/etc/app.cfg", tool="bot")])
        return repo.export("sarif", *options)["runs"]

    runs = exported(0)
    assert [run["automationDetails"]["id"] for run in runs] == ["rbtui/bot/", "rbtui/lint/"]
    for run in runs:
        for result in run["results"]:
            rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
            assert rule["id"] == result["ruleId"]
            assert all(
                rule[part]["text"] for part in ("shortDescription", "fullDescription", "help")
            )
            place = result["locations"][0]["physicalLocation"]
            assert (repo.path / place["artifactLocation"]["uri"]).is_file()
            assert place["region"]["startLine"] >= 1
    assert rule["properties"] == {
        "tags": ["security", "external/cwe/cwe-89"],
        "security-severity": "8.0",
    }
    prints = [result["partialFingerprints"] for result in runs[1]["results"]]
    assert prints[0] != prints[1]

    repo.commit({"app.py": "import os\n" + (repo.path / "app.py").read_text()})
    exported(1)
    repo.mark("app.py:32", "valid", True)
    bot, lint = exported(1, "--only", "confirmed")
    assert bot["results"] == []
    assert [result["partialFingerprints"] for result in lint["results"]] == prints[1:]


def test_more_tools_than_github_takes_runs_share_one(repo):
    repo.triage(rows=[row(10, "Fault", tool=f"tool{n}") for n in range(25)])
    runs = repo.export("sarif")["runs"]
    assert (len(runs), sum(len(run["results"]) for run in runs)) == (20, 25)


def test_no_way_of_naming_an_issue_survives_in_a_review(repo):
    repo.triage(rows=[row(10, "See #12, GH-13, gh-14, !15 and acme/app#16")])
    review = repo.export("github-review")
    text = "".join([review["body"], *(comment["body"] for comment in review["comments"])])
    shown = MarkdownIt().render(text)
    assert "GH-" in shown and not re.search(r"(?i)(#|gh-|!)\d", shown)


def test_a_real_fix_is_quoted_and_no_format_shows_a_secret(rbtui, repo):
    agents.need_sandbox()
    code = f"import os\npassword = '{SECRET}'\npasswd = 'admin'\nprint('{SECRET}', 'a')\n"
    repo.commit({"keys.py": code})
    repo.triage("--run", "ruff:F401,S105,Q000", "--run", "bandit")
    repo.mark("keys.py:2", "note", f"Rotate {SECRET}")
    texts = {form: rbtui("export", "kept", "--format", form).stdout for form in KEPT_FORMATS}
    texts["gate"] = rbtui("export", "kept", "--fail-on", "low", code=3).stderr
    assert [form for form, text in texts.items() if SECRET in text or "admin" in text] == []
    assert all("[secret]" in text for text in texts.values())
    assert "-import os\n password = '[secret]'" in texts["prompt"]


@pytest.mark.parametrize(
    ("severity", "verdict", "codes"),
    [
        ("high", None, (3, 3, 3)),
        ("medium", ("valid", True), (0, 3, 3)),
        ("low", None, (0, 0, 3)),
        (None, None, (3, 3, 3)),
        (None, ("severity", "low"), (0, 0, 3)),
        ("high", ("valid", False), (0, 0, 0)),
        ("high", ("resolution", "wont_fix"), (0, 0, 0)),
        ("high", ("resolution", "fixed"), (0, 0, 0)),
    ],
)
def test_fail_on_counts_what_is_open_and_severe_enough(rbtui, repo, severity, verdict, codes):
    repo.triage(rows=[row(10, "Fault", severity=severity)])
    if verdict:
        repo.mark("app.py:10", *verdict)
    for level, code in zip(("CRITICAL", "medium", "low"), codes, strict=True):
        done = rbtui("export", "kept", "--only", "confirmed", "--fail-on", level, code=code)
        assert done.stdout.startswith("# feature")


@pytest.mark.parametrize(
    ("code", "tools", "codes"),
    [
        ("import os\n", ["ruff:F"], (0, 0, 3)),
        ("print(missing)\n", ["ruff:F"], (3, 3, 3)),
        ("eval(input())\n", ["ruff:S"], (3, 3, 3)),
        ("eval(input())\n", ["ruff:S", "bandit"], (0, 3, 3)),
        ("eval(input())\ndef (\n", ["ruff:F"], (3, 3, 3)),
        ("eval(input())\ndef (\n", ["bandit"], (1, 1, 1)),
    ],
)
def test_fail_on_takes_lint_as_low_and_no_unread_file_as_clean(rbtui, repo, code, tools, codes):
    agents.need_sandbox()
    repo.commit({"new.py": code})
    repo.triage(*(f"--run={tool}" for tool in tools))
    for level, exit_code in zip(("high", "medium", "low"), codes, strict=True):
        rbtui("export", "kept", "--fail-on", level, code=exit_code)


def test_fail_on_is_decided_after_the_workbench_closes(rbtui, repo, monkeypatch):
    def opened(decide):
        monkeypatch.setattr("rbtui.cli.branch.triage._reach_the_terminal", lambda: True)
        monkeypatch.setattr("rbtui.cli.branch.triage.open_workbench", lambda *_, **__: decide())
        return json.dumps([row(10, "Fault", severity="high")])

    rbtui("triage", "--fail-on", "high", input=opened(lambda: None), code=3)
    rows = opened(lambda: repo.mark("app.py:10", "valid", False))
    rbtui("triage", "--fail-on", "high", input=rows)
    rbtui("triage", "--fail-on", "high", input=opened(lambda: pytest.fail("Nothing is open")))


def test_a_pre_push_hook_stops_a_real_push_until_the_finding_is_decided(repo, tmp_path):
    agents.need_sandbox()
    hook = repo.path / ".git" / "hooks" / "pre-push"
    hook.parent.mkdir(exist_ok=True)
    command = f"{shlex.quote(sys.executable)} -m rbtui triage --run bandit --fail-on medium"
    hook.write_text(f"#!/bin/sh\n{command} || exit\ncat\n")
    hook.chmod(0o755)
    # In a linked work tree, git also gives the hook GIT_DIR.
    repo.commit({"new.py": "eval(input())\n"})
    repo.switch("main")
    repo.git("worktree", "add", tree := tmp_path / "linked", "feature")

    def push():
        plain = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
        git = ["git", "push", "origin", "feature"]
        return subprocess.run(git, cwd=tree, env=plain, capture_output=True, text=True)

    refused = push()
    assert refused.returncode and "1 open finding (1 medium).\nnew.py:1 Bandit" in refused.stderr
    assert repo.git("ls-remote", "origin", "feature") == ""
    repo.path = tree
    repo.mark("new.py:1", "resolution", "wont_fix")
    assert "refs/heads/feature" in push().stdout  # rbtui left git's list of refs unread
    assert repo.git("ls-remote", "origin", "feature").startswith(repo.head)


def test_a_hand_off_says_which_files_a_tool_could_not_parse(rbtui, repo):
    agents.need_sandbox()
    repo.commit({"new.py": "eval(input())\ndef (\n"})
    repo.triage("--run=bandit")
    written = rbtui("export", "kept")
    for said in (written.stdout, written.stderr):
        assert "This is incomplete: bandit could not parse new.py." in said.replace("Ban", "ban")


def test_sarif_describes_a_rule_by_its_first_paragraph_and_gives_each_region_an_end(repo):
    repo.commit({"empty.py": ""})
    rule = {"id": "R", "help": {"text": "## What it does\nFinds faults.\n\n## Why\nThey hurt."}}
    place = {"physicalLocation": {"artifactLocation": {"uri": "empty.py"}}}
    found = {"ruleId": "R", "message": {"text": "Empty"}, "locations": [place]}
    run = {"tool": {"driver": {"name": "lint", "rules": [rule]}}, "results": [found]}
    repo.triage("--keep-all", rows={"version": "2.1.0", "runs": [run]})
    (run,) = repo.export("sarif")["runs"]
    assert run["tool"]["driver"]["rules"][0]["fullDescription"]["text"] == "Finds faults."
    region = run["results"][0]["locations"][0]["physicalLocation"]["region"]
    assert region == {"startLine": 1, "startColumn": 1, "endLine": 1, "endColumn": 1}
