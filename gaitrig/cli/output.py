"""What commands print, and where they may write."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from ..core.errors import GaitRigError
from ..core.formats.files import check_writable


def say(*lines: str) -> None:
    _print(sys.stdout, lines)


def complain(message: str) -> None:
    _print(sys.stderr, (f"gaitrig: {message}",))


def _print(stream: TextIO, lines: tuple[str, ...]) -> None:
    """Names come from users' files: they must neither steer the terminal nor fail to encode."""
    text = "\n".join("".join(char if char.isprintable() else ascii(char)[1:-1] for char in line) for line in lines)
    encoding = stream.encoding or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())


def check_outputs(source: str, *outputs: str) -> None:
    """Refuse outputs that cannot be written, or that would replace the input or each other."""
    for index, output in enumerate(outputs):
        check_writable(output)
        if _is_same_file(output, source):
            raise GaitRigError("the output would replace the input", "Give it another name", source=output)
        if any(_is_same_file(output, other) for other in outputs[:index]):
            raise GaitRigError("two outputs have this name", "Give each its own", source=output)


def _is_same_file(a: str, b: str) -> bool:
    with suppress(OSError):
        return Path(a).samefile(b)
    return os.path.realpath(a) == os.path.realpath(b)
