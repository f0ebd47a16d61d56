"""GitHub's review comments, reviews and conversation comments, read."""

from rbtui.core.records import Finding
from rbtui.formats.comments.discussion import REPLIES, add_comment, is_bot
from rbtui.formats.common.format import RecordFormat
from rbtui.formats.common.items import (
    ParsedFinding,
    Reading,
    anchors_at,
    hint_from_url,
    line_range,
    provenance,
)
from rbtui.formats.common.node import Node

_MARKS = ("diff_hunk", "commit_id", "original_line", "in_reply_to_id", "pull_request_review_id")
_LISTS = ("comments", "reviews", "review_comments")
_URLS = ("html_url", "pull_request_url", "issue_url")


def _is_comment(record: Node) -> bool:
    if not record.has("body") or record.has("file"):
        return False
    return record.has(*_MARKS, *_URLS) or (record["user"] or record["author"]).has("login")


def _listed(record: Node) -> list[Node]:
    """The comments in one object, as `gh pr view --json comments,reviews` writes it."""
    lists = (record[key] for key in _LISTS if _is_comment(record[key].at(0)))
    return [node for listed in lists for node in listed.each()]


def recognises(record: Node) -> bool:
    return _is_comment(record) or bool(_listed(record))


def read(record: Node, reading: Reading) -> None:
    reading.by_author = True
    for node in _listed(record) or [record]:
        _read_comment(node, reading)


def _read_comment(node: Node, reading: Reading) -> None:
    if node.has("head", "number"):
        raise node.error(
            "this is a pull request or an issue, not a comment",
            "Save the comments with `gh api --paginate repos/OWNER/NAME/pulls/N/comments`.",
        )
    if node["in_reply_to_id"].word() not in ("", "0"):
        reading.skipped[REPLIES] += 1
        return
    if node["state"].word().upper() == "PENDING":
        reading.skipped["unsent reviews"] += 1
        return
    # Each pair of lines belongs to its own commit. `position` is no line at all.
    places = [
        (node[f"{age}commit_id"].word(), node[f"{age}start_line"].line(), node[f"{age}line"].line())
        for age in ("original_", "")
    ]
    old_side = node["side"].word().upper() == "LEFT"
    if node["start_side"] and (node["start_side"].word().upper() == "LEFT") != old_side:
        places = [(commit, None, end) for commit, _, end in places]  # it starts on the other side
    if node["subject_type"].word().lower() == "file":
        places = [(commit, None, None) for commit, _, _ in places]
    _, start, end = next((place for place in places if place[2]), places[0])
    user = node["user"] or node["author"]
    author = (user["login"] if user.has("login") else user).word() or "ghost"
    bot = is_bot(author) or (user.has("type") and user["type"].word().lower() == "bot")
    pr = next(filter(None, (hint_from_url(node[key].text()) for key in (*_URLS, "url"))), None)
    path = node["path"].text()
    finding = Finding(
        node["body"].text(),
        path or None,
        *line_range(start, end),
        producer=author,
        source=provenance(
            type="review_comment",
            author=author,
            bot=bot or None,
            url=(node["html_url"] or node["url"]).text(),
            comment_id=node["id"].word(),
            commit=places[0][0] or places[1][0] or node["commit"]["oid"].word(),
            created_at=(node["created_at"] or node["submitted_at"]).word(),
            pr_number=pr and pr.number,
        ),
    )
    # A hunk ends at the line that was commented on.
    quote = node["diff_hunk"].text().rstrip("\n").rpartition("\n")[2][1:]
    item = ParsedFinding(
        finding,
        pr,
        author,
        anchors=anchors_at(*places),
        old_side=old_side,
        quote=quote,
        general=not path,
    )
    add_comment(reading, node, item, bot)


FORMAT = RecordFormat("GitHub", "GitHub comments and reviews", recognises, read)
