"""Keeping credentials out of an agent's definition, which is stored, listed and packed."""

import os
import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

from rbtui.agents.masking import SHORTEST_MASKED
from rbtui.agents.spec import VARIABLE_NAME, AgentSpec
from rbtui.core.errors import RbtuiError
from rbtui.core.secrets.credentials import (
    Credential,
    find_credentials,
    find_shapes,
    is_credential,
    looks_random,
    option_name,
)


class _Place(NamedTuple):
    phrase: str
    remedy: str


def find_credential(spec: AgentSpec) -> str | None:
    """Where a credential stands, such as "the option --api-key". Never its value."""
    return next((place.phrase for place in _places(spec)), None)


def refuse_credentials(spec: AgentSpec) -> None:
    for place in _places(spec):
        raise RbtuiError(
            f"The agent's definition holds {place.phrase}, which would be stored.", place.remedy
        )


def _places(spec: AgentSpec) -> Iterator[_Place]:
    others = {"image": spec.image, "endpoint": spec.endpoint, "model": spec.model}
    texts = [
        *spec.command,
        *spec.environment.values(),
        *spec.configuration.values(),
        *others.values(),
    ]
    yield from _values_of(spec.secrets, texts)
    for name, value in spec.environment.items():
        if is_credential(name, value) or find_credentials(value):
            yield _Place(f"a credential in the variable {name}", _grant(name, f"{name}=…"))
    for (key, value), variable in zip(
        spec.configuration.items(), spec.config_variables, strict=True
    ):
        if is_credential(key, value) or find_credentials(value):
            yield _Place(
                f"a credential in the configuration label {key}", _grant(variable, "that label")
            )
    for option, value in pairwise(spec.command):
        if option_name(option) and not option_name(value) and is_credential(option, value):
            yield _in_command(Credential(0, 0, "option", option), spec)
    for found in find_credentials("\n".join(spec.command)):
        yield _in_command(found, spec)
    for part, text in others.items():
        if any(find_shapes(text)):
            yield _Place(f"a credential in its {part}", _grant("API_KEY", "the credential"))
    if any(any(find_shapes(name)) for name in spec.secrets):
        yield _Place("a credential in place of a secret's name", _grant("API_KEY", "it"))
    # The shell has put these in, as it does with --command "review -k $API_KEY".
    yield from _values_of(tuple(exported_credentials()), texts)


def exported_credentials(granted: Collection[str] = ()) -> dict[str, str]:
    """This process's variables that look like credentials, and those of `granted`."""
    return {
        name: value
        for name, value in os.environ.items()
        if (name in granted and len(value) >= SHORTEST_MASKED)
        or (is_credential(name, value) and looks_random(value, 12))
    }


def _values_of(names: tuple[str, ...], texts: list[str]) -> Iterator[_Place]:
    for name in names:
        value = os.environ.get(name, "")
        if len(value) >= SHORTEST_MASKED and any(value in text for text in texts):
            yield _Place(
                f"the value of {name}",
                f"Take it out: with --secret {name}, the agent can read {name} from its "
                f"environment. To pass it as an argument, write sh -c 'PROGRAM \"${name}\"', and "
                "keep your own shell from expanding it.",
            )


def _grant(variable: str, what: str) -> str:
    return (
        f"Take {what} out, export the value as {variable} in the shell that runs rbtui, and add "
        f"--secret {variable} (in a manifest, list it under secrets.env)."
    )


def _in_command(found: Credential, spec: AgentSpec) -> _Place:
    name = found.name
    if found.kind == "setting" and VARIABLE_NAME.fullmatch(name) and name.isupper():
        return _Place(f"a credential in the variable {name}", _grant(name, f"{name}=…"))
    variable = re.sub(r"\W+", "_", name).strip("_").upper()
    if found.kind == "header" or not VARIABLE_NAME.fullmatch(variable):
        variable = "TOKEN"
    where, example = {
        "option": (f"the option {name}" if name else "an option", f'{name} "${variable}"'),
        "setting": (f"the setting {name}", f'{name}="${variable}"'),
        "header": (f"the header {name}", f'-H "{name}: … ${variable}"'),
        "url": ("a URL", f'"https://…{f"?{name}=" if name else ""}${{{variable}}}…"'),
        "token": ("its command", f'"${variable}"'),
    }[found.kind]
    passing = (
        f"The image's program can read {variable} from its environment."
        if spec.image
        else f"If the program cannot read {variable} from its environment, let a shell pass it: "
        f"sh -c 'PROGRAM {example.strip()}', and keep your own shell from expanding it."
    )
    return _Place(f"a credential in {where}", f"{_grant(variable, 'it')} {passing}")
