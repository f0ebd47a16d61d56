"""The hub that models come from, and the credentials that are meant for it."""

import base64
import os
import re
from urllib.parse import unquote_to_bytes

from rbtui.core.errors import RbtuiError
from rbtui.core.network import is_loopback, same_origin

_HUGGING_FACE = "https://huggingface.co"


def hub_address() -> str:
    """Without its login, so that no message can show one."""
    return _endpoint()[0]


def authorization(url: str) -> dict[str, str]:
    """The header for a request to `url`. Nothing goes to any other scheme, host or port."""
    hub, login = _endpoint()
    if not same_origin(url, hub):
        return {}
    if login:
        return {"Authorization": f"Basic {base64.b64encode(unquote_to_bytes(login)).decode()}"}
    token = os.environ.get("HF_TOKEN", "").strip()
    if not token or not _is_for(hub, token):
        return {}
    if not re.fullmatch(r"[!-~]+", token):  # the HTTP library's error would print it
        raise RbtuiError("HF_TOKEN is not one word of ASCII.", "Set it again, or unset it.")
    return {"Authorization": f"Bearer {token}"}


def _is_for(hub: str, token: str) -> bool:
    """Hugging Face's tokens start with hf_, and any other is a mirror's own."""
    return is_loopback(hub) or token.startswith("hf_") == same_origin(hub, _HUGGING_FACE)


def _endpoint() -> tuple[str, str]:
    """The address and its login. People leave / and @ in a password unescaped."""
    typed = os.environ.get("HF_ENDPOINT", "").strip() or _HUGGING_FACE
    before, _, rest = typed.rpartition("@")
    scheme = re.match(r"(?:\w+://)?", before)
    assert scheme
    return (scheme[0] + rest).rstrip("/"), before[scheme.end() :]
