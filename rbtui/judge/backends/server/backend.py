"""An instruct model on one or more servers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from rbtui.core.text import one_line
from rbtui.judge.backends.backend import SENTENCE_ENDS, ChatError, ChatQuestion
from rbtui.judge.backends.server import answers
from rbtui.judge.backends.server.abilities import Abilities, thinks
from rbtui.judge.backends.server.api import OpenAiApi, Reply, Request
from rbtui.judge.backends.server.pool import ServerPool
from rbtui.judge.backends.server.text import SEPARATOR

# For a model that cannot be made to continue an answer, its start is quoted in the question.
_SO_FAR = "\n\nYour answer so far:\n{}\n"
_NEXT_WORD = "\nGive only the next word of your answer, one of: {}."
_IN_JSON = ' Write it as JSON: {"answer": "…"}'
_REST = "\nGive only the rest of its last sentence."
_QUOTING_TOKENS = 100
_CHOICE_TOKENS = 30
_UNKNOWN_TEMPLATE_TOKENS = 80


class ServerBackend:
    def __init__(self, pool: ServerPool, abilities: Abilities, parallel: int) -> None:
        self.context_size = pool.context
        self.parallel = parallel
        self._pool = pool
        self._abilities = abilities

    def count_tokens(self, text: str) -> int:
        return self._pool.ask(lambda api: api.count_tokens(api.plain(text)))

    def prompt_tokens(self, question: ChatQuestion) -> int:
        able = self._abilities
        quoting = question.reply and not (able.continues and able.probabilities)
        return (
            sum(map(self.count_tokens, (question.instructions, *question.parts, *question.reply)))
            + (able.template_tokens or _UNKNOWN_TEMPLATE_TOKENS)
            + (_QUOTING_TOKENS if quoting else 0)
        )

    def weigh(self, question: ChatQuestion, options: Sequence[str]) -> list[float]:
        listing = _NEXT_WORD.format(", ".join(option.strip() for option in options))
        if self._abilities.probabilities:
            request, spellings = _request(question), options
            if request.start and not self._abilities.continues:
                request = _quoted(request, listing)
                spellings = [option.strip() for option in options]
            reply = self._complete(replace(request, probabilities=True))
            if reply.text and not reply.first_tokens:
                raise ChatError(
                    "The server no longer gives token probabilities.",
                    "Give `rbtui models use --server` again, then check the model again.",
                )
            if weights := answers.weights_of(reply.first_tokens, spellings):
                return weights
        request = _quoted(_request(question), listing + _IN_JSON)
        schema = answers.choice_schema(options)
        text = self._complete(replace(request, schema=schema, max_tokens=_CHOICE_TOKENS)).text
        if weights := answers.weights_of_named(text, options):
            return weights
        raise _out_of_form(text)

    def write_sentence(self, question: ChatQuestion, max_tokens: int) -> tuple[str, bool]:
        request = replace(_request(question), max_tokens=max_tokens, stops=SENTENCE_ENDS)
        if self._abilities.continues:
            reply = self._complete(request)
            text = reply.text
        else:  # such a model often says the sentence's start again
            reply = self._complete(_quoted(request, _REST))
            text = reply.text.rpartition(" ".join(request.start.split()[-2:]) or "\n")[2]
        return text, reply.whole and bool(text.strip())

    def write_json(self, question: ChatQuestion, schema: Mapping[str, Any], max_tokens: int) -> str:
        reply = self._complete(replace(_request(question), schema=schema, max_tokens=max_tokens))
        if not answers.breaks_schema(reply.text, schema):
            return reply.text
        if reply.whole:
            raise _out_of_form(reply.text)
        return ""

    def close(self) -> None:
        self._pool.close()

    def _complete(self, request: Request) -> Reply:
        def complete(api: OpenAiApi) -> Reply:
            system, user, start = map(api.plain, (request.system, request.user, request.start))
            plain = replace(request, system=system, user=user, start=start)
            return api.complete(self._abilities.applied(plain))

        reply = self._pool.ask(complete)
        self._require_uncut(request, reply)
        if not request.schema and not request.start and thinks(reply):
            raise ChatError(
                "The model began to think where its answer belongs.",
                "Turn thinking off on the server, and give `rbtui models use --server` again.",
            )
        return replace(reply, text=reply.text.replace(SEPARATOR, ""))

    def _require_uncut(self, request: Request, reply: Reply) -> None:
        """A server that cuts a prompt either fills its context, or drops a whole part."""
        if not self._abilities.template_tokens:
            return
        words = len(f"{request.system} {request.user} {request.start}".split())
        if reply.prompt_tokens >= self.context_size or 0 < reply.prompt_tokens < words:
            raise ChatError(
                f"The question does not fit the server's context, of which it took "
                f"{reply.prompt_tokens:,} tokens, so the model may not have seen all of it.",
                "Raise it with `rbtui models use --context`, and on the server.",
            )


def _request(question: ChatQuestion) -> Request:
    return Request(question.instructions, "".join(question.parts), "".join(question.reply))


def _quoted(request: Request, task: str) -> Request:
    so_far = _SO_FAR.format(request.start) if request.start else "\n"
    return replace(request, user=request.user + so_far + task, start="")


def _out_of_form(text: str) -> ChatError:
    return ChatError(
        f"The server's answer is not of the form that was asked for: {one_line(text, 80)!r}.",
        "Update the server: it must follow a JSON schema.",
    )
