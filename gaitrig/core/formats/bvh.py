"""Reading and writing BVH files."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..anim.kinematics import world_positions_m
from ..anim.motion import Motion
from ..body.actors import chosen
from ..body.anatomy import find_anatomy
from ..body.calibration import calibration_frames
from ..errors import BodyError, FormatError, is_count
from ..maths.rotations import UP, unit
from .bvh_channels import adds_offsets, layout_of, portable, to_motion, to_table
from .bvh_hierarchy import POSITIONS, SCALES
from .bvh_text import Table, encode, parse, parse_frameless
from .files import BVH, StrPath, check_suffix, write_atomically
from .inference import infer
from .reading import check_unit, reading
from .take import UP_AXES, Layout, ReadOptions, Take, check_rate, checked_up, from_z_up
from .text import encoding_notes

__all__ = ["Layout", "Take", "read_bvh", "write_bvh"]
_SAMPLE_FRAMES, _RUN_FRAMES = 200, 3000
_USUAL_UP = "Y"
_START = re.compile(rb"(?i)\A\W*HIERARCHY\s*(ROOT|\Z)|HIERARCHY\s+ROOT\s[^{]*\{")  # perhaps after a comment
_STANDING = np.cos(np.radians(40))  # between a leg or the trunk and the vertical


def sniff(start: bytes) -> bool:
    return bool(_START.search(start[:4096].replace(b"\0", b"")))  # ASCII, in any encoding


def read(path: StrPath, options: ReadOptions) -> Take:
    if options.as_rig:
        return read_rig(path, unit_m=options.unit_m, up=options.up, encoding=options.encoding)
    return _read(path, options)


def write(path: StrPath, take: Take) -> None:
    write_bvh(path, take.motion, take.layout, original=take)


def read_bvh(
    path: StrPath,
    *,
    unit_m: float | None = None,
    up: str | None = None,
    skip_frames: int | None = None,
    encoding: str | None = None,
    actor: str | int | None = None,
    fps: float | None = None,
) -> Take:
    """Read a BVH file into metres with Z up. What is None is inferred, and the result's `notes` say how.

    `unit_m` is the length of the file's unit in metres, and `up` its up axis: "X", "Y", "Z", "-X", "-Y" or "-Z".
    `skip_frames` counts the leading frames of calibration pose, which stay in the motion. `encoding` is that of the
    joints' names. `actor` keeps one of several, by its top joint's name or its number from 1. `fps` overrules the rate.

    The result's `motion` has every frame, with local `rotations` as wxyz quaternions `(frames, joints, 4)`. Its
    `layout` is for `write_bvh`, and its `warnings` say what was wrong or in doubt. Raises `GaitRigError`.
    """
    return _read(path, ReadOptions(unit_m=unit_m, up=up, skip_frames=skip_frames, encoding=encoding, fps=fps), actor)


def _read(path: StrPath, options: ReadOptions, actor: str | int | None = None) -> Take:
    unit_m, up, encoding, fps = options.unit_m, options.up, options.encoding, options.fps
    with reading(path):
        check_unit(unit_m)
        check_rate(fps)
        table, warnings = parse(Path(path), encoding, lean=options.lean)
        table = replace(table, adds_offsets=adds_offsets(table), frame_time_s=1 / fps if fps else table.frame_time_s)
        take = interpret(table, warnings, unit_m, None if up is None else checked_up(up), options.skip_frames)
        if actor is not None:
            take = replace(take, motion=chosen(take.motion, actor).motion)
    return take if encoding else _with_encoding_noted(take, table)


def _with_encoding_noted(take: Take, table: Table) -> Take:
    return replace(take, notes=(*take.notes, *encoding_notes(table.encoding, take.motion.skeleton.names)))


def interpret(table: Table, warnings: list[str], unit_m: float | None, up: str | None, skip: int | None) -> Take:
    frames = len(table.values)
    if skip is not None and not (is_count(skip) and skip < frames):
        raise FormatError(f"{skip!r} of its {frames} frames cannot be skipped", f"Give a number from 0 to {frames - 1}")
    sample = replace(table, values=table.values[:: 1 + frames // _SAMPLE_FRAMES])
    start = replace(table, values=table.values[:_RUN_FRAMES])
    found = infer(to_motion(sample, 1.0, "Z"), unit_m, up, lambda: to_motion(start, 1.0, "Z"))
    unit_m, up, notes, table = found.unit_m, found.up, found.notes, replace(table, frame_time_s=found.frame_time_s)
    warnings += found.doubts
    if table.adds_offsets:
        notes.append("Its position channels add to the offsets.")
    motion = to_motion(table, unit_m, up)
    if skip is None:
        skip = calibration_frames(motion)
        if skip:
            notes.append(f"The first {'frame is' if skip == 1 else f'{skip} frames are'} a calibration pose.")
    scales = [column for joint in table.joints for _, column in joint.columns(SCALES)]
    if not np.allclose(table.values[:, scales], 1.0, atol=1e-3):
        warnings.append("The file scales its joints; scale channels are ignored.")
    return Take(motion, layout_of(table, unit_m, up), skip, tuple(notes), tuple(warnings), raw=table)


def write_bvh(path: StrPath, motion: Motion, layout: Layout | None = None, *, original: Take | None = None) -> None:
    """Write a motion in metres with Z up as a BVH file, whole or not at all. Raises `GaitRigError`.

    `layout` is that of a take that was read, and gives the file's unit, up axis, names and channels. The default is
    centimetres, Y up and rotations about Z, X and Y. A joint gains the channels that its motion needs and lacks.
    With `original`, the take that the motion was made from, unchanged angles go out as the very numbers that came in.
    """
    check_suffix(path, BVH)
    layout = layout or (original.layout if original else Layout())
    check_unit(layout.unit_m)
    parts = [motion.rotations, motion.skeleton.offsets_m, *motion.translations_m.values()]
    if not motion.frames or not all(np.isfinite([part.min(), part.max()]).all() for part in parts):
        cause = "the motion is empty or holds values that are not numbers"
        raise FormatError(cause, "Check the animation's keys", source=os.fspath(path))
    source = original.raw if original and isinstance(original.raw, Table) else None
    table = to_table(portable(motion, layout), replace(layout, up=checked_up(layout.up)), source)
    write_atomically(path, encode(table, decimals_for(layout.unit_m, source)))


def decimals_for(unit_m: float, source: Table | None) -> int:
    """Enough for a micrometre, and for the source's own numbers."""
    least = max(6, 6 + int(np.ceil(np.log10(unit_m))))
    if source is None:
        return least
    sample = source.values[:: 1 + len(source.values) // _SAMPLE_FRAMES]
    return next((count for count in range(least, 10) if np.abs(sample.round(count) - sample).max() < 1e-11), 10)


def read_rig(path: StrPath, *, unit_m: float | None = None, up: str | None = None, encoding: str | None = None) -> Take:
    """A file as a rig. One with no frames, or with only zeros in them, gives one frame of its zero pose."""
    try:
        take = read_bvh(path, unit_m=unit_m, up=up, skip_frames=0, encoding=encoding)
    except FormatError as error:
        # A fault with no line lies in the arguments or in opening the file.
        with reading(path):
            table = parse_frameless(Path(path), encoding) if error.place else None
        if table is None:
            raise
    else:
        if take.motion.rotations[..., 1:].any() or _has_own_lengths(take.motion):
            return take
        table = parse(Path(path), encoding)[0]
    take = _zero_pose(table, unit_m, up)
    return take if encoding else _with_encoding_noted(take, table)


def _has_own_lengths(motion: Motion) -> bool:
    """Whether position channels below the root give a pose. Rows of zeros would fold the skeleton into a point."""
    return any(path.any() for joint, path in motion.translations_m.items() if motion.skeleton.parents[joint] >= 0)


def _zero_pose(table: Table, unit_m: float | None, up: str | None) -> Take:
    row = np.zeros((1, sum(len(joint.channels) for joint in table.joints)))
    for joint in table.joints:
        for axis, column in joint.columns(POSITIONS):
            row[0, column] = joint.offset[axis]
    table = replace(table, values=row)
    raw = to_motion(table, 1.0, "Z")
    notes, warnings = [], []
    if up is None:
        if (up := _standing_axis(raw)) is None:
            up = _USUAL_UP
            warnings.append(f"The rig has no motion and does not stand, so {up} is taken to be up; see --onto-up.")
        notes.append(f"{up} is up.")
    found = infer(raw, unit_m, checked_up(up))
    motion, layout = to_motion(table, found.unit_m, found.up), layout_of(table, found.unit_m, found.up)
    return Take(motion, layout, 0, (*notes, *found.notes), (*warnings, *found.doubts))


def _standing_axis(pose: Motion) -> str | None:
    """The axis along which the legs and trunk lie. A zero pose has no floor to go by: its hips may be at the origin."""
    try:
        found = find_anatomy(pose)
    except BodyError:
        return None
    parts, places = found.parts, world_positions_m(found.rehanging.applied(pose))[0]
    if parts.is_animal:
        rise = unit(np.sum([places[leg.hip] - places[leg.chain[-1]] for leg in parts.legs], 0))
        return next((axis for axis in UP_AXES if rise @ from_z_up(UP, axis) > _STANDING), None)
    rises = [places[leg.hip] - places[leg.ankle] for leg in parts.legs]
    rises += [places[top] - places[[leg.hip for leg in parts.legs]].mean(0) for top in (parts.spine + parts.neck)[-1:]]
    return next((axis for axis in UP_AXES if (unit(np.array(rises)) @ from_z_up(UP, axis) > _STANDING).all()), None)
