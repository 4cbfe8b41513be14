"""Skeletons that play alike in every reader.

A position channel replaces the OFFSET in Blender, and is added to it in three.js. They agree where the OFFSET is zero.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..anim.motion import Motion, Skeleton
from ..maths.rotations import IDENTITY, Array
from .bvh_layout import Layout

_STILL_M = 1e-5  # Blender's single precision leaves a few micrometres


def portable(motion: Motion, layout: Layout) -> Motion:
    """The same poses. Joints whose channels `layout` lists stay as their file had them."""
    skeleton, paths_m = motion.skeleton, dict(motion.translations_m)
    offsets_m, carried = np.array(skeleton.offsets_m, float), []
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
            carried.append(joint)
    motion = replace(motion, skeleton=replace(skeleton, offsets_m=offsets_m), translations_m=paths_m)
    return _with_carriers(motion, carried) if carried else motion


def _with_carriers(motion: Motion, carried: list[int]) -> Motion:
    """Each of these gets a parent that holds its slide. It keeps its own offset, so a thigh still ends at the knee."""
    old, taken = motion.skeleton, set(motion.skeleton.names)
    rows: list[tuple[str, int, Array, bool, int]] = []
    places, paths_m = {-1: -1}, {}
    for joint, name in enumerate(old.names):
        parent, offset_m, path_m = places[old.parents[joint]], old.offsets_m[joint], motion.translations_m.get(joint)
        if joint in carried:
            carrier = f"{name}_helper"
            while carrier in taken:
                carrier += "_"
            taken.add(carrier)
            rows.append((carrier, parent, np.zeros(3), False, -1))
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
