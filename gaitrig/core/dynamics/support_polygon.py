"""The base of support: when limbs bear weight, the patches of ground that they touch, and the polygon round those.

A foot is loaded from its strike to its toe-off, which is not quite when it is planted. A polygon's corners are
(frames, n, 3), anticlockwise from above, and may repeat.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..anim.kinematics import Pose
from ..anim.motion import Motion
from ..body.body import Body, pose_legs, track
from ..body.hand import Hand
from ..body.parts import BODY_SITES, FEET, HANDS
from ..gait.analysis import Analysis
from ..gait.contacts import Contact, contact_mask, of_ground
from ..gait.events import Event, find_events
from ..gait.ground import Ground
from ..maths.rotations import UP, Array, angle_between, cross, dot, norm, rotate, unit
from ..maths.signals import ease

_NEAR_S = 0.12
_TOUCHING_M = 0.03
_HALF_WIDTH_M = 0.045  # of a sole with no skin, and of a palm
_PAD_M = 0.02  # flesh reaches this far beyond the points that touch
_TOES_M = 0.05  # for a foot that ends at its ball
_ON_TOES = 0.2  # of their length: as far as the centre of pressure goes while the ball is down
_LIFTED_M = (0.015, 0.045)  # between these heights over the lowest point, another leaves the ground
_BALL_LIFTED_M = (0.04, 0.07)  # toes that never bend go through the floor long before the ball leaves it
_SAME_M = 1e-7
_STRAIGHT_RAD = np.radians(30)


def on_soles_and_palms(contacts: Iterable[Contact]) -> list[Contact]:
    """A foot bears on whatever it stands on. A hand that is off the ground may as well pull, or carry."""
    return [one for one in contacts if one.kind == "foot" or (one.kind == "hand" and one.support == "ground")]


def borne_elsewhere(motion: Motion, analysis: Analysis) -> tuple[Array, Array]:
    """(frames,) each: where a knee, the seat or the like takes some of the weight, and where a hand holds on."""
    contacts, grid = analysis.contacts, (motion.frames, motion.frame_time_s)
    rests = contact_mask(contacts, *grid, effectors=BODY_SITES).any(1)
    if (pushes := rests & contact_mask(of_ground(contacts), *grid, effectors=HANDS).all(1)).any():
        # Between two palms and straight legs, as in a push-up, the front of the body only grazes the floor.
        others = tuple(one for one in BODY_SITES if not one.endswith(("knee", "shin", "belly", "chest")))
        pushes &= ~contact_mask(contacts, *grid, effectors=others).any(1)
        at = pose_legs(motion, analysis.body.parts).positions_m
        for leg in analysis.body.parts.legs:
            pushes &= angle_between(at[leg.knee] - at[leg.hip], at[leg.ankle] - at[leg.knee]) < _STRAIGHT_RAD
    grips = [one for one in contacts if one.support in ("unseen", "object")]
    return rests & ~pushes, contact_mask(grips, *grid, effectors=HANDS).any(1)


def bearing(motion: Motion, analysis: Analysis, events: Sequence[Event] | None = None) -> Array:
    """(frames, 4): the feet, then the hands. With no `events`, they are found."""
    frames, step_s, contacts = motion.frames, motion.frame_time_s, on_soles_and_palms(analysis.contacts)
    tracks = track(motion, analysis.body)
    events = find_events(tracks, of_ground(contacts), analysis.ground) if events is None else events
    down = contact_mask([*contacts, *_from_strike_to_off(contacts, events)], frames, step_s, effectors=(*FEET, *HANDS))
    # Under a body that lies on its hands, feet prop it up in poses in which none is taken to be planted.
    touching = tracks.soles_m[..., 2].min(2) < analysis.ground.height_m + _TOUCHING_M * tracks.size
    denied = contact_mask(contacts, frames, step_s, ("suppressed",)) & ~contact_mask(contacts, frames, step_s)
    down[:, :2] = (down[:, :2] | (touching & down[:, 2:].any(1, keepdims=True))) & ~denied
    return np.asarray(down)


def _from_strike_to_off(contacts: Iterable[Contact], events: Sequence[Event]) -> list[Contact]:
    times_s = {
        (foot, kind): [one.time_s for one in events if (one.side, one.kind) == (side, kind)]
        for side, foot in enumerate(FEET)
        for kind in ("strike", "off")
    }

    def moved_s(contact: Contact, kind: str, edge_s: float) -> float:
        own_s = times_s.get((contact.effector, kind), [])
        after = bisect_left(own_s, edge_s)
        nearest_s = min(own_s[max(after - 1, 0) : after + 1], key=lambda at_s: abs(at_s - edge_s), default=edge_s)
        return nearest_s if abs(nearest_s - edge_s) < _NEAR_S else edge_s

    return [
        replace(one, start_s=moved_s(one, "strike", one.start_s), end_s=moved_s(one, "off", one.end_s))
        for one in contacts
    ]


@dataclass(frozen=True, eq=False)
class Patches:
    """Rectangles, (frames, limbs, 3): the two feet, and then any hands. They change smoothly as a limb rolls."""

    joints: tuple[int, ...]
    backs_m: Array
    fronts_m: Array
    lefts_m: Array  # from the middle line to the side
    heels_m: Array  # the ends of the line that bears most: toes touch more than they carry
    balls_m: Array

    @property
    def corners_m(self) -> Array:
        """(frames, limbs, 4, 3)."""
        ends = (self.backs_m, self.fronts_m)
        return np.stack([end + sign * self.lefts_m for end in ends for sign in (1, -1)], 2)

    def on_middle_m(self, points_m: Array) -> Array:
        return nearest_between(self.heels_m, self.balls_m, points_m)

    def within_m(self, points_m: Array) -> Array:
        middles_m = self.on_middle_m(points_m)
        return nearest_between(middles_m - self.lefts_m, middles_m + self.lefts_m, points_m)


def patches(motion: Motion, body: Body, ground: Ground, world: Pose, hands: list[int]) -> Patches:
    """Where each foot, and the hand of each side in `hands`, would touch if it were down."""
    size, soles_m, limbs = body.size, track(motion, body, world).soles_m, []
    for side, (leg, sole) in enumerate(zip(body.parts.legs, body.soles)):
        normal = UP if ground.treads is None else ground.treads[:, side, 1:]
        left = rotate(world.rotations[leg.ankle], cross(sole.up, sole.ahead))
        ahead = unit(cross(left, normal))
        heel, ball, tip = soles_m[:, side].swapaxes(0, 1)
        tip = tip if sole.toes is not None else ball + _TOES_M * size * ahead
        pitch_m, bend_m = dot(heel - ball, normal) / size, dot(ball - tip, normal) / size
        back = _towards(_towards(heel, ball, pitch_m, _LIFTED_M), tip, bend_m, _BALL_LIFTED_M)
        front = _towards(_towards(tip, ball, -bend_m, _LIFTED_M), heel, -pitch_m, _LIFTED_M)
        ball = _towards(ball + _ON_TOES * (tip - ball), tip, bend_m, _BALL_LIFTED_M)
        left, pad = cross(normal, ahead) * (sole.half_width_m or _HALF_WIDTH_M * size), _PAD_M * size * ahead
        limbs.append((leg.ankle, back - pad, front + pad, left, back, _towards(ball, heel, -pitch_m, _LIFTED_M)))
    for arm in filter(None, (body.parts.arms[side] for side in hands)):
        hand = Hand.of(motion.skeleton, arm, body.leg_m)
        wrist, tip = (hand.points_m(world) - hand.thickness_m[:, None] * UP)[:, [0, -1]].swapaxes(0, 1)
        pitch_m, way = (wrist - tip)[:, 2] / size, (tip - wrist) * [1, 1, 0]
        ahead = unit(np.where(norm(way)[:, None] > 1e-6, way, [1.0, 0.0, 0.0])) * _HALF_WIDTH_M * size
        back, front = _towards(wrist, tip, pitch_m, _BALL_LIFTED_M), _towards(tip, wrist, -pitch_m, _BALL_LIFTED_M)
        limbs.append((arm.wrist, back - ahead, front + ahead, cross(UP, ahead), back, front))
    joints, *sides = zip(*limbs)
    return Patches(joints, *(np.stack(side, 1) for side in sides))


def _towards(point_m: Array, lower_m: Array, lift_m: Array, span_m: tuple[float, float]) -> Array:
    return np.asarray(point_m + (lower_m - point_m) * ease((lift_m - span_m[0]) / (span_m[1] - span_m[0]))[:, None])


def hull(points_m: Array) -> Array:
    """By gift wrapping, padded with the last corner."""
    frames, flat = np.arange(len(points_m)), points_m[..., 0] + 1j * points_m[..., 1]
    at = flat.argmin(1)  # leftmost, then lowest
    first, heading, order = flat[frames, at], np.full(len(flat), -1j), [at]
    closed = np.zeros(len(flat), bool)
    for _ in range(flat.shape[1] - 1):
        ways = flat - flat[frames, at][:, None]
        turns = (np.angle(ways * heading.conj()[:, None]) + 1e-6) % (2 * np.pi)
        best = np.where(np.abs(ways) > _SAME_M, turns - 1e-9 * np.abs(ways), np.inf).argmin(1)
        closed |= np.abs(flat[frames, best] - first) <= _SAME_M
        at, heading = np.where(closed, at, best), ways[frames, best]
        order.append(at)
    return points_m[frames[:, None], np.stack(order, 1)]


def nearest_between(starts_m: Array, ends_m: Array, points_m: Array) -> Array:
    """The point of each line that is nearest from above."""
    along = ends_m - starts_m
    shares = dot((points_m - starts_m)[..., :2], along[..., :2]) / (dot(along[..., :2], along[..., :2]) + 1e-18)
    return np.asarray(starts_m + shares.clip(0, 1)[..., None] * along)


def margins_m(corners_m: Array, points_m: Array) -> Array:
    """How far inside its polygon each point is, negative outside."""
    ends_m, points_m = np.roll(corners_m, -1, 1), points_m[:, None]
    nearest_m = nearest_between(corners_m, ends_m, points_m)
    distances_m = norm((nearest_m - points_m)[..., :2])
    edges, ways = ends_m - corners_m, points_m - corners_m
    sides = edges[..., 0] * ways[..., 1] - edges[..., 1] * ways[..., 0]
    inside = (sides >= 0).all(1) & (sides > 0).any(1)
    return np.where(inside, 1, -1) * distances_m.min(1)
