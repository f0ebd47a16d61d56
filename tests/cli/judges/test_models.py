import json
import shutil

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.flows.judges.models import installed_encoder
from rbtui.flows.judges.registry import open_judge
from rbtui.judge.models.catalogue import ENCODER, catalogue
from rbtui.judge.models.convert import convert_weights
from tests.support.hub import entry_for, serve, tiny_bert, write_folder
from tests.support.models import encoder_path, install_encoder, tiny_chat_path


def listed(rbtui):
    return {row["name"]: row for row in json.loads(rbtui("models", "list", "--json").stdout)}


def test_get_says_first_what_it_downloads_and_prints_the_path(rbtui, monkeypatch):
    monkeypatch.setitem(catalogue(), "tiny", entry_for(tiny_bert()))
    assert listed(rbtui)["tiny"]["installed"] is False
    with serve(tiny_bert()) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        result = rbtui("models", "get", "Acme/Tiny")
    assert result.stderr.startswith("Downloading tiny") and hub.url in result.stderr
    row = listed(rbtui)["tiny"]
    assert row["installed"] and row["path"] == result.stdout.strip() and len(row["sha256"]) == 64


def test_an_unknown_name_lists_the_catalogue(rbtui):
    assert ENCODER in rbtui("models", "get", "e5", code=1).stderr


def test_a_carried_encoder_is_recognised_under_any_name(rbtui, workspace, tmp_path):
    with pytest.raises(RbtuiError, match="rbtui models get"):
        open_judge(workspace, "fast")
    carried = shutil.copy(encoder_path(), tmp_path / "model (1).gguf")
    first, again = (rbtui("models", "add", carried).stdout for _ in range(2))
    assert first == again and installed_encoder(workspace)
    assert open_judge(workspace, "fast").identity.name == "fast"


@pytest.mark.parametrize("as_gguf", [True, False])
def test_another_encoder_never_becomes_the_fast_judges(rbtui, workspace, tmp_path, as_gguf):
    source = write_folder(tmp_path / "weights", tiny_bert())
    if as_gguf:
        convert_weights(source, source := tmp_path / "other.gguf")
    refused = rbtui("models", "add", source, "--name", ENCODER, code=1)
    assert f"{source} is not {ENCODER}" in refused.stderr
    assert f"uses only {ENCODER}" in rbtui("models", "add", source).stderr
    assert listed(rbtui)[source.stem]["kind"] == "encoder" and not installed_encoder(workspace)


def test_a_chat_model_is_replaced_only_on_request(rbtui, tmp_path):
    carried = tmp_path / "My Model.gguf"
    shutil.copy(tiny_chat_path(), carried)
    assert "rbtui models use my-model" in rbtui("models", "add", carried).stderr
    before = listed(rbtui)["my-model"]
    with carried.open("ab") as stream:
        stream.write(b"\0")
    assert "--replace" in rbtui("models", "add", carried, code=1).stderr
    assert "--name" in rbtui("models", "add", carried, "--name", "../up", code=1).stderr
    assert "text encoder" in rbtui("models", "add", carried, "--name", ENCODER, code=1).stderr
    assert listed(rbtui)["my-model"] == before
    rbtui("models", "add", carried, "--replace")
    assert listed(rbtui)["my-model"]["bytes"] == before["bytes"] + 1


def test_a_damaged_encoder_is_shown_and_can_be_mended(rbtui, workspace):
    with install_encoder(workspace).open("r+b") as stream:
        stream.truncate(5_000_000)
    shown = rbtui("models", "list")
    assert "damaged" in shown.stdout and "cut short" in shown.stderr
    rbtui("models", "add", encoder_path())
    assert installed_encoder(workspace).stat().st_size == encoder_path().stat().st_size
