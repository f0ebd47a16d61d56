"""What bots say of a review itself: that it failed, or how many comments it has."""

import re

from rbtui.core.text import one_line
from rbtui.formats.comments.bot_markup import plain

_FAILURE_MARK = re.compile(
    r"<!-- This is an auto-generated comment: "
    r"(?:rate limited|skip review|failure|review in progress) by coderabbit"
    r"|^Currently processing new changes in this PR|(?<= )Summarized by CodeRabbit Free"
    r"|^Copilot (?:wasn['’]t able|was unable|encountered an error|reviewed 0 out of)",
    re.MULTILINE,
)
# These count only in a comment's opening, since a finding can be about a rate limit.
_FAILURE = re.compile(
    r"(?:unable|(?:n['’]t|not) able|failed) to (?:generate |complete |finalize |perform |run )?"
    r"(?:an? |the |this |my )?(?:code )?(?:review|suggestions)"
    r"|could(?:n['’]t| not) (?:run|review|complete (?:the |this )?re(?:view|quest))"
    r"|limits? ha(?:s|ve) been reached|larger than the review limit|\breview timed out"
    r"|^\W*(?:bugbot (?:run )?failed|claude code is working|preparing (?:review|suggestions))"
    r"|encountered an error(?! creating the summary)|something went wrong"
    r"|^\W*reviews? (?:was )?(?:skipped|failed|paused|limit reached|rate limited)"
    r"|reviews are paused"
    r"|too (?:large|many files)[^.\n]{0,40} review|no reviewable files"
    r"|^\W*rate limit exceeded|(?:are|'re) (?:currently )?rate limited|action not completed"
    r"|(?:reached|hit|exceeded) (?:your|its|their|the) [\w -]{0,40}(?:limits?|quota)\b"
    r"|^to use codex here|trial has (?:ended|expired)|used all [\w ]{0,20}credits"
    r"|^\W*skipping (?:bugbot|pr review)|bugbot is (?:not enabled|paused|disabled)",
    re.IGNORECASE | re.MULTILINE,
)
_CALLOUT = re.compile(r"\[![A-Z]{3,10}\]|^#{1,6} |\*\*", re.MULTILINE)
_COUNT = r"(?P<count>\d{1,6}|no|one|a)"
# Each says that a review took place. One without a count says that it found nothing.
_COUNTS = tuple(
    re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    for pattern in (
        rf"^\W{{0,4}}Actionable comments posted: {_COUNT}",
        r"^No actionable comments were generated",
        rf"^Copilot reviewed [1-9][^\n]{{1,100}} generated {_COUNT} (?:new )?comment",
        rf"^- \*\*Comments generated:\*\* {_COUNT}",
        r"^\*\*(?:Findings:\*\* None|(?:No|0) open (?:issues|findings))",
        rf"^\W{{0,4}}\d{{1,6}} files?(?:\(s\))? reviewed, {_COUNT} comment",
        rf"\bBugbot (?:has )?reviewed your changes[^\n]{{0,60}} found {_COUNT} ",
        rf"\A(?:\*\*|Hey\b[^\n]{{0,60}} I['’]ve found ){_COUNT} (?:\w+ )?issues?(?: found|,|$)",
        r"^Codex Review: Didn['’]t find any",
        r"\bI have no (?:\w{1,12} )?(?:feedback|comments)(?: to provide)?\.\Z",
        r"(?:<td>[^\w\n]{0,8}|^[# ]{0,5}⚡ )No major issues detected",
        r"^No (?:code )?suggestions found (?:for|to improve) th(?:e|is) PR",
        r"\ACode Review by Qodo\s++`[^`]{0,4}Bugs \(0\)",
    )
)
_CODEX_UNFINISHED = re.compile(r"\*\*Code Review\*\* \| \S{1,4} \*\*(Failed|Running)\*\*")
_CODEX_STATE = re.compile(r'<!-- codex-review-state:v1 \{\s*"code_review": ?(\{[^{}]*+\})[^>]*+')
_CODEX_SUGGESTS = "Here are some automated review suggestions"
_NEW_THREAD = re.compile(r"#discussion_r\d++\) · New")
_REVIEWED = re.compile(
    r"\A\W{0,8}(?:Pull request overview|Copilot review overview|Code Review\n|Codex Review\n"
    r"|Greptile (?:Overview|Summary)|PR Reviewer Guide|Code Review by Qodo\s++`)",
    re.IGNORECASE,
)


def failure_in(text: str) -> str:
    """The reason, if the comment is a notice that there is no review."""
    if unfinished := _CODEX_UNFINISHED.search(text):
        return f"Codex's summary shows its review as {unfinished[1].lower()}"
    mark = _FAILURE_MARK.search(text)
    shown = _CALLOUT.sub("", plain(text[mark.start() if mark else 0 :][:3000])).strip()
    opening = shown.partition("\n\n")[0]
    if not mark and (len(opening) > 500 or not _FAILURE.search(opening)):
        return ""
    said = [part.strip() for part in shown.split("\n\n", 2)[:2] if part.strip()]
    reason = ": ".join(said) if len(opening) < 40 and opening[-1:] not in ".!" else opening
    return one_line(re.sub(r"\[([^\[\]]*+)\]\([^()]*+\)", r"\1", reason), 200) or "no review"


def inline_count(text: str) -> int | None:
    """How many comments on lines a review says that it has, at least."""
    if (state := _CODEX_STATE.search(text)) and '"completed"' in state[1]:
        said = re.findall(r'"has_any_findings": ?(true|false)', state[0])
        return int("true" in said) if said else None
    shown = plain(text)
    if new := len(_NEW_THREAD.findall(shown)):
        return new
    for pattern in _COUNTS:
        if match := pattern.search(shown):
            count = match.groupdict().get("count", "no").lower()
            return int(count) if count.isdecimal() else int(count != "no")
    return 1 if _CODEX_SUGGESTS in shown else None


def is_review(text: str) -> bool:
    """Whether it heads a review that took place, even without a count."""
    return "<!-- ccr-overview" in text or bool(_REVIEWED.match(plain(text[:2000])))
