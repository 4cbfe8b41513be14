"""Reads a pickle as data. Nothing that it names is imported or called: a short list of names have stand-ins here.

Python's own unpickler is not used even with stand-ins, since it sets aside whatever memory a file asks for.
"""

from __future__ import annotations

import codecs
import re
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import FormatError
from ...maths.rotations import Array
from ..reading import SPLIT
from .limits import MAX_OPCODES, check_size, checked_count, damaged, plain_type

_NUMBERS = {b"K": "<B", b"M": "<H", b"J": "<i", b"G": ">d"}
_TEXTS = {b"\x8c": "<B", b"X": "<I", b"\x8d": "<Q", b"U": "<B", b"T": "<I"}
_BYTES = {b"C": "<B", b"B": "<I", b"\x8e": "<Q", b"\x96": "<Q"}
_CONSTANTS = {b"N": None, b"\x88": True, b"\x89": False, b")": ()}
_TUPLES = {b"\x85": 1, b"\x86": 2, b"\x87": 3}
_PUTS, _GETS = {b"q": "<B", b"r": "<I"}, {b"h": "<B", b"j": "<I"}
_SPELT: dict[bytes, Callable[[bytes], Any]] = {  # protocol 0, the default of Python 2, has a line for each value
    b"I": int,
    b"L": lambda line: int(line.rstrip(b"L")),
    b"F": float,
    b"S": lambda line: codecs.decode(line[1:-1], "unicode_escape"),
    b"V": lambda line: codecs.decode(line, "raw_unicode_escape"),
}
_LINE = re.compile(rb"[^\n]*\n")
_STORAGES = {
    **{"Half": "f2", "Float": "f4", "Double": "f8", "Bool": "b1", "Byte": "u1"},
    **{"Char": "i1", "Short": "i2", "Int": "i4", "Long": "i8"},
}
_MODULES = {"numpy._core.multiarray": "numpy.core.multiarray", "numpy._core.numeric": "numpy.core.numeric"}
_OLD_TORCH = 0x1950A86A20F9469CFC6C
_LONGEST_LINE, _MOST_NESTED = 256, 2
Storages = Callable[[str, np.dtype, int], Array]  # a tensor's numbers, by their key, type and count


@dataclass(frozen=True)
class _Name:
    text: str


@dataclass(eq=False)
class _Unbuilt:
    """An array or a type, which a pickle makes first and describes later. The memo may already hold it."""

    kind: str
    value: Any = None


def unpickled(data: bytes | memoryview, storages: Storages | None = None) -> Any:
    """Dicts, lists, tuples, numbers, text and arrays. Tensors become arrays, and sets and arrays of objects lists."""
    try:
        return _Machine(memoryview(data), storages).whole()
    except (IndexError, KeyError, TypeError, ValueError, AttributeError, OverflowError, BufferError):
        raise damaged("its pickle makes no sense") from None


class _Machine:
    def __init__(self, data: memoryview, storages: Storages | None, outer: _Machine | None = None) -> None:
        self._data, self._at, self._storages = data, 0, storages
        self._top: _Machine = outer._top if outer else self
        self._depth: int = outer._depth + 1 if outer else 0
        self._opcodes = self._made_bytes = 0

    def whole(self) -> Any:
        first = self._load()
        return self._old_torch() if type(first) is int and first == _OLD_TORCH else first

    def _old_torch(self) -> Any:
        """Pickles in a row, and then the tensors' bytes. A tensor inside a plain pickle is such a file too."""
        made: dict[str, Array] = {}

        def storage(key: str, kind: np.dtype, count: int) -> Array:
            if key not in made:
                self._spend(count * kind.itemsize, at_most=len(self._data))
                made[key] = np.zeros(count, kind)
            return made[key]

        self._storages = storage
        _, _, content, keys = (self._load() for _ in range(4))
        for key in keys:
            own = made[_key(key)]
            own[:] = np.frombuffer(self._take(self._number("<Q") * own.itemsize), own.dtype)
        return content

    def _spend(self, size_bytes: int, at_most: int) -> None:
        self._top._made_bytes += size_bytes
        check_size(self._top._made_bytes, "its pickle")
        if size_bytes > at_most:
            raise damaged("its pickle claims more bytes than there are")

    def _take(self, count: int) -> memoryview:
        if count > len(self._data) - self._at:
            raise damaged("its pickle claims more bytes than there are")
        self._at += count
        return self._data[self._at - count : self._at]

    def _number(self, form: str) -> Any:
        return struct.unpack(form, self._take(struct.calcsize(form)))[0]

    def _line(self) -> bytes:
        if not (line := _LINE.match(self._data, self._at)):
            raise damaged("its pickle ends within a line")
        return bytes(self._take(line.end() - self._at)[:-1])

    def _named(self) -> _Name:
        return _stand_in(*(str(self._line(), "utf-8", "replace") for _ in range(2)))

    def _load(self) -> Any:
        stack: list[Any] = []
        below: list[list[Any]] = []
        memo: dict[int, Any] = {}
        while (code := bytes(self._take(1))) != b".":
            self._top._opcodes += 1
            if self._top._opcodes > MAX_OPCODES:
                raise FormatError(f"its pickle is over the limit of {MAX_OPCODES:,} steps", SPLIT)
            if code == b"\x94" or code in _PUTS:
                memo[self._number(_PUTS[code]) if code in _PUTS else len(memo)] = stack[-1]
            elif code in _GETS:
                stack.append(memo[self._number(_GETS[code])])
            elif code == b"p":
                memo[int(self._line())] = stack[-1]
            elif code == b"g":
                stack.append(memo[int(self._line())])
            elif code == b"(":
                below.append(stack)
                stack = []
            elif code in b"tldeu\x90\x911":
                items, stack = stack, below.pop()
                _close(code, stack, [_built(item) for item in items])
            elif code == b"i":
                self._named()
                raise damaged("its pickle makes no sense")
            else:
                self._step(code, stack)
        return _built(stack.pop())

    def _step(self, code: bytes, stack: list[Any]) -> None:
        def popped(count: int) -> list[Any]:
            return [_built(stack.pop()) for _ in range(count)][::-1]

        if code in _NUMBERS:
            stack.append(self._number(_NUMBERS[code]))
        elif code in _TEXTS:  # those of Python 2 may be an array's bytes
            text = self._take(self._number(_TEXTS[code]))
            stack.append(str(text, "latin-1" if code in b"UT" else "utf-8", "replace"))
        elif code in _BYTES:
            stack.append(self._take(self._number(_BYTES[code])))
        elif code in _SPELT:
            stack.append(_SPELT[code](self._line()))
        elif code in _CONSTANTS:
            stack.append(_CONSTANTS[code])
        elif code in _TUPLES:
            stack.append(tuple(popped(_TUPLES[code])))
        elif code in b"}]\x8f":
            stack.append({} if code == b"}" else [])
        elif code in b"as":
            items = popped(1 if code == b"a" else 2)
            _close(b"e" if code == b"a" else b"u", stack, items)
        elif code == b"\x8a":
            stack.append(int.from_bytes(self._take(self._number("<B")), "little", signed=True))
        elif code in b"c\x93":
            stack.append(self._named() if code == b"c" else _stand_in(*popped(2)))
        elif code in b"R\x81":
            stack.append(self._made(*popped(2)))
        elif code == b"b":
            state = _built(stack.pop())
            self._build(stack[-1], state)
        elif code == b"Q":
            stack.append(self._storage(*stack.pop()[1:5]))
        elif code == b"0":
            stack.pop()
        elif code in b"\x80\x95":  # the protocol, and the length of a frame
            self._take(1 if code == b"\x80" else 8)
        else:
            cause = f"its pickle has a step ({code[0]:#04x}) that plain data does not need"
            raise FormatError(cause, "Save the arrays with numpy.savez")

    def _storage(self, name: _Name, key: Any, _device: Any, count: Any) -> Array:
        kind = np.dtype("<" + _STORAGES[name.text.removeprefix("torch.").removesuffix("Storage")])
        if self._storages is None:
            raise damaged("its tensors are missing")
        return self._storages(str(_key(key)), kind, checked_count((count,), kind.itemsize))

    def _made(self, name: _Name, given: tuple[Any, ...]) -> Any:
        match name.text:
            case "collections.OrderedDict" | "collections.defaultdict" | "builtins.dict":
                return {}
            case "builtins.list" | "builtins.set":
                return given[0] if given else []
            case "builtins.bytes":
                return memoryview(b"")
            case "_codecs.encode":  # how protocol 2 spells bytes
                return self._bytes(given[0])
            case "numpy.dtype":
                return _Unbuilt("type", plain_type(given[0]))
            case "numpy.core.multiarray._reconstruct":
                return _Unbuilt("array")
            case "joblib.numpy_pickle.NumpyArrayWrapper":
                return _Unbuilt("joblib")
            case "numpy.core.multiarray.scalar":
                return self._array(given[1], given[0], (), False)[()]
            case "numpy.core.numeric._frombuffer":
                return self._array(given[0], given[1], given[2], given[3] == "F")
            case "torch._utils._rebuild_tensor_v2":
                return _tensor(*given[:4])
            case "torch._utils._rebuild_parameter":
                return given[0]
            case "torch.storage._load_from_bytes":
                return self._inner(self._bytes(given[0])).whole()
        raise damaged(f"its pickle calls {name.text}")

    def _inner(self, data: memoryview) -> _Machine:
        if self._depth >= _MOST_NESTED:
            raise damaged("its pickles lie too deep in each other")
        return _Machine(data, None, self)

    def _bytes(self, value: Any) -> memoryview:
        if isinstance(value, str):
            self._spend(len(value), at_most=len(self._data))
            return memoryview(value.encode("latin-1"))
        return memoryview(value)

    def _build(self, made: Any, state: Any) -> None:
        if isinstance(made, dict):  # an OrderedDict's attributes
            return
        if made.kind == "type":
            made.value = made.value.newbyteorder(">") if state[1] == ">" else made.value
        elif made.kind == "array":
            shape, kind, is_fortran, data = state[-4:]
            made.value = self._array(data, kind, shape, type(is_fortran) in (bool, int) and is_fortran == 1)
        elif made.kind == "joblib":
            made.value = self._joblib_array(state)
        else:
            raise damaged("its pickle makes no sense")

    def _joblib_array(self, state: dict[str, Any]) -> Any:
        """Its bytes lie between the opcodes."""
        kind, shape = state["dtype"], state["shape"]
        if kind.hasobject:
            inner = self._inner(self._data[self._at :])
            value = inner.whole()
            self._at += inner._at
            return value
        if state.get("numpy_array_alignment_bytes"):
            self._take(self._number("<B"))
        data = self._take(checked_count(shape, kind.itemsize) * kind.itemsize)
        return self._array(data, kind, shape, state["order"] == "F")

    def _array(self, data: Any, kind: np.dtype, shape: Any, is_fortran: bool) -> Any:
        checked_count(shape, kind.itemsize)
        if kind.hasobject:
            return data if shape else data[0]
        return np.frombuffer(self._bytes(data), kind).reshape(shape, order="F" if is_fortran else "C")


ALLOWED = frozenset(
    (
        *("collections.OrderedDict", "collections.defaultdict", "_codecs.encode"),
        *("builtins.dict", "builtins.list", "builtins.set", "builtins.bytes"),
        *("numpy.dtype", "numpy.ndarray", "numpy.core.numeric._frombuffer"),
        *("numpy.core.multiarray._reconstruct", "numpy.core.multiarray.scalar"),
        *("joblib.numpy_pickle.NumpyArrayWrapper", "torch.storage._load_from_bytes"),
        *("torch._utils._rebuild_tensor_v2", "torch._utils._rebuild_parameter"),
        *(f"torch.{name}Storage" for name in _STORAGES),
    )
)


def _stand_in(module: Any, name: Any) -> _Name:
    if not isinstance(module, str) or not isinstance(name, str):
        raise damaged("its pickle makes no sense")
    text = f"{'builtins' if module == '__builtin__' else _MODULES.get(module, module[:100])}.{name[:100]}"
    if text not in ALLOWED:
        cause = f"its pickle names {text}, which is not plain data, so it is refused and nothing of it is run"
        raise FormatError(cause, "If you trust the file, save only its arrays with numpy.savez")
    return _Name(text)


def _built(value: Any) -> Any:
    return value.value if isinstance(value, _Unbuilt) else value


def _key(value: Any) -> Any:
    """Hashing deeply nested tuples would overflow the stack, and no producer has such keys."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, memoryview):
        return str(value[:_LONGEST_LINE], "latin-1")
    return value if isinstance(value, str | int | float | None) else object()


def _close(code: bytes, stack: list[Any], items: list[Any]) -> None:
    """Do with the items since a mark what the opcode says."""
    if code in b"ld":
        stack.append([] if code == b"l" else {})
        code = b"e" if code == b"l" else b"u"
    if code in b"t\x91":
        stack.append(tuple(items))
    elif code == b"u":
        dict.update(stack[-1], zip(map(_key, items[::2]), items[1::2], strict=True))
    elif code != b"1":
        list.extend(stack[-1], items)


def _tensor(storage: Any, offset: Any, shape: Any, strides: Any) -> Array:
    if not checked_count(shape, storage.itemsize):
        return np.zeros(shape, storage.dtype)
    if not all(type(number) is int and number >= 0 for number in (offset, *strides)):
        raise damaged("a tensor has no valid strides")
    steps = [stride * storage.itemsize for stride in strides]
    if offset + sum((count - 1) * stride for count, stride in zip(shape, strides, strict=True)) >= storage.size:
        raise damaged("a tensor reaches beyond its numbers")
    return np.ndarray(shape, storage.dtype, storage, offset * storage.itemsize, steps)
