"""Skins for the generated rigs, and those rigs with bones on other parents."""

import numpy as np

from gaitrig.core.body.parts import carriers
from gaitrig.core.body.rehanging import Rehanging, rest_positions_m
from gaitrig.core.body.skin import Skin

CORNERS = 0.02 * np.vstack([np.eye(3), -np.eye(3)])


def skin_on(skeleton, pelvis, tips=None):
    """A rod along each bone below the pelvis, to its first child or to its place in `tips`."""
    at, points, owners = rest_positions_m(skeleton), [], []
    for joint, children in enumerate(skeleton.children):
        if pelvis in skeleton.lineage(joint) and children:
            tip = (tips or {}).get(joint, at[children[0]])
            points += [place + CORNERS for place in np.linspace(at[joint], tip, 3)]
            owners += [joint] * 3 * len(CORNERS)
    owners = np.array(owners)[:, None]
    return Skin(
        np.vstack(points), np.zeros((0, 3), int), 0 * owners[:, 0], skeleton.names, at, owners, owners * 0 + 1.0
    )


def skinned(rig):
    following = {before: rig.heads_m[joint] for joint, before in reversed(carriers(rig.body).items())}
    following[rig.body.head] = rig.heads_m[rig.body.head] + (0.15, -0.15, 0.2)  # a box of a head's size
    return skin_on(rig.skeleton, rig.body.pelvis, following)


def boxed(rig, belly_m=0.1):
    """A closed box round each bone of the body. The trunk's reach so far forwards."""
    corners, parts = np.indices((2, 2, 2)).reshape(3, -1).T, rig.body
    sides = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
    faces, points, owners = np.vstack([sides[:, :3], sides[:, [0, 2, 3]]]), [], []
    for joint, before in carriers(parts).items():
        if before >= 0:
            ends = rig.heads_m[[before, joint]]
            trunk = before in (parts.pelvis, *parts.spine)
            low, high = ((0.12, belly_m, 0.0), (0.12, 0.1, 0.0)) if trunk else (0.045, 0.045)
            points.append(np.where(corners, ends.max(0) + high, ends.min(0) - low))
            owners += [before] * 8
    triangles, owners = np.vstack([faces + 8 * at for at in range(len(points))]), np.array(owners)[:, None]
    return Skin(
        np.vstack(points), triangles, 0 * owners[:, 0], rig.skeleton.names, rig.heads_m, owners, owners * 0 + 1.0
    )


def on_top(skeleton, joints):
    """With these joints on the topmost one."""
    parents = [0 if joint in joints else parent for joint, parent in enumerate(skeleton.parents)]
    return Rehanging.of(skeleton, parents, {})
