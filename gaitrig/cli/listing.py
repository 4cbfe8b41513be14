"""Which files of a folder are to be fixed, and whether their outputs can do no harm."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..core.errors import GaitRigError, NoMotionError
from ..core.formats.files import ARCHIVES, BVH, OTHER_MOTION, SCENES, identity, place
from ..core.formats.table import by_content, by_suffix, count_takes, takes_among
from .ledger import Ledger

_JUNCTION = 0xA0000003
_REMEDIES = {
    **dict.fromkeys(SCENES, ("only Blender opens this format", "Use Fix Feet there, or export it as BVH")),
    **dict.fromkeys((".fbx", ".blend"), ("only Blender opens this format", "Give it to the command on its own")),
    **dict.fromkeys(OTHER_MOTION, ("GaitRig does not read this format", "If it holds a take, convert it to BVH")),
    **dict.fromkeys(ARCHIVES, ("it is an archive", "If it holds takes, unpack it")),
}


@dataclass(frozen=True)
class Listed:
    """A take, and the name of its result."""

    file: str
    output: str
    number: int = 0  # from 1, if the file holds several

    @property
    def name(self) -> str:
        return f"{self.file}, take {self.number}" if self.number else self.file


@dataclass
class Listing:
    """Names are relative, with `/`."""

    takes: list[Listed] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # other motion, each with why and what to do
    unlisted: dict[str, str] = field(default_factory=dict)  # folders, likewise


def list_takes(folder: Path, output: Path | None = None, *, one_a_file: bool = False) -> Listing:
    """The takes at any depth, and what else may hold motion. `output` and hidden folders are left out."""
    found, results = Listing(), set[Path]()

    def note(error: OSError) -> None:
        cause = f"the folder cannot be listed ({error.strerror})"
        message = GaitRigError(cause, "Check who may read it", source=error.filename)
        found.unlisted[Path(error.filename).relative_to(folder).as_posix()] = str(message)

    def skip(path: Path, cause: str, remedy: str) -> None:
        message = GaitRigError(f"left out, since {cause}", remedy, source=str(path))
        found.skipped[path.relative_to(folder).as_posix()] = str(message)

    def is_input(path: Path) -> bool:
        if path.name.startswith(".") or (output is not None and identity(path) == identity(output)):
            return False
        if _is_link(path):
            skip(path, "it is a link to a folder", "Run the command on the link itself")
            return False
        try:
            recorded = Ledger(path).entries
        except GaitRigError as error:
            skip(path, error.cause, "To fix what it holds, run the command on this folder")
            return False
        if recorded:  # whatever else lies there is a capture
            skip(path, "an earlier run wrote its results here", "To fix those again, run the command on this folder")
            results.update(path / name for name in recorded)
        return True

    for parent, folders, files in os.walk(folder, onerror=note):
        folders[:] = [name for name in folders if is_input(Path(parent, name))]
        # macOS keeps a file's attributes in `._NAME`.
        paths = [path for name in files if (path := Path(parent, name)) not in results and not name.startswith("._")]
        present = {path.name.lower() for path in paths}
        counts = {}
        for path in takes_among(paths):
            try:
                if why := _why_not(path, present):
                    skip(path, *why)
                elif kind := by_suffix(path):
                    counts[path] = count_takes(path) if kind.samples or kind.count else 1
            except NoMotionError:
                continue
            except GaitRigError as error:
                skip(path, error.cause, error.remedy)
        wanted = Counter(output_name(path.name).lower() for path in counts)
        for path, count in counts.items():
            name, kind = path.relative_to(folder).as_posix(), by_suffix(path)
            own = (
                name + BVH
                if kind and (kind.samples or kind.count) and wanted[output_name(path.name).lower()] > 1
                else output_name(name)
            )
            numbers = range(1, count + 1) if count > 1 and not one_a_file else [0]
            found.takes += [Listed(name, numbered(own, number), number) for number in numbers]
    found.takes.sort(key=lambda one: (one.file, one.number))
    return found


def _is_link(path: Path) -> bool:
    """A symbolic link, or a Windows junction, which `os.walk` would follow round in circles."""
    with suppress(OSError):
        return path.is_symlink() or getattr(path.lstat(), "st_reparse_tag", 0) == _JUNCTION
    return False


def numbered(output: str, number: int) -> str:
    """The result of a file's first take has the plain name."""
    suffix = Path(output).suffix
    return f"{output.removesuffix(suffix)}.take{number}{suffix}" if number > 1 else output


def _why_not(path: Path, present: Collection[str]) -> tuple[str, str] | None:
    """None for a take, and for what is no motion."""
    if not (kind := by_suffix(path)):
        return _REMEDIES.get(path.suffix.lower()) or _misnamed(path)
    if kind.read_points:
        return "it is a trial of markers", "Give it to 'gaitrig fix' on its own"
    if (kind.samples or (kind.count and by_content(path))) and not path.name.startswith("."):
        return None if by_content(path) is kind else _misnamed(path)
    if path.name.startswith(".") and (not kind.samples or count_takes(path)):
        return "its name starts with a dot", "Rename it"
    if not kind.write and output_name(path.name).lower() in present:
        return "the BVH file of its name has the same output", "Rename one of the two"
    return None


def _misnamed(path: Path) -> tuple[str, str] | None:
    """Not for markers: one PNG file in a hundred starts like a C3D file."""
    kind = by_content(path)
    if not kind or kind.read_points:
        return None
    with suppress(GaitRigError):  # many a pickle is no motion
        if not kind.samples or count_takes(path):
            return f"its name does not end in {' or '.join(kind.suffixes)}", "Rename it"
    return None


def output_name(name: str) -> str:
    """A take whose format cannot be written becomes a BVH file."""
    return name.rpartition(".")[0] + BVH if (kind := by_suffix(name)) and not kind.write else name


def check_apart(folder: Path, output: Path, written: Collection[str]) -> None:
    """`written` are the files of `output` that an earlier run made. Any others inside `folder` are captures."""
    if identity(folder) == identity(output):
        raise GaitRigError("the output folder is the input folder", "Give it another name", source=str(output))
    if identity(folder) in map(identity, Path(os.path.realpath(output)).parents):
        for name in (one.file for one in list_takes(output).takes):
            if name not in written:
                cause = f"the output folder lies inside the input folder and holds captures, such as {name}"
                raise GaitRigError(cause, "Choose a new or empty folder", source=str(output))


def check_inputs_survive(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Links, and an input folder inside the output folder, can make one file both. A link can also join two outputs."""
    taken, places = set(map(identity, inputs)), set()
    for output in outputs:
        if identity(output) in taken:
            raise GaitRigError("the output would replace an input", "Choose another output folder", source=str(output))
        if (own := place(output)) in places:
            remedy = "Rename a take, or remove the link"
            raise GaitRigError("two outputs would be this one file", remedy, source=os.path.realpath(output))
        places.add(own)
