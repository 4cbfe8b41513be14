"""From a BVH file's channels to a motion, and back."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..anim.motion import Motion, Skeleton
from ..maths.euler import from_euler, to_euler
from ..maths.rotations import IDENTITY, Array, inverse, multiply
from .bvh_hierarchy import POSITIONS, ROTATIONS, SCALES, Joint
from .bvh_text import Table
from .spill import Spill
from .take import Layout, from_z_up, to_z_up

_USUAL_ROTATIONS = ("Zrotation", "Xrotation", "Yrotation")
_BLOCK = 8192  # rotations
_SAMPLE_FRAMES = 200
_NEAR = 0.25  # of a bone's length
_SAME_M = 1e-6
_SAME_RAD = 1e-6
_STILL_M = 1e-5  # Blender's single precision leaves a few micrometres


def _unique_names(joints: list[Joint]) -> list[str]:
    """A repeat is numbered as Blender would; an End Site is named after its joint."""
    given = {joint.name for joint in joints if not joint.is_end}
    names: list[str] = []
    taken: set[str] = set()
    counts: dict[str, int] = {}
    for joint in joints:
        name = stem = f"{names[joint.parent]}_end" if joint.is_end else joint.name or "Joint"
        while name in taken or (name in given and (joint.is_end or name != joint.name)):
            counts[stem] = counts.get(stem, 0) + 1
            name = f"{stem}.{counts[stem]:03d}"
        names.append(name)
        taken.add(name)
    return names


def layout_of(table: Table, unit_m: float, up: str) -> Layout:
    named = list(zip(_unique_names(table.joints), table.joints))
    channels = {name: joint.channels for name, joint in named if not joint.is_end}
    spelt = ((name, joint.spelling or joint.name, joint.is_end) for name, joint in named)
    file_names = {name: own for name, own, is_end in spelt if own and (is_end or own != name)}
    return Layout(unit_m, up, channels, file_names, table.adds_offsets)


def adds_offsets(table: Table) -> bool:
    """Whether position channels are meant to be added to the offsets: in their place they would fold the bones up."""
    values, folded, kept, roaming = table.values[:: 1 + len(table.values) // _SAMPLE_FRAMES], [], 0, 0
    for joint in table.joints:
        if joint.parent >= 0 and (places := joint.columns(POSITIONS)):
            path, offset = values[:, [column for _, column in places]], np.take(joint.offset, [a for a, _ in places])
            near = _NEAR * np.linalg.norm(offset)
            if np.median(np.linalg.norm(path - offset, axis=1)) < near:
                kept += 1
            elif np.linalg.norm(path, axis=1).max() < near:
                folded.append(not path.any())
            else:
                roaming += bool(near)
    # One alone may be the hips, which travel about a root that lies far away, or one of several IK bones.
    return len(folded) > kept and (len(folded) > 1 or (folded[0] and roaming < 2))


def _is_bare(joint: Joint, siblings: int, children: int) -> bool:
    """Whether it stands where an End Site would, and like one cannot rotate."""
    return joint.parent >= 0 and not (joint.channels or siblings or children)


def to_motion(table: Table, unit_m: float, up: str) -> Motion:
    joints = table.joints
    offsets_m = to_z_up(np.array([joint.offset for joint in joints]), up) * unit_m
    parents = tuple(joint.parent for joint in joints)
    below = Counter(parents)
    is_end = tuple(one.is_end or _is_bare(one, below[one.parent] - 1, below[at]) for at, one in enumerate(joints))
    translations_m = {}
    for index, joint in enumerate(joints):
        if joint.columns(POSITIONS):
            path = _path(table, joint)
            if joint.parent < 0 or (path != joint.offset).any():
                translations_m[index] = to_z_up(path, up) * unit_m
    skeleton = Skeleton(tuple(_unique_names(joints)), parents, offsets_m, is_end)
    return Motion(skeleton, _rotations(table, up), translations_m, table.frame_time_s)


def _rotations(table: Table, up: str) -> Array:
    """Joints with the same order of channels go together, a block of frames at a time."""
    groups: dict[tuple[int, ...], dict[int, list[int]]] = {}
    for index, joint in enumerate(table.joints):
        rotating = joint.columns(ROTATIONS)
        groups.setdefault(tuple(axis for axis, _ in rotating), {})[index] = [column for _, column in rotating]
    # Each curve is in one piece, and untouched zeros take no memory. Single precision is what Blender's keys have.
    curves = np.zeros(
        (4, len(table.joints), len(table.values)), np.float32 if isinstance(table.values, Spill) else float
    )
    curves[0, list(groups.pop((), {}))] = 1.0
    for axes, group in groups.items():
        directions = to_z_up(np.eye(3), up)[list(axes)]  # each of the file's axes is a signed axis of ours
        own_axes, to_rad = np.abs(directions).argmax(1).tolist(), np.radians(directions.sum(1))[:, None, None]
        indices, columns, step = list(group), np.array(list(group.values())).T, 1 + _BLOCK // len(group)
        for start in range(0, len(table.values), step):
            angles_rad = table.values[start : start + step].T[columns] * to_rad
            block = from_euler(np.moveaxis(angles_rad, 0, -1), own_axes)
            curves[:, indices, start : start + step] = np.moveaxis(block, -1, 0)
    return curves.T


def _path(table: Table, joint: Joint) -> Array:
    path = np.tile(joint.offset, (len(table.values), 1))
    for axis, column in joint.columns(POSITIONS):
        path[:, axis] = table.values[:, column] + table.adds_offsets * joint.offset[axis]
    return path


def to_table(motion: Motion, layout: Layout, original: Table | None = None) -> Table:
    """`original` lends its angles to frames that have not changed, and the rest get the nearest equivalent angles."""
    skeleton = motion.skeleton
    if original is not None and len(original.values) != motion.frames:
        original = None
    before = dict(zip(_unique_names(original.joints), original.joints)) if original else {}
    joints: list[Joint] = []
    columns: list[Array] | Spill = Spill() if original and isinstance(original.values, Spill) else []
    width = 0
    places = {-1: -1}
    for index in depth_first(skeleton):
        name, parent = skeleton.names[index], skeleton.parents[index]
        offset = from_z_up(skeleton.offsets_m[index], layout.up) / layout.unit_m
        path = from_z_up(motion.translation_m(index), layout.up) / layout.unit_m
        moves = (np.abs(path - offset) > _SAME_M / layout.unit_m).any(0)
        is_end = skeleton.is_end[index] and parent >= 0 and not skeleton.children[index] and not moves.any()
        is_end &= name not in layout.channels  # a bare joint goes back as one
        usual = (POSITIONS if parent < 0 or index in motion.translations_m else ()) + _USUAL_ROTATIONS
        channels = [] if is_end else list(layout.channels.get(name, usual))
        if any(moved and channel not in channels for moved, channel in zip(moves, POSITIONS)):
            channels = [*POSITIONS, *(channel for channel in channels if channel not in POSITIONS)]
        curves = {
            **dict(zip(POSITIONS, (path - layout.adds_offsets * offset).T)),
            **dict.fromkeys(SCALES, np.ones(motion.frames)),
        }
        own = {}
        if original and name in before and len(set(before[name].channels)) == len(before[name].channels):
            first, had = before[name].first_column, before[name].channels
            own = dict(zip(had, original.values[:, first : first + len(had)].T))
            curves |= {channel: own[channel] for channel in own if channel not in POSITIONS + ROTATIONS}
        if not is_end:
            rotating = [channel for channel in channels if channel in ROTATIONS]
            angles = _angles_deg(from_z_up(np.asarray(motion.rotations[:, index], float), layout.up), rotating, own)
            if list(angles) != rotating:
                channels = [*(channel for channel in channels if channel not in ROTATIONS), *angles]
            curves |= angles
        places[index] = len(joints)
        joint = Joint("" if is_end else name, places[parent], is_end, tuple(offset), tuple(channels), width)
        joint.spelling = layout.file_names.get(name, "")
        joints.append(joint)
        for channel in channels:
            columns.append(curves.get(channel, np.zeros(motion.frames)))
        width += len(channels)
    values = columns if isinstance(columns, Spill) else np.stack(columns, 1)
    return Table(joints, values, motion.frame_time_s, adds_offsets=layout.adds_offsets)


def depth_first(skeleton: Skeleton) -> list[int]:
    order, waiting = [], [joint for joint, parent in enumerate(skeleton.parents) if parent < 0][::-1]
    while waiting:
        order.append(waiting.pop())
        waiting += skeleton.children[order[-1]][::-1]
    return order


def _angles_deg(rotations: Array, channels: Sequence[str], own_deg: dict[str, Array]) -> dict[str, Array]:
    """Curves for `channels`, or for all three axes if those cannot hold the rotations."""
    given = list(dict.fromkeys(channels))
    order = given + [channel for channel in _USUAL_ROTATIONS if channel not in given]
    axes = [ROTATIONS.index(channel) for channel in order]
    zeros = np.zeros(len(rotations))
    if own_deg and [channel for channel in own_deg if channel in ROTATIONS] == given:
        angles = np.radians(np.stack([own_deg.get(channel, zeros) for channel in order], 1))
        changed = ~_same(rotations, from_euler(angles, axes))
        angles[changed] = to_euler(rotations[changed], axes, angles[changed])
    else:
        angles = to_euler(rotations, axes)
    if len(given) < 3:
        # Of the two sets of angles for each rotation, the one that leaves the missing channels at zero.
        few = np.where(np.cos(angles[:, 2:]) < 0, angles * [1, -1, 1] + np.pi, angles)[:, : len(given)]
        if _same(rotations, from_euler(few, axes[: len(given)])).all():
            order, angles = given, few if own_deg else np.unwrap(few, axis=0)
    return dict(zip(order, np.degrees(angles).T))


def _same(a: Array, b: Array) -> Array:
    return np.abs(multiply(inverse(a), b)[:, 1:]).max(1) < _SAME_RAD / 2


def portable(motion: Motion, layout: Layout) -> Motion:
    """The same poses, on a skeleton that plays alike in every reader. Joints that `layout` lists stay as they are.

    A position channel replaces the OFFSET in Blender and is added to it in three.js. They agree if the OFFSET is zero.
    """
    skeleton, paths_m = motion.skeleton, dict(motion.translations_m)
    offsets_m, sliding = np.array(skeleton.offsets_m, float), []
    for joint, name in enumerate(skeleton.names):
        if name in layout.channels or not (joint in paths_m or skeleton.parents[joint] < 0):
            continue
        path_m, above = motion.translation_m(joint), skeleton.lineage(joint)[1:]
        if above and np.abs(path_m - offsets_m[joint]).max() < _STILL_M:
            del paths_m[joint]
        elif all(len(skeleton.children[one]) == 1 for one in above):  # the zero pose only moves as a whole
            paths_m[joint], offsets_m[joint] = path_m, 0.0
        elif np.ptp(path_m, axis=0).max() < _STILL_M:
            offsets_m[joint] = paths_m.pop(joint)[0]
        elif offsets_m[joint].any():
            sliding.append(joint)
    motion = replace(motion, skeleton=replace(skeleton, offsets_m=offsets_m), translations_m=paths_m)
    return _with_helpers(motion, sliding) if sliding else motion


def _with_helpers(motion: Motion, sliding: list[int]) -> Motion:
    """Each of these gets a parent that holds its slide. It keeps its own offset, so a thigh still ends at the knee."""
    old, taken = motion.skeleton, set(motion.skeleton.names)
    rows: list[tuple[str, int, Array, bool, int]] = []
    places, paths_m = {-1: -1}, {}
    for joint, name in enumerate(old.names):
        parent, offset_m, path_m = places[old.parents[joint]], old.offsets_m[joint], motion.translations_m.get(joint)
        if joint in sliding:
            helper = f"{name}_helper"
            while helper in taken:
                helper += "_"
            taken.add(helper)
            rows.append((helper, parent, np.zeros(3), False, -1))
            parent, path_m = len(rows) - 1, None
            paths_m[parent] = motion.translation_m(joint) - offset_m
        places[joint] = len(rows)
        rows.append((name, parent, offset_m, old.is_end[joint], joint))
        if path_m is not None:
            paths_m[places[joint]] = path_m
    names, parents, offsets_m, is_end, sources = zip(*rows)
    rotations = motion.rotations[:, sources]
    rotations[:, np.array(sources) < 0] = IDENTITY
    return Motion(Skeleton(names, parents, np.array(offsets_m), is_end), rotations, paths_m, motion.frame_time_s)
