"""A take, its ground and its contacts on another body, before any correction."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..anim.kinematics import Pose, pose
from ..anim.motion import Motion
from ..body.body import Body, move_pelvis, pose_legs, pose_limbs, track
from ..body.parts import FEET
from ..body.tracks import BALL, Tracks
from ..character import Placement
from ..gait.analysis import Analysis
from ..gait.contacts import Contact, contact_mask, feet_down
from ..gait.ground import Ground, floor_under, wander_m
from ..maths.rotations import UP, Array, cross, dot, from_axis_angle, inverse, multiply, norm, reject, rotate, unit
from ..maths.signals import ease, frames_in, running_max, smooth
from .feet import in_shoes
from .rotations import Reference, local_rotations, world_rotations

_WANDER_S, _STEADY_M = 0.25, 0.02  # less than that may be the feet's own doing
_ROOM_M = 0.07  # between the middles of two legs
_KEPT_SHARE = 0.75  # of a gap that was smaller than that already
_PASSING_M = 0.2
_MOST_SPREAD_RAD = np.radians(15)


@dataclass(frozen=True, eq=False)
class Retargeting:
    source: Reference
    target: Reference
    placement: Placement
    start_m: Array  # the source's floor under its first place, about which the take is scaled and turned
    floor_m: float  # the target's

    @property
    def _legs(self) -> float:
        return self.target.body.leg_m / self.source.body.leg_m

    @property
    def _strides(self) -> float:
        return 1.0 if self.placement.keep_footprints else self._legs

    def motion(self, found: Analysis, motion: Motion) -> Motion:
        world, reference, body = pose(motion), self.target.reference, self.target.body
        if any(sole.half_width_m for sole in body.soles):
            tracks = track(motion, found.body, world)
            touching = contact_mask(found.contacts, motion.frames, motion.frame_time_s, effectors=tracks.sites)
            world = in_shoes(world, tracks, floor_under(tracks, found.ground, touching), self.source, body)
        heading = from_axis_angle(UP, self.placement.heading_rad)
        wanted = {
            joint: multiply(heading, own) for joint, own in world_rotations(world, self.source, self.target).items()
        }
        paths = {joint: np.repeat(path, motion.frames, 0) for joint, path in reference.translations_m.items()}
        plain = Motion(reference.skeleton, local_rotations(wanted, reference), paths, motion.frame_time_s)
        plain = spaced(plain, body, world, self.source.body)

        hips = _hips_m(world, self.source.body)
        path = self._placed(hips)
        # Only the part of the hips' height that is leg scales with the leg.
        above_ankle = hips[:, 2] - self.start_m[2] - _ankle_height_m(self.source.body)
        path[:, 2] = self.floor_m + self.placement.offset_m[2] + _ankle_height_m(body) + above_ankle * self._legs
        return move_pelvis(plain, body.parts, path - _hips_m(pose_limbs(plain, body.parts), body))

    def analysis(self, found: Analysis, motion: Motion) -> Analysis:
        """What was `found` in the source's `motion`, as it holds for the target."""
        heading, ground = from_axis_angle(UP, self.placement.heading_rad), found.ground
        treadmill = np.concatenate([ground.treadmill_m_s, np.zeros_like(ground.treadmill_m_s[..., :1])], -1)
        treads = ground.treads
        if treads is not None:
            heights = self._placed(treads[..., :1] * UP)[..., 2:]
            treads = np.concatenate([heights, rotate(heading, treads[..., 1:])], -1)
        floor_m = self.floor_m + self.placement.offset_m[2]
        drops = None if ground.drops_m is None else ground.drops_m * self._legs
        moved = Ground(floor_m, treads, rotate(heading, treadmill)[..., :2] * self._strides, drops_m=drops)
        tracks = track(motion, found.body) if self.placement.keep_footprints and not ground.in_place else None
        contacts = tuple(self._contact(one, tracks) for one in found.contacts)
        return Analysis(self.target.body, moved, contacts, made=True)

    def vectors_m(self, vectors_m: Array) -> Array:
        """Turned and scaled as the footprints are."""
        return rotate(from_axis_angle(UP, self.placement.heading_rad), vectors_m * self._strides)

    def _contact(self, contact: Contact, tracks: Tracks | None) -> Contact:
        target = None if contact.target_m is None else np.array(contact.target_m)
        if target is None and tracks and contact.kind == "foot" and contact.mode == "plant" and not contact.pivot:
            frames, side = contact.frames(tracks.frame_time_s, tracks.frames), tracks.sites.index(contact.effector)
            balls = tracks.soles_m[frames, side, BALL]
            target = np.median(balls, axis=0) if len(balls) else None
        return contact if target is None else replace(contact, target_m=tuple(self._placed(target).tolist()))

    def _placed(self, points_m: Array) -> Array:
        start = self.start_m * [1, 1, 0] + self.floor_m * UP + self.placement.offset_m
        return start + self.vectors_m(points_m - self.start_m)


def on_true_floor(motion: Motion, found: Analysis) -> Motion:
    """With the slow wander of the capture's floor taken out, so that its heights can be kept on another body."""
    tracks = track(motion, found.body, pose_legs(motion, found.body.parts))
    if not (touching := feet_down(found.contacts, tracks)).any():
        return motion
    rise_m = wander_m(tracks, floor_under(tracks, found.ground, touching), touching).mean(1)
    rise_m = smooth(rise_m, _WANDER_S / motion.frame_time_s)
    rise_m -= np.clip(rise_m, *np.multiply((-_STEADY_M, _STEADY_M), found.body.size))
    return move_pelvis(motion, found.body.parts, -np.outer(rise_m, UP)) if rise_m.any() else motion


def _hips_m(world: Pose, body: Body) -> Array:
    return np.mean([world.positions_m[leg.hip] for leg in body.parts.legs], axis=0)


def _ankle_height_m(body: Body) -> float:
    return float(np.mean([sole.lifts_m[BALL] - sole.ball_m @ sole.up for sole in body.soles]))


def spaced(motion: Motion, body: Body, source: Pose, source_body: Body) -> Motion:
    """Spread the legs just enough, and slowly: a stance must not move for the sake of the next swing."""
    if body.parts.feet != FEET:  # only a biped's pass each other
        return motion
    world, size, step_s = pose_limbs(motion, body.parts), body.size, motion.frame_time_s
    legs, scale = body.parts.legs, body.leg_m / source_body.leg_m
    needed_rad = np.zeros(motion.frames)
    for name, lever_m in (("knee", body.leg_m / 2), ("ankle", body.leg_m)):
        room = _ROOM_M * size if name == "knee" else max(_ROOM_M * size, sum(sole.half_width_m for sole in body.soles))
        had, (has, apart) = _gap_m(source, source_body, name)[0] * scale, _gap_m(world, body, name)
        wanted = np.minimum(_KEPT_SHARE * had + max(0.0, room - _ROOM_M * size), room)
        passing = ease(2 - apart / (_PASSING_M * size / 2)) * ease(had / (0.01 * size))
        needed_rad = np.maximum(needed_rad, passing * (wanted - has) / (2 * lever_m))
    if needed_rad.max() < 1e-3:
        return motion
    spread = smooth(running_max(np.minimum(needed_rad, _MOST_SPREAD_RAD), frames_in(0.8, step_s)), 0.25 / step_s)
    at, turn, parents = world.positions_m, world.rotations, motion.skeleton.parents
    rotations = motion.rotations.copy("K")
    for leg, other in (legs, legs[::-1]):
        out = from_axis_angle(unit(cross(at[leg.ankle] - at[leg.hip], at[leg.hip] - at[other.hip])), spread)
        rotations[:, leg.hip] = multiply(inverse(turn[parents[leg.hip]]), multiply(out, turn[leg.hip]))
        rotations[:, leg.ankle] = multiply(inverse(multiply(out, turn[parents[leg.ankle]])), turn[leg.ankle])
    return replace(motion, rotations=rotations)


def _gap_m(world: Pose, body: Body, joint: str) -> tuple[Array, Array]:
    """How far the left joint is to the left of the right one, and how far apart they are otherwise."""
    at, (left, right) = world.positions_m, body.parts.legs
    across, gap = unit(at[left.hip] - at[right.hip]), at[getattr(left, joint)] - at[getattr(right, joint)]
    return dot(gap, across), norm(reject(gap, across))
