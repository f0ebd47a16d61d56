"""GitHub's review comments, reviews and conversation comments, read."""

from rbtui.formats.comments.discussion import REPLIES, drop_retried_failures
from rbtui.formats.comments.github_comment import URLS, is_reaction, read_comment, read_reaction
from rbtui.formats.common.format import RecordFormat
from rbtui.formats.common.items import PrHint, Reading, hint_from_url
from rbtui.formats.common.node import Node

INLINE = "comments on lines"  # among a reading's lists
_MARKS = ("diff_hunk", "commit_id", "original_line", "in_reply_to_id", "pull_request_review_id")
_LISTS = ("comments", "reviews", "latestReviews", "review_comments", "reviewThreads")
_THREAD_MARKS = ("isResolved", "isOutdated", "diffSide")
_WRAPPERS = ("data", "repository", "pullRequest", "pullRequests", "node", "search")
_LARGEST_PAGE = 100


def _is_comment(record: Node) -> bool:
    if not record.has("body") or record.has("file"):
        return False
    return record.has(*_MARKS, *URLS) or (record["user"] or record["author"]).has("login")


def _is_connection(node: Node) -> bool:
    return node.has("nodes", "edges")


def _members(node: Node) -> list[Node]:
    """Of a plain list, or of a GraphQL connection."""
    if not _is_connection(node):
        return list(node.each()) if isinstance(node.value, list) else []
    members = node["nodes"].each() if node["nodes"] else (e["node"] for e in node["edges"].each())
    return list(filter(None, members))


def _is_thread(record: Node) -> bool:
    if not record.has("comments") or record.has("body", "reviews", "reviewThreads"):
        return False
    first = next(iter(_members(record["comments"])), record)
    return record.has(*_THREAD_MARKS) or (
        first.has("body")
        and (record.has("path") or (_is_connection(record["comments"]) and first.has("path")))
        and not record.has("number", "title", "author")
    )


def _is_review(record: Node) -> bool:
    is_pr = record.has("number", "title", *_LISTS[1:])
    return record.has("author") and _is_connection(record["comments"]) and not is_pr


def _holds_lists(record: Node) -> bool:
    """As `gh pr view --json comments,reviews` and GraphQL give a PR."""
    lists = [record[key] for key in _LISTS if record.has(key)]
    if record.has("reviews") and all(one.value == [] for one in lists):
        return not record.has("findings")
    return any(
        _is_connection(one) or _is_comment(one.at(0)) or _is_thread(one.at(0)) for one in lists
    )


def _inner(record: Node) -> list[Node]:
    """What GraphQL's answer holds on the way to a PR. Below `data`, any key may be an alias."""
    if _is_connection(record):
        return _members(record)
    if not isinstance(record.value, dict):
        return []
    return [record.entry(key) for key, value in record.value.items() if isinstance(value, dict)]


def _is_discussion(record: Node) -> bool:
    return any(test(record) for test in (_is_comment, _is_thread, _holds_lists, is_reaction))


def _discussions(record: Node) -> list[Node]:
    if _is_discussion(record):
        return [record]
    return [found for inner in _inner(record) for found in _discussions(inner)]


def recognises(record: Node) -> bool:
    is_wrapped = record.has(*_WRAPPERS) or _is_connection(record)
    return bool(_discussions(record)) if is_wrapped else _is_discussion(record)


def read(record: Node, reading: Reading) -> None:
    reading.by_author = True
    if record.has("data") and (error := record["errors"].at(0)):
        said = error["message"].word() if error.has("message") else ""
        raise error.error(f"GitHub answered with an error: {said[:200]}", "Export it again.")
    if _is_connection(record):
        _check_pages(record, "list", None, reading)
    for node in _discussions(record):
        if is_reaction(node):
            read_reaction(node, None, reading)
        elif _is_thread(node):
            _read_thread(node, None, reading)
        elif _holds_lists(node) and not _is_review(node):
            _read_pr(node, reading)
        else:
            _read_post(node, None, reading, with_inline=True)


def _check_pages(listed: Node, name: str, pr: PrHint | None, reading: Reading) -> None:
    if not _is_connection(listed):
        return
    pages, count = listed["pageInfo"], len(_members(listed))
    if pages.has("hasNextPage"):
        is_last = not pages["hasNextPage"].flag()
        reading.complete[pr, name] = is_last or reading.complete.get((pr, name), False)
    elif (total := listed["totalCount"].integer()) is not None and total > count:
        reading.complete.setdefault((pr, name), False)
    elif total is None and count == _LARGEST_PAGE:
        reading.notes.append(f"{reading.name} holds a full page of {name}, so more may follow.")


def _read_pr(node: Node, reading: Reading) -> None:
    number = node["number"].integer()
    # `gh pr view` gives an address to each comment, and none to a review.
    urls = (one["url"].text() for one in (node, *_members(node["comments"])[:1]))
    pr = next(filter(None, map(hint_from_url, urls)), PrHint(number=number) if number else None)
    has_threads = node.has("reviewThreads")
    reading.complete.setdefault((pr, INLINE), False)
    reading.complete[pr, INLINE] |= has_threads or node.has("review_comments")
    for reaction in filter(is_reaction, _members(node["reactions"])):
        read_reaction(reaction, pr, reading)
    for key in _LISTS:
        if key == "latestReviews" and node.has("reviews"):
            continue
        _check_pages(node[key], key, pr, reading)
        for member in _members(node[key]):
            if key == "reviewThreads":
                _read_thread(member, pr, reading)
            else:
                _read_post(member, pr, reading, with_inline=not has_threads)


def _read_thread(thread: Node, pr: PrHint | None, reading: Reading) -> None:
    comments = _members(thread["comments"])
    if not comments or not comments[0].has("body"):
        raise thread.error(
            "the thread has no comment's text", "Ask for `comments(first: 1) { nodes { body } }`."
        )
    read_comment(comments[0], thread, pr, reading, inline=True)
    if len(comments) > 1:
        reading.skipped[REPLIES] += len(comments) - 1


def _read_post(node: Node, pr: PrHint | None, reading: Reading, with_inline: bool) -> None:
    """A comment, or a review, to which GraphQL may add its comments on lines."""
    nested = node["comments"]
    if node.has("body") or not _is_connection(nested):
        pr = read_comment(node, Node(None, node.name), pr, reading, inline=False)
    if _is_connection(nested) and with_inline:
        reading.complete[pr, INLINE] = True
        _check_pages(nested, f"comments at {node.place}", pr, reading)
        for comment in _members(nested):
            read_comment(comment, node, pr, reading, inline=True)
    elif node.has("path"):
        reading.complete[pr, INLINE] = True
    elif not node.has("user"):  # only REST calls the author `user`
        reading.complete.setdefault((pr, INLINE), False)


FORMAT = RecordFormat(
    "GitHub", "GitHub comments and reviews", recognises, read, finish=drop_retried_failures
)
