"""What GitHub's and GitLab's comments share: telling findings from talk."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from rbtui.core import limits
from rbtui.core.details import Location, SuggestedFix, finding_details
from rbtui.formats.comments import (
    coderabbit,
    copilot,
    greptile,
    notices,
    other_bots,
    permalinks,
    qodo,
)
from rbtui.formats.comments.body import LINKED_COMMIT, PATH_HASH, PROSE, Body, BodyFinding
from rbtui.formats.comments.bot_markup import Cleaned, clean, fixes_in_blocks, take_suggestion
from rbtui.formats.comments.folds import Fold, unfold, unquote
from rbtui.formats.common.items import (
    ParsedFinding,
    PostedReview,
    PrHint,
    Reading,
    ReviewFailure,
    anchors_at,
    line_range,
    provenance,
)
from rbtui.formats.common.node import Node
from rbtui.formats.common.places import line_ranges
from rbtui.formats.prose.review import MAX_CHARACTERS, findings_in

REPLIES = "replies"
COPILOT = "Copilot"  # on its comments; its reviews are by copilot-pull-request-reviewer
_EMPTY = "empty comments and thanks"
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
# Bots whose findings are on lines or in a known layout, so that the rest is talk.
_WITH_LAYOUT = re.compile(
    r"coderabbit|copilot|greptile|cursor$|qodo|codiumai|gemini-code|sourcery|chatgpt-codex"
)
# GraphQL gives their logins without [bot].
_APPS = ("claude", "cursor", "chatgpt-codex-connector", "github-actions")
_PROSE_REVIEWERS = ("claude", "github-actions")
_OF_REVIEWING = re.compile(r"\b(?:review|claude|code suggestions)", re.IGNORECASE)
_PROSE_TITLE = re.compile(
    r"^(?:#|\*\*)[^\n]{0,80}?(?<!dependency )\breview\b(?! the following)", re.I | re.M
)
# Each layout, after a mark that tells it.
_LAYOUTS: tuple[tuple[re.Pattern[str], Callable[[Fold], Body]], ...] = (
    (re.compile(r"Code Review by Qodo</h3>"), qodo.read_review),
    (re.compile(r"^#+ PR Code Suggestions", re.MULTILINE), qodo.read_suggestions),
    (re.compile(r"^#+ PR Compliance Guide", re.MULTILINE), qodo.read_compliance),
    (re.compile(r"!\[P\d Badge\]|^\*\*\[P\d\] ", re.MULTILINE), permalinks.read_codex),
    (re.compile(r"<!-- LOCATIONS START|(?:<h3>|### )Bug: "), permalinks.read_bugbot),
    (re.compile(r"Comments Outside Diff|Additional Comments"), greptile.read_body),
    (other_bots.SOURCERY, other_bots.read_sourcery),
    (other_bots.GEMINI, other_bots.read_gemini),
    (re.compile(r"suppressed|Previously missed", re.IGNORECASE), copilot.read_body),
    (re.compile(r"comments|Follow-up", re.IGNORECASE), coderabbit.read_body),
)


def login_of(author: str) -> str:
    """One spelling for all the ways that APIs and people write an author."""
    login = author.casefold().removeprefix("@").removeprefix("app/").removesuffix("[bot]")
    return login.removesuffix("-pull-request-reviewer")


def is_bot(login: str) -> bool:
    return bool(_BOT_NAME.search(login))


def is_app(login: str) -> bool:
    """For a login on GitHub, and not a person's name."""
    return is_bot(login) or login_of(login) in _APPS


def add_comment(reading: Reading, node: Node, item: ParsedFinding, bot: bool) -> None:
    """Take a comment whose item holds its raw body."""
    reading.by_author = True
    body = item.finding.message.replace("\r\n", "\n")
    if len(body) > _LONGEST_BODY:
        raise node.error(f"the comment is longer than {_LONGEST_BODY:,} characters", "Shorten it.")
    # A bot that posts through a person's token still leaves its folds and hidden marks.
    marked = bot or "<!--" in body or "<details" in body or bool(qodo.GUIDE.match(body))
    if item.general and marked and _add_review(reading, node, item, body, bot):
        return
    text = clean(unfold(body)) if marked else take_suggestion(body)
    if len(body) < 300 and _COMMAND.fullmatch(text.message):
        reading.skipped["bot commands"] += 1
    elif _CHATTER.fullmatch(text.message):
        reading.skipped[_EMPTY] += 1
    else:
        reading.add(node, _with_text(item, text, fixes_in_blocks(body, item.finding)))


def _with_text(
    item: ParsedFinding, text: Cleaned, fixes: Sequence[SuggestedFix] = ()
) -> ParsedFinding:
    also = line_ranges(", ".join(text.also_at)) if item.finding.file and text.also_at else None
    finding = replace(
        item.finding,
        message=text.message,
        severity=text.severity,
        suggestion=text.suggestion,
        source={**item.finding.source, **provenance(also_at=list(text.also_at))},
        details=finding_details(
            also=(Location(item.finding.file or "", *at) for at in also or ()), fixes=fixes
        ),
    )
    return replace(item, finding=finding)


def _read_layout(text: str) -> Body:
    if qodo.GUIDE.search(text):
        return qodo.read_guide(text)
    whole = unfold(text)
    bodies = (read(whole) for mark, read in _LAYOUTS if mark.search(text))
    return next((one for one in bodies if one.entries or one.announced or one.remarks), Body())


def _add_review(reading: Reading, node: Node, item: ParsedFinding, raw: str, bot: bool) -> bool:
    """A bot's comment on the whole PR. False if it is at most a summary."""
    if not bot and raw.lstrip().startswith(">") and not raw.lstrip("> \n").startswith("[!"):
        return False  # a person quotes a bot
    text = unquote(raw)
    body, inline = _read_layout(text), notices.inline_count(text)
    if body.remarks:
        reading.skipped["remarks that ask for nothing"] += body.remarks
    if len(body.entries) != body.announced:
        unread = f"its body announces {body.announced:,} comments, and {len(body.entries):,} could"
        reading.notes.append(f"{node.name}, {node.place or 'the review'}: {unread} be read.")
        if not (body.entries or inline):  # it must not pass for a clean review
            reading.failures.append(ReviewFailure(f"{unread} be read", item.pr, item.author))
            return False
    found = [_from_body(item, entry) for entry in body.entries]
    has_layout = bool(_WITH_LAYOUT.match(login_of(item.author)))
    if bot and not found and inline is None:
        if (has_layout or _OF_REVIEWING.search(text)) and (reason := notices.failure_in(text)):
            reading.failures.append(ReviewFailure(reason, item.pr, item.author))
            reading.skipped["notices of a failed review"] += 1
            return True
        if not has_layout and (prose := _from_prose(item, raw, reading)) is not None:
            found, inline = prose, None if prose else 0
    if inline is not None or (has_layout and notices.is_review(text)):
        source = item.finding.source
        identity = source.get("comment_id") or source.get("created_at") or raw
        severities = copilot.inline_severities(text)
        reading.reviewed.append(PostedReview(item.pr, item.author, identity, inline, severities))
    for one in found:
        if one.finding.message:
            reading.add(node, one)
        else:
            reading.skipped[_EMPTY] += 1
    return bool(found or body.remarks)


def _from_body(item: ParsedFinding, entry: BodyFinding) -> ParsedFinding:
    start, end = line_range(entry.place.start_line, entry.place.end_line)
    commit = item.finding.source.get("commit", "")
    facts = {
        "section": entry.section,
        LINKED_COMMIT: "" if commit else entry.commit,
        PATH_HASH: entry.path_hash,
    }
    finding = replace(
        item.finding,
        file=entry.place.file or None,
        start_line=start,
        end_line=end,
        source={**item.finding.source, **provenance(**facts)},
    )
    anchors = anchors_at((commit, start, end))
    located = replace(item, finding=finding, anchors=anchors, general=False, in_review_body=True)
    return _with_text(located, entry.text)


def _from_prose(item: ParsedFinding, text: str, reading: Reading) -> list[ParsedFinding] | None:
    """A whole Markdown review. Bots also post coverage, previews and other reports."""
    if not _PROSE_TITLE.search(text[:2000]) or len(text) > MAX_CHARACTERS:
        return None
    parsed = findings_in(text, reading.name)
    is_reviewer = login_of(item.author) in _PROSE_REVIEWERS
    if parsed is None and is_reviewer:
        reading.notes.append(
            f"{reading.name}: a review by {item.author} could not be split into findings. "
            "--keep-all keeps it as one."
        )
    # Another bot's help text can read like a review, but it names no lines.
    if parsed is None or not (is_reviewer or any(one.finding.start_line for one in parsed)):
        return None
    source = {**item.finding.source, "section": PROSE}
    return [
        replace(
            one,
            finding=replace(one.finding, producer=item.finding.producer, source=source),
            pr=item.pr,
            author=item.author,
            in_review_body=True,
        )
        for one in parsed
    ]


def drop_retried_failures(_: list[Node], reading: Reading) -> None:
    """A bot that failed once, and reviewed the same PR at another time, has not failed."""

    def key(pr: PrHint | None, author: str) -> tuple[object, ...]:
        return pr and pr.nwo, pr and pr.number, login_of(author)

    done = {key(item.pr, item.author) for item in reading.items if not item.general}
    done |= {key(one.pr, one.author) for one in reading.reviewed}
    reading.failures[:] = (one for one in reading.failures if key(one.pr, one.author) not in done)
