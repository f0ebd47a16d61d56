"""A model's chat template, reduced to the fixed text around a question.

The template only ever sees placeholders, so no finding can reach it as markup.
"""

import re
from datetime import date
from typing import NamedTuple

from rbtui.judge.backends.backend import ChatError, Dialect
from rbtui.judge.models.runtime import quiet_llama

_SYSTEM, _USER, _ANSWER = "RBTUISYSTEM", "RBTUIUSER", "RBTUIANSWER"
# Some templates print today's date, which would change a judge's answers overnight.
_FIXED_DAY = date(2025, 1, 1)
_OPEN_THOUGHT = re.compile(r"(?:<((?:\w+:)?think(?:ing)?|thought)>|\[(THINK)\])\s*\Z")


class Frame(NamedTuple):
    """A prompt is: opening, instructions, middle, question, closing. The answer follows."""

    opening: str
    middle: str
    closing: str


def frame_of(dialect: Dialect) -> Frame:
    """Instructions go in the system turn, or before the question where there is no such turn."""
    problem = "it drops the question"
    for turns in (
        [("system", _SYSTEM), ("user", _USER)],
        [("user", f"{_SYSTEM}\n\n{_USER}")],
    ):
        try:
            asked = _render(dialect, turns, awaiting_answer=True)
        except Exception as error:  # a template is a program, and can raise anything
            problem = str(error)
            continue
        if parts := re.fullmatch(f"(.*){_SYSTEM}(.*){_USER}(.*)", asked, re.DOTALL):
            return Frame(parts[1], parts[2], _final_answer_start(dialect, turns, parts[3]))
    raise ChatError(
        f"The model's chat template cannot be used: {problem}.", "Get a newer GGUF of the model."
    )


def _final_answer_start(dialect: Dialect, turns: list[tuple[str, str]], closing: str) -> str:
    """Step over a reasoning model's thinking, so that the next token belongs to its answer."""
    if thought := _OPEN_THOUGHT.search(closing):
        return closing + (f"\n</{thought[1]}>\n\n" if thought[1] else f"[/{thought[2]}]")
    try:
        answered = _render(dialect, [*turns, ("assistant", _ANSWER)], awaiting_answer=False)
    except Exception:  # as above; the plain opening of an answer still works
        return closing
    # A finished turn shows what precedes an answer: an empty thought, or a channel's name.
    before = re.search(f"{_USER}(.*){_ANSWER}", answered, re.DOTALL)
    return before[1].rstrip(" ") if before and before[1].startswith(closing) else closing


def _render(dialect: Dialect, turns: list[tuple[str, str]], awaiting_answer: bool) -> str:
    formatter = quiet_llama().llama_chat_format.Jinja2ChatFormatter(
        dialect.template, dialect.eos, dialect.bos, add_generation_prompt=awaiting_answer
    )
    formatter.strftime_now = _FIXED_DAY.strftime
    messages = [{"role": role, "content": content} for role, content in turns]
    return str(formatter(messages=messages, enable_thinking=False, thinking=False).prompt)
