import pytest

from tests.support.audit import add_reviewed_prs, estimates_of
from tests.support.records import add_golden, add_links, add_pr, add_review, finding, golden
from tests.support.workbench import workbench


@pytest.fixture
def two(workspace):
    add_reviewed_prs(workspace, range(1, 7), {"hawk": (2, 1, 1, 1), "moles": (1, 0, 1, 3)})
    return workspace


async def test_it_is_blind_and_says_what_more_answers_would_buy(two):
    async with workbench(two, screen="audit") as ui:
        for key in "ftftft":
            assert "more answers would" in ui.words or "No number of answers" in ui.words
            assert not any(word in ui.text for word in ("hawk", "moles", "Judge:", "matched"))
            await ui.press(key)
        assert "6 answers so far" in ui.words
        await ui.press(":results")
        assert "95% interval" in ui.words and "~" in ui.text
    assert estimates_of(two).answered == 6


async def test_undo_brings_the_question_back_and_skip_does_not(two):
    async with workbench(two, screen="audit") as ui:
        first = ui.app.page.subjects()
        await ui.press("t")
        second = ui.app.page.subjects()
        await ui.press("u")
        assert ui.app.page.subjects() == first != second and not estimates_of(two)
        await ui.press(":skip")
        for _ in range(4):
            assert ui.app.page.subjects() != first
            await ui.press("f")


async def test_keys_typed_at_once_answer_one_question_each(two):
    async with workbench(two, screen="audit") as ui:
        await ui.burst(*"f" * 10)
    assert estimates_of(two).answered == 10


async def test_ticked_findings_are_the_golden_issue_and_the_rest_are_not(workspace):
    pr = add_pr(workspace)
    known = add_golden(
        workspace, pr, golden("a"), golden("b", file="b.py"), golden("c", file="b.py")
    )
    found = add_review(workspace, pr, "bot", *(finding(f"said {n}", n) for n in (1, 2, 3)))
    add_links(workspace, found, known, set())
    async with workbench(workspace, screen="audit") as ui:
        while "golden issue?" not in ui.text:
            await ui.press(":skip")
        await ui.press(":tick", "j", "j", "t")
        assert "Answered: 2 matches" in ui.words
    links = workspace.store.decisions.current(pr.key)
    assert [links.value("link", one.id, known[0].id) for one in found] == [True, False, True]
