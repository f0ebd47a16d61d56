import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from rbtui.core.workspace_files import VECTOR_CACHE
from rbtui.judge.models.encoder import Encoder
from rbtui.judge.models.vector_cache import VectorCache
from tests.support.models import encoder_path, install_encoder
from tests.support.records import add_golden, add_pr, add_review, finding, golden

WINDOWS = [(2000 + n, 3000 + n, 4000) for n in range(12)]


@pytest.fixture(scope="module")
def encoder():
    with closing(Encoder(encoder_path(), workers=1)) as opened:
        yield opened


def read(encoder, folder, windows=WINDOWS[:2], **options):
    return np.array(list(VectorCache(encoder, folder, **options).encode(windows, keep=windows)))


def test_kept_vectors_equal_new_ones_to_the_last_digit(encoder, encoded, tmp_path):
    new = read(encoder, None)
    assert np.array_equal(read(encoder, tmp_path / "kept"), new)
    encoded.clear()
    assert np.array_equal(read(encoder, tmp_path / "kept"), new)
    assert not encoded
    assert (tmp_path / "kept").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("damage", ["empty", "cut short", "one bit", "exchanged"])
def test_a_damaged_file_is_encoded_again_and_mended(encoder, encoded, tmp_path, damage):
    new = read(encoder, tmp_path)
    one, other = tmp_path.glob("*.vectors")
    whole = one.read_bytes()
    damaged = {
        "empty": b"",
        "cut short": whole[: -2 * encoder.width],
        "one bit": whole[:-1] + bytes([whole[-1] ^ 1]),
        "exchanged": other.read_bytes(),
    }
    one.write_bytes(damaged[damage])
    encoded.clear()
    assert np.array_equal(read(encoder, tmp_path), new)
    assert len(encoded) == 1 and one.read_bytes() == whole


def test_a_folder_that_cannot_be_written_costs_only_time(encoder, tmp_path):
    (tmp_path / "taken").write_text("mine")
    assert np.array_equal(read(encoder, tmp_path / "taken"), read(encoder, None))
    assert (tmp_path / "taken").read_text() == "mine"


def test_another_file_or_precision_has_vectors_of_its_own(encoded, tmp_path, monkeypatch):
    changed = tmp_path / "changed.gguf"
    changed.write_bytes(encoder_path().read_bytes() + bytes(32))
    for path, precision in (encoder_path(), "f32"), (encoder_path(), "bf16"), (changed, "bf16"):
        monkeypatch.setenv("RBTUI_ENCODER_PRECISION", precision)
        encoded.clear()
        with closing(Encoder(path, workers=1)) as other:
            read(other, tmp_path / "kept")
        assert encoded == WINDOWS[:2]


def test_the_least_recently_used_go_first_and_other_files_stay(encoder, encoded, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for window in WINDOWS:
        read(encoder, tmp_path, [WINDOWS[0], window], max_bytes=20_000)
        assert sum(path.stat().st_size for path in tmp_path.glob("*.vectors")) <= 20_000
    assert encoded == WINDOWS
    assert (tmp_path / "notes.txt").exists()


def test_writers_that_share_a_small_folder_get_the_same_vectors(encoder, tmp_path):
    new = read(encoder, None, WINDOWS)
    with ThreadPoolExecutor(3) as pool:
        runs = [pool.submit(read, encoder, tmp_path, WINDOWS, max_bytes=20_000) for _ in range(6)]
    assert all(np.array_equal(run.result(), new) for run in runs)


def test_a_new_agent_has_only_its_own_texts_encoded(workspace, rbtui, encoded, tmp_path):
    install_encoder(workspace)
    pr = add_pr(workspace)
    add_golden(workspace, pr, golden("The socket leaks on a timeout"), golden("The lock is lost"))
    add_review(workspace, pr, "first", finding("A timeout leaves the socket open"))
    subprocess.run([sys.executable, "-m", "rbtui", "judge"], check=True, capture_output=True)
    kept = sorted((workspace.home / VECTOR_CACHE).iterdir())

    def answers(agent):
        add_review(workspace, pr, agent, finding("Nothing closes the connection"))
        encoded.clear()
        rbtui("judge")
        judges = workspace.store.judges
        (found,) = judges.comparisons(judges.current("fast"), pr.key, agent).values()
        return found, len(encoded)

    warm, count = answers("second")
    assert count == 1
    assert sorted((workspace.home / VECTOR_CACHE).iterdir()) == kept

    rbtui("pack", "create", tmp_path / "all.rbpack", "--no-code")
    with zipfile.ZipFile(tmp_path / "all.rbpack") as pack:
        assert not [name for name in pack.namelist() if "vector" in name]

    shutil.rmtree(workspace.home / VECTOR_CACHE)
    assert answers("third") == (warm, 4)  # and the two golden findings, and the probe
