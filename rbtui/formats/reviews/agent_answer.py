"""The JSON in which Claude Code and Gemini CLI wrap their answer, read."""

import json
from collections.abc import Callable, Sequence
from functools import partial

from rbtui.core.text import one_line
from rbtui.formats.common.format import RecordFormat
from rbtui.formats.common.items import Reading, ReadOptions, ReviewFailure
from rbtui.formats.common.node import Node

ReadAnswer = Callable[[bytes, str, ReadOptions], Reading]

_ANSWER = "'s answer"
_EVENTS = "other events"
_UNFINISHED = ReviewFailure("the agent's events end before its result")


def _is_gemini(record: Node) -> bool:
    is_error = record.has("session_id") and isinstance(record["error"].value, dict)
    return (record.has("response") and record.has("stats")) or is_error


def _is_result(record: Node) -> bool:
    return record["type"].value == "result" and record.has("is_error", "subtype")


def recognises(record: Node) -> bool:
    is_event = record.has("type") and record.has("session_id")
    return not in_answer(record) and (is_event or _is_result(record) or _is_gemini(record))


def _read(read_answer: ReadAnswer, record: Node, reading: Reading) -> None:
    if _UNFINISHED in reading.failures[-1:]:
        reading.failures.pop()
    if _is_result(record):
        answer, subtype = record["result"].text(), record["subtype"].text()
        failed = record["is_error"].value is True or subtype.startswith("error")
        error = (answer or subtype or "an error") if failed else ""
        if (data := record["structured_output"].value) is not None:
            answer = json.dumps(data)
    elif _is_gemini(record):
        answer = record["response"].text()
        error = (record["error"]["message"].text() or "an error") if record["error"].value else ""
    else:
        reading.skipped[_EVENTS] += 1
        if not reading.items:
            reading.failures.append(_UNFINISHED)
        return
    if error or not answer.strip():
        reading.failures.append(ReviewFailure(one_line(error, 200) or "the answer is empty"))
        return
    add_answer(read_answer, answer, record, reading)
    if _is_gemini(record) and (tools := record["stats"]["tools"])["totalCalls"].value:
        check_tools_worked([tools["totalSuccess"].value != 0], reading)


def check_tools_worked(worked: Sequence[bool], reading: Reading) -> None:
    """An agent that could open nothing finds nothing, in whatever words it says so."""
    if worked and not (any(worked) or reading.items or reading.failures):
        reading.failures.append(ReviewFailure("each of its tool calls failed"))


def in_answer(record: Node) -> bool:
    """An answer holds no further wrapper, so reading one comes to an end."""
    return record.name.endswith(_ANSWER)


def add_answer(read_answer: ReadAnswer, answer: str, record: Node, reading: Reading) -> None:
    """What an agent said last, which may be in any format."""
    options = ReadOptions("utf-8", field_names=reading.options.field_names)
    inner = read_answer(answer.encode(), reading.name + _ANSWER, options)
    for item in inner.items:
        reading.add(record, item)
    reading.failures += inner.failures
    reading.skipped += inner.skipped
    reading.notes += inner.notes
    reading.fields |= inner.fields


def format_for(read_answer: ReadAnswer) -> RecordFormat:
    title = "Claude Code or Gemini CLI JSON"
    return RecordFormat("agent answer", title, recognises, partial(_read, read_answer))
