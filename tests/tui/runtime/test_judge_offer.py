import pytest

from rbtui.core.progress import finish
from rbtui.flows.judges.choice import chosen_judge
from rbtui.flows.scoring.evaluate import judge_workspace
from tests.support.models import install_encoder
from tests.support.system import add_questions
from tests.support.workbench import workbench


@pytest.fixture
def on_words(workspace):
    add_questions(workspace, 2)
    finish(judge_workspace(workspace))
    install_encoder(workspace)
    return workspace


async def test_someone_who_chose_words_is_not_asked(on_words):
    async with workbench(on_words) as ui:
        assert "fast" not in ui.text + ui.toasts


async def test_a_declined_offer_changes_nothing_and_can_be_taken_later(on_words):
    async with workbench(on_words, offer_judge=True) as ui:
        await ui.click("fast is ready")
        await ui.press("n")
        assert chosen_judge(on_words) == "words" and not on_words.store.judges.current("fast")
        await ui.press(":use_fast", "y")
        assert "judge fast" in ui.text and "fast is ready" not in ui.text
