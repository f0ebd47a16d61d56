"""Reviewers' output in each format, and small benchmark folders."""

import json

from rbtui.core.records import PullRequest
from rbtui.formats.detect import read_findings

BASE, HEAD = "a" * 40, "b" * 40
REPO = "https://github.com/acme/app"
KEY = "acme_app_7-bbbbbbbb"
OTHER_HEAD, OTHER = "c" * 40, "acme_app_8-cccccccc"


def add_two_prs(workspace):
    for key, number, head in ((KEY, 7, HEAD), (OTHER, 8, OTHER_HEAD)):
        workspace.store.prs.save(PullRequest(key, REPO, "acme/app", number, BASE, head))
    workspace.store.sets.add("ours", [KEY, OTHER])


def encoded(content):
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content, indent=1)).encode()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encoded(content))
    return path


def read(content, name="report"):
    return read_findings(encoded(content), name)


def places(read_or_placed):
    return [(finding.place, finding.message) for finding in read_or_placed.findings]


def result(uri="src/db.py", line=3, text="SQL built from input", **more):
    location = {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}
    return {"message": {"text": text}, "locations": [{"physicalLocation": location}], **more}


def sarif(*results, rules=(), **more):
    tool = {"driver": {"name": "scan", "rules": list(rules)}}
    return {"version": "2.1.0", "runs": [{"tool": tool, "results": list(results), **more}]}


def comment(body="SQL built from input", login="dana", number=7, commit=HEAD, line=3, **more):
    return {
        "id": sum(map(ord, body + login)) + (line or 0),
        "body": body,
        "user": {"login": login},
        "path": "src/db.py",
        "commit_id": commit,
        "original_commit_id": commit,
        "line": line,
        "original_line": line,
        "side": "RIGHT",
        "created_at": "2025-03-01T10:00:00Z",
        "html_url": f"{REPO}/pull/{number}#discussion_r1",
        **more,
    }


def review(body, login="coderabbitai[bot]", **more):
    url = f"{REPO}/pull/7#pullrequestreview-9"
    return {"id": 9, "body": body, "user": {"login": login}, "html_url": url, **more}


def note(body="SQL built from input", username="dana", **position):
    where = {"head_sha": HEAD, "new_path": "src/db.py", "old_path": "src/db.py", "new_line": 3}
    return {
        "id": sum(map(ord, body)),
        "body": body,
        "author": {"username": username},
        "system": False,
        "noteable_iid": 7,
        "position": where | position,
    }


def pr_object(number=7, head=HEAD):
    return {"repo": REPO, "pr_number": number, "base": BASE, "head": head}


def finding(message="SQL built from input", file="src/db.py", line=3, **more):
    return {"file": file, "start_line": line, "end_line": line, "message": message, **more}


def golden(message="SQL built from input", tp_fp="tp", severity="high", **more):
    labels = {"tp_fp": tp_fp, "severity": severity, "category": "security", "producer": "audit"}
    return finding(message, **(labels | more))


def candidate(*findings, number=7, head=HEAD, **more):
    return {"pr": pr_object(number, head), "agent": "x", "findings": list(findings), **more}


def reviewbench_folder(folder, golden_by_number, test=()):
    """Every PR has the same head, so PR 7's key is KEY."""
    entries = {}
    for number, findings in golden_by_number.items():
        key = f"acme_app_{number}-{HEAD[:8]}"
        entries[number] = pr_object(number) | {
            "nwo": "acme/app",
            "pr_url": f"{REPO}/pull/{number}",
            "title": f"Change {number}",
            "body": "Why",
            "language": "Python",
            "lines_added": 10 * number,
            "lines_removed": 1,
            "files_changed": 2,
            "repo_size_kb": 50,
        }
        document = {"pr_key": key, "pr": pr_object(number), "findings": findings}
        write(folder / "golden" / f"{key}.json", document)
    write(folder / "corpus/manifest.json", list(entries.values()))
    if test:
        write(folder / "corpus/test/test.json", [entries[number] for number in test])
    return folder


CODERABBIT_COMMENT = """\
_⚠️ Potential issue_ | _🟠 Major_

<details>
<summary>🧩 Analysis chain</summary>

Ran `rg execute` over the tree.
<details><summary>Output</summary>three hits</details>
</details>

**Bind the name as a parameter.**

A quote in `name` ends the string; see `<details>` in the report.

<details>
<summary>📝 Committable suggestion</summary>

```suggestion
run("select ?", [name])
```
</details>

Also applies to: 8-9, 20-20

<details>
<summary>🤖 Prompt for AI Agents</summary>

```
Rewrite the query.
```
</details>

<!-- fingerprinting:abc -->
"""
CODERABBIT_BODY = """\
**Actionable comments posted: 1**

> [!CAUTION]
> <details>
> <summary>⚠️ Outside diff range comments (1)</summary><blockquote>
>
> <details>
> <summary>src/db.py (1)</summary><blockquote>
>
> `1-2`: _🎯 Functional Correctness_ | _🔴 Critical_ | _⚡ Quick win_
>
> **The handle is never closed.**
>
> </blockquote></details>
> </blockquote></details>

<details>
<summary>🧹 Nitpick comments (2)</summary><blockquote>

<details>
<summary>src/web.py (2)</summary><blockquote>

`4`: **Name the constant.**

<details><summary>🤖 Prompt for AI Agents</summary>`9-9`: not a finding</details>

---

`6-7`: **Drop the unused import.**

</blockquote></details>
</blockquote></details>

<details>
<summary>📜 Review details</summary>

<details>
<summary>🔇 Additional comments (1)</summary><blockquote>
<details>
<summary>src/web.py (1)</summary><blockquote>

`1-3`: **Good use of a guard.**

</blockquote></details>
</blockquote></details>
</details>
"""
PR_AGENT = """\
review:
  key_issues_to_review:
    - relevant_file: |
        src/db.py
      issue_header: |
      issue_content: |
        SQL built from input
      start_line: 3
      end_line: 3
  security_concerns: No
"""
_RANGE = {"start": {"line": 3}}
_DIAGNOSTIC = {
    "message": "SQL built from input",
    "location": {"path": "src/db.py", "range": _RANGE},
}
# The same finding, at src/db.py:3, in every format.
SAMPLES = {
    "SARIF": sarif(result(ruleId="S1"), rules=[{"id": "S1", "properties": {"tags": ["CWE-89"]}}]),
    "rdjson": {"source": {"name": "scan"}, "severity": "WARNING", "diagnostics": [_DIAGNOSTIC]},
    "rdjsonl": json.dumps(_DIAGNOSTIC) + "\n",
    "Code Quality": [
        {
            "description": "SQL built from input",
            "check_name": "S1",
            "severity": "major",
            "location": {"path": "src/db.py", "lines": {"begin": 3}},
        }
    ],
    "GitHub": [comment()],
    "GitLab": [{"id": "d1", "notes": [note()]}],
    "Codex": {
        "findings": [
            {
                "title": "[P1] SQL built from input",
                "body": "",
                "code_location": {
                    "absolute_file_path": "src/db.py",
                    "line_range": {"start": 3, "end": 3},
                },
            }
        ],
        "overall_correctness": "patch is incorrect",
    },
    "PR-Agent": PR_AGENT,
    "ReviewBench": candidate(finding(), usage={"cost_usd": 0.5}),
    "JSON Lines": json.dumps({"path": "src/db.py", "line": 3, "message": "SQL built from input"}),
    "CSV": "file,line,severity,message\nsrc/db.py,3,high,SQL built from input\n",
    "TSV": "Path\tLine\tComment\nsrc/db.py\t3\tSQL built from input\n",
    "list": "# Review\n\n- `src/db.py:3`: SQL built from input\n",
}
THE_FINDING = [("src/db.py:3", "SQL built from input")]


def martian_folder(folder):
    """Two PRs, three tools and two judges that word the findings differently."""
    one, two = f"{REPO}/pull/1", f"{REPO}/pull/2"
    truths = {one: ["Null user crashes", "Cache is stale"], two: ["Off by one"]}
    entries = [
        {
            "url": url,
            "pr_title": "T",
            "comments": [{"comment": c, "severity": "Critical"} for c in cs],
        }
        for url, cs in truths.items()
    ]
    write(folder / "golden_comments/app.json", entries)

    def judged(url, hits=(), false=(), errors=()):
        hits = dict(hits)
        return {
            "true_positives": [
                {"golden_comment": g, "matched_candidate": c, "confidence": 0.9}
                for g, c in hits.items()
            ],
            "false_positives": [{"candidate": text} for text in false],
            "false_negatives": [{"golden_comment": g} for g in truths[url] if g not in hits],
            "errors": list(errors),
        }

    for judge, crash, finds_stale in (("a", " user may be None ", False), ("b", "None user", True)):
        texts = {one: {"keen": [crash, "Slow loop"], "shy": []}, two: {"keen": ["Bad bound"]}}
        candidates = {
            url: {
                tool: [{"text": t, "path": None, "line": None} for t in own]
                for tool, own in tools.items()
            }
            for url, tools in texts.items()
        }
        hits = {"Null user crashes": crash} | (
            {"Cache is stale": "Slow loop"} if finds_stale else {}
        )
        error = {"golden": "Off by one", "candidate": "Bad bound", "error": "timeout"}
        evaluations = {
            one: {
                "keen": judged(one, hits),
                "shy": judged(one),
                "late": judged(one, false=["Typo"]),
            },
            two: {"keen": judged(two, errors=[error]), "shy": judged(two)},
        }
        write(folder / f"results/judge-{judge}/candidates.json", candidates)
        write(folder / f"results/judge-{judge}/evaluations.json", evaluations)
    return folder


def aacr_folder(folder):
    def sample(*comments):
        commits = {"source_commit": BASE, "target_commit": HEAD}
        pr = {"githubPrUrl": f"{REPO}/pull/7", "project_main_language": "C"}
        return [pr | commits | {"comments": list(comments)}]

    usual = {"path": "a.c", "side": "right", "from_line": 9, "to_line": 4, "context": "Repo Level"}
    accepted = usual | {"note": "Leak", "category": "Code Defect", "is_ai_comment": False}
    old = usual | {"note": "Was needed", "category": "Performance", "side": "left"}
    rejected = usual | {"note": "Unsafe", "category": "Security Vulnerability"}
    rejected |= {"is_ai_comment": True, "source_model": "m1"}
    write(folder / "dataset/positive_samples.json", sample(accepted, old))
    write(folder / "dataset/negative_samples.json", sample(rejected))
    return folder


def dump(workspace):
    """The whole database, to see that something changed nothing."""
    return list(workspace.store.connection.database.conn.iterdump())
