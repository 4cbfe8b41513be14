"""The table of formats, through which the command line, folders and Blender's importers read and write takes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from stat import S_ISREG
from typing import Any, BinaryIO

from ..body.actors import chosen, find_actors, leading
from ..errors import FormatError, NoMotionError
from . import bvh, c3d, gltf_signs, packed, trc
from .files import StrPath
from .marker_points import Points
from .producers.sample import Sample, as_take, chosen_sample
from .reading import check_unit, reading
from .take import ReadOptions, Take, check_rate, checked_up

_VIDEO_SUFFIXES = ".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm"
_SNIFF_BYTES = 1 << 17  # a C3D file's parameters can lie this far in


@dataclass(frozen=True)
class Format:
    suffixes: tuple[str, ...]  # in lower case, with the dot
    sniff: Callable[[bytes], bool]  # whether a file that starts with these bytes is one, whatever its name
    read: Callable[[StrPath, ReadOptions], Take]
    write: Callable[[StrPath, Take], None] | None = None  # None: a result made from such a file is written as BVH
    read_points: Callable[[BinaryIO, int, str | None], Points] | None = (
        None  # if it holds markers: file, size, encoding
    )
    # If its files may hold several takes, or other data than motion: what one holds.
    samples: Callable[[StrPath, ReadOptions], list[Sample]] | None = None
    files: Callable[[StrPath], list[Path]] = lambda path: [Path(path)]  # all that a take is read from
    # If it holds a character, whose animations are the takes: how many there are.
    count: Callable[[StrPath], int] | None = None


def fit_markers(path: StrPath, options: ReadOptions) -> Take:
    """The `read` of every format that holds markers."""
    from .markers import read_fitted  # which looks the file's parser up here

    return read_fitted(path, options)


def read_sample(path: StrPath, options: ReadOptions) -> Take:
    """The `read` of every format that has `samples`."""
    samples = _samples(path, options)
    take = as_take(chosen_sample(samples, options.actor or "1"), options)
    if options.actor is None and len(samples) > 1:
        warning = f"The file holds {len(samples)} takes, and the first is used. Choose another with --actor."
        return replace(take, warnings=(warning, *take.warnings))
    return take


def _samples(path: StrPath, options: ReadOptions) -> list[Sample]:
    """Empty for a format that has one take in each file."""
    if not (samples := format_of(path).samples):
        return []
    if not S_ISREG(Path(path).stat().st_mode):  # a pipe would never end
        raise NoMotionError("this is not a file", "Choose an ordinary one")
    if not (found := samples(path, options)):
        raise NoMotionError("it holds no take", "Export it again")
    return found


def _later(module: str, name: str, folder: str = "producers") -> Callable[..., Any]:
    """A function that is imported when it is called, so that a BVH file need not wait for it."""
    return lambda *given: getattr(import_module(f".{folder}.{module}", __package__), name)(*given)


def _producers(suffixes: tuple[str, ...], module: str) -> Format:
    return Format(suffixes, _later(module, "sniff"), read_sample, samples=_later(module, "samples"))


BVH = Format((".bvh",), bvh.sniff, bvh.read, bvh.write)
PACKED = Format((".gait",), packed.sniff, packed.read)  # packing loses precision, so no result is packed unasked
GLTF = Format(
    gltf_signs.SUFFIXES,
    gltf_signs.sniff,
    _later("takes", "read", "gltf"),
    files=_later("takes", "files", "gltf"),
    count=_later("takes", "count", "gltf"),
)
FORMATS = [
    GLTF,
    Format((".c3d",), c3d.sniff, fit_markers, read_points=c3d.read_points),
    Format((".trc",), trc.sniff, fit_markers, read_points=trc.read_points),
    PACKED,
    BVH,
    _producers((".npz", ".npy", ".pt", ".pkl"), "arrays"),
    replace(_producers((".amc", ".asf"), "acclaim"), files=_later("acclaim", "files")),
    replace(_producers((".json",), "easymocap"), files=_later("easymocap", "frame_files")),
    _producers((".csv",), "landmark_table"),
]


def suffixes(*, markers: bool = False) -> list[str]:
    """Those of the formats that hold skeletons, or of those that hold markers. Blender imports characters itself."""
    kinds = (one for one in FORMATS if bool(one.read_points) == markers and not one.count)
    return sorted(suffix for one in kinds for suffix in one.suffixes)


def by_suffix(path: StrPath) -> Format | None:
    return next((one for one in FORMATS if Path(path).suffix.lower() in one.suffixes), None)


def by_content(path: StrPath) -> Format | None:
    with suppress(OSError):  # the reader will say why
        if Path(path).is_file():  # a pipe can be read only once
            with Path(path).open("rb") as file:
                start = file.read(_SNIFF_BYTES)
            return next((one for one in FORMATS if one.sniff(start)), None)
    return None


def format_of(path: StrPath) -> Format:
    """Any other file goes to the BVH reader, which is lenient and names the line that it cannot read."""
    return by_content(path) or by_suffix(path) or BVH


def is_marker_file(path: StrPath) -> bool:
    return format_of(path).read_points is not None


def read_take(path: StrPath, *, may_fit: bool = False, kind: Format | None = None, **options: Any) -> Take:
    """A file of any format, with the fields of `ReadOptions`. Markers are refused unless it `may_fit` a figure."""
    with reading(path):
        given, kind = _checked(options), kind or format_of(path)
        Path(path).stat()  # that the file is missing is the first thing to say
        if kind is BVH and Path(path).suffix.lower() in _VIDEO_SUFFIXES and not by_content(path):
            remedy = "First run a tool such as GVHMR, WHAM or FreeMoCap on it, and give that tool's result"
            raise FormatError("this is a video, and a file of motion is needed", remedy)
        if kind.read_points and not may_fit:
            remedy = "First make a BVH file of it with 'gaitrig fix', or use Import in Blender"
            raise FormatError("this is a trial of markers, and a skeleton is needed", remedy)
        take = kind.read(path, given)
        take = _at_rate(take, given.fps) if given.fps else take
        return take if given.actor is None or take.fit or kind.samples or kind.count else _one_actor(take, given.actor)


def read_takes(path: StrPath, **options: Any) -> list[Take]:
    """Each sample or person of the file. The actors of a BVH file share their frames, and so are one take."""
    with reading(path):
        given = _checked(options)
        if given.actor is None and (count := format_of(path).count):
            options.pop("actor", None)
            return [read_take(path, actor=str(number + 1), **options) for number in range(count(path))]
        samples = _samples(path, given) if given.actor is None else []
        return [as_take(sample, given) for sample in samples] or [read_take(path, **options)]


def count_takes(path: StrPath) -> int:
    """How many `read_takes` would give, without fitting any. Raises NoMotionError for a file of other data."""
    with reading(path):
        return count(path) if (count := format_of(path).count) else len(_samples(path, ReadOptions())) or 1


def may_hold_takes(path: StrPath) -> bool:
    """False only for a sound file of other data. Of a damaged one, the reader will say more."""
    try:
        return count_takes(path) > 0
    except FormatError as error:
        return not isinstance(error, NoMotionError)


def takes_among(paths: Iterable[Path]) -> list[Path]:
    """A folder's files in order, but for those that are read with another, such as a skeleton or a later frame."""
    paths, parts = sorted(paths), set[Path]()
    for path in paths:
        with suppress(OSError):  # the reader will say why
            if path not in parts and (kind := by_suffix(path)) and path.is_file():
                parts.update(one for one in kind.files(path) if one != path)
    return [path for path in paths if path not in parts]


def _checked(options: dict[str, Any]) -> ReadOptions:
    given = ReadOptions(**options)
    check_unit(given.unit_m)
    check_rate(given.fps)
    return replace(given, up=None if given.up is None else checked_up(given.up))


def _at_rate(take: Take, fps: float) -> Take:
    """For a format whose reader keeps the file's own."""
    if (slower := 1 / fps / take.motion.frame_time_s) == 1:
        return take
    contacts = tuple(one.retimed(lambda time_s: time_s * slower) for one in take.contacts)
    return replace(take, motion=replace(take.motion, frame_time_s=1 / fps), contacts=contacts)


def _one_actor(take: Take, which: str) -> Take:
    """Stored contacts are the leading actor's."""
    actor, actors = chosen(take.motion, which), find_actors(take.motion) if take.contacts else ()
    if actors and leading(actors, take.motion).name != actor.name:
        take = replace(take, contacts=())
    return replace(take, motion=actor.motion)


def written_suffix(path: StrPath) -> str:
    """That of the format in which a take is written under this name: the one that the name asks for, or else BVH."""
    return Path(path).suffix.lower() if (kind := by_suffix(path)) and kind.write else BVH.suffixes[0]


def write_take(path: StrPath, take: Take, name: StrPath | None = None) -> None:
    """`name` chooses the format, if `path` is only a draft."""
    kind = by_suffix(name or path)
    ((kind and kind.write) or bvh.write)(path, take)
