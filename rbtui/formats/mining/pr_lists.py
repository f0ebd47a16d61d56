"""Saved lists of merged PRs: `gh pr list --json`, `glab mr list`, and both hosts' REST APIs."""

from rbtui.core.errors import RbtuiError
from rbtui.core.mining.merges import Listed
from rbtui.formats.comments.discussion import is_bot
from rbtui.formats.common.node import Node
from rbtui.formats.common.reading import load_json_records

_HOW = (
    "Save it with `gh pr list --state merged --json number,title,body,url,author,headRefOid,"
    "mergeCommit`, or `glab api --paginate 'projects/:id/merge_requests?state=merged'`."
)


def read_pr_list(data: bytes, name: str, encoding: str | None = None) -> list[Listed]:
    """The merged PRs. Open and closed ones are passed over."""
    records = load_json_records(data, name, encoding)
    if not records:
        raise RbtuiError(f"{name} lists no PRs.", _HOW)
    return [_listed(record) for record in records if _is_merged(record)]


def _is_merged(record: Node) -> bool:
    if not record.has("number", "iid"):
        raise record.error("not a pull request: it has no `number` or `iid`", _HOW)
    state = record["state"].word().lower()
    return state == "merged" or bool(record["merged_at"]) or not state


def _inner(node: Node, key: str) -> str:
    """Hosts write a commit or a person as an object, and people's `jq` filters as text."""
    return (node[key] if isinstance(node.value, dict) else node).word()


def _listed(record: Node) -> Listed:
    number = (record["iid"] or record["number"]).integer()
    if not number or number < 0:
        raise (record["iid"] or record["number"]).expected("a PR's number")
    head = record["headRefOid"].word() or _inner(record["head"], "sha") or record["sha"].word()
    landed = (
        _inner(record["mergeCommit"], "oid")
        or record["merge_commit_sha"].word()
        or record["squash_commit_sha"].word()
    )
    if not (head or landed):
        raise record.error(f"PR {number} names neither its last commit nor its merge commit", _HOW)
    base = (
        record["baseRefOid"].word()
        or _inner(record["base"], "sha")
        or record["diff_refs"]["base_sha"].word()
    )
    commits = record["commits"]
    count = len(commits.value) if isinstance(commits.value, list) else commits.integer()
    user = record["author"] or record["user"]
    author = _inner(user, "login") or _inner(user, "username")
    flagged = user.has("is_bot", "bot", "type") and (
        user["is_bot"].flag() or user["bot"].flag() or user["type"].word().lower() == "bot"
    )
    return Listed(
        number,
        head.lower(),
        landed.lower(),
        base.lower(),
        1 if record["squash_commit_sha"].word() else count,
        record["title"].word(),
        (record["body"] or record["description"]).word(),
        (record["html_url"] or record["web_url"] or record["url"]).word(),
        author,
        flagged or is_bot(author),
    )
