import resource
import tempfile
from contextlib import closing

import gguf
import numpy as np
import pytest

from rbtui.core.errors import RbtuiError
from rbtui.judge.convert import convert_weights
from rbtui.judge.encoder import WINDOW, Encoder, _in_single_precision
from rbtui.judge.gguf_file import inspect_gguf
from rbtui.judge.meaning import MeaningReader
from rbtui.judge.terms import read_finding
from tests.support.hub import tiny_bert, write_folder
from tests.support.models import encoder_path


@pytest.fixture(scope="module")
def encoder():
    with closing(Encoder(encoder_path(), workers=2)) as opened:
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


def test_vectors_do_not_depend_on_other_texts_or_cores(encoder):
    texts = [encoder.tokenize(text) for text in ("a race " * 40, "the file leaks", "typo")]
    with closing(Encoder(encoder_path(), workers=1)) as single:
        (alone,) = single.encode(texts[1:2])
    assert np.array_equal(list(encoder.encode(texts))[1], alone)


@pytest.mark.parametrize("trouble", ["no folder", "no room"])
def test_without_a_temporary_copy_the_vectors_are_the_same(encoder, tmp_path, monkeypatch, trouble):
    folder, path = tmp_path / "temporary", encoder_path()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    if trouble == "no room":
        folder.mkdir()
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000_000, limits[1]))
    try:
        slower = Encoder(path, workers=1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    tokens = [encoder.tokenize("the file leaks")]
    with closing(slower):
        ours, theirs = next(slower.encode(tokens)), next(encoder.encode(tokens))
    assert ours == pytest.approx(theirs, abs=0.01)
    assert not list(folder.glob("*"))


def test_the_temporary_copy_is_in_single_precision_and_goes_afterwards():
    with _in_single_precision(encoder_path()) as copy:
        assert inspect_gguf(copy).metadata["general.file_type"] == gguf.LlamaFileType.ALL_F32
    assert not copy.parent.exists()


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
