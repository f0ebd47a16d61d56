"""A flagged credential reaches nothing that is made for a reader."""

import html
import json
import re
import subprocess
import sys
from dataclasses import replace

import pytest

from rbtui.core.judgments import JudgeIdentity
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.judges.choice import set_default_judge
from rbtui.flows.triage.verdicts import record
from rbtui.formats.detect import read_findings
from tests.support.git import Repo
from tests.support.records import add_golden, add_links, add_pr, add_review, finding, golden

VALUE = "Tr0ub4dor3xQz"
FLAG = finding("Potential hardcoded credentials", rule="G101")
SCANNERS = {
    "bandit": ["bandit", "--quiet", "--format=sarif"],
    "ruff": ["ruff", "check", "--isolated", "--no-cache", "--select=S", "--output-format=sarif"],
}


@pytest.fixture
def change(workspace, tmp_path):
    def add(code, number=1, **fields):
        repo = Repo(tmp_path / f"app{number}")
        base, head = repo.commit({"README": "x\n"}), repo.commit({"app.py": code})
        pr = replace(repo.as_pr(workspace, base, head, number=number), **fields)
        workspace.store.prs.save(pr)
        workspace.store.sets.add("main", [pr.key])
        return pr

    return add


@pytest.fixture
def handed_over(rbtui, tmp_path):
    def outputs(pr, *flags):
        rbtui("report", "--out", tmp_path / "report.html", *flags)
        page = (tmp_path / "report.html").read_text(encoding="utf-8")
        return {
            "report": page,
            "report's text": html.unescape(re.sub("<[^>]*>", "", page)),
            "markdown": rbtui("export", "markdown", *flags).stdout,
            "csv": rbtui("export", "csv", "--table", "findings", *flags).stdout,
            "kept": rbtui("export", "kept", "--pr", pr.key).stdout,
            "sarif": rbtui("export", "kept", "--pr", pr.key, "--format", "sarif").stdout,
        }

    return outputs


def holding(text, outputs):
    return [name for name, output in outputs.items() if text in output]


@pytest.mark.parametrize("scanner", SCANNERS)
def test_what_a_real_scanner_flags_is_masked(workspace, change, handed_over, tmp_path, scanner):
    pr = change(
        f'db_password = "{VALUE}"\n\n'
        'def open_shop(user="keeper", password="sword\\tfish%s{x}"):\n'
        '    return connect(\n        user=user,\n        token="marlinspike",\n    )\n'
    )
    command = [sys.executable, "-m", *SCANNERS[scanner], "app.py"]
    scan = subprocess.run(command, cwd=tmp_path / "app1", capture_output=True)
    found = [replace(i.finding, file="app.py") for i in read_findings(scan.stdout, "scan").items]
    assert sorted(one.rule[1:] for one in found) == ["105", "106", "107"]
    add_golden(workspace, pr, golden("Nothing is closed.", line=6))
    add_review(workspace, pr, scanner, *found)
    outputs = handed_over(pr)
    assert [holding(part, outputs) for part in (VALUE, "fish%s", "marlinspike")] == [[]] * 3
    text = outputs["report's text"]
    assert 'db_password = "[secret]"' in text and 'token="[secret]"' in text
    assert 'def open_shop(user="keeper", password="[secret]"):' in text
    assert ('assigned to: "db_password"' in text) == (scanner == "ruff")


def test_it_is_masked_wherever_others_repeat_it(workspace, rbtui, change, handed_over):
    pr = change(f'db = "{VALUE}"\nrun(db)\n', title=f"Use {VALUE}", url=f"https://me:{VALUE}@a/1")
    # Each of these is cut in the middle of the value somewhere.
    long = [f"{'a' * (length - 7)} {VALUE} and more" for length in (111, 200, 3000)]
    goldens = add_golden(workspace, pr, *(golden(m, line=2, category="security") for m in long))
    add_links(workspace, add_review(workspace, pr, "gosec", FLAG), goldens, set())
    said = finding(f"Why {VALUE}?", line=2, suggestion=f"run('{VALUE}')")
    stored = add_review(workspace, pr, "bot", said)
    add_links(workspace, stored, goldens, {(0, 1)})
    changes = [
        NewVerdict("note", stored[0].id, f"Ask about {VALUE}"),
        NewVerdict("severity", goldens[0].id, "low", reason=f"{VALUE} is old"),
    ]
    record(workspace, pr.key, changes)
    outputs = handed_over(pr) | {
        "pairs": rbtui("export", "pairs").stdout,
        "compare": rbtui("compare", "bot", "gosec").stdout,
        "costs": rbtui("costs").stdout,
    }
    assert holding(VALUE[:4], outputs) == []
    quoting = ["report", "report's text", "csv", "sarif", "pairs", "compare"]
    assert holding("Why [secret]?", outputs) == quoting
    assert "run('[secret]')" in outputs["kept"] and "[secret] is old" in outputs["report"]


@pytest.mark.parametrize("where", ["dismissed", "outside", "another PR", "filtered out"])
def test_a_finding_that_is_not_shown_still_counts(workspace, change, handed_over, where):
    code = f'db = "{"a" * 228}{VALUE}"\nrun(db)\n'
    pr = change(code)
    add_golden(workspace, pr, golden("Slow.", line=2, category="performance"))
    add_review(workspace, pr, "bot", finding(f"It has {'a' * 228}{VALUE}.", line=2))
    if where == "outside":
        add_review(workspace, pr, "gosec", outside=(FLAG,))
    elif where == "another PR":
        other = change(code, number=2)
        workspace.store.sets.remove("main", [other.key])
        add_review(workspace, other, "gosec", FLAG)
    elif where == "filtered out":
        add_golden(workspace, pr, golden("Slow.", line=2, category="performance"), FLAG)
    else:
        [flag] = add_review(workspace, pr, "gosec", FLAG)
        record(workspace, pr.key, [NewVerdict("valid", flag.id, False)])
    outputs = handed_over(pr, *(["--category", "performance"] if where == "filtered out" else []))
    assert holding(VALUE[:4], outputs) == []
    assert 'db = "[secret]"' in outputs["report's text"]


def test_tokens_and_logins_are_masked_though_nothing_flags_them(workspace, change, handed_over):
    token = "ghp_" + "aB3" * 12
    pr = change(f'clone("https://me:{VALUE}@git.example/a")\nuse("{token}")\n')
    judge = JudgeIdentity("remote", "1", {"imported": True, "servers": [f"https://a?key={VALUE}"]})
    workspace.store.judges.register(judge)
    set_default_judge(workspace, judge.name)
    add_golden(workspace, pr, golden("Slow."))
    add_review(workspace, pr, "bot", finding(f"Unused: {token}"))
    outputs = handed_over(pr)
    assert holding(VALUE, outputs) == holding(token[4:], outputs) == []
    assert "https://a?key=[secret]" in outputs["report"]


def test_what_programs_read_back_stays_exact(workspace, rbtui, tmp_path):
    pr, message = add_pr(workspace), f"Possible hardcoded password: '{VALUE}'"
    add_golden(workspace, pr, golden(message))
    add_review(workspace, pr, "bandit", finding(message))
    rbtui("export", "findings", "--agent", "bandit", "--out", tmp_path / "findings")
    rbtui("export", "bench", "--out", tmp_path / "bench")
    for folder in ("findings", "bench/golden"):
        written = json.loads((tmp_path / folder / f"{pr.key}.json").read_text())
        assert [one["message"] for one in written["findings"]] == [message]
