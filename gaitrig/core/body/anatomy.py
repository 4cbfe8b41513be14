"""A rig's anatomy, whatever its parenting: an ordinary skeleton of the same joints, and which joint is which."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..anim.kinematics import few_poses
from ..anim.motion import Motion
from ..errors import BodyError
from ..maths.rotations import Array, angle_between, inverse, norm, reject, rotate
from .extents import Extents, shows_body
from .find_limbs import build_leg
from .joining import (
    FARTHEST_PELVIS,
    Frame,
    Tree,
    join_as_mapped,
    join_bearers,
    join_by_surface,
    join_chains,
    join_strays,
    join_trunk,
)
from .mapping import loose, map_body
from .names import label
from .parts import BodyMap, carriers, girdle, renumbered
from .rehanging import ADDED, Rehanging
from .roles import from_roles, unchecked_parts
from .sides import as_the_skin_faces
from .skin import Skin
from .survey import Survey

_WRIST_SHARE = 0.85  # of the way along the skin of a forearm that has no hand
_MOST_TAIL_RAD = np.radians(35)  # between a foot's tail and its skin, seen from above
_MOST_WANDER = 0.5  # of the leg's length: a bone that roams further about the nearest part is a thing of its own
_MOST_STRAY = 0.15  # likewise, for a part of the body from the one that carries it, in most poses
_MOST_POSES = 32


@dataclass(frozen=True, eq=False)
class Anatomy:
    rehanging: Rehanging  # it changes nothing of a skeleton that is ordinary already
    parts: BodyMap  # on `rehanging.skeleton`


def find_anatomy(
    motion: Motion,
    skin: Skin | None = None,
    roles: Mapping[str, str] | None = None,
    *,
    deforming: Collection[str] | None = None,
    connected: Collection[int] = (),
) -> Anatomy:
    """From the rest pose and the skin, with parents, names and motion as further evidence. One frame is enough.

    `roles` is the user's map, which is taken at its word. `deforming` names the bones that may carry skin, which helps
    where there is none. `connected` joints cannot leave their parents. Raises BodyError if it has no legs.
    """
    skeleton, found = motion.skeleton, None
    skin = skin if skin and shows_body(skin, skeleton) else None
    layers = {label(name).layer for name in skeleton.names} if skin is None and not roles else None
    if layers and "ORG" in layers and deforming is None:  # a whole Rigify rig, whose ORG- bones are the body
        return Anatomy(Rehanging.none(skeleton), map_body(motion))
    if layers and "DEF" not in layers:
        try:
            found = Anatomy(Rehanging.none(skeleton), map_body(motion))
        except BodyError:
            found = None
        if found and _is_ordinary(motion, found.parts):
            return found
    tree = Tree(skeleton, Extents.of(skeleton, skin, deforming))
    if motion.frames > _MOST_POSES and (found is None or skin is None):
        motion = motion.take(np.linspace(0, motion.frames - 1, 2 * _MOST_POSES).astype(int))
    try:
        parts = unchecked_parts(skeleton, roles) if roles else _found_parts(tree, motion)
    except BodyError:
        if found:
            return found
        raise
    join_as_mapped(tree, parts)
    if parts.is_animal:
        return _finished_animal(tree, parts, roles)
    if not roles and not tree.extents.is_known and _parts_in_motion(tree, motion, parts):
        return found or Anatomy(Rehanging.none(skeleton), map_body(motion))
    if tree.extents.is_known:
        join_strays(tree, parts, _wanderers(tree, motion, parts))
    else:  # the rest may as well be controls
        body = {above for joint in carriers(parts) for above in tree.lineage(joint)}
        for joint, parent in enumerate(skeleton.parents):
            if joint not in body and tree.parents[joint] != parent and joint not in tree.lineage(parent):
                tree.parents[joint] = parent
    join_bearers(tree, parts, connected)
    found = _finished(tree, motion, parts, roles)
    return found if roles else replace(found, parts=as_the_skin_faces(found.rehanging.skeleton, found.parts, skin))


def _is_ordinary(motion: Motion, parts: BodyMap) -> bool:
    skeleton = motion.skeleton
    if parts.is_animal:
        return True
    if loose(skeleton, parts) or any(arm and skeleton.is_end[arm.wrist] for arm in parts.arms):
        return False
    leg = parts.legs[0]
    lineage = skeleton.lineage(leg.ankle)
    steps_m = skeleton.offsets_m[lineage[: lineage.index(parts.pelvis)]]
    at = lineage.index(leg.hip)
    is_one_root = skeleton.parents[parts.pelvis] >= 0 or len(skeleton.children[parts.pelvis]) < 4
    return is_one_root and bool(norm(steps_m[at:].sum(0)) <= FARTHEST_PELVIS * norm(steps_m[:at]).sum())


def _parts_in_motion(tree: Tree, motion: Motion, parts: BodyMap) -> bool:
    """Whether a joint of the body leaves its new parent. In a capture's zero pose, any bones may happen to meet."""
    moved = [joint for joint in carriers(parts) if tree.parents[joint] not in (tree.skeleton.parents[joint], -1)]
    if not moved or motion.frames < 2:
        return False
    (at_m, rotations), above = few_poses(motion), [tree.parents[joint] for joint in moved]
    paths_m = rotate(inverse(rotations[above]), at_m[moved] - at_m[above])
    strays_m = np.median(norm(paths_m - np.median(paths_m, axis=1, keepdims=True)), axis=1)
    return bool(strays_m.max() > _MOST_STRAY * Frame(tree.extents.heads_m, parts).leg_m)


def _found_parts(tree: Tree, motion: Motion) -> BodyMap:
    """On the tree's joints. It reparents joints of the tree where it has to."""
    join_chains(tree)
    try:
        parts, before = _mapped(tree, motion), list(tree.parents)
    except BodyError:
        join_by_surface(tree)  # a spider may have no legs without its feet
        if not (parts := _mapped(tree, motion)).is_animal:
            raise
    if parts.is_animal:
        for joint, parent in enumerate(tree.skeleton.parents):  # its trunk is no chain to be repaired
            is_leg = any(leg.hip in tree.lineage(joint) for leg in parts.legs)
            if parent != tree.parents[joint] and parts.pelvis in tree.skeleton.lineage(joint)[1:] and not is_leg:
                tree.hang(joint, parent)
        join_by_surface(tree)
        return _mapped(tree, motion)
    join_trunk(tree, parts)
    if tree.parents != before:
        if tree.extents.is_known:
            limbs = replace(parts, pelvis=girdle(tree.parents, parts), spine=(), neck=(), head=None)
            join_strays(tree, limbs, _off_hands(tree, parts))
        parts = _mapped(tree, motion)
    return parts


def _off_hands(tree: Tree, parts: BodyMap) -> list[int]:
    """All but what lies about the hands, so that fingers that hang elsewhere are joined before they are looked for."""
    heads_m, near = tree.extents.heads_m, np.zeros(len(tree.parents), bool)
    for arm in filter(None, parts.arms):
        forearm_m = heads_m[arm.wrist] - heads_m[arm.elbow]
        near |= norm(heads_m - heads_m[arm.wrist] - 0.5 * forearm_m) < 0.5 * norm(forearm_m)
    return np.flatnonzero(~near).tolist()


def _dropped(tree: Tree) -> set[int]:
    skeleton = tree.skeleton
    through = tree.continued & {*tree.parents} & {now for now, was in zip(tree.parents, skeleton.parents) if now != was}
    return {one for joint in through for one in skeleton.children[joint] if skeleton.is_end[one]}


def _tails(tree: Tree) -> set[int]:
    """The leaf bones that an FBX export adds at the tails of skinned bones. They say no more than those tails did."""
    names, loads, children = tree.skeleton.names, tree.extents.loads, tree.skeleton.children
    return {
        joint
        for joint, parent in enumerate(tree.skeleton.parents)
        if parent >= 0 and loads[parent] and not loads[joint] and names[joint] == f"{names[parent]}_end"
        if tree.parents.count(parent) == 1 and all(tree.skeleton.is_end[one] for one in children[joint])
    }


def _mapped(tree: Tree, motion: Motion) -> BodyMap:
    """While limbs are looked for, each leaf ends where its skin does: importers make tails up."""
    extents, tails = tree.extents, _tails(tree)
    dropped = _dropped(tree) | {end for tail in tails for end in tree.skeleton.children[tail]}
    skeleton = replace(tree.skeleton, is_end=tuple(own or at in tails for at, own in enumerate(tree.skeleton.is_end)))
    ends = [end for end, is_end in enumerate(skeleton.is_end) if is_end and end not in dropped]
    leaves = [leaf for end in ends if extents.loads[leaf := skeleton.parents[end]]]
    trial = Rehanging.of(skeleton, tree.parents, {leaf: _skin_end_m(extents, leaf) for leaf in leaves}, dropped)
    sources = list(trial.sources)
    bulks = extents.bulks[sources] * ~np.isin(sources, list(tree.spurs)) if extents.is_known else None
    return renumbered(map_body(trial.applied(replace(motion, skeleton=skeleton)), bulks), sources)


def _skin_end_m(extents: Extents, joint: int) -> Array:
    return _WRIST_SHARE * (extents.tips_m[joint] - extents.heads_m[joint])


def _wanderers(tree: Tree, motion: Motion, parts: BodyMap) -> set[int]:
    """Bones beside the body that the motion shows to keep to no part of it, such as a ball."""
    beside = [joint for joint in tree.flesh if parts.pelvis not in tree.lineage(joint)]
    if not beside or motion.frames < 2:
        return set()
    at_m, rotations = few_poses(motion)
    body, most_m = list(carriers(parts)), _MOST_WANDER * Frame(tree.extents.heads_m, parts).leg_m
    back = inverse(rotations[body])
    return {one for one in beside if norm(np.ptp(rotate(back, at_m[one] - at_m[body]), axis=1)).min() > most_m}


def _finished(tree: Tree, motion: Motion, parts: BodyMap, roles: Mapping[str, str] | None) -> Anatomy:
    """With the ends that stand in for hands and toes put where the skin is."""
    extents, skeleton, ends_m = tree.extents, tree.skeleton, {}
    heads_m, arms, tails = extents.heads_m, [arm for arm in parts.arms if arm], set() if roles else _tails(tree)
    is_end = [own or joint in tails for joint, own in enumerate(skeleton.is_end)]
    for arm in arms:
        if arm.wrist == arm.elbow or is_end[arm.wrist] or (not roles and _is_finger(tree, arm.wrist)):
            forearm = arm.elbow if arm.wrist == arm.elbow else tree.parents[arm.wrist]
            fingers = [one for one in tree.flesh if tree.parents[one] == forearm and _is_finger(tree, one)]
            if fingers:
                ends_m[forearm] = heads_m[fingers].mean(0) - heads_m[forearm]
            elif extents.loads[forearm]:
                ends_m[forearm] = _skin_end_m(extents, forearm)
    for leg in parts.legs:
        if extents.loads[leg.ankle] and leg.ball is not None and is_end[leg.ball]:
            end_m, shin_m = _skin_end_m(extents, leg.ankle), heads_m[leg.hip] - heads_m[leg.ankle]
            level = [reject(one, shin_m / norm(shin_m)) for one in (end_m, heads_m[leg.ball] - heads_m[leg.ankle])]
            if norm(level[0]) > 0.5 * norm(end_m) and not angle_between(*level) < _MOST_TAIL_RAD:
                ends_m[leg.ankle] = end_m
    named = {joint for limb in (*arms, *parts.legs) for joint in vars(limb).values() if isinstance(joint, int)}
    rehanging = Rehanging.of(skeleton, tree.parents, ends_m, _dropped(tree) - named)
    new = rehanging.skeleton
    if roles:
        return Anatomy(rehanging, from_roles(new, roles))
    parts = renumbered(parts, rehanging.joints)
    added = {new.parents[end]: end for end, source in enumerate(rehanging.sources) if source == ADDED}
    left, right = (
        replace(arm, wrist=added[new.parents[arm.wrist]], fingers=((),) * len(arm.fingers))
        if arm and new.parents[arm.wrist] in added
        else arm
        for arm in parts.arms
    )
    parts = replace(parts, arms=(left, right))
    if extents.loads.any():  # the feet were seen with their skin for tails
        survey = Survey(rehanging.applied(motion), np.append(extents.bulks, [0, 0])[list(rehanging.sources)])
        legs = [build_leg(survey, leg.hip, leg.knee, leg.ankle) for leg in parts.legs]
        strays = {*rehanging.moved} - {*carriers(parts)}
        legs = [replace(leg, ball=added[leg.ankle], tip=None) if leg.ankle in added else leg for leg in legs]
        parts = replace(parts, legs=tuple(was if now.ball in strays else now for was, now in zip(parts.legs, legs)))
    return Anatomy(rehanging, parts)


def _finished_animal(tree: Tree, parts: BodyMap, roles: Mapping[str, str] | None) -> Anatomy:
    """Only its legs have new parents, and a leg that ends in a bone's tail ends where the skin does."""
    skeleton, extents, legs = tree.skeleton, tree.extents, {joint for leg in parts.legs for joint in leg.chain}
    if roles:
        join_by_surface(tree)
    leaves = [skeleton.parents[leg.chain[-1]] for leg in parts.legs if skeleton.is_end[leg.chain[-1]]]
    ends_m = {leaf: extents.tips_m[leaf] - extents.heads_m[leaf] for leaf in leaves if extents.loads[leaf]}
    rehanging = Rehanging.of(skeleton, tree.parents, ends_m, _dropped(tree) - legs)
    parts = from_roles(rehanging.skeleton, roles) if roles else renumbered(parts, rehanging.joints)
    # A tip that is keyed apart from its leg is the paw: the bone above does not tell where it is.
    own = (replace(leg, ankle=leg.chain[-1], ball=None) if leg.ball in rehanging.moved else leg for leg in parts.legs)
    return Anatomy(rehanging, replace(parts, legs=tuple(own)))


def _is_finger(tree: Tree, joint: int) -> bool:
    """Whether it is one of several like chains that start together, straight from a forearm."""
    heads_m, parent, children = tree.extents.heads_m, tree.parents[joint], tree.skeleton.children
    near_m = 0.25 * norm(heads_m[joint] - heads_m[parent])
    chains = [one for one in children[parent] if sum(not tree.skeleton.is_end[below] for below in children[one]) == 1]
    return joint in chains and (norm(heads_m[chains] - heads_m[joint]) < near_m).sum() >= 3
