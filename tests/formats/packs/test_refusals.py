"""A pack that is cut short, altered or hostile is refused, and leaves nothing."""

import io
import json
import stat
import tracemalloc
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rbtui.core import limits
from rbtui.core.errors import RbtuiError
from rbtui.core.progress import finish
from rbtui.flows.packs.merge import import_pack
from rbtui.formats.packs.records import KINDS, read_records, write_records
from tests.support.packs import forge, members, reseal, with_value
from tests.support.reports import dump

PACK = Path(__file__).parents[2] / "fixtures" / "format_1" / "workspace.rbpack"
PACK_2 = PACK.parent.with_name("format_2") / PACK.name
WHOLE, FILES = PACK.read_bytes(), members(PACK)
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "in.rbpack"


@pytest.fixture
def refused(workspace, tmp_path):
    def everything():
        files = [path for path in tmp_path.rglob("*") if path.is_file()]
        return dump(workspace), sorted(path for path in files if path.suffix != ".rbpack")

    def attempt(path, why=None):
        with pytest.raises(RbtuiError, match=why):
            finish(import_pack(workspace, path))
        assert everything() == before

    before = everything()
    return attempt


def test_a_forged_pack_with_no_fault_imports(workspace, file):
    assert finish(import_pack(workspace, forge(file, FILES))).added["PR"] == 2


@given(size=st.integers(0, len(WHOLE) - 1))
def test_any_truncation(refused, file, size):
    file.write_bytes(WHOLE[:size])
    refused(file, "cut short|not an rbtui pack")


@given(place=st.integers(0, len(WHOLE) - 1), bit=st.integers(0, 7))
def test_any_flipped_bit(refused, file, place, bit):
    file.write_bytes(WHOLE[:place] + bytes([WHOLE[place] ^ 1 << bit]) + WHOLE[place + 1 :])
    refused(file, "altered")


@given(place=st.integers(0, len(WHOLE) - 100), noise=st.binary(min_size=1, max_size=8))
def test_damage_under_a_true_seal_never_crashes(workspace, file, place, noise):
    file.write_bytes(WHOLE[:place] + noise + WHOLE[place + len(noise) :])
    flow = import_pack(workspace, reseal(file))
    try:
        assert any(step.task == "Reading the pack" for step in flow)
    except RbtuiError as error:
        assert str(file) in error.cause
    flow.close()


@pytest.mark.parametrize(
    "name",
    [
        "../outside",
        "records/../../outside.jsonl",
        "models/../../outside.gguf",
        "models\\..\\..\\outside.gguf",
        "{top}/outside",
        "C:/outside",
        "code/1.bundle/hooks/post-checkout",
        "config.toml",
    ],
)
def test_paths_outside_the_pack(refused, file, name):
    refused(forge(file, FILES | {name.format(top=file.parent): b"x"}), "a path that no pack may")


def test_links_repeats_and_unbounded_compression(refused, file):
    link = zipfile.ZipInfo("models/link.gguf")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    refused(forge(file, FILES | {link: b"../outside"}), "plain file")
    with pytest.warns(UserWarning, match="Duplicate"):
        refused(forge(file, FILES | {zipfile.ZipInfo("records/sets.jsonl"): b"[]"}), "twice")
    refused(forge(file, FILES, compression=zipfile.ZIP_BZIP2), "plain file")


def test_members_that_differ_from_the_manifest(refused, file):
    refused(forge(file, with_value(FILES, "decisions", "author", "x"), resum=False), "checksum")
    refused(forge(file, FILES | {"models/a.gguf": b"x"}, resum=False), "not those of its manifest")
    refused(
        forge(file, {k: v for k, v in FILES.items() if "sets" not in k}), "records of its format"
    )
    refused(forge(file, FILES, code={"code/1.bundle": "other/repo"}), "none of its PRs")
    refused(forge(file, FILES, format=3), "format 3.*Upgrade rbtui")


def test_damaged_code_and_models(refused, file):
    refused(
        forge(file, FILES | {"code/1.bundle": FILES["code/1.bundle"][:-30]}), "code that cannot"
    )
    refused(forge(file, FILES | {"models/a.gguf": b"GGUF\3\0\0\0"}), "no whole GGUF")


@pytest.mark.parametrize(
    ("kind", "column", "value", "why"),
    [
        ("pull_requests", "head", "--upload-pack=x", "line 2: its head"),
        ("findings", "message", "x" * (limits.MAX_MESSAGE_CHARS + 1), "its message"),
        ("findings", "message", "\ud800", "do not fit"),
        ("findings", "source", json.loads('{"a":' * 200 + "1" + "}" * 200), "nested"),
        ("findings", "pr_key", "unknown", "FOREIGN KEY"),
        ("golden", "label", {"valid": "yes"}, "its label"),
        ("comparisons", "probability", 2, "its probability"),
        ("decisions", "created_at", "2026-01-01T00:00:00", "its created_at"),
        ("decisions", "value", "yes", "CHECK"),
        ("agents", "spec", {"address": "other", "command": ["x"]}, "another's definition"),
        ("agents", "spec", {"address": "bot@v1", "confirmed": True}, "unknown or malformed"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_wrong_records(refused, file, kind, column, value, why):
    refused(forge(file, with_value(FILES, kind, column, value)), why)


def test_an_id_cannot_take_over_another_finding(workspace, file):
    finish(import_pack(workspace, PACK))
    header, first, *_, last = map(json.loads, FILES["records/golden.jsonl"].splitlines())
    moved = with_value(FILES, "golden", "pr_key", last[header.index("pr_key")])
    with pytest.raises(RbtuiError, match=f"two different findings have the id {first[0]}"):
        finish(import_pack(workspace, forge(file, moved)))


def test_limits_are_enforced_in_bounded_memory(refused, file, monkeypatch):
    forge(file, FILES | {"records/sets.jsonl": b'["name"]\n' + b" " * 40_000_000})
    tracemalloc.start()
    try:
        monkeypatch.setattr(limits, "MAX_FILE_BYTES", 2 * 1024**2)
        refused(file, "line 2: it is longer than 2 MiB")
        monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 30_000_000)
        refused(file, "unpacks to more than the limit")
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()
    monkeypatch.setattr(limits, "MAX_FINDINGS_PER_PR", 2)
    refused(PACK, "3 findings; the limit is 2")


@settings(max_examples=400)
@given(kind=st.sampled_from(list(KINDS)), data=st.data(), value=ANY_JSON)
def test_a_record_is_refused_or_survives_writing_and_reading(kind, data, value):
    def read(content):
        batches = read_records(kind, KINDS[kind], io.BytesIO(content), "pack")
        return [row for rows in batches for row in rows]

    column = data.draw(st.sampled_from(list(KINDS[kind])))
    try:
        rows = read(with_value(members(PACK_2), kind, column, value)[f"records/{kind}.jsonl"])
    except RbtuiError as error:
        assert "line 2" in error.cause
    else:
        assert read(b"".join(write_records(kind, rows))) == rows
