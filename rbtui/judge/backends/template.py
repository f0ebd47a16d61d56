"""A model's chat template, reduced to the fixed text around a question.

The template only ever sees placeholders, so no finding can reach it as markup.
"""

import re
from collections.abc import Callable
from datetime import date
from functools import partial
from typing import NamedTuple, TypeAlias

from rbtui.judge.backends.backend import ChatError, Dialect
from rbtui.judge.models.runtime import quiet_llama

# Each turn's role and text. Unless the last is the assistant's, a template opens an answer.
Turns: TypeAlias = list[tuple[str, str]]

# Some templates print today's date, which would change a judge's answers overnight.
FIXED_DAY = date(2025, 1, 1)
_SYSTEM, _USER, _ANSWER = "RBTUISYSTEM", "RBTUIUSER", "RBTUIANSWER"
# What opens a thought, and what closes it.
_THOUGHTS = {
    r"<((?:\w+:)?(?:think|thinking|thought|reasoning))>": r"</\1>",
    r"\[THINK\]": "[/THINK]",
    r"◁think▷": "◁/think▷",
    r"<\|START_THINKING\|>": "<|END_THINKING|>",
    r"<\|begin_of_thought\|>": "<|end_of_thought|>",
    r"<\|channel>thought": "<channel|>",
}


class Frame(NamedTuple):
    """A prompt is: opening, instructions, middle, question, closing. The answer follows."""

    opening: str
    middle: str
    closing: str


class TemplateError(ChatError):
    def __init__(self, problem: str) -> None:
        super().__init__(
            f"The model's chat template cannot be used: {problem}.",
            "Get a newer GGUF of the model.",
        )


def frame_of(dialect: Dialect) -> Frame:
    return frame_from(partial(_render, dialect))


def frame_from(render: Callable[[Turns], str]) -> Frame:
    """Instructions go in the system turn, or before the question where there is no such turn."""
    failure = TemplateError("it drops the question")
    for turns in (
        [("system", _SYSTEM), ("user", _USER)],
        [("user", f"{_SYSTEM}\n\n{_USER}")],
    ):
        try:
            asked = render(turns)
        except TemplateError as error:
            failure = error
            continue
        if parts := re.fullmatch(f"(.*){_SYSTEM}(.*){_USER}(.*)", asked, re.DOTALL):
            closing = _final_answer_start(render, turns, parts[3])
            return Frame(parts[1], parts[2], thought_closed(closing))
    raise failure


def thought_closed(text: str) -> str:
    """The text, and the end of any thought that it leaves open, so that the answer comes next."""
    for opener, closer in _THOUGHTS.items():
        for opened in list(re.finditer(opener, text))[-1:]:
            end = opened.expand(closer)
            if end not in text[opened.end() :]:
                return text + (f"\n{end}\n\n" if end.startswith("</") else end)
    return text


def thought_opener(answer: str) -> str:
    """The tag with which an answer starts to think, if it does."""
    opened = re.match("|".join(_THOUGHTS), answer.lstrip())
    return opened[0] if opened else ""


def _final_answer_start(render: Callable[[Turns], str], turns: Turns, closing: str) -> str:
    """A finished turn shows what precedes an answer: an empty thought, or a channel's name."""
    try:
        answered = render([*turns, ("assistant", _ANSWER)])
    except TemplateError:  # the plain opening of an answer still works
        return closing
    before = re.search(f"{_USER}(.*){_ANSWER}", answered, re.DOTALL)
    return before[1].rstrip(" ") if before and before[1].startswith(closing) else closing


def _render(dialect: Dialect, turns: Turns) -> str:
    formatter_class = quiet_llama().llama_chat_format.Jinja2ChatFormatter
    messages = [{"role": role, "content": content} for role, content in turns]
    awaiting_answer = turns[-1][0] != "assistant"
    try:
        formatter = formatter_class(dialect.template, dialect.eos, dialect.bos, awaiting_answer)
        formatter.strftime_now = FIXED_DAY.strftime
        return str(formatter(messages=messages, enable_thinking=False, thinking=False).prompt)
    except Exception as error:  # a template is a program, and can raise anything
        raise TemplateError(str(error)) from error
