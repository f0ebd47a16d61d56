import json

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.formats.mining.pr_lists import read_pr_list

A, B = "a1" * 20, "b2" * 20


def encoded(value):
    return json.dumps(value).encode()


@pytest.mark.parametrize(
    "record",
    [
        {"number": 7, "headRefOid": A, "mergeCommit": {"oid": B}, "author": {"login": "dev"}},
        {"number": 7, "state": "closed", "merged_at": "2024", "head": {"sha": A},
         "merge_commit_sha": B, "user": {"login": "dev", "type": "User"}},
        {"id": 900, "iid": 7, "state": "merged", "sha": A, "merge_commit_sha": None,
         "squash_commit_sha": B, "author": {"username": "dev"}},
    ],
)  # fmt: skip
def test_each_host_s_list_gives_the_merged_prs(record):
    unmerged = {"number": 8, "state": "closed", "merged_at": None}
    [pr] = read_pr_list(encoded([record]) + encoded([unmerged]), "prs.json")
    assert (pr.number, pr.head, pr.landed, pr.author, pr.bot) == (7, A, B, "dev", False)


@pytest.mark.parametrize(
    ("data", "said"),
    [(b"[]", "lists no PRs"), (b'[{"number": 7}]', "names neither"), (b'[{"a": 1}]', "not a pull")],
)
def test_a_list_that_cannot_serve_says_how_to_save_one(data, said):
    with pytest.raises(RbtuiError, match=f"{said}.*gh pr list"):
        read_pr_list(data, "prs.json")
