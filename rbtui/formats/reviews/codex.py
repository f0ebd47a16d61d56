"""Codex's review JSON, the events of `codex exec --json`, and what it prints without, read."""

import re
from functools import partial

from rbtui.core.errors import RbtuiError
from rbtui.core.records import Finding
from rbtui.core.text import one_line
from rbtui.formats.common.format import RecordFormat, TextFormat
from rbtui.formats.common.items import (
    ParsedFinding,
    Reading,
    ReviewFailure,
    line_range,
    paragraphs,
    provenance,
)
from rbtui.formats.common.node import Node
from rbtui.formats.common.vocabulary import severity_of
from rbtui.formats.prose.all_clear import is_all_clear
from rbtui.formats.prose.markup import COLOUR
from rbtui.formats.prose.unfinished import unfinished_in
from rbtui.formats.prose.wording import failure_in
from rbtui.formats.reviews.agent_answer import ReadAnswer, add_answer, check_tools_worked, in_answer

_PRIORITY = re.compile(r"\s*\[P([0-3])\]", re.IGNORECASE)
_EVENT = re.compile(r"(?:thread|turn|item)\.[a-z.]{1,30}|error")
_PLACE_KEYS = ("file", "path", "file_path", "filename", "line", "location")
_NO_OUTPUT = "Reviewer failed to output a response."
_BANNER = re.compile(r"^OpenAI Codex v[^\n]*+\n-{4,}+\n", re.MULTILINE)
_SPEAKER = re.compile(r"^(codex|exec|thinking|user|tokens used|ERROR: [^\n]*+)$", re.MULTILINE)
_COMMAND_END = re.compile(r"(?:^| )(succeeded|exited -?\d++) in [\d.]++m?s:?$", re.MULTILINE)
_TRANSCRIPT = "codex transcript"  # the key of the one record that a transcript becomes


def _is_event(record: Node) -> bool:
    kind = record["type"].value
    if kind == "error":  # other tools' findings have that type too, and a place
        return record.has("message") and not record.has(*_PLACE_KEYS)
    return isinstance(kind, str) and bool(_EVENT.fullmatch(kind))


def recognises(record: Node) -> bool:
    is_run = _is_event(record) or record.has(_TRANSCRIPT)
    return _is_review(record) or (is_run and not in_answer(record))


def _is_review(record: Node) -> bool:
    return record.has("findings") and (
        record.has("overall_correctness") or record["findings"].at(0).has("code_location")
    )


def _parse_transcript(text: str, name: str) -> Node | None:
    """Its log and its answer, as `2>&1` saves them. The log quotes code, which is no finding."""
    text = COLOUR.sub("", text).replace("\r\n", "\n")
    return Node({_TRANSCRIPT: text}, name) if is_log(text) else None


def _read(read_answer: ReadAnswer, record: Node, reading: Reading) -> None:
    if record.has(_TRANSCRIPT):
        _read_transcript(read_answer, record, reading)
    elif not _is_event(record):
        _read_findings(record, reading)
        if not record["findings"].value:
            _read_verdict(read_answer, record, reading)


def _read_transcript(read_answer: ReadAnswer, record: Node, reading: Reading) -> None:
    _, *parts = _SPEAKER.split(record[_TRANSCRIPT].text())
    turns = [one for one in zip(parts[::2], parts[1::2], strict=True) if one[0] != "tokens used"]
    speaker, said = turns[-1] if turns else ("", "")
    if speaker != "codex":
        reason = speaker if speaker.startswith("ERROR") else "Codex's log ends before its answer"
        reading.failures.append(ReviewFailure(one_line(reason, 200)))
        return
    said = said.strip()
    once = said[: len(said) // 2].strip()  # the log has the answer, and stdout has it again
    _read_answer(read_answer, once if said.split() == once.split() * 2 else said, record, reading)
    check_commands(record[_TRANSCRIPT].text(), reading)


def check_commands(log: str, reading: Reading) -> None:
    ends = _COMMAND_END.findall(COLOUR.sub("", log))
    check_tools_worked([end == "succeeded" for end in ends], reading)


def is_log(text: str) -> bool:
    return bool(_BANNER.search(COLOUR.sub("", text[:2000])))


def _read_verdict(read_answer: ReadAnswer, record: Node, reading: Reading) -> None:
    """Codex also lists no findings when it could not review, or could not parse its model's."""
    verdict, said = record["overall_correctness"].word(), record["overall_explanation"].text()
    if failure := failure_in(said):
        reading.failures.append(ReviewFailure(one_line(failure, 200)))
    elif record["overall_correctness"].value == "":
        _read_answer(read_answer, said, record, reading)
    elif "incorrect" in verdict.lower():
        reading.add(record, ParsedFinding(Finding(said.strip() or verdict)))
    elif doubt := unfinished_in(said):
        reading.failures.append(ReviewFailure(doubt))


def _read_findings(record: Node, reading: Reading) -> None:
    for node in record["findings"].each(required=True):
        title, location = node["title"].text(), node["code_location"]
        tag = _PRIORITY.match(title)
        priority = node["priority"].word().upper().removeprefix("P") or (tag[1] if tag else "")
        message = paragraphs(title[tag.end() :] if tag else title, node["body"].text())
        if not message:
            raise node["body"].expected("text")
        finding = Finding(
            message,
            location["absolute_file_path"].text() or None,
            *line_range(
                location["line_range"]["start"].line(), location["line_range"]["end"].line()
            ),
            severity=severity_of(f"p{priority}"),
            source=provenance(confidence=node["confidence_score"].number()),
        )
        reading.add(node, ParsedFinding(finding))


def _finish(read_answer: ReadAnswer, records: list[Node], reading: Reading) -> None:
    """A run's review is its last message. Errors before a completed turn were retried."""
    events = list(filter(_is_event, records))
    if not events:
        return
    kinds = [event["type"].value for event in events]
    reading.repeated |= kinds.count("thread.started") > 1
    items = [event["item"] for event in events if event["type"].value == "item.completed"]
    answers = [item["text"] for item in items if item["type"].value == "agent_message"]
    if kinds[-1] != "turn.completed":
        said = events[-1]["error"]["message"] or events[-1]["message"]
        reason = said.word() or "Codex's events end before its turn does"
        reading.failures.append(ReviewFailure(one_line(reason, 200)))
    else:
        _read_answer(read_answer, answers[-1].text() if answers else "", events[-1], reading)
        commands = [item for item in items if item["type"].value == "command_execution"]
        check_tools_worked([one["status"].value == "completed" for one in commands], reading)


def _read_answer(read_answer: ReadAnswer, text: str, node: Node, reading: Reading) -> None:
    if not text.strip():
        reading.failures.append(ReviewFailure(_NO_OUTPUT))
    elif not _read_explanation(text, reading):
        try:
            add_answer(read_answer, text, node, reading)
        except RbtuiError as error:
            raise node.error(
                "Codex's last message is neither its review JSON nor a review that can be split "
                f"({error.cause.rstrip('.')})",
                "Save it with `codex exec --output-last-message FILE`, and import the file.",
            ) from None


def _read_explanation(text: str, reading: Reading) -> bool:
    """`codex review` lists its findings below a few words on the change, or gives only those."""
    if not is_all_clear(text, lists_faults=True):
        return False
    if doubt := unfinished_in(text):
        reading.failures.append(ReviewFailure(doubt))
    elif not is_all_clear(text):
        reading.notes.append(f"{reading.name}: Codex only describes the change, so it is clean.")
    return True


def _read_text(read_answer: ReadAnswer, text: str, reading: Reading) -> bool:
    """Nothing in the bare answer says whose it is, so this format is never detected."""
    if reading.options.format:
        _read_answer(read_answer, text, Node(None, reading.name), reading)
    return bool(reading.options.format)


def is_clean_answer(output: bytes, log: str) -> bool:
    """Whether a program's output lists no fault, and its log shows that Codex said it."""
    said = output.decode(errors="replace").strip()
    return f"codex\n{said}" in COLOUR.sub("", log) and is_all_clear(said, lists_faults=True)


def formats_for(read_answer: ReadAnswer) -> tuple[RecordFormat, TextFormat]:
    read, finish = partial(_read, read_answer), partial(_finish, read_answer)
    return (
        RecordFormat("Codex", "Codex review JSON", recognises, read, _parse_transcript, finish),
        TextFormat("Codex text", "Codex's answer as text", partial(_read_text, read_answer)),
    )
