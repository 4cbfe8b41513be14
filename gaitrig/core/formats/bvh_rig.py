"""A BVH file as a rig. Unlike a take, it may be a skeleton alone."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from ..anim.kinematics import world_positions_m
from ..anim.motion import Motion
from ..body.mapping import map_body
from ..errors import BodyError, FormatError
from ..maths.rotations import UP, unit
from .axes import UP_AXES, checked_up, from_z_up
from .bvh import Take, read_bvh, with_encoding_noted
from .bvh_channels import layout_of, to_motion
from .bvh_hierarchy import POSITIONS
from .bvh_text import Table, parse, parse_frameless
from .files import StrPath
from .inference import infer
from .reading import reading

_USUAL_UP = "Y"
UP_IS_A_GUESS = f"The rig has no motion and does not stand, so {_USUAL_UP} is taken to be up."
_STANDING = np.cos(np.radians(40))  # between a leg or the trunk and the vertical


def read_rig(path: StrPath, *, unit_m: float | None = None, up: str | None = None, encoding: str | None = None) -> Take:
    """A file with no frames, or with only zeros in them, gives one frame of its zero pose."""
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
    return take if encoding else with_encoding_noted(take, table)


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
            warnings.append(UP_IS_A_GUESS)
        notes.append(f"{up} is up.")
    found = infer(raw, unit_m, checked_up(up))
    motion, layout = to_motion(table, found.unit_m, found.up), layout_of(table, found.unit_m, found.up)
    return Take(motion, layout, 0, (*notes, *found.notes), (*warnings, *found.doubts))


def _standing_axis(pose: Motion) -> str | None:
    """The axis along which the legs and trunk lie. A zero pose has no floor to go by: its hips may be at the origin."""
    try:
        parts = map_body(pose)
    except BodyError:
        return None
    places = world_positions_m(pose)[0]
    rises = [places[leg.hip] - places[leg.ankle] for leg in parts.legs]
    rises += [places[top] - places[[leg.hip for leg in parts.legs]].mean(0) for top in (parts.spine + parts.neck)[-1:]]
    return next((axis for axis in UP_AXES if (unit(np.array(rises)) @ from_z_up(UP, axis) > _STANDING).all()), None)
