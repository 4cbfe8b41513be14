"""How much a file of arrays may claim. Each claim is checked before memory is set aside for it."""

from __future__ import annotations

import math
import re
from typing import Any

import numpy as np

from ...errors import FormatError
from ..reading import SPLIT

MAX_FILE_MB = 2048
MAX_UNPACKED_MB = 512  # of all that is unpacked from one file, and of any one array
MAX_MEMBERS = 50_000
MAX_OPCODES = 5_000_000
SAVE_AGAIN = "Copy or save it again"
_MAX_AXES = 8
_PLAIN_TYPE = re.compile(r"[<>|=]?(b1|[iu][1248]|f[248]|[SU]\d{1,6}|O[48]?)")


def damaged(what: str) -> FormatError:
    return FormatError(f"the file is damaged or cut off: {what}", SAVE_AGAIN)


def check_size(size_bytes: int, what: str) -> None:
    if size_bytes > MAX_UNPACKED_MB << 20:
        raise FormatError(f"{what} claims more than the limit of {MAX_UNPACKED_MB} MB", SPLIT)


def checked_count(shape: Any, item_bytes: int) -> int:
    """The number of items in an array of this shape."""
    if not isinstance(shape, tuple) or len(shape) > _MAX_AXES or not all(type(n) is int and n >= 0 for n in shape):
        raise damaged("an array has no valid shape")
    check_size(math.prod(max(n, 1) for n in shape) * max(item_bytes, 1), "an array")
    return math.prod(shape)


def plain_type(code: Any) -> np.dtype:
    if not isinstance(code, str) or not _PLAIN_TYPE.fullmatch(code):
        raise FormatError("an array holds neither plain numbers nor text", "Save it as an array of floats")
    return np.dtype("O" if "O" in code else code)
