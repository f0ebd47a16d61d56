"""Downloads from small loopback servers: retries, proxies and redirects."""

import base64
import hashlib

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.judge.models import download as module
from rbtui.judge.models.catalogue import PublishedFile
from rbtui.judge.models.hub import authorization, hub_address
from tests.support.chat import web_server

CONTENT = b"weights"
FILE = PublishedFile("model", hashlib.sha256(CONTENT).hexdigest(), len(CONTENT))


@pytest.fixture
def get(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "RETRIES", module.RETRIES.new(backoff_factor=0))
    for name in ("http_proxy", "HTTP_PROXY", "no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)

    def run(address, permit=lambda _: None):
        list(module.download(f"{address}/model", FILE, tmp_path / "model", permit))
        return (tmp_path / "model").read_bytes()

    return run


def test_a_busy_hub_is_asked_again_but_not_for_ever(get):
    statuses = [200, 429, *[503] * 5]
    with web_server(lambda *_: (statuses.pop(), {}, CONTENT)) as (hub, _):
        with pytest.raises(RbtuiError, match="answered 503"):
            get(hub)
        assert get(hub) == CONTENT
    assert not statuses


@pytest.mark.parametrize("bypassed", [False, True])
def test_the_users_proxy_settings_are_honoured(get, monkeypatch, bypassed):
    with (
        web_server(lambda *_: (200, {}, CONTENT)) as (hub, direct),
        web_server(lambda *_: (200, {}, CONTENT)) as (proxy, relayed),
    ):
        monkeypatch.setenv("http_proxy", proxy.replace("//", "//me:p%40ss@"))
        monkeypatch.setenv("no_proxy", "127.0.0.1" if bypassed else "")
        assert get(hub) == CONTENT
    [(path, headers)] = direct + relayed
    login = f"Basic {base64.b64encode(b'me:p@ss').decode()}"
    sent = {name.lower(): value for name, value in headers.items()}.get("proxy-authorization")
    assert (path, sent) == (("/model", None) if bypassed else (f"{hub}/model", login))


def test_each_redirect_needs_permission_and_a_circle_ends(get):
    asked = []
    with (
        web_server(lambda *_: (302, {"Location": "/again"}, b"")) as (hub, seen),
        pytest.raises(RbtuiError, match="answered 302"),
    ):
        get(hub, asked.append)
    assert asked == [hub + path for path, _ in seen]
    assert asked[-1] == f"{hub}/again"


@pytest.mark.parametrize(
    ("login", "sent"),
    [("", "Bearer hf_token"), ("me:p%40/ss@", f"Basic {base64.b64encode(b'me:p@/ss').decode()}")],
)
def test_credentials_follow_a_redirect_only_within_the_hub(get, monkeypatch, login, sent):
    with web_server(lambda *_: (200, {}, CONTENT)) as (storage, stored):
        hops = {"/model": "/moved", "/moved": f"{storage}/blob"}
        with web_server(lambda _, path, __: (302, {"Location": hops[path]}, b"")) as (hub, seen):
            monkeypatch.setenv("HF_ENDPOINT", hub.replace("//", f"//{login}"))
            monkeypatch.setenv("HF_TOKEN", "hf_token\n")
            assert get(hub_address()) == CONTENT
    assert [headers.get("Authorization") for _, headers in seen + stored] == [sent, sent, None]


@pytest.mark.parametrize(
    ("endpoint", "token", "url", "sent"),
    [
        ("", "hf_a", "https://huggingface.co:443/file", True),
        ("", "hf_a", "http://huggingface.co/file", False),
        ("", "hf_a", "https://cdn.huggingface.co/file", False),
        ("", "mirrors-own", "https://huggingface.co/file", False),
        ("https://mirror.invalid/hub", "hf_a", "https://mirror.invalid/hub/file", False),
        ("https://mirror.invalid/hub", "mirrors-own", "https://mirror.invalid/hub/file", True),
        ("https://mirror.invalid/hub", "mirrors-own", "https://huggingface.co/file", False),
    ],
)
def test_a_token_is_for_one_hub(monkeypatch, endpoint, token, url, sent):
    """Working out a header connects nowhere."""
    monkeypatch.setenv("HF_ENDPOINT", endpoint)
    monkeypatch.setenv("HF_TOKEN", token)
    assert authorization(url) == ({"Authorization": f"Bearer {token}"} if sent else {})


@pytest.mark.parametrize(
    ("password", "token", "offline", "said"),
    [
        ("sesame", "", "", "answered 401"),
        ("open/sesame#1@", "", "", "answered 401"),
        ("open/sesame", "", "1", "offline setting"),
        ("", "hf_open\nsesame", "", "HF_TOKEN is not"),
    ],
)
def test_no_message_shows_a_secret(rbtui, monkeypatch, password, token, offline, said):
    with web_server(lambda *_: (401, {}, b"")) as (hub, _):
        monkeypatch.setenv(
            "HF_ENDPOINT", hub.replace("//", f"//me:{password}@") if password else hub
        )
        monkeypatch.setenv("HF_TOKEN", token)
        monkeypatch.setenv("RBTUI_OFFLINE", offline)
        output = rbtui("models", "get", code=1).output
    assert said in " ".join(output.split()) and "sesame" not in output
