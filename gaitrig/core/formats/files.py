"""Writing a file, or several, whole or not at all, and never under the suffix of another format."""

from __future__ import annotations

import filecmp
import os
import re
import shutil
import sys
import time
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from ..errors import FormatError

StrPath = str | os.PathLike[str]
_held: ContextVar[dict[Path, StrPath] | None] = ContextVar("held", default=None)  # by its draft, each file's name
BVH, GAIT, JSON, CSV, HTML = ".bvh", ".gait", ".json", ".csv", ".html"
SCENES = (".fbx", ".glb", ".gltf", ".vrm", ".dae", ".blend", ".usd", ".usda", ".usdc", ".usdz", ".abc", ".x3d")
OTHER_MOTION = (
    *(".htr", ".csm", ".bip", ".bvhx", ".mvn", ".mvnx", ".tak", ".qtm", ".mot", ".sto"),
    *(".anim", ".vmd", ".vrma", ".smd", ".ma", ".mb", ".max", ".c4d"),
)
ARCHIVES = (".zip", ".gz", ".xz", ".bz2", ".zst", ".7z", ".rar", ".tar", ".tgz")
_KNOWN = frozenset(
    (
        *(JSON, CSV, HTML, *SCENES, *OTHER_MOTION, *ARCHIVES),
        *(".tsv", ".xls", ".xlsx", ".ods", ".xml", ".toml", ".pdf", ".doc", ".docx", ".mat", ".py"),
        *(".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".mp4", ".mov", ".avi", ".mkv", ".webm"),
        *(".obj", ".stl", ".ply", ".osim", ".blend1", ".yaml", ".yml", ".jsonl", ".h5", ".bmp", ".tif", ".tiff"),
    )
)
_SPELLINGS = {".htm": HTML}
_NOT_ON_WINDOWS = re.compile(r'[<>:"|?*\x00-\x1f]|^(con|prn|aux|nul|(com|lpt)[1-9]) *(\.|$)', re.IGNORECASE)
_LONG_PATH = 200  # with a draft's name it may pass Windows' limit of 260 characters
_PAUSES_S = (0.02, 0.1, 0.3, 0.6)


def write_atomically(path: StrPath, pieces: Iterable[bytes]) -> None:
    """After a failure or an interrupt, `path` is as it was and nothing else is left behind."""
    if (held := _held.get()) is None:
        with together():
            return write_atomically(path, pieces)
    check_writable(path)
    target = _real(path)
    draft = _beside(target)
    held[draft] = path
    with _writing(path), draft.open("xb") as file:
        file.writelines(pieces)
        file.flush()
        os.fsync(file.fileno())
    with suppress(OSError):
        shutil.copymode(target, draft)
    return None


@contextmanager
def together() -> Iterator[None]:
    """The files that are written inside appear at its end: all of them, or after a failure none."""
    held: dict[Path, StrPath] = {}
    try:
        with _holding(held):
            yield
        _put_in_place(list(held.items()))
    finally:
        for draft in held:
            _discard(draft)


@contextmanager
def one_by_one() -> Iterator[None]:
    """Inside `together`, for files that are to stay whatever follows."""
    with _holding(None):
        yield


def would_change(path: StrPath) -> bool:
    """Inside `together`: whether what has been written for `path` differs from a file that is there."""
    drafts = [draft for draft, name in (_held.get() or {}).items() if name == path]
    with _writing(path):
        return Path(path).exists() and not all(filecmp.cmp(draft, path, shallow=False) for draft in drafts)


def check_writable(path: StrPath) -> None:
    """Refuse, before any long work, a path that plainly cannot be written."""
    if not (source := os.fspath(path)):
        raise FormatError("no file is named", "Give the name of the file to write")
    if sys.platform == "win32" and _NOT_ON_WINDOWS.search(Path(source).name):
        remedy = 'Choose one with none of < > : " | ? *, and not that of a device such as CON or AUX'
        raise FormatError("Windows does not allow this name", remedy, source=source)
    with _writing(path):
        target = _real(path)
        if not target.parent.is_dir():
            raise FormatError("its folder does not exist", "Create the folder or choose another", source=source)
        if target.is_dir() or source[-1] in (os.sep, os.altsep):
            raise FormatError("this is a folder", "Give the name of a file", source=source)
        if target.exists() and not target.is_file():
            raise FormatError("this is not an ordinary file", "Give the name of a file", source=source)
        if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
            raise FormatError("the file or its folder is read-only", "Choose another place", source=source)


def identity(path: StrPath) -> tuple[int, int] | str:
    """Equal for all names of one file, whether or not it exists yet."""
    with suppress(OSError):
        if (status := _real(path).stat()).st_ino:
            return status.st_dev, status.st_ino
    return place(path)


def place(path: StrPath) -> str:
    """Equal for all spellings of one path. The usual disks of Windows and macOS ignore case."""
    name = str(_real(path))
    if sys.platform == "darwin":
        name = unicodedata.normalize("NFD", name)
    return name.lower() if sys.platform in ("win32", "darwin") else name


def move(draft: Path, path: StrPath) -> None:
    """Over any file that is there. On Windows, virus scanners and indexers hold a new file open for a moment."""
    with _writing(path):
        for pause_s in _PAUSES_S * (sys.platform == "win32"):
            with suppress(PermissionError):
                draft.replace(_real(path))
                return
            time.sleep(pause_s)
        draft.replace(_real(path))


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Copy from it, and never move: on Windows a moved file would stay its owner's alone."""
    import tempfile  # takes 10 ms, which most commands need not wait for

    with tempfile.TemporaryDirectory(prefix="gaitrig-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def _put_in_place(drafts: Sequence[tuple[Path, StrPath]]) -> None:
    """Renaming can fail too, as on Windows while another program has the file open."""
    with ExitStack() as tidy, ExitStack() as undo:
        for number, (draft, path) in enumerate(drafts, 1):
            with _writing(path):
                target = _real(path)
                if not target.exists():
                    undo.callback(_discard, target)
                elif number < len(drafts):
                    tidy.callback(_discard, old := _beside(target))
                    try:
                        old.hardlink_to(target)
                    except OSError:  # a disk with no links
                        shutil.copy2(target, old)
                    undo.callback(_put_back, old, target)
            move(draft, path)
        undo.pop_all()


def _put_back(old: Path, target: Path) -> None:
    with suppress(OSError):  # then it could not be replaced either
        old.replace(target)


def _discard(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _real(path: StrPath) -> Path:
    name = os.path.realpath(path)  # a link keeps pointing at the file
    return Path(_unlimited(name) if sys.platform == "win32" else name)


def _unlimited(name: str) -> str:
    """A full path as Windows takes it at any length."""
    if len(name) < _LONG_PATH or not re.match(r"[A-Za-z]:|\\\\[^?.]", name):
        return name
    return "\\\\?\\" + (f"UNC{name[1:]}" if name.startswith("\\") else name)


def _beside(target: Path) -> Path:
    return target.parent / f".gaitrig-{os.urandom(6).hex()}.tmp"


@contextmanager
def _holding(held: dict[Path, StrPath] | None) -> Iterator[None]:
    token = _held.set(held)
    try:
        yield
    finally:
        _held.reset(token)


@contextmanager
def _writing(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"the file cannot be written ({error.strerror or error})"
        remedy = "Choose a folder that you may write to and that has room"
        if sys.platform == "win32" and isinstance(error, PermissionError):
            remedy = "Close it in any program that has it open, or choose a folder that you may write to"
        raise FormatError(cause, remedy, source=os.fspath(path)) from None


def check_suffix(path: StrPath, own: str) -> None:
    """Refuse a name that promises another format than `own`. One that promises none, such as `.txt`, will do."""
    from .table import FORMATS  # whose writers import this module

    others = _KNOWN.union(*(one.suffixes for one in FORMATS)) - {own}
    for name in (path, os.path.realpath(path)):
        suffix = Path(os.fspath(name).rstrip(". ")).suffix.lower()  # Windows drops those
        if _SPELLINGS.get(suffix, suffix) not in others:
            continue
        cause, remedy = f"{suffix} is the suffix of another format than is written here", f"End it with {own}"
        if os.path.lexists(name):  # as when `--json *.bvh` swallows the first input
            cause = "an output of another format would replace this file"
            remedy = f"Give the output its own name, right after its flag. {remedy}"
        if (own, suffix) == (BVH, GAIT):
            remedy += "; 'gaitrig pack' then makes a packed file"
        elif own == BVH and suffix in SCENES:
            remedy += ", or put it onto a character with 'gaitrig fix --onto HERO.glb'"
        raise FormatError(cause, remedy, source=os.fspath(path))
