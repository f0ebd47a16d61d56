import shlex

import pytest

from rbtui.agents.command_line import split_command
from rbtui.agents.credentials import find_credential, refuse_credentials
from rbtui.agents.manifest import manifest_spec
from rbtui.agents.spec import AgentSpec
from rbtui.core.errors import RbtuiError
from rbtui.core.secrets.credentials import mask_credentials, mask_settings

VALUE = "hunter2abc"
HASH = "52f5295a0c1d4e6f8a9b0c1d2e3f4a5b6c7d8e9f"
LEAKS = {
    "API_KEY=@ review": "API_KEY",
    "OPENAI_KEY=@ review": "OPENAI_KEY",
    "CODACY_PROJECT_TOKEN=@ review": "CODACY_PROJECT_TOKEN",
    "review --cache-password @": "CACHE_PASSWORD",
    "review --project-api-key @": "PROJECT_API_KEY",
    "PGPASSWORD=@ review": "PGPASSWORD",
    "SECRET_KEY_BASE=@ review": "SECRET_KEY_BASE",
    "DATABASE_URL=postgres://me:@%db/shop review": "DATABASE_URL",
    "env TOKEN=@ review": "TOKEN",
    "docker run --env=GH_TOKEN=@ image": "GH_TOKEN",
    "review --api-key @": "API_KEY",
    "review --apiKey '@'": "APIKEY",
    "review --token=@": "TOKEN",
    "review --password @": "PASSWORD",
    "review --key @": "KEY",
    "review --auth me:@": "AUTH",
    "review -Dsonar.token=@": "DSONAR_TOKEN",
    "review --set llm.api_key=@": "LLM_API_KEY",
    """review --options '{"api_key": "@"}'""": "API_KEY",
    "curl -H 'Authorization: Bearer @' localhost": "TOKEN",
    "curl -H 'X-Api-Key: @' localhost": "TOKEN",
    "curl -u me:@ localhost": "TOKEN",
    "mysql -u me -p@": "TOKEN",
    "review https://me:@%git.example/a": "TOKEN",
    "review 'https://api.example/v1?model=a&key=@'": "KEY",
    "review -k sk-ant-api03-@0123456789": "TOKEN",
    "review ghp_@01234567890123456789012345": "TOKEN",
    "review --token ${TOKEN:-@}": "TOKEN",
}
HARMLESS = [
    "review --max-tokens 4096 --max-token 4096 --tokenizer gpt2 --eos-token '</s>'",
    "MAX_TOKENS=4096 TOKENIZERS_PARALLELISM=false PWD=/srv/app2 review",
    'review --api-key "$KEY" --token=${TOKEN} --password "$(cat /run/password)"',
    "review --key-file keys/prod1 --token-env GH_TOKEN --api-key-env KEY2 --secret API_KEY",
    "GOOGLE_APPLICATION_CREDENTIALS=/run/key1.json review --private-key ./id_ed25519",
    f"review --base {HASH} --cache-key {HASH} docker://reviewer:3@sha256:{HASH}",
    "ruff check --select S105,S106 .",
    "detect-secrets scan --all-files",
    "trivy fs --scanners secret .",
    "review --no-password src --password-stdin --sort-key line --auth basic --pass 2",
    "review --token --verbose",
    "review --output-token 4096 --cost-per-input-token 0.00003 --final-pass thorough",
    "review -Dsonar.projectKey=shop2024 --key severity",
    "OPENAI_API_KEY=not-needed review --api-key EMPTY --token ''",
    'curl -H "Authorization: Bearer $TOKEN" "https://me:$PASS@host/?key=${KEY}&page=2"',
    "review ssh://git@git.example/a http://127.0.0.1:8080/v1 --model sk-learn-based-reviewer",
    "review --prompt 'Report each password: say where the token is used'",
    "grep -rnE 'password=.*' . --user 1000:1000",
    """python -c 'review(api_key=os.environ["KEY"])'""",
]


def spec_of(line: str, **fields) -> AgentSpec:
    environment, words = split_command(line)
    return AgentSpec("bot", tuple(words), environment=environment, **fields)


def in_shell(line: str) -> str:
    return f"sh -c {shlex.quote(f'cd src && {line} | tee log')}"


def filled(line: str) -> str:
    return line.replace("@", VALUE).replace("%", "@")


@pytest.mark.parametrize("wrap", [str, in_shell])
@pytest.mark.parametrize("line", LEAKS)
def test_a_credential_is_refused_with_the_way_to_secret(line, wrap):
    with pytest.raises(RbtuiError) as refusal:
        refuse_credentials(spec_of(wrap(filled(line))))
    assert VALUE not in str(refusal.value)
    assert f"--secret {LEAKS[line] if wrap is str else ''}" in refusal.value.remedy


@pytest.mark.parametrize("line", LEAKS)
def test_a_credential_is_masked_in_a_log(line):
    masked = mask_credentials(f"$ {filled(line)}\nfailed")
    assert VALUE not in masked and "[secret]" in masked and masked.endswith("\nfailed")
    assert mask_credentials(masked) == masked


@pytest.mark.parametrize("wrap", [str, in_shell])
@pytest.mark.parametrize("line", HARMLESS)
def test_a_harmless_command_passes(line, wrap):
    assert find_credential(spec_of(wrap(line))) is None
    assert mask_credentials(line) == line


def test_a_password_may_be_words_or_digits():
    for value in ("'a long phrase'", "123456", "swordfish", "'pa$$w0rd!'"):
        spec = spec_of(f"review --password {value}")
        assert find_credential(spec) == "a credential in the option --password"


@pytest.mark.parametrize(
    "line",
    [
        "OPENAI_KEY=abcdefghij review",
        "review --anthropic-key a-few-words",
        "review --key=supersecretvalue",
        "review --key 1234567890123456",
        "review --key sk-mine",
        "review -k sk-abcdefghijklmnopqrstuvwx",
        "review -k sk-proj-some-words-for-a-key",
    ],
)
def test_a_key_need_not_look_random(line):
    assert find_credential(spec_of(line))
    assert "[secret]" in mask_credentials(line)


def test_labels_and_images_are_checked():
    label = {"key": "api-key", "value": VALUE}
    spec = manifest_spec({"name": "bot", "image": "bot:1", "configuration": [label]}, "bot.json")
    with pytest.raises(RbtuiError, match="--secret RB_CONFIG_API_KEY"):
        refuse_credentials(spec)
    assert find_credential(spec_of(f"--token {VALUE}", image="bot:1"))
    assert find_credential(AgentSpec("bot", image=f"docker://me:{VALUE}@registry/bot"))


def test_a_value_from_the_environment_is_found_under_any_option(monkeypatch):
    monkeypatch.setenv("GRANTED", "swordfish")
    monkeypatch.setenv("SHOP_API_KEY", "f00dfeed12345678")
    assert find_credential(spec_of("review -k swordfish")) is None
    granted = spec_of("review -k swordfish", secrets=("GRANTED",))
    assert find_credential(granted) == "the value of GRANTED"
    assert find_credential(spec_of("review -k f00dfeed12345678")) == "the value of SHOP_API_KEY"


def test_settings_are_masked_by_their_keys():
    stored = {"api_key": "swordfish", "max_tokens": "9", "argv": ["a", "--token", "swordfish", "b"]}
    assert mask_settings(stored) == {
        "api_key": "[secret]",
        "max_tokens": "9",
        "argv": ["a", "--token", "[secret]", "b"],
    }
