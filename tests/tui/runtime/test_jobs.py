import asyncio
import threading
from functools import partial

from rbtui.core.progress import Progress
from rbtui.tui.runtime import jobs
from rbtui.tui.runtime.after_frame import AfterFrame
from rbtui.tui.runtime.idle_loop import idle_loop


def test_a_loop_is_idle_only_while_it_waits():
    idle = threading.Event()

    async def work():
        busy = not idle.is_set()
        return busy, await asyncio.to_thread(idle.wait), not idle.is_set()

    with asyncio.Runner(loop_factory=partial(idle_loop, idle)) as runner:
        assert runner.run(work()) == (True, True, True)


def test_a_job_takes_its_next_step_only_when_the_interface_is_idle(workspace, monkeypatch):
    monkeypatch.setattr(jobs, "_LONGEST_PAUSE", None)
    running, begun = jobs.Jobs(workspace, lambda _message: None), threading.Event()

    def flow():
        begun.set()
        yield Progress("Working")
        return running.interface_idle.is_set()

    running.interface_idle.clear()
    job = running.start("Work", flow)
    begun.wait()
    job.thread.join(0.2)
    running.interface_idle.set()
    job.thread.join()
    assert job.result is True


async def test_deferred_work_runs_once_whether_a_frame_comes_a_key_or_neither():
    done = []
    later = AfterFrame(lambda work: work(), lambda work: work())
    work = partial(done.append, "done")
    for times, event in enumerate((later.frame_drawn, later.catch_up, lambda: None)):
        later(work)
        later(work)
        assert len(done) == times
        event()
        while later.waiting:
            await asyncio.sleep(0.01)
        assert len(done) == times + 1
