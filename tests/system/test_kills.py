"""kill -9 at 50 seeded points. The database stays whole, and resuming gives the same result."""

import random
import shutil
import signal

import pytest

from rbtui.core.progress import finish
from rbtui.flows.packs.create import create_pack
from rbtui.flows.prs.code import open_code
from rbtui.flows.workspace import Workspace
from tests.support import agents
from tests.support.packs import fill_every_table
from tests.support.system import add_questions, fused, results, run, terminal, write_inputs

KILLS = {"bench": 5, "findings": 5, "pack": 6, "run": 11, "judge": 13, "triage": 10}
KEYS = "tfftftttff"


def fuses(activity, steps):
    """One point in each stretch of the work, from its first write to its last."""
    rng, count = random.Random(activity), KILLS[activity]
    for index in range(count):
        step = 1 + int((index + rng.random()) * (steps - 1) / count)
        last = min(steps, step + max(1, steps // count))
        yield fused("SIGKILL", step, 10 ** rng.uniform(-4.5, -1.5), last)


@pytest.fixture
def copy(workspace, tmp_path, monkeypatch):
    """Gives copies of the workspace as it stands."""
    monkeypatch.setenv("STEPS_FILE", str(tmp_path / "steps"))
    monkeypatch.setenv("TMPDIR", str(tmp_path))

    def make(name):
        workspace.close()
        return shutil.copytree(workspace.home, tmp_path / f"copy-{name}")

    return make


@pytest.fixture
def survive(copy, rbtui, tmp_path):
    def kill_and_resume(activity, *command, check=lambda home: None):
        """Gives what each kill left, then the results before and after undisturbed work."""
        before = results(home := copy("undisturbed"))
        run("--home", home, *command, program=fused("SIGKILL"))
        expected, left = results(home), []
        assert expected != before
        for index, program in enumerate(fuses(activity, int((tmp_path / "steps").read_text()))):
            run("--home", home := copy(index), *command, program=program, code=-signal.SIGKILL)
            left.append(results(home))
            rbtui("--home", home, *command)
            assert results(home) == expected, program
            check(home)
        return left, before, expected

    return kill_and_resume


def test_there_are_fifty():
    assert sum(KILLS.values()) == 50


def test_importing_a_benchmark(survive, tmp_path):
    left, before, after = survive("bench", "import", "bench", write_inputs(tmp_path)[0])
    assert before in left and all(state in (before, after) for state in left)


def test_importing_findings(survive, rbtui, tmp_path):
    bench, findings = write_inputs(tmp_path)
    rbtui("import", "bench", bench)
    left, before, after = survive("findings", "import", "findings", findings, "--agent", "bot")
    assert before in left and all(state in (before, after) for state in left)


def test_importing_a_pack(survive, tmp_path):
    with Workspace(tmp_path / "sender") as sender:
        prs = fill_every_table(sender, tmp_path)
        finish(create_pack(sender, tmp_path / "a.rbpack"))

    def has_the_code(home):
        with Workspace(home) as workspace:
            assert all(open_code(workspace, pr).patch() for pr in prs)

    left, before, after = survive(
        "pack", "pack", "import", tmp_path / "a.rbpack", check=has_the_code
    )
    assert before in left and after in left and all(state in (before, after) for state in left)


def test_running(survive, workspace, tmp_path):
    agents.need_sandbox()
    agents.add_prs(workspace, tmp_path, 2)
    script = agents.register(workspace, tmp_path, "report('A fault', open('app.py').read())")
    left, _, _ = survive("run", "run", "bot", "--rounds", 2)
    assert {1, 2, 3} <= {len(state["reviews"]) for state in left}
    agents.wait_until(lambda: not agents.running(str(script)))
    agents.wait_until(lambda: not any(tmp_path.glob("rbtui-run-*")))


def test_judging(survive, rbtui, tmp_path):
    bench, findings = write_inputs(tmp_path)
    rbtui("import", "bench", bench)
    rbtui("import", "findings", findings, "--agent", "bot")
    left, _, after = survive("judge", "judge", "--judge", "words")
    partial = {len(state["comparisons"]) for state in left} - {0, len(after["comparisons"])}
    assert len(partial) >= 5


def test_triage(copy, workspace, rbtui, tmp_path):
    def state(home, keys, **options):
        with terminal("--home", home, **options) as screen:
            acknowledged = screen.decide(keys) if screen.open_triage() else 0
            if acknowledged == len(keys):
                return acknowledged, screen.quit()
            return acknowledged, screen.process.wait()

    def decided(home):
        return [verdict for verdict in results(home)["verdicts"] if verdict[1] == "valid"]

    add_questions(workspace, len(KEYS) + 1)
    rbtui("judge")
    home = copy("undisturbed")
    assert state(home, KEYS, program=fused("SIGKILL")) == (len(KEYS), 0)
    expected, reached = results(home)["verdicts"], set()
    for index, program in enumerate(fuses("triage", int((tmp_path / "steps").read_text()))):
        acknowledged, code = state(home := copy(index), KEYS, program=program)
        assert code == -signal.SIGKILL
        stored = len(decided(home))
        assert stored in (acknowledged, acknowledged + 1)
        reached.add(acknowledged)
        assert state(home, KEYS[stored:]) == (len(KEYS) - stored, 0)
        assert results(home)["verdicts"] == expected
    assert len(reached) >= 5
