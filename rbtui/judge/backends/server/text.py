"""Text for a server whose tokenizer rbtui cannot call."""

import re
from collections.abc import Callable

from rbtui.judge.backends.tokens import TAG

SEPARATOR = "\u200b"  # a space of no width

# The control tokens of the common model families, and Ollama's mark for a picture.
_CONTROL = re.compile(
    r"<(?=[|｜][^<>\s]{0,40}>|[^<>\s]{1,40}[|｜]>|/?(?:s|bos|eos|pad|unk|mask|sop|eop|"
    r"(?:\w+:)?(?:think|thinking|thought)|(?:seed:|tool_|start_of_|end_of_|extra_id_)\w+)>)"
    r"|\[(?=/?(?:INST|THINK|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_\w+|gMASK|img-\d+)\])"
    r"|◁(?=/?think▷)"
)
_PIECE = re.compile(r" ?[A-Z]?[a-z]{1,6}| ?[A-Z]{1,2}| {2,8}| ?[!-/:-~]|.", re.DOTALL)


def as_plain_text(text: str, is_control: Callable[[str], bool]) -> str:
    """A server reads control tokens anywhere in a prompt, so each is split after its bracket."""
    text = text.encode(errors="replace").decode()
    text = TAG.sub(lambda t: t[0][0] + SEPARATOR + t[0][1:] if is_control(t[0]) else t[0], text)
    return _CONTROL.sub(lambda bracket: bracket[0] + SEPARATOR, text).replace(
        SEPARATOR * 2, SEPARATOR
    )


def estimated_tokens(text: str) -> int:
    """On the high side: too few would send a question that the server must refuse."""
    wide = len(text.encode(errors="replace")) - len(text)
    return len(_PIECE.findall(text)) + wide // 2
