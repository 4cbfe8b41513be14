"""Reading marker trials from C3D and TRC files."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import FormatError
from ..markers.roles import Given, as_labels
from ..markers.subjects import name_of, subjects, unique
from ..markers.trial import Trial
from .axes import checked_up, to_z_up
from .c3d import is_c3d, parse_c3d
from .c3d_layout import BLOCK
from .files import StrPath
from .marker_inference import infer_unit_and_up
from .marker_points import EXPORT_AGAIN, MAX_BYTES, Points
from .reading import SPLIT, check_unit, reading
from .text import encoding_notes
from .trc import is_trc, parse_trc

__all__ = ["SUFFIXES", "is_marker_file", "read_markers", "read_trials"]

SUFFIXES = (".c3d", ".trc")

_LARGEST = 1e9
_OUTPUT = re.compile(r"(?i)(angles?|forces?|moments?|powers?|grf|cent(re|er)ofmass(floor)?)(?-i:V|_?\d*)$")


def is_marker_file(path: StrPath) -> bool:
    """By content, or else by suffix."""
    try:
        return _kind(Path(path)) in SUFFIXES
    except OSError:
        return Path(path).suffix.lower() in SUFFIXES


def read_markers(
    path: StrPath,
    *,
    unit_m: float | None = None,
    up: str | None = None,
    given: Given | None = None,
    encoding: str | None = None,
    subject: str | None = None,
) -> Trial:
    """Read a trial into metres with Z up. What is not given is inferred; `given` is as for `find_roles`."""
    first, *others = read_trials(path, unit_m=unit_m, up=up, given=given, encoding=encoding, subject=subject)
    if not others:
        return first
    names = [repr(name_of(trial.subject)) for trial in (first, *others)]
    warning = f"The file holds {len(names)} subjects ({', '.join(names)}); {names[0]} is the most complete and is used."
    return replace(first, warnings=(f"{warning} Choose another with --actor.", *first.warnings))


def read_trials(
    path: StrPath,
    *,
    unit_m: float | None = None,
    up: str | None = None,
    given: Given | None = None,
    encoding: str | None = None,
    subject: str | None = None,
) -> list[Trial]:
    """One for each subject, the most complete first. `subject`, or a label that is given with its prefix, picks one."""
    with reading(path):
        check_unit(unit_m)
        up = None if up is None else checked_up(up)
        points = _parse(Path(path), encoding)
        trials = _interpret(points, unit_m, up, given, subject)
    if encoding:
        return trials
    return [replace(one, notes=(*one.notes, *encoding_notes(points.encoding, one.labels))) for one in trials]


def _kind(path: Path) -> str:
    if path.is_file():  # a pipe would lose what is read here
        with path.open("rb") as file:
            start = file.read(256 * BLOCK)
        if is_trc(start):
            return ".trc"
        if is_c3d(start):
            return ".c3d"
        if re.match(rb"(?i)\W*HIERARCHY", start):
            return ".bvh"
    return path.suffix.lower()


def _parse(path: Path, encoding: str | None) -> Points:
    size = path.stat().st_size
    if not path.is_file():
        raise FormatError("this is not a file", "Choose a C3D or TRC file")
    if not size:
        raise FormatError("the file is empty", EXPORT_AGAIN)
    if size > MAX_BYTES:
        raise FormatError(f"the file is over the limit of {MAX_BYTES >> 30} GB", SPLIT)
    if (kind := _kind(path)) not in SUFFIXES:
        raise FormatError("this is neither a C3D nor a TRC file", "Export the trial as one of those")
    with path.open("rb") as file:
        return parse_c3d(file, size, encoding) if kind == ".c3d" else parse_trc(file, encoding)


def _interpret(
    points: Points, unit_m: float | None, up: str | None, given: Given | None, subject: str | None
) -> list[Trial]:
    values = points.values
    values[~(np.abs(values) < _LARGEST).all(axis=2) | (values == 0).all(axis=2)] = np.nan
    seen = np.isfinite(values[..., 0]).sum(axis=0)
    markers = [at for at, label in enumerate(points.labels) if not (label in points.outputs or _OUTPUT.search(label))]
    outputs = len(points.labels) - len(markers)
    notes = [f"Model outputs, such as angles and forces, are left out: {outputs} of the points."] if outputs else []
    groups, unknown = subjects([_printable(points.labels[at]) for at in markers], seen[markers].tolist())
    chosen = _chosen(sorted(groups, key=lambda prefix: max(groups[prefix], default=0)), given, subject)
    if unknown and not chosen:
        names = ", ".join(repr(name_of(prefix)) for prefix in unknown[:20])
        notes.append(f"The markers of {names} are left out: their labels are not those of a body.")
    trials = []
    for prefix in chosen or [prefix for prefix in groups if prefix not in unknown]:
        columns = [markers[at] for at in groups[prefix]]
        if not seen[columns].any():
            continue
        labels, repeats = unique(list(groups[prefix].values()), seen[columns].tolist())
        own = values if len(columns) == len(seen) else values[:, columns]
        raw = Trial(labels, own, 1 / points.rate_hz, subject=prefix)
        own_unit_m, own_up, inferred, doubts = infer_unit_and_up(raw, points.unit, unit_m, up, given)
        positions_m = to_z_up(own, own_up)
        positions_m *= own_unit_m
        told, warnings = (*inferred, *notes, *repeats), (*points.warnings, *doubts)
        trials.append(Trial(labels, positions_m, raw.frame_time_s, own_unit_m, own_up, told, warnings, prefix))
    if not trials:
        raise FormatError("no marker is seen in any frame", "Export the trial with its marker trajectories")
    return trials


def _chosen(prefixes: list[str], given: Given | None, subject: str | None) -> list[str]:
    """The one that the user has picked, if any."""
    if subject is None:
        named = [label.casefold() for labels in (given or {}).values() for label in as_labels(labels)]
        return [one for one in prefixes if one and any(label.startswith(one.casefold()) for label in named)][:1]
    if found := [one for one in prefixes if name_of(one).casefold() == name_of(subject).casefold()]:
        return found[:1]
    if subject in (numbers := [str(number) for number in range(1, len(prefixes) + 1)]):
        return [prefixes[numbers.index(subject)]]
    raise FormatError(f"there is no subject {subject!r}", f"Choose one of {', '.join(map(name_of, prefixes[:20]))}")


def _printable(label: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in label[:255])
