"""Records to and from bytes: JSON in a form that follows from their annotations, and a tail.

Only the annotations say which classes are built, so unlike a pickle the data can run nothing.
The tail holds what is faster to read without parsing: arrays, and tuples that recur.
"""

import json
import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, is_dataclass
from functools import cache, partial
from hashlib import blake2b
from types import NoneType, UnionType
from typing import (
    Any,
    Generic,
    Literal,
    NamedTuple,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np
from numpy.typing import NDArray

Value = TypeVar("Value")


class StoredAs(NamedTuple):
    """For a class that is stored in the shape of another."""

    kind: Any
    convert: Callable[[Any], Any]
    restore: Callable[[Any], Any]


class _Coder(NamedTuple):
    dump: Callable[[Any], Any]  # to what `json` can write
    load: Callable[[Any], Any]


def _same(value: Any) -> Any:
    return value


_PLAIN = _Coder(_same, _same)
_SCALARS = (str, int, float, bool, NoneType, Any)
_to_json = json.JSONEncoder(separators=(",", ":")).encode


class TypedJson(Generic[Value]):
    """For one thread at a time. `Any` in an annotation must stand for plain JSON."""

    def __init__(self, kind: type[Value], special: Mapping[Any, StoredAs] | None = None) -> None:
        self._special = special or {}
        self._written, self._read = bytearray(), memoryview(b"")  # the tail of the record at hand
        self._coder = self._coder_of(kind, share=True)

    def dumps(self, value: Value) -> bytes:
        self._written.clear()
        return _to_json(self._coder.dump(value)).encode() + b"\n" + self._written

    def loads(self, content: bytes) -> Value:
        end = content.index(b"\n")
        self._read = memoryview(content)[end + 1 :]
        value: Value = self._coder.load(json.loads(content[:end]))
        return value

    def _to_tail(self, data: bytes) -> tuple[int, int]:
        self._written += data
        return len(self._written) - len(data), len(self._written)

    def _dump_array(self, array: NDArray[Any]) -> list[Any]:
        return [array.dtype.str, array.shape, *self._to_tail(array.tobytes())]

    def _load_array(self, stored: list[Any]) -> NDArray[Any]:
        dtype, shape, start, end = stored
        return np.frombuffer(self._read[start:end], dtype).reshape(shape).copy()

    def _items(self, kind: Any, *, share: bool) -> _Coder:
        """Of a collection's items, all together."""
        stored_kind = self._special[kind].kind if kind in self._special else kind
        if not (share and _is_tuple(stored_kind) and _is_immutable(stored_kind)):
            dump, load = coder = self._coder_of(kind, share=share)
            if coder is _PLAIN:
                return _Coder(list, _same)
            return _Coder(lambda values: list(map(dump, values)), partial(map, load))
        return self._recurring(self._coder_of(kind, share=False))

    def _recurring(self, coder: _Coder) -> _Coder:
        """The items' hashes, and then their JSON, which is read only for one not yet seen."""
        seen: dict[int, Any] = {}

        @cache
        def line_and_hash(value: Any) -> tuple[bytes, bytes]:
            line = _to_json(coder.dump(value)).encode()
            return line, blake2b(line, digest_size=8).digest()

        def dump(values: Iterable[Any]) -> list[int]:
            items = list(map(line_and_hash, values))
            start, middle = self._to_tail(b"".join([hashed for _, hashed in items]))
            _, end = self._to_tail(zlib.compress(b"\n".join([line for line, _ in items]), 1))
            return [start, middle, end]

        def load(place: list[int]) -> list[Any]:
            start, middle, end = place
            hashes = self._read[start:middle].cast("q").tolist()
            try:
                return [seen[hashed] for hashed in hashes]
            except KeyError:
                lines = zlib.decompress(self._read[middle:end]).decode().split("\n")
            new = {h: line for h, line in zip(hashes, lines, strict=True) if h not in seen}
            values = json.loads(f"[{','.join(new.values())}]")
            seen.update(zip(new, map(coder.load, values), strict=True))
            return load(place)

        return _Coder(dump, load)

    def _coder_of(self, kind: Any, *, share: bool) -> _Coder:
        """With `share`, equal tuples in collections are built once, which is faster and smaller."""
        origin, arguments = get_origin(kind) or kind, get_args(kind)

        def part(kind: Any) -> _Coder:
            return self._coder_of(kind, share=share)

        if stored_as := self._special.get(kind):
            return _converted(stored_as, part(stored_as.kind))
        if _is_scalar(kind):
            return _PLAIN
        if origin is np.ndarray:
            return _Coder(self._dump_array, self._load_array)
        if origin in (Union, UnionType) and len(others := set(arguments) - {NoneType}) == 1:
            return _optional(part(others.pop()))
        if origin in (dict, Mapping):
            if arguments[0] is str and _is_scalar(arguments[1]):
                return _PLAIN
            return _mapping(*(self._items(argument, share=share) for argument in arguments))
        if origin in (list, set, frozenset) or (origin is tuple and arguments[-1] is ...):
            dump, load = self._items(arguments[0], share=share)
            return _Coder(dump, lambda stored: origin(load(stored)))
        if origin is tuple:
            return _record(_same, tuple, list(map(part, arguments)))
        if _is_tuple(kind):
            return _record(_same, kind._make, list(map(part, _hints(kind).values())))
        if isinstance(kind, type) and is_dataclass(kind):
            names = [field.name for field in fields(kind)]
            return _record(
                lambda record: [getattr(record, name) for name in names],
                lambda values: kind(*values),
                [part(_hints(kind)[name]) for name in names],
            )
        raise TypeError(f"{kind} has no form in JSON.")


@cache
def _hints(kind: type) -> dict[str, Any]:
    return get_type_hints(kind)


def _is_scalar(kind: Any) -> bool:
    if get_origin(kind) in (Union, UnionType):
        return all(map(_is_scalar, get_args(kind)))
    return kind in _SCALARS or get_origin(kind) is Literal


def _is_tuple(kind: Any) -> bool:
    return get_origin(kind) is tuple or hasattr(kind, "_fields")


def _is_immutable(kind: Any) -> bool:
    if kind is ... or _is_scalar(kind):
        return kind is not Any
    if get_origin(kind) in (tuple, Union, UnionType):
        return all(map(_is_immutable, get_args(kind)))
    return _is_tuple(kind) and all(map(_is_immutable, _hints(kind).values()))


def _converted(stored_as: StoredAs, coder: _Coder) -> _Coder:
    return _Coder(
        lambda value: coder.dump(stored_as.convert(value)),
        lambda stored: stored_as.restore(coder.load(stored)),
    )


def _optional(coder: _Coder) -> _Coder:
    return _Coder(
        lambda value: None if value is None else coder.dump(value),
        lambda stored: None if stored is None else coder.load(stored),
    )


def _mapping(keys: _Coder, values: _Coder) -> _Coder:
    return _Coder(
        lambda given: [keys.dump(given), values.dump(given.values())],
        lambda stored: dict(zip(keys.load(stored[0]), values.load(stored[1]), strict=True)),
    )


def _record(
    split: Callable[[Any], Iterable[Any]], make: Callable[[list[Any]], Any], coders: list[_Coder]
) -> _Coder:
    converted = [(place, coder.load) for place, coder in enumerate(coders) if coder is not _PLAIN]

    def load(stored: list[Any]) -> Any:
        for place, convert in converted:
            stored[place] = convert(stored[place])
        return make(stored)

    return _Coder(
        lambda record: [c.dump(value) for c, value in zip(coders, split(record), strict=True)], load
    )
