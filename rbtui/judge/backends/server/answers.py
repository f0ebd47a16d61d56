"""Reading a server's answer, which no grammar of rbtui's own has confined."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

# The lead of an option that the model only named. At face value it is 88% sure.
NAMED_MARGIN = 2.0


def weights_of(first_tokens: Mapping[str, float], options: Sequence[str]) -> list[float] | None:
    """None if no option is listed. One that is not listed is at most as likely as the last."""
    tokens = [_first_token(option, options, first_tokens) for option in options]
    if not any(tokens):
        return None
    least = min(first_tokens.values())
    if not any(token and first_tokens[token] > least for token in tokens):
        least -= NAMED_MARGIN  # or the only listed option would tie with the rest
    return [first_tokens[token] if token else least for token in tokens]


def choice_schema(options: Sequence[str]) -> dict[str, Any]:
    answer = {"type": "string", "enum": [option.strip() for option in options]}
    return {"type": "object", "properties": {"answer": answer}, "required": ["answer"]}


def weights_of_named(text: str, options: Sequence[str]) -> list[float] | None:
    """From JSON that fits `choice_schema`, or from the bare word."""
    said = re.fullmatch(r'\W*(?:answer"\s*:\s*")?(.*?)\W*', text, re.DOTALL)
    named = [bool(said and _folded(said[1]) == _folded(option)) for option in options]
    return [NAMED_MARGIN * one for one in named] if any(named) else None


def breaks_schema(text: str, schema: Mapping[str, Any]) -> bool:
    try:
        return not _fits(json.loads(text, strict=False), schema)
    except ValueError:
        return True


def _fits(value: Any, schema: Mapping[str, Any]) -> bool:
    """As much of JSON Schema as the code that reads an answer relies on."""
    if "enum" in schema:
        return value in schema["enum"]
    match schema["type"], value:
        case "object", dict():
            known = schema["properties"]
            return value.keys() >= set(schema["required"]) and all(
                _fits(value[key], known[key]) for key in value.keys() & known.keys()
            )
        case "array", list():
            return all(_fits(item, schema["items"]) for item in value)
        case ("string", str()) | ("boolean", bool()) | ("integer", int()):
            return True
    return False


def _first_token(option: str, options: Sequence[str], listed: Mapping[str, float]) -> str | None:
    """The option's own spelling, else the likeliest that differs only in case or spaces."""
    starts = [
        token
        for token in listed
        if _folded(token)
        and [one for one in options if _folded(one).startswith(_folded(token))] == [option]
    ]
    whole = [token for token in starts if _folded(token) == _folded(option)]
    if option in whole:
        return option
    exact = [token for token in starts if option.startswith(token)]
    return max(whole or exact or starts, key=listed.__getitem__, default=None)


def _folded(word: str) -> str:
    """Some servers show a token's leading space as the tokenizer spells it."""
    return word.lstrip("▁Ġ").strip().casefold()
