"""What GitHub's and GitLab's comments share: telling findings from talk."""

import re
from dataclasses import replace

from rbtui.core import limits
from rbtui.formats.comments import coderabbit
from rbtui.formats.comments.bot_markup import Cleaned, clean, take_suggestion, unfold
from rbtui.formats.common.items import ParsedFinding, Reading, anchors_at, line_range, provenance
from rbtui.formats.common.node import Node

REPLIES = "replies"
_BOT_NAME = re.compile(
    r"\[bot\]$|(?:^|[-_])bot(?:$|[-_])|coderabbit|^copilot|greptile|^qodo|gemini-code|sourcery",
    re.IGNORECASE,
)
_VERBS = (
    "(?:(?:full|incremental|code|security)[ -])?(?:re-?)?review|run|summary|summari[sz]e|describe"
    "|improve|resolve|pause|resume|ignore|help|configuration|rebase|recreate|merge|retest|approve"
    "|lgtm|assign|ask|generate|agentic_review"
)
_COMMAND = re.compile(
    # "/review", "/gemini review", "@bot review", "bugbot run", or only a mention.
    rf"/(?:[\w-]+ )?(?:{_VERBS})(?: [^\n]*)?"
    rf"|@[\w\[\]/-]+[,:]?(?: (?:please |can you )?(?:{_VERBS})"
    r"(?: (?:this|the|pr|mr|again|it|please|changes|docstrings)){0,4})?[.!?]?"
    r"|(?:bugbot|cursor|augment|auggie|greptile|baz|claude|codex) (?:run|review)",
    re.IGNORECASE,
)
_CHATTER = re.compile(
    r"\W*+(?:(?:lgtm|looks good(?: to me)?|thanks|thank you|nice(?: work| catch)?|done|fixed|ok"
    r"|ship it|approved|1)\b\W*+){0,3}",
    re.IGNORECASE,
)
# GitHub takes 262,144 bytes, and GitLab a million characters.
_LONGEST_BODY = 10 * limits.MAX_MESSAGE_CHARS


def is_bot(login: str) -> bool:
    return bool(_BOT_NAME.search(login))


def add_comment(reading: Reading, node: Node, item: ParsedFinding, bot: bool) -> None:
    """Take a comment whose item holds its raw body."""
    reading.by_author = True
    body = item.finding.message.replace("\r\n", "\n")
    if len(body) > _LONGEST_BODY:
        raise node.error(f"the comment is longer than {_LONGEST_BODY:,} characters", "Shorten it.")
    if item.general and _add_review_body(reading, node, item, body):
        return
    # A bot that posts through a person's token still leaves its folds and hidden marks.
    marked = bot or "<!--" in body or "<details" in body
    text = clean(unfold(body)) if marked else take_suggestion(body)
    if len(body) < 300 and _COMMAND.fullmatch(text.message):
        reading.skipped["bot commands"] += 1
    elif _CHATTER.fullmatch(text.message):
        reading.skipped["empty comments and thanks"] += 1
    else:
        reading.add(node, _with_text(item, text))


def _with_text(item: ParsedFinding, text: Cleaned) -> ParsedFinding:
    finding = replace(
        item.finding,
        message=text.message,
        severity=text.severity,
        suggestion=text.suggestion,
        source={**item.finding.source, **provenance(also_at=list(text.also_at))},
    )
    return replace(item, finding=finding)


def _add_review_body(reading: Reading, node: Node, item: ParsedFinding, text: str) -> bool:
    body = coderabbit.read_body(text)
    reading.inline_announced += body.inline
    if len(body.entries) != body.announced:
        reading.notes.append(
            f"{node.name}, {node.place or 'the review'}: its body announces {body.announced:,} "
            f"comments, and {len(body.entries):,} could be read."
        )
    for entry in body.entries:
        if entry.skip or not entry.text.message:
            reading.skipped[entry.skip or "empty comments and thanks"] += 1
            continue
        start, end = line_range(entry.start, entry.end)
        located = replace(
            item,
            finding=replace(item.finding, file=entry.path, start_line=start, end_line=end),
            anchors=anchors_at((item.finding.source.get("commit", ""), start, end)),
            general=False,
            in_review_body=True,
        )
        reading.add(node, _with_text(located, entry.text))
    return bool(body.entries)
