import pytest

from rbtui.core.mining.culprits.mentions import Mention, mentions, without_references

SHA = "1a2b3c4d5e"


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (f'Fixes: {SHA} ("Add a cart")', Mention(SHA, 0, True)),
        (f"The bug was introduced in commit\n{SHA.upper()}.", Mention(SHA, 0, True)),
        (f"Regressed in https://git.example/acme/shop/commit/{SHA}", Mention(SHA, 0, True)),
        ("Fix a regression from #12", Mention("", 12, True)),
        (f"Follow-up to {SHA}", Mention(SHA, 0, False)),
        (f"Use the helper introduced in {SHA}", Mention(SHA, 0, False)),
    ],
)
def test_a_blamed_change_is_sure_and_one_that_is_followed_up_is_not(message, expected):
    assert mentions(message) == [expected]
    assert mentions(without_references(message)) == []


@pytest.mark.parametrize(
    "message", ["Fixes #12", f"(cherry picked from commit {SHA})", f"See {SHA}", "Mend it (#12)"]
)
def test_other_references_name_no_culprit(message):
    assert mentions(message) == []
