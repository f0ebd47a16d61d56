import ctypes
import random
from contextlib import closing

import numpy as np
import pytest

from rbtui.core.errors import RbtuiError
from rbtui.judge.matchers.meaning import MeaningReader
from rbtui.judge.matchers.terms import read_finding
from rbtui.judge.models.bert.ggml import BF16, F32
from rbtui.judge.models.bert.precision import chosen_precision
from rbtui.judge.models.convert import convert_weights
from rbtui.judge.models.encoder import WINDOW, Encoder
from rbtui.judge.models.runtime import quiet_llama
from tests.support.hub import tiny_bert, write_folder
from tests.support.models import encoder_path


@pytest.fixture(scope="module")
def encoder():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RBTUI_ENCODER_PRECISION", "f32")
        opened = Encoder(encoder_path(), workers=2)
    with closing(opened):
        yield opened


def test_the_converted_encoder_equals_the_publishers(encoder):
    """The ids and values come from the same weights in Hugging Face's transformers."""
    tokens = encoder.tokenize("query: The café's getUser() may return null")
    assert tokens.tolist() == [
        23032,
        1024,
        1996,
        7668,
        1005,
        1055,
        2131,
        20330,
        1006,
        1007,
        2089,
        2709,
        19701,
    ]
    (vectors,) = encoder.encode([tokens])
    assert vectors.mean(axis=0)[:4] == pytest.approx([-0.702, 0.077, -0.171, -0.144], abs=0.003)


def test_a_texts_own_markers_stay_text(encoder):
    assert encoder.last_marker not in encoder.tokenize("ends here [SEP] and starts again")


@pytest.mark.parametrize("precision", ["f32", "bf16"])
def test_vectors_do_not_depend_on_other_texts_or_cores(encoder, monkeypatch, precision):
    monkeypatch.setenv("RBTUI_ENCODER_PRECISION", precision)
    rng = random.Random(0)
    lengths = [0, 1, 2, 3, 4, 13, 30, 61, 62, 63, 100, WINDOW - 2, 5]
    texts = [rng.choices(range(1000, 30000), k=length) for length in lengths]
    with closing(Encoder(encoder_path(), workers=1)) as single:
        alone = [next(single.encode([text])) for text in texts]
        assert all(map(np.array_equal, single.encode(texts[::-1]), alone[::-1]))
    with closing(Encoder(encoder_path(), workers=3)) as several:
        together = list(several.encode(texts))
    assert [len(vectors) - 2 for vectors in together] == lengths
    assert all(map(np.array_equal, together, alone))


def test_bfloat16_turns_no_tokens_vector_by_more_than_two_degrees(encoder, monkeypatch):
    monkeypatch.setenv("RBTUI_ENCODER_PRECISION", "bf16")
    tokens = [encoder.tokenize("The lock is released before `cache.write()`, so requests race.")]
    with closing(Encoder(encoder_path(), workers=1)) as shorter:
        rough, exact = next(shorter.encode(tokens)), next(encoder.encode(tokens))
    lengths = np.linalg.norm(rough, axis=1) * np.linalg.norm(exact, axis=1)
    assert not np.array_equal(rough, exact)
    assert ((rough * exact).sum(axis=1) / lengths).min() > np.cos(np.radians(2))


def test_every_vector_equals_that_of_llama_cpps_own_graph(encoder):
    texts = ["typo", "The lock is released before `cache.write()`.", "a race on the file " * 45]
    theirs = quiet_llama().Llama(str(encoder_path()), embedding=True, pooling_type=0, verbose=False)
    with closing(theirs):
        for text, ours in zip(texts, encoder.encode(map(encoder.tokenize, texts)), strict=True):
            assert ours == pytest.approx(np.array(theirs.embed(text)), abs=0.02)


def test_a_quantised_copy_passes_for_the_encoder(tmp_path):
    llama = quiet_llama()
    settings = llama.llama_model_quantize_default_params()
    settings.ftype = llama.LLAMA_FTYPE_MOSTLY_Q8_0
    names = bytes(encoder_path()), bytes(tmp_path / "small.gguf")
    assert not llama.llama_model_quantize(*names, ctypes.byref(settings))
    with (
        closing(Encoder(tmp_path / "small.gguf")) as small,
        closing(Encoder(encoder_path())) as whole,
    ):
        rough, exact = (
            next(one.encode([one.tokenize("the file leaks")])) for one in (small, whole)
        )
    assert rough == pytest.approx(exact, abs=0.1)


@pytest.mark.parametrize(
    ("asked", "has_bfloat16", "vendor", "expected"),
    [
        ("", False, "AuthenticAMD", F32),
        ("", True, "AuthenticAMD", BF16),
        ("", True, "GenuineIntel", F32),
        ("", True, None, F32),
        ("F32 ", True, "AuthenticAMD", F32),
        ("bf16", False, "GenuineIntel", BF16),
    ],
)
def test_the_precision_suits_the_processor(
    monkeypatch, tmp_path, asked, has_bfloat16, vendor, expected
):
    if vendor:
        (tmp_path / "cpuinfo").write_text(f"processor\t: 0\nvendor_id\t: {vendor}\n")
    monkeypatch.setattr("rbtui.judge.models.bert.precision._CPU_INFO", tmp_path / "cpuinfo")
    monkeypatch.setenv("RBTUI_ENCODER_PRECISION", asked)
    monkeypatch.setattr(
        "rbtui.judge.models.bert.precision.built_with", lambda _feature: has_bfloat16
    )
    assert chosen_precision() == expected


def test_an_unknown_precision_is_refused_with_the_known_ones(monkeypatch):
    monkeypatch.setenv("RBTUI_ENCODER_PRECISION", "fp8")
    with pytest.raises(RbtuiError, match="'fp8'") as refusal:
        Encoder(encoder_path())
    assert "f32 or bf16" in refusal.value.remedy


def test_every_word_of_a_text_longer_than_a_window_is_encoded(encoder):
    reading = read_finding("The worker drops messages. " * (WINDOW // 5 + 1) + "It also deadlocks.")
    long, short = MeaningReader(encoder).read([reading, read_finding("It also deadlocks.")])
    assert len(long.vectors) == len(reading.words)
    assert np.argmax(long.vectors @ short.vectors[0]) == len(reading.words) - 1


def test_a_model_that_llama_cpp_rejects_gives_its_reason_quietly(tmp_path, capfd):
    files = tiny_bert()
    files["config.json"] = files["config.json"].replace(b'layers": 1', b'layers": 2')
    convert_weights(write_folder(tmp_path / "weights", files), tmp_path / "short.gguf")
    with pytest.raises(RbtuiError, match=r"llama\.cpp cannot run .*blk\.1"):
        Encoder(tmp_path / "short.gguf")
    assert capfd.readouterr() == ("", "")
