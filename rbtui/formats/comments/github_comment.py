"""One of GitHub's comments, reviews or reactions, as REST or GraphQL gives it."""

import re

from rbtui.core.records import Finding
from rbtui.formats.comments.discussion import COPILOT, REPLIES, add_comment, is_app, login_of
from rbtui.formats.common.items import (
    ParsedFinding,
    PostedReview,
    PrHint,
    Reading,
    ReviewFailure,
    anchors_at,
    hint_from_url,
    line_range,
    provenance,
)
from rbtui.formats.common.node import Node

COMMENTS_COMMAND = "gh api --paginate repos/OWNER/NAME/pulls/N/comments"
URLS = ("html_url", "pull_request_url", "issue_url")
_UNKNOWN_COMMIT = "outdated"
_CODEX = "chatgpt-codex-connector"
_REACTIONS = re.compile(
    r"[+-]1|thumbs_(?:up|down)|laugh|confused|heart|hooray|rocket|eyes", re.IGNORECASE
)
_URL_ID = re.compile(r"#(?:discussion_r|issuecomment-|pullrequestreview-)(\d++)$")


def _places(node: Node, thread: Node) -> tuple[list[tuple[str, int | None, int | None]], bool]:
    """Each pair of lines with its own commit, and whether they are on the old side."""

    def field(*keys: str) -> Node:
        known = (holder[key] for holder in (node, thread) for key in keys)
        return next(filter(None, known), node[keys[0]])

    places = [
        (
            node[f"{age}commit_id"].word() or node[f"{age}commit"]["oid"].word(),
            field(f"{age}start_line").line(),
            field(f"{age}line").line(),  # `position` is no line at all
        )
        for age in ("original_", "")
    ]
    if not places[0][0] and places[1][2]:
        places[0] = ("", None, None)  # the lines at head serve better than those of no commit
    elif not places[0][0] and field("outdated", "isOutdated").flag():
        places[0] = (_UNKNOWN_COMMIT, *places[0][1:])
    old_side = field("side", "diffSide").word().upper() == "LEFT"
    start_side = field("start_side", "startDiffSide")
    if start_side and (start_side.word().upper() == "LEFT") != old_side:
        places = [(commit, None, end) for commit, _, end in places]  # it starts on the other side
    if field("subject_type").word().lower() == "file":
        places = [(commit, None, None) for commit, _, _ in places]
    return places, old_side


def is_reaction(node: Node) -> bool:
    content = node["content"].value
    return node.has("user") and isinstance(content, str) and bool(_REACTIONS.fullmatch(content))


def read_reaction(node: Node, pr: PrHint | None, reading: Reading) -> None:
    """Codex puts eyes on a PR while it works. If it finds nothing, a thumb is all that it posts."""
    author, content = node["user"]["login"].word(), node["content"].word().lower()
    if login_of(author) == _CODEX and content in ("+1", "thumbs_up"):
        reading.reviewed.append(PostedReview(pr, author, "reaction", 0, {}))
    elif login_of(author) == _CODEX and content == "eyes":
        reading.failures.append(ReviewFailure("Codex has not finished", pr, author))
    else:
        reading.skipped["reactions"] += 1


def read_comment(
    node: Node, thread: Node, pr: PrHint | None, reading: Reading, inline: bool
) -> PrHint | None:
    """`thread` is what holds it in GraphQL's answer. Returns the PR that it is on."""
    if node.has("head", "number", "headRefName", "commits"):
        raise node.error(
            "this is a pull request or an issue, not a comment",
            f"Save the comments with `{COMMENTS_COMMAND}`.",
        )
    urls = (node[key].text() for key in (*URLS, "url"))
    pr = next(filter(None, map(hint_from_url, urls)), pr)
    if node["in_reply_to_id"].word() not in ("", "0") or node["replyTo"]:
        reading.skipped[REPLIES] += 1
        return pr
    if "PENDING" in (node["state"].word().upper(), thread["state"].word().upper()):
        reading.skipped["unsent reviews"] += 1
        return pr
    places, old_side = _places(node, thread)
    _, start, end = next((place for place in places if place[2]), places[0])
    user = node["user"] or node["author"] or thread["author"]
    author = (user["login"] if isinstance(user.value, dict) else user).word() or "ghost"
    author = COPILOT if login_of(author) == login_of(COPILOT) else author
    kind = user["type"] or user["__typename"] if isinstance(user.value, dict) else None
    bot = is_app(author) or bool(kind and kind.word().lower() == "bot")
    path, url = (node["path"] or thread["path"]).text(), (node["html_url"] or node["url"]).text()
    in_url = _URL_ID.search(url) if not node["id"].word().isdecimal() else None
    commits = (commit for commit, _, _ in places if commit != _UNKNOWN_COMMIT)
    finding = Finding(
        node["body"].text(),
        path or None,
        *line_range(start, end),
        producer=author,
        source=provenance(
            type="review_comment",
            author=author,
            bot=bot or None,
            url=url,
            comment_id=node["databaseId"].word() or (in_url[1] if in_url else node["id"].word()),
            commit=next(filter(None, commits), ""),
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
        general=not (path or inline),
    )
    add_comment(reading, node, item, bot)
    return pr
