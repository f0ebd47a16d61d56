"""Credentials in sentences, where "Authorization: check every route" holds none."""

import re

from rbtui.core.secrets.credentials import Credential, find_credentials, mask_spans

_SENTENCE_GOES_ON = re.compile(r"[A-Za-z][a-z]{0,11},? [A-Za-z`]")


def credentials_in_prose(text: str) -> list[Credential]:
    return [
        one
        for one in find_credentials(text)
        if one.kind in ("token", "url")
        or not (text[: one.start].endswith(": ") and _SENTENCE_GOES_ON.match(text, one.start))
    ]


def mask_prose(text: str) -> str:
    return mask_spans(text, [(one.start, one.end) for one in credentials_in_prose(text)])
