"""What is found out about servers once, when the user chooses them."""

from collections.abc import Sequence
from dataclasses import dataclass

from rbtui.core.errors import RbtuiError
from rbtui.judge.backends.server.abilities import Abilities, find_abilities, require_whole_context
from rbtui.judge.backends.server.connection import ServerConnection
from rbtui.judge.backends.server.products import open_api


@dataclass(frozen=True, slots=True)
class Survey:
    name: str
    weights: str
    context: int
    slots: int
    abilities: Abilities
    warnings: Sequence[str]


def survey(
    servers: Sequence[ServerConnection],
    name: str | None,
    context: int | None,
    or_only: bool = False,
) -> Survey:
    """Servers get only fixed questions here, and nothing of the user's."""
    each = [_survey_one(server, name, context, or_only) for server in servers]
    first = each[0]
    if any((one.weights, one.abilities) != (first.weights, first.abilities) for one in each):
        running = ", ".join(
            f"{s.address} runs {one.name}" for s, one in zip(servers, each, strict=True)
        )
        raise RbtuiError(
            f"The servers do not run the same model in the same way: {running}.",
            "Start the same program on each, with the same file.",
        )
    return Survey(
        first.name,
        first.weights,
        min(one.context for one in each),
        sum(one.slots for one in each),
        first.abilities,
        [warning for one in each for warning in one.warnings],
    )


def _survey_one(
    server: ServerConnection, name: str | None, context: int | None, or_only: bool
) -> Survey:
    api = open_api(server, name, or_only)
    served = api.describe()
    api.context = context or served.default_context
    _require_room(server, api.context, served.context_size)
    abilities = find_abilities(api)
    if served.context_size is None:  # LM Studio tells it once a question has loaded the model
        served = api.describe()
        api.context = context or served.default_context
        _require_room(server, api.context, served.context_size)
    warnings = []
    if served.known_by_name_alone:
        warnings.append(
            f"{server.address} tells only the model's name, so rbtui would not notice another "
            "model under it."
        )
    if served.context_size is None and abilities.template_tokens:
        server.notify(f"Trying a question of {api.context:,} tokens on {server.address}.")
        require_whole_context(api, abilities)
    elif served.context_size is None:
        warnings.append(
            f"{server.address} tells neither its context nor how many tokens it read, so rbtui "
            f"cannot see a cut. Make sure that it takes {api.context:,} tokens, or give --context."
        )
    return Survey(served.name, served.weights, api.context, served.slots, abilities, warnings)


def _require_room(server: ServerConnection, context: int, most: int | None) -> None:
    if most and context > most:
        raise RbtuiError(
            f"{server.address} gives this model a context of {most:,} tokens at most.",
            "Give a --context no larger, or raise the server's.",
        )
