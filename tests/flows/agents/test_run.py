"""Running agents: the contract, what counts as a result, and stopping at any point."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import uuid
from dataclasses import replace

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import finish
from rbtui.core.records import RunKey
from rbtui.flows.agents.registration import add_agent, attempts_of, command_spec, find_registered
from rbtui.flows.agents.run import run_agent
from rbtui.flows.prs.code import require_code
from tests.support import records
from tests.support.agents import (
    add_prs,
    need_sandbox,
    register,
    run_once,
    running,
    said,
    wait_until,
)
from tests.support.git import Repo

SANDBOXED_OR_NOT = pytest.mark.parametrize("sandboxed", [True, False], ids=["sandbox", "bare"])
# Starts a daemon that leaves the process group and the session, with a marker in its arguments.
DAEMON = """
sleeper = [sys.executable, "-S", "-c", "import time; time.sleep(600)", "daemon" + sys.argv[1]]
starter = f"import subprocess; subprocess.Popen({sleeper!r}, start_new_session=True)"
def start_daemon():
    subprocess.run([sys.executable, "-S", "-"], input=starter.encode())
"""


@pytest.fixture
def pr(workspace, tmp_path):
    return add_prs(workspace, tmp_path)[0]


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@SANDBOXED_OR_NOT
def test_an_agent_gets_the_contract(workspace, tmp_path, pr, sandboxed, monkeypatch):
    if sandboxed:
        need_sandbox()
    monkeypatch.setenv("UNGRANTED_TOKEN", "private")
    body = """
    def git(*words):
        return subprocess.check_output(["git", *words], text=True)
    report({
        "env": dict(env), "cwd": os.getcwd(), "pr": json.load(open(env["RB_PR_JSON"])),
        "diff": open(env["RB_DIFF"]).read(), "app": open("app.py").read(),
        "objects": git("cat-file", "--batch-all-objects", "--batch-check").count(" commit "),
        "three_dot": git("diff", "--name-only", env["RB_BASE"] + "..." + env["RB_HEAD"]),
    }, usage={"cost_usd": 0.25, "total_tokens": 7})
    open("app.py", "w").write("scribble")
    """
    register(workspace, tmp_path, body, "bot@fast", configuration={"max-tokens": "9"})

    finish(run_agent(workspace, "bot", rounds=2, sandboxed=sandboxed))

    review = workspace.store.reviews.get(RunKey("bot@fast", 2), pr.key)
    seen = said(review)
    work = "/work" if sandboxed else os.path.dirname(seen["cwd"])  # noqa: PTH120
    assert {name: value for name, value in seen["env"].items() if name.startswith("RB_")} == {
        "RB_NWO": "acme/app",
        "RB_PR_NUMBER": "1",
        "RB_BASE": pr.base,
        "RB_HEAD": pr.head,
        "RB_AGENT": "bot",
        "RB_REPO": f"{work}/repo",
        "RB_DIFF": f"{work}/pr/diff.patch",
        "RB_PR_JSON": f"{work}/pr/pr.json",
        "RB_OUT": f"{work}/out/findings.json",
        "RB_ATTEMPT": "1",
        "RB_CONFIG_MAX_TOKENS": "9",
    }
    assert not {"UNGRANTED_TOKEN", "RBTUI_HOME"} & set(seen["env"])
    assert seen["cwd"] == f"{work}/repo"
    assert seen["pr"] == {
        "repo": pr.repo, "pr_number": 1, "base": pr.base, "head": pr.head,
        "nwo": "acme/app", "title": "Tïtle", "body": "Why",
    }  # fmt: skip
    assert seen["diff"].encode() == require_code(workspace, pr).patch()
    assert seen["app"] == "import os\nvalue = 1\n", "round 1's scribble is gone"
    assert (seen["objects"], seen["three_dot"]) == (2, "app.py\n"), "the later commit is absent"
    assert review.usage == {"cost_usd": 0.25, "total_tokens": 7}
    assert review.duration_ms > 0
    assert review.details["configuration"] == {"max-tokens": "9"}
    assert review.details["blind"] is sandboxed
    assert review.details["sandbox"] == ("bubblewrap" if sandboxed else "none")


PIPED = "subprocess.run([sys.executable, '-S', '-c', '{}'])"  # its exit code is lost
LINT = "print('app.py:2: value is never used')"


@pytest.mark.parametrize(
    ("body", "fields", "status", "expected"),
    [
        ("report()", {}, "ok", 0),
        ("print('Let me think about it.')", {}, "unparsable", "no findings in a known format"),
        ("pass", {}, "unparsable", "silence is not a clean review"),
        ("pass", {"allow_empty": True}, "ok", 0),
        ("print('3 files', file=sys.stderr)", {"allow_empty": True}, "ok", 0),
        (PIPED.format("1 / 0"), {"allow_empty": True}, "unparsable", "ZeroDivisionError"),
        ("os.system('cat /absent | cat')", {"allow_empty": True}, "unparsable", "--folder"),
        (PIPED.format("1 / 0") + "; print([])", {}, "unparsable", "ZeroDivisionError"),
        ("sys.exit(1)", {"allow_empty": True}, "crashed", "code 1"),
        ("report('x'); sys.exit(1)", {}, "crashed", "code 1"),
        (f"open(env['RB_OUT'], 'w').write('{{\"findings\": ['); {LINT}", {}, "unparsable", "JSON"),
        ("report(pr={'pr_number': 1, 'head': 'a' * 40})", {}, "unparsable", "at aaaa"),
        ("report(pr={'pr_number': 2, 'head': env['RB_HEAD']})", {}, "unparsable", "for PR 2"),
        ("report(usage={'cost_usd': -1})", {}, "unparsable", "cost_usd"),
        (f"{LINT}; sys.exit(1)", {}, "ok", 1),
        (f"{LINT}; 1 / 0", {}, "crashed", "ZeroDivisionError"),
        ("print('[]'); sys.exit(1)", {}, "crashed", "code 1"),
        (f"{LINT}; sys.exit(4)", {}, "crashed", "--ok-exit 4"),
        (f"{LINT}; sys.exit(4)", {"ok_exit_codes": (4,)}, "ok", 1),
        ("open('r.txt', 'w').write('app.py:2: odd')", {"output": "r.txt"}, "ok", 1),
        (LINT, {"output": "r.txt"}, "unparsable", "nothing to r.txt"),
    ],
)
def test_what_counts_as_a_review(workspace, tmp_path, pr, body, fields, status, expected):
    register(workspace, tmp_path, body, **fields)
    review = run_once(workspace)
    assert review.status == status, review.details
    if status == "ok":
        assert len(review.findings) == expected
    else:
        assert expected in review.details["error"]
        assert not review.findings


@pytest.mark.parametrize("argument", ["--out=scan.txt", "--out=$RB_OUT", "--out=${RB_REPO}/x.txt"])
def test_a_file_that_the_command_names_is_read(workspace, tmp_path, pr, argument):
    body = "print('Scanning'); open(sys.argv[1][6:], 'w').write('app.py:2: odd'); sys.exit(1)"
    register(workspace, tmp_path, body, arguments=[argument])
    assert [finding.message for finding in run_once(workspace).findings] == ["odd"]


def test_a_report_that_the_pr_brought_is_not_the_agents(workspace, tmp_path):
    add_prs(workspace, tmp_path, files={"scan.json": "[]"})
    register(workspace, tmp_path, "pass", output="scan.json")
    assert run_once(workspace).status == "unparsable"


def test_an_output_that_links_outside_is_not_read(workspace, tmp_path, pr):
    (tmp_path / "answers.txt").write_text("app.py:2: the golden finding")
    body = "os.symlink(sys.argv[1], env['RB_OUT'])"
    register(workspace, tmp_path, body, arguments=[tmp_path / "answers.txt"])
    assert run_once(workspace).status == "unparsable"
    assert attempts_of(workspace, "bot", logs=True)[0].output == b""


def test_a_failure_is_retried_and_every_attempt_is_kept(workspace, tmp_path, pr):
    body = """
    print("attempt", env["RB_ATTEMPT"], file=sys.stderr)
    {"1": lambda: sys.exit(3), "2": lambda: print("Sorry"), "3": lambda: report("bug")}[env["RB_ATTEMPT"]]()
    """  # noqa: E501
    register(workspace, tmp_path, body)

    assert run_once(workspace, retries=5).status == "ok"

    attempts = attempts_of(workspace, "bot", logs=True)
    assert [(a.number, a.status, a.exit_code) for a in attempts] == [
        (1, "crashed", 3), (2, "unparsable", 0), (3, "ok", 0),
    ]  # fmt: skip
    assert all(f"attempt {a.number}" in a.log and a.duration_ms > 0 for a in attempts)
    assert attempts[1].output == b"Sorry\n"
    assert json.loads(attempts[2].output)["findings"][0]["message"] == "bug"


def test_running_again_does_only_what_failed(workspace, tmp_path, monkeypatch):
    add_prs(workspace, tmp_path, 2)
    body = "assert env['RB_PR_NUMBER'] in env['WORKS_ON']; report(len(env['WORKS_ON']))"
    register(workspace, tmp_path, body, secrets=("WORKS_ON",))
    monkeypatch.setenv("WORKS_ON", "1")
    first = finish(run_agent(workspace, "bot", rounds=1, retries=0))
    assert (first.ok, len(first.failed)) == (1, 1)
    assert "not ranked" in str(first.problem)

    monkeypatch.setenv("WORKS_ON", "12")
    second = finish(run_agent(workspace, "bot", rounds=1))

    def messages():
        return [r.findings[0].message for r in workspace.store.reviews.of_run(RunKey("bot"))]

    assert (second.ok, second.kept, second.problem) == (1, 1, None)
    assert messages() == ["1", "2"]
    finish(run_agent(workspace, "bot", rounds=1, fresh=True))
    assert messages() == ["2", "2"]


def test_a_changed_command_never_joins_earlier_results(workspace, tmp_path, pr):
    register(workspace, tmp_path, "report('x')")
    run_once(workspace)
    register(workspace, tmp_path, "report('x')", timeout_seconds=60)  # not another reviewer

    with pytest.raises(RbtuiError, match=r"bot@2.*--replace"):
        register(workspace, tmp_path, "report('x')", arguments=["--thorough"])
    assert workspace.store.reviews.agents() == ["bot"]

    changed = replace(find_registered(workspace, "bot").spec, configuration={"effort": "high"})
    add_agent(workspace, changed, replace=True)
    assert workspace.store.reviews.agents() == []


def test_a_run_never_joins_imported_results(workspace, tmp_path, pr):
    register(workspace, tmp_path, "report('x')")
    records.add_review(workspace, pr, "bot", round=2)
    with pytest.raises(RbtuiError, match="--fresh"):
        run_once(workspace)


def test_a_small_set_comes_before_the_full_one_and_missing_code_is_named(workspace, tmp_path):
    prs = add_prs(workspace, tmp_path, 2)
    workspace.store.sets.add("smoke", [prs[1].key])
    codeless = records.add_pr(workspace, 9)
    register(workspace, tmp_path, "report()")

    assert finish(run_agent(workspace, "bot", "smoke")).ok == 3
    steps = []
    full = finish(run_agent(workspace, "bot", rounds=1), steps.append)

    assert (full.ok, full.kept, full.without_code) == (1, 1, [codeless.key])
    assert "pr fetch" in str(full.problem)
    assert "Round 3 of bot is unfinished" in steps[-1].notice
    assert workspace.store.reviews.get(RunKey("bot"), codeless.key) is None


def test_jobs_run_at_the_same_time(workspace, tmp_path):
    add_prs(workspace, tmp_path, 2)
    meeting = tmp_path / "meeting"
    meeting.mkdir()
    body = """
    open(os.path.join(sys.argv[1], env["RB_PR_NUMBER"]), "w").close()
    while len(os.listdir(sys.argv[1])) < 2:
        time.sleep(0.02)
    report()
    """
    register(workspace, tmp_path, body, arguments=[meeting], timeout_seconds=120)
    assert finish(run_agent(workspace, "bot", rounds=1, jobs=2, sandboxed=False)).ok == 2


@SANDBOXED_OR_NOT
def test_the_time_limit_ends_the_whole_tree(workspace, tmp_path, pr, sandboxed):
    marker = uuid.uuid4().hex
    body = DAEMON + "start_daemon(); print('started', flush=True); time.sleep(600)"
    register(workspace, tmp_path, body, arguments=[marker])
    for limit in (1, 5, 30):  # a busy machine may need longer to get as far as the daemon
        review = run_once(workspace, sandboxed=sandboxed, timeout_seconds=limit, retries=3)
        attempt = attempts_of(workspace, "bot", logs=True)[-1]
        if "started" in attempt.log:
            break
    assert "started" in attempt.log
    assert (review.status, attempt.number) == ("timed_out", 1)
    assert running(marker) == []


@SANDBOXED_OR_NOT
def test_a_daemon_does_not_outlive_a_finished_review(workspace, tmp_path, pr, sandboxed):
    marker = uuid.uuid4().hex
    register(workspace, tmp_path, DAEMON + "start_daemon(); report()", arguments=[marker])
    assert run_once(workspace, sandboxed=sandboxed).status == "ok"
    assert running(marker) == []


@SANDBOXED_OR_NOT
def test_closing_the_flow_ends_everything(workspace, tmp_path, pr, sandboxed, scratch):
    marker = uuid.uuid4().hex
    register(workspace, tmp_path, DAEMON + "start_daemon(); time.sleep(600)", arguments=[marker])
    flow = run_agent(workspace, "bot", jobs=2, sandboxed=sandboxed)
    wait_until(lambda: next(flow) and len(running("daemon" + marker)) == 2)
    with pytest.raises(RbtuiError, match="running elsewhere"):
        run_once(workspace)

    flow.close()

    assert running(marker) == []
    assert list(scratch.iterdir()) == []
    assert workspace.store.reviews.runs() == {}


@SANDBOXED_OR_NOT
def test_a_killed_run_leaves_nothing_and_resumes(workspace, tmp_path, sandboxed, scratch):
    add_prs(workspace, tmp_path, 2)
    marker, hang = uuid.uuid4().hex, tmp_path / "flags" / "hang"
    hang.parent.mkdir()
    hang.touch()
    body = DAEMON + (
        "if env['RB_PR_NUMBER'] == '2' and os.path.exists(sys.argv[2]):\n"
        "    start_daemon(); time.sleep(600)\n"
        "report('bug in ' + env['RB_PR_NUMBER'] + ', attempt ' + env['RB_ATTEMPT'])"
    )
    register(workspace, tmp_path, body, arguments=[marker, hang], folders=[hang.parent])
    command = [sys.executable, "-m", "rbtui", "run", "bot", *["--no-sandbox"] * (not sandboxed)]
    with subprocess.Popen(command, start_new_session=True) as process:
        try:
            wait_until(lambda: running("daemon" + marker))
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    wait_until(lambda: not running(marker) and not any(scratch.iterdir()))

    hang.unlink()
    summary = finish(run_agent(workspace, "bot", rounds=1, sandboxed=sandboxed))

    assert (summary.kept, summary.ok) == (1, 1)
    reviews = workspace.store.reviews.of_run(RunKey("bot"))
    assert [r.findings[0].message for r in reviews] == [f"bug in {n}, attempt 1" for n in (1, 2)]


def test_a_checkout_is_removed_though_the_agent_locked_it(workspace, tmp_path, pr, scratch):
    register(workspace, tmp_path, "os.makedirs('a/b'); os.chmod('a', 0); report()")
    assert run_once(workspace).status == "ok"
    assert list(scratch.iterdir()) == []


def test_a_flood_of_logs_is_cut_and_its_end_is_kept(workspace, tmp_path, pr):
    body = "sys.stderr.write(('noise ' * 20 + '\\n') * 50_000 + 'last words'); report()"
    register(workspace, tmp_path, body)
    assert run_once(workspace).status == "ok"
    log = attempts_of(workspace, "bot", logs=True)[0].log
    assert len(log) < 600_000
    assert "[earlier output left out]" in log and "last words" in log


def test_a_crash_on_what_the_sandbox_hides_names_the_grant(workspace, tmp_path, pr):
    need_sandbox()
    script = register(workspace, tmp_path, "import helper; report()")
    script.with_name("helper.py").touch()
    assert "--folder" in run_once(workspace).details["error"]
    register(workspace, tmp_path, "import helper; report()", folders=[script.parent])
    assert run_once(workspace).status == "ok"


def test_a_module_is_not_imported_from_the_pr(workspace, tmp_path):
    add_prs(workspace, tmp_path, files={"this.py": "print('[]')"})
    add_agent(workspace, command_spec("bot", f"'{sys.executable}' -m this"))
    run_once(workspace)
    assert b"Zen of Python" in attempts_of(workspace, "bot", logs=True)[0].output


def test_nothing_that_an_agent_gets_shows_the_kind_of_pr(workspace, tmp_path):
    need_sandbox()
    repo = Repo(tmp_path / "app")
    root = repo.commit({"app.py": "import os\n"})
    pr = repo.as_pr(workspace, root, repo.commit({"app.py": "import os\nx = 1\n"}), number=0)
    body = """
    import pathlib
    folders = [pathlib.Path("/work", name) for name in ("repo", "pr", "out")]
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    unsteady = ("/.git/index", ".pack", ".idx", ".rev")  # times, and an order of objects
    texts = {str(p): p.read_bytes().hex() for p in files if not str(p).endswith(unsteady)}
    report({"env": dict(env), "words": sys.argv, "files": texts})
    """
    register(workspace, tmp_path, body)
    seen = []
    for kind in ("real", "replayed"):
        workspace.store.prs.save(replace(pr, kind=kind))
        assert workspace.find_pr(pr.key).kind == kind
        seen.append(said(run_once(workspace, pr_keys=[pr.key], fresh=True)))
    assert seen[0] == seen[1]
    assert seen[0]["env"]["RB_PR_NUMBER"] == "0"
