"""Asks each distinct question once, ever, and as many at a time as the model takes."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, Protocol

from rbtui.core.errors import RbtuiError


class Memory(Protocol):
    """Answers by key, as JSON values. Only the calling thread touches it."""

    def get(self, key: str) -> Any | None: ...

    def put(self, key: str, answer: Any) -> None: ...


class ChatTask(NamedTuple):
    """`key` covers all that the answer depends on."""

    key: str
    ask: Callable[[], Any]


def answer_all(tasks: Sequence[ChatTask], memory: Memory, parallel: int) -> Iterator[Any]:
    """Each task's answer in order, or the `RbtuiError` that stopped it, which is not kept."""
    answers = {task.key: memory.get(task.key) for task in tasks}
    unanswered = {task.key: task for task in tasks if answers[task.key] is None}
    pool = ThreadPoolExecutor(parallel)
    # One model in this process answers in this thread, and only when its answer is wanted.
    fresh = (pool.map if parallel > 1 else map)(_attempt, unanswered.values())
    try:
        for task in tasks:
            if answers[task.key] is None:
                answers[task.key] = next(fresh)
                if not isinstance(answers[task.key], RbtuiError):
                    memory.put(task.key, answers[task.key])
            yield answers[task.key]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _attempt(task: ChatTask) -> Any:
    try:
        return task.ask()
    except RbtuiError as error:
        return error
