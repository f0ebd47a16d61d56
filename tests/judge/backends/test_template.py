import pytest

from rbtui.judge.backends.backend import ChatError, Dialect
from rbtui.judge.backends.template import Frame, frame_of

TURNS = "{% for m in messages %}<{{ m.role }}>{{ m.content }}</s>{% endfor %}"


def frame(template):
    return frame_of(Dialect(template, "<s>", "</s>"))


def opening_with(text):
    return "{% if add_generation_prompt %}" + text + "{% endif %}"


def test_plain_turns():
    assert frame("{{ bos_token }}" + TURNS + opening_with("<assistant>")) == Frame(
        "<s><system>", "</s><user>", "</s><assistant>"
    )


@pytest.mark.parametrize(
    "template",
    [
        "{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}" + TURNS,
        TURNS.replace("in messages", "in messages if m.role != 'system'"),
    ],
)
def test_without_a_system_turn_the_instructions_lead_the_question(template):
    assert frame(template)[:2] == ("<user>", "\n\n")


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("<assistant><think>\n", "<think>\n\n</think>\n\n"),
        ("<assistant><think>\nLet me see.", "<think>\nLet me see.\n</think>\n\n"),
        ("<assistant><think>\n\n</think>\n", "<think>\n\n</think>\n"),
        ("<assistant><|START_THINKING|>", "<|START_THINKING|><|END_THINKING|>"),
        ("<assistant><|channel>thought\n", "<|channel>thought\n<channel|>"),
        ("<assistant>[THINK]", "[THINK][/THINK]"),
        ("<assistant>{% if enable_thinking is false %}<skip>{% endif %}", "<skip>"),
    ],
)
def test_thinking_is_stepped_over(opening, closing):
    assert frame(TURNS + opening_with(opening)).closing == "</s><assistant>" + closing


def test_a_thought_that_only_a_finished_turn_opens_is_closed():
    turns = TURNS.replace(">{{", ">{% if m.role == 'assistant' %}<think>{% endif %}{{")
    closing = frame(turns + opening_with("<assistant>")).closing
    assert closing == "</s><assistant><think>\n</think>\n\n"


def test_the_answer_goes_in_the_final_channel():
    turns = TURNS.replace(">{{", ">{% if m.role == 'assistant' %}<final>{% endif %}{{")
    assert frame(turns + opening_with("<assistant>")).closing == "</s><assistant><final>"


def test_the_date_never_changes():
    assert frame("{{ strftime_now('%Y-%m-%d') }}" + TURNS).opening.startswith("2025-01-01")


@pytest.mark.parametrize("template", ["{% for %}", "no turns", "{{ 1 / 0 }}"])
def test_a_broken_template_is_an_error(template):
    with pytest.raises(ChatError, match="chat template cannot be used"):
        frame(template)
