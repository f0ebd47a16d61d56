import pytest

from rbtui.judge.models.encoder import Encoder


@pytest.fixture
def encoded(monkeypatch):
    """Every window that llama.cpp is given."""
    windows, encode = [], Encoder.encode

    def record(encoder, new):
        windows.extend(new)
        return encode(encoder, new)

    monkeypatch.setattr(Encoder, "encode", record)
    return windows
