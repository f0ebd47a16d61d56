import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from rbtui.core.errors import RbtuiError
from rbtui.core.network import NetworkPolicy
from rbtui.core.progress import finish
from rbtui.judge.models.catalogue import ENCODER, catalogue
from rbtui.judge.models.convert import convert_weights
from rbtui.judge.models.folder import ModelFolder
from rbtui.judge.models.gguf_file import file_sha256, inspect_gguf, require_kind
from rbtui.judge.models.safetensors import stored_tensors
from tests.support.hub import entry_for, safetensors_bytes, serve, tiny_bert, write_folder

FILES = tiny_bert()
ONLINE = NetworkPolicy()


@pytest.fixture
def hub(monkeypatch):
    with serve(FILES) as served:
        monkeypatch.setenv("HF_ENDPOINT", served.url)
        yield served


@pytest.fixture
def folder(tmp_path):
    return ModelFolder(tmp_path / "models")


@pytest.fixture
def gguf(tmp_path):
    convert_weights(write_folder(tmp_path / "weights", FILES), tmp_path / "tiny.gguf")
    return tmp_path / "tiny.gguf"


def get(folder, files=FILES, network=ONLINE, pinned=True):
    return finish(folder.get(entry_for(files, pinned), network))


def test_the_catalogue_names_sources_and_licences_and_pins_the_encoder():
    for entry in catalogue().values():
        assert entry.kind in ("encoder", "chat")
        assert entry.licence and entry.summary and "/" in entry.repository
    encoder = catalogue()[ENCODER]
    assert re.fullmatch("[0-9a-f]{40}", encoder.revision)
    assert all(re.fullmatch("[0-9a-f]{64}", file.sha256) for file in encoder.files)


def test_a_download_is_converted_once_and_leaves_no_weights_behind(hub, folder):
    path = get(folder)
    assert inspect_gguf(path).kind == "encoder"
    assert not list(folder.path.rglob("*.safetensors*"))
    assert get(folder, network=NetworkPolicy(offline=True)) == path
    assert len(hub.requests) == len(FILES)


def test_two_downloads_at_once_fetch_each_file_once(hub, folder):
    with ThreadPoolExecutor(2) as pool:
        assert len(set(pool.map(get, [folder, folder]))) == 1
    assert len(hub.requests) == len(FILES)


def test_a_changed_file_is_refused(hub, folder):
    hub.files["model.safetensors"] = FILES["model.safetensors"][:-1] + b"!"
    with pytest.raises(RbtuiError, match="SHA-256"):
        get(folder)
    assert not folder.installed()
    hub.files = FILES
    assert get(folder).is_file()


@pytest.mark.parametrize("honours_ranges", [True, False])
def test_an_interrupted_download_goes_on(hub, folder, honours_ranges):
    hub.hang_up_after, hub.honours_ranges = 5000, honours_ranges
    with pytest.raises(RbtuiError, match="5000 bytes read"):
        get(folder)
    assert not folder.installed()
    hub.hang_up_after, hub.requests = None, []
    assert get(folder).is_file()
    assert hub.requests == [("model.safetensors", 4999)]


def test_a_cancelled_download_releases_its_lock(hub, folder):
    flow = folder.get(entry_for(FILES), ONLINE)
    next(flow)
    flow.close()
    assert not folder.installed()
    assert get(folder).is_file()


def test_a_missing_file_names_the_address_and_the_way_round(hub, folder):
    del hub.files["vocab.txt"]
    with pytest.raises(RbtuiError, match=r"vocab\.txt answered 404.*models add"):
        get(folder)


def test_offline_forbids_the_hub_and_a_redirect_elsewhere(hub, folder):
    with pytest.raises(RbtuiError, match="offline"):
        get(folder, network=NetworkPolicy(offline=True))
    assert not hub.requests
    with serve(FILES) as elsewhere:
        hub.redirect_to = elsewhere.url
        with pytest.raises(RbtuiError, match="offline"):
            get(folder, network=NetworkPolicy(offline=True, allowed=(hub.url,)))
        assert not elsewhere.requests
        assert get(folder).is_file()


def test_an_unpinned_gguf_needs_the_hubs_checksum(monkeypatch, folder, gguf):
    files = {"tiny.gguf": gguf.read_bytes()}
    with serve(files) as hub, serve(files) as storage:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        hub.redirect_to = storage.url
        with pytest.raises(RbtuiError, match="Neither the catalogue nor the server"):
            get(folder, files, pinned=False)
        hub.announces_checksums = True
        assert get(folder, files, pinned=False).read_bytes() == files["tiny.gguf"]


def test_a_gguf_cut_anywhere_is_refused(gguf):
    whole = gguf.read_bytes()
    for size in [0, 3, *range(4, 2500, 37), len(whole) - 1]:
        gguf.write_bytes(whole[:size])
        with pytest.raises(RbtuiError, match=r"cut short|not a GGUF"):
            inspect_gguf(gguf)


def test_the_wrong_kind_of_model_is_named(gguf):
    with pytest.raises(RbtuiError, match="is a text encoder, and a chat model is needed"):
        require_kind(gguf, "chat")


def test_a_remembered_checksum_follows_the_file(gguf):
    before = file_sha256(gguf)
    assert file_sha256(gguf) == before
    gguf.write_bytes(gguf.read_bytes() + b"!")
    assert file_sha256(gguf) != before


def test_tensors_are_read_from_every_shard_and_float_type(tmp_path):
    values = np.array([[1.5, -2.0]], "<f4")
    halves = (values.view("<u4") >> 16).astype("<u2")
    shards = {
        "a.safetensors": safetensors_bytes({"bf16": ("BF16", halves), "ids": ("U16", halves)}),
        "b.safetensors": safetensors_bytes({"f16": ("F16", values.astype("<f2"))}),
        "._b.safetensors": b"left by macOS",
    }
    tensors = list(stored_tensors(write_folder(tmp_path / "shards", shards)))
    assert {tensor.name: tensor.read().tolist() for tensor in tensors} == {
        "bf16": values.tolist(),
        "f16": values.tolist(),
    }


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"vocab.txt": None}, "has no vocab.txt"),
        ({"model.safetensors": None}, "has no .safetensors"),
        ({"model.safetensors": FILES["model.safetensors"][:-9]}, "cut short"),
        ({"model.safetensors": b"version https://git-lfs.example/spec/v1\n"}, "git lfs pull"),
        ({"config.json": b'{"architectures": ["T5Model"]}'}, "converts only"),
        ({"config.json": b"<html>"}, "do not describe a model"),
    ],
)
def test_a_bad_weights_folder_installs_nothing(tmp_path, folder, changes, message):
    files = {name: content for name, content in (FILES | changes).items() if content}
    weights = write_folder(tmp_path / "weights", files)
    with pytest.raises(RbtuiError, match=message), folder.converted(weights):
        pass
    assert not list(folder.path.iterdir())


def test_a_folder_saved_on_windows_gives_the_same_model(tmp_path, gguf):
    texts = ("config.json", "vocab.txt")
    saved = {name: b"\xef\xbb\xbf" + FILES[name].replace(b"\n", b"\r\n") for name in texts}
    convert_weights(write_folder(tmp_path / "windows", FILES | saved), tmp_path / "same.gguf")
    assert (tmp_path / "same.gguf").read_bytes() == gguf.read_bytes()
