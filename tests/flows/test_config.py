import pytest

from rbtui.core.errors import RbtuiError
from rbtui.core.network import NetworkPolicy
from rbtui.flows.config import load_config, user_config_path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_workspace_s_settings_lie_over_the_user_s_but_cannot_go_online(tmp_path, encoding):
    user_config_path().parent.mkdir(parents=True)
    user_config_path().write_text('offline = true\ntheme = "nord"\n[keys]\ntrue = "y"\n')
    (tmp_path / "config.toml").write_text(
        'offline = false\r\ntheme = "é"\r\n[keys]\r\nfalse = "n"\r\n', encoding
    )
    config = load_config(tmp_path)
    assert (config.offline, config.theme, config.keys) == (True, "é", {"true": "y", "false": "n"})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ofline = true", "unknown setting"),
        ('offline = "yes"', "wrong kind"),
        ("offline true", "line 1"),
    ],
)
def test_a_mistake_is_never_passed_over(tmp_path, text, cause):
    (tmp_path / "config.toml").write_text(text)
    with pytest.raises(RbtuiError, match=cause):
        load_config(tmp_path)


def test_offline_lets_only_listed_addresses_through():
    policy = NetworkPolicy(True, ("Git.Internal", "127.0.0.1:8080"))
    for url in (
        "https://git.internal/a.git",
        "git@git.internal:a/b.git",
        "http://127.0.0.1:8080/v1",
    ):
        policy.check(url, "test")
    for url in (
        "https://git.internal.example",
        "https://git.internal@other.example",
        "http://127.0.0.1",
        None,
    ):
        with pytest.raises(RbtuiError, match="offline"):
            policy.check(url, "test")


def test_a_workspace_cannot_widen_the_addresses_of_a_user_who_is_offline(tmp_path):
    user_config_path().parent.mkdir(parents=True)
    user_config_path().write_text('offline = true\nallowed_addresses = ["git.internal"]\n')
    (tmp_path / "config.toml").write_text('allowed_addresses = ["other.example"]\n')
    assert load_config(tmp_path).allowed_addresses == ("git.internal",)
