"""GitLab's merge request discussions, read."""

from rbtui.core.records import Finding
from rbtui.formats.comments.discussion import REPLIES, add_comment, drop_retried_failures, is_bot
from rbtui.formats.common.format import RecordFormat
from rbtui.formats.common.items import (
    ParsedFinding,
    PrHint,
    Reading,
    anchors_at,
    line_range,
    provenance,
)
from rbtui.formats.common.node import Node


def recognises(record: Node) -> bool:
    if record.has("notes"):
        is_listed = record["notes"].value == [] and record.has("individual_note")
        return (is_listed or record["notes"].at(0).has("body")) and not record.has("findings")
    return record.has("body") and (record.has("noteable_type") or record["author"].has("username"))


def read(record: Node, reading: Reading) -> None:
    """A discussion, or one note of a flat list."""
    reading.by_author = True
    opened = False
    for note in record["notes"].each() if record.has("notes") else [record]:
        if note["system"].flag():
            reading.skipped["system notes"] += 1
        elif opened:
            reading.skipped[REPLIES] += 1
        else:
            opened = True
            _read_note(note, reading)


def _lines(position: Node, side: str) -> tuple[int | None, int | None]:
    """The range, where it agrees with the line that the note is shown at."""
    line = position[side].line()
    start, end = line_range(
        *(position["line_range"][edge][side].line() for edge in ("start", "end"))
    )
    return (start, end) if start and end and start <= (line or start) <= end else (line, line)


def _read_note(note: Node, reading: Reading) -> None:
    position = note["position"]
    old_side = bool(position["old_line"].line() and not position["new_line"].line())
    start, end = _lines(position, "old_line" if old_side else "new_line")
    path = position["new_path"].text() or position["old_path"].text()
    author = (note["author"]["username"] or note["author"]["name"]).word() or "ghost"
    bot = is_bot(author) or note["author"]["bot"].flag()
    number, commit = note["noteable_iid"].integer(), position["head_sha"].word()
    finding = Finding(
        note["body"].text(),
        path or None,
        start,
        end,
        producer=author,
        source=provenance(
            type="review_comment",
            author=author,
            bot=bot or None,
            url=(note["web_url"] or note["url"]).text(),
            comment_id=note["id"].word(),
            commit=commit,
            created_at=note["created_at"].word(),
            pr_number=number,
        ),
    )
    item = ParsedFinding(
        finding,
        None if number is None else PrHint(number=number),
        author,
        anchors=anchors_at((commit, start, end)),
        old_side=old_side,
        general=not path,
    )
    add_comment(reading, note, item, bot)


FORMAT = RecordFormat(
    "GitLab", "GitLab discussions", recognises, read, finish=drop_retried_failures
)
