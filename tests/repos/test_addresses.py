import pytest

from rbtui.repos.addresses import parse_address


@pytest.mark.parametrize(
    ("text", "nwo", "number"),
    [
        ("https://github.com/acme/app/pull/12", "acme/app", 12),
        (" https://github.com/acme/app/pull/12/files?w=1#diff-a ", "acme/app", 12),
        ("https://github.com/acme/app/pull/12.diff", "acme/app", 12),
        ("https://github.com/acme/pull/pull/3", "acme/pull", 3),
        ("https://git.example/team/sub/app/-/merge_requests/7/diffs", "team/sub/app", 7),
        ("https://git.example:8443/team/app/merge_requests/7", "team/app", 7),
        ("https://git.example/team/app/pulls/9", "team/app", 9),
        ("https://github.com/acme/app.js.git/", "acme/app.js", None),
        ("git@github.com:acme/app.git", "acme/app", None),
        ("ssh://git@git.example:2222/acme/app.git", "acme/app", None),
        ("https://[::1]:3000/acme/app", "acme/app", None),
    ],
)
def test_an_address_names_its_repository_and_pr(text, nwo, number):
    address = parse_address(text)
    assert (address.nwo, address.number) == (nwo, number)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "app",
        "./a:b",
        "C:/code/app",
        "ext::sh -c x",
        "-oProxy=x:y",
        "ssh://-o/x",
        "https://host",
    ],
)
def test_other_text_is_no_address(text):
    assert parse_address(text) is None


@pytest.mark.parametrize(
    "text",
    [
        "https://me:hunter2@git.example/a/b/pull/1",
        "https://hunter2@git.example/a/b.git",
        "https://me:p@hunter2@git.example/a/b?private_token=hunter2",
        "ssh://git:hunter2@git.example/a/b",
    ],
)
def test_credentials_stay_in_the_fetch_url(text):
    address = parse_address(text)
    assert "hunter2" in address.fetch_url
    assert "hunter2" not in repr(address)
    assert (address.host, address.nwo) == ("git.example", "a/b")
