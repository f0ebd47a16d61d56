from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import pytest
from numpy.typing import NDArray

from rbtui.formats.common.typed_json import TypedJson


class Place(NamedTuple):
    file: str
    line: int | None


@dataclass(frozen=True)
class Record:
    kind: Literal["a", "b"]
    ratio: float
    places: dict[Place, tuple[int, bool]]
    routes: list[tuple[Place, ...]]
    names: frozenset[str]
    first: Place | None
    details: dict[str, Any]
    by_number: dict[int, str]


def through_json(kind, value):
    return TypedJson(kind).loads(TypedJson(kind).dumps(value))


@pytest.mark.parametrize("first", [None, Place("é\udc80", None)])
def test_a_record_comes_back_with_its_types(first):
    here = Place("a.py", 1)
    parts = {here: (1, True)}, [(here,), ()], frozenset("x"), first, {"k": [None]}, {1: "one"}
    record = Record("a", float("inf"), *parts)
    assert repr(through_json(Record, record)) == repr(record)


@pytest.mark.parametrize(
    "array", [np.zeros((0, 3), bool), np.arange(6.0).reshape(2, 3).T, np.array(["id", "é"])]
)
def test_an_array_comes_back_whole(array):
    _, back = through_json(list[NDArray[Any]], [np.array([10], np.uint8), array])
    assert back.dtype == array.dtype and np.array_equal(back, array) and back.flags.writeable


def test_data_cannot_ask_for_objects():
    with pytest.raises(ValueError, match="OBJECT"):
        TypedJson(NDArray[Any]).loads(b'["|O",[1],0,8]\n' + bytes(8))


def test_a_type_with_no_form_is_refused_at_once():
    with pytest.raises(TypeError, match="no form"):
        TypedJson(list[bytes])
