"""Writing a file whole or not at all."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..errors import FormatError

StrPath = str | os.PathLike[str]


def write_atomically(path: StrPath, pieces: Iterable[bytes]) -> None:
    """After a failure or an interrupt, `path` is as it was and nothing else is left behind."""
    target = Path(os.path.realpath(path))  # a link keeps pointing at the file
    draft = target.parent / f".gaitrig-{os.urandom(6).hex()}.tmp"
    try:
        check_writable(path)
        with draft.open("xb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        with suppress(OSError):
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise _unwritable(path, error) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def check_writable(path: StrPath) -> None:
    """Refuse, before any long work, a path that plainly cannot be written."""
    target, source = Path(os.path.realpath(path)), os.fspath(path)
    try:
        if not target.parent.is_dir():
            raise FormatError("its folder does not exist", "Create the folder or choose another", source=source)
        if target.exists() and not target.is_file():
            kind = "a folder" if target.is_dir() else "not an ordinary file"
            raise FormatError(f"this is {kind}", "Give the name of a file", source=source)
        if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
            raise FormatError("the file or its folder is read-only", "Choose another place", source=source)
    except OSError as error:
        raise _unwritable(path, error) from None


def _unwritable(path: StrPath, error: OSError) -> FormatError:
    cause = f"the file cannot be written ({error.strerror or error})"
    return FormatError(cause, "Choose a folder that you may write to and that has room", source=os.fspath(path))
