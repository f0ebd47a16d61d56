"""What a server can do with a model. No server says, so a few fixed questions find out."""

import re
from dataclasses import astuple, dataclass, field, replace
from itertools import product
from typing import Any

from rbtui.core.records import digest
from rbtui.judge.backends.backend import ChatError
from rbtui.judge.backends.server.api import OpenAiApi, Reply, Request
from rbtui.judge.backends.server.connection import Refused, Silent
from rbtui.judge.backends.template import thought_closed, thought_opener

_QUESTION = Request("Answer Yes or No.", "Is water wet?", max_tokens=24)
_ANSWERED = re.compile(r"\W*(yes|no)\b", re.IGNORECASE)
_THOUGHT_TOKENS = 400
_ONE_TOKEN = "A"
_SPARE_TOKENS = 200  # for the template


@dataclass(frozen=True, slots=True)
class Abilities:
    """Kept in the workspace, so that a fingerprint can be worked out while a server is down."""

    probabilities: bool = True
    continues: bool = True  # an answer whose start is given
    system_turn: bool = True
    switches: dict[str, Any] = field(default_factory=dict)
    closed_thought: str = ""  # starts each answer of a model that would think anyway
    # What the template adds to a question. 0 where the server's counts say nothing.
    template_tokens: int = field(default=0, compare=False)

    def fingerprint(self, weights: str) -> str:
        """Answers that were asked for in another way need a calibration of their own."""
        ways = astuple(replace(self, template_tokens=0))
        return weights if self == Abilities() else digest(weights, ways)

    def applied(self, request: Request) -> Request:
        start = self.closed_thought + request.start
        return replace(request, start=start, switches=self.switches, system_turn=self.system_turn)


def thinks(reply: Reply) -> bool:
    return reply.thought or bool(thought_opener(reply.text)) or "</think>" in reply.text


def find_abilities(api: OpenAiApi) -> Abilities:
    request, reply = _first_accepted(api)
    if not (api.frame or reply.whole or thinks(reply) or _ANSWERED.match(reply.text)):
        # In a thought that the template opened, only the end shows what it was.
        request = replace(request, max_tokens=_THOUGHT_TOKENS)
        reply = api.complete(request)
    closed = ""
    if thinks(reply):
        closed = thought_closed((thought_opener(reply.text) or "<think>") + "\n")
        request = replace(request, start=closed)
        reply = api.complete(request)
        if thinks(reply):
            raise ChatError(
                f"{api.model} thinks before it answers, and {api.connection.address} lets rbtui "
                "neither turn that off nor close the thought.",
                "Turn thinking off in the server's settings, or choose another model.",
            )
    try:
        longer = api.complete(replace(request, start=closed + _ONE_TOKEN, max_tokens=1))
        added = longer.prompt_tokens - reply.prompt_tokens
    except Silent:
        raise
    except ChatError:  # a template's own refusal arrives as a server error
        added = 0
    return Abilities(
        probabilities=len(reply.first_tokens) > 1,
        # A server that ends the given turn and opens another adds more tokens than these.
        continues=api.frame is not None or added in (1, 2),
        system_turn=request.system_turn,
        switches=dict(request.switches),
        closed_thought=closed,
        template_tokens=reply.prompt_tokens if added or _counts(api, request, reply) else 0,
    )


def require_whole_context(api: OpenAiApi, abilities: Abilities) -> None:
    """For a server that does not publish its context: a full one must arrive uncut."""
    words = api.context - _SPARE_TOKENS
    request = abilities.applied(Request("", " the" * words))
    try:
        read = api.complete(request).prompt_tokens
    except Refused as error:
        raise ChatError(
            f"A question of {api.context:,} tokens was refused. {error.cause}",
            "Give a smaller --context, or raise the server's.",
        ) from error
    if read < words:
        raise ChatError(
            f"{api.connection.address} cuts a long question: it read {read:,} of {words:,} tokens.",
            "Give a --context no larger than the server's, or raise the server's.",
        )


def _counts(api: OpenAiApi, request: Request, reply: Reply) -> bool:
    doubled = replace(request, user=request.user * 2, max_tokens=1)
    return api.complete(doubled).prompt_tokens > reply.prompt_tokens


def _first_accepted(api: OpenAiApi) -> tuple[Request, Reply]:
    *requests, plainest = (
        replace(_QUESTION, switches=switches, probabilities=probabilities, system_turn=system)
        for system, switches, probabilities in product((True, False), api.switches, (True, False))
    )
    for request in requests:
        try:
            return request, api.complete(request)
        except Refused:
            continue
    return plainest, api.complete(plainest)
