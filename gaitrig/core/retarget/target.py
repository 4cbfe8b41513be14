"""Learns how a target stands: from its own motion if it has any, else from its rest pose."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..anim.kinematics import pose
from ..anim.motion import Motion, Skeleton
from ..body.body import Body, fit_body, pose_limbs, track
from ..body.calibration import calibration_frames
from ..body.mapping import map_body
from ..body.parts import BodyMap
from ..body.reference import standing_pose
from ..body.rehanging import rest_positions_m
from ..body.sole import BALL_HEIGHT_M
from ..body.standing import animal_standing
from ..body.tracks import BALL
from ..character import Character
from ..gait.analysis import examine
from ..maths.progress import finish
from .rotations import Reference

_ENOUGH_S = 30.0
_SHORTEST_S = 0.3
_HIGHEST_BALL_M, _DEEPEST_PAW_M = 0.1, 0.05
_ROOT_HEIGHT = 0.15  # of the pelvis's height above the ankles: a root bone lies about on the ground


def learn_target(target: Motion, character: Character) -> tuple[Reference, float]:
    """The figure, and the height of the floor that it is to stand on."""
    if character.body:
        rest = Motion.at_rest(target.skeleton)
        rest = replace(
            rest, translations_m={character.body.parts.pelvis: rest.translation_m(character.body.parts.pelvis)}
        )
        return Reference.of(rest, character.body), 0.0
    if target.frames:
        skip = calibration_frames(target)
        target = target.take(slice(skip, skip + max(1, round(_ENOUGH_S / target.frame_time_s))))
    else:
        paths = {joint: target.skeleton.offsets_m[[joint]] for joint in target.translations_m}
        target = replace(Motion.at_rest(target.skeleton), translations_m=paths)
    parts = character.parts or map_body(target)
    if parts.is_animal:
        return _learn_animal(target, parts, character)
    moves = target.duration_s > _SHORTEST_S and np.ptp(target.rotations, axis=0).max() > 1e-4
    found = finish(examine(target, parts, (), "auto", character.shoes)) if moves else None
    if found and len({contact.effector for contact in found.contacts if contact.mode != "suppressed"}) >= 2:
        body, floor_m = found.body, 0.0
    else:
        standing = standing_pose(target, parts)[0]
        body = fit_body(
            standing, parts, pose_limbs(standing, parts), np.ones((1, len(parts.legs))), shoes=character.shoes
        )
        body, floor_m = _on_its_floor(target.take(slice(1)), body)
    return Reference.of(target, body, character.skin), floor_m


def _learn_animal(target: Motion, parts: BodyMap, character: Character) -> tuple[Reference, float]:
    standing = animal_standing(target, parts)
    body = fit_body(standing, parts, pose_limbs(standing, parts), np.ones((1, len(parts.legs))), shoes=character.shoes)
    top = target.skeleton.lineage(parts.pelvis)[-1]
    low_m = float(np.median(track(target, body).soles_m[..., 2].min((1, 2))))
    levels = (0.0, float(target.translation_m(top)[0, 2]))
    near = [level for level in levels if -_DEEPEST_PAW_M < (low_m - level) / body.size < _HIGHEST_BALL_M]
    if not character.shoes:
        lift_m = low_m - near[0] if near else BALL_HEIGHT_M * body.size
        body = body.with_soles(replace(sole, lifts_m=sole.lifts_m + lift_m) for sole in body.soles)
    return Reference(body, standing, {}), near[0] if near else max(0.0, low_m)


def _on_its_floor(rest: Motion, body: Body) -> tuple[Body, float]:
    """A rig is modelled on or above its origin's level, or with its hips there; only then is it put on zero."""
    size, tracks = body.size, track(rest, body)
    feet_m = float(tracks.soles_m[0, :, BALL, 2].mean())
    top = rest.skeleton.lineage(body.parts.pelvis)[-1]
    levels = [float(pose(rest, [top]).positions_m[top][0, 2]), 0.0]
    upright = tracks.ups[0, :, 2].min() > 0.9
    near = [level for level in levels if upright and -0.02 * size < feet_m - level < _HIGHEST_BALL_M * size]
    has_skin = body.soles[0].half_width_m > 0
    lift_m = 0.0 if has_skin else max(0.0, feet_m - near[0]) if near else BALL_HEIGHT_M * size
    body = body.with_soles(replace(sole, lifts_m=sole.lifts_m + lift_m) for sole in body.soles)
    floats = top != body.parts.pelvis and levels[0] < feet_m - lift_m
    return body, near[0] if near else levels[0] if floats else max(0.0, feet_m - lift_m) * upright


def floor_root(skeleton: Skeleton, parts: BodyMap, movers: list[int]) -> int | None:
    """The topmost bone, if the pelvis travels on another and it is no part of the body.

    `movers` are the joints that can travel, from the armature's object down to the pelvis.
    """
    if len(movers) < 3:
        return None
    top, pelvis, ankle = rest_positions_m(skeleton)[[movers[1], parts.pelvis, parts.legs[0].ankle]]
    down = ankle - pelvis
    return movers[1] if (ankle - top) @ down < _ROOT_HEIGHT * (down @ down) else None
