"""The workbench and commands share a workspace, also on its first opening."""

import json
from concurrent.futures import ThreadPoolExecutor

from tests.support.system import add_questions, results, run, terminal, write_inputs


def test_the_first_opening(tmp_path):
    bench, _ = write_inputs(tmp_path)
    commands = [("import", "bench", bench)] * 3 + [("pr", "list"), ("set", "list")]
    with terminal() as screen, ThreadPoolExecutor(len(commands)) as pool:
        list(pool.map(lambda command: run(*command), commands))
        screen.press("2")
        assert screen.sees("Change 12")
        assert screen.quit() == 0
    found = results(tmp_path / "home")
    assert (len(found["PRs"]), len(found["golden log"])) == (12, 12)
    assert not list((tmp_path / "home").glob("*before*"))


def test_verdicts_while_commands_write(workspace, rbtui, tmp_path):
    bench, findings = write_inputs(tmp_path, 40)
    add_questions(workspace, 500)
    rbtui("judge")
    rbtui("import", "bench", bench, "--set", "bench")

    def work(agent):
        run("import", "findings", findings, "--agent", agent)
        run("judge")
        run("pack", "create", tmp_path / f"{agent}.rbpack")

    with terminal() as screen, ThreadPoolExecutor(2) as pool:
        assert screen.open_triage()
        jobs, decided = [pool.submit(work, agent) for agent in ("one", "two")], 0
        while not all(job.done() for job in jobs) and decided < 499:
            screen.press("t")
            decided += 1
            assert screen.sees(f" {decided} done,")
            screen.shown = b""
        assert [job.result() for job in jobs] == [None, None]
        assert screen.quit() == 0
    assert decided > 1
    assert sum(verdict[1] == "valid" for verdict in results(workspace.home)["verdicts"]) == decided
    one, two = json.loads(rbtui("score", "--set", "bench", "--json").stdout)
    assert one["grounded_recall"] == two["grounded_recall"] > 0
