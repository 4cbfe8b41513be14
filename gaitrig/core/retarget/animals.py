"""A take on an animal: trunk, neck and tail by their rotations, and legs by where their paws go."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..anim.kinematics import Pose, pose
from ..anim.motion import Motion, Skeleton
from ..body.body import Body, Site, fit_body, leg_lengths_m, move_pelvis, pose_legs, track
from ..body.parts import BodyMap
from ..body.paws import with_heel
from ..body.rehanging import rest_positions_m
from ..body.standing import headings
from ..body.tracks import BALL, Tracks
from ..correct.reach import limb_bend, reach
from ..correct.trunk_tilt import suited, tilted
from ..errors import BodyError
from ..gait.analysis import Analysis
from ..gait.contacts import feet_down, of_feet
from ..gait.ground import floor_under
from ..maths.rotations import (
    UP,
    Array,
    angle_between,
    between,
    dot,
    from_axis_angle,
    from_rotvec,
    inverse,
    multiply,
    norm,
    rotate,
    slerp,
    to_rotvec,
    unit,
)
from ..maths.signals import frames_in, interpolated, ramp, running_min, runs, smooth
from .placing import Retargeting
from .rotations import Reference, local_rotations, spread_changes

_ALIKE_RAD = np.radians(8)  # between the bones of two zero poses
_NO_LENGTH = 0.01  # of a leg: such a bone has no direction
_LIFTED_M = 0.01, 0.08  # a short paw lies flat, and from these heights curls as the source's does
_LONG_PAW = 0.14, 0.22  # shares of the leg. Such a paw is a part of the leg, and leans in a stance too
_MOST_CURL_RAD = np.radians(75)
_MOST_TWIST_RAD = np.radians(50)  # of a neck
_TAIL_BEHIND, _TAIL_FLUNG_RAD = np.sin(np.radians(15)), (np.radians(20), np.radians(90))
_TRAILING_RAD, _PUSH_OFF_RAD = (np.radians(8), np.radians(40)), np.radians(40)
_TOES_UP = 0.4  # of the source's lean backwards, which for a short paw would be a broken wrist
_CENTRED = 1.0  # of the spread of a paw's places in its stances
_NEARLY_STRAIGHT, _FIRM = 0.99, 0.7
_CROUCH_S, _NIMBLE = 0.04, 2.5  # the trunk follows each step, so many times more quickly than it follows the ground
_PILLAR, _MOST_VAULT = (0.95, 0.99), 0.05  # shares of a straight leg
_CALM_S = 0.025
_TOES_FREE_M = 0.03, 0.15
_ROLLED = np.sin(np.radians(35)), np.sin(np.radians(65))  # so far over, an animal is no longer carried by its legs
_SWING_SAY = 0.2  # in how the trunk lies, beside a leg that stands


def check_legs(source: BodyMap, target: BodyMap) -> None:
    """A bird can walk as a person does. A person's arms would have nothing to go by."""
    had, has = (f"{'an animal' if one.is_animal else 'a person'} with {len(one.legs)} legs" for one in (source, target))
    if len(source.legs) != len(target.legs) or source.is_animal > target.is_animal:
        remedy = f"Choose {'an animal with as many legs' if source.is_animal else 'a character with two legs'}"
        raise BodyError(f"the take is of {had}, and the character is {has}", f"{remedy}, or correct the bone map")


@dataclass(frozen=True, eq=False)
class AnimalRetargeting(Retargeting):
    def suited_to(self, found: Analysis, motion: Motion) -> AnimalRetargeting:
        """Bare bones of the source's build stand as the source does, which one frame of theirs may not show."""
        body = self.target.body
        if not self._is_alike or any(sole.half_width_m for sole in body.soles):
            return self
        plain = self._posed(self._copied(pose(motion)), motion.frame_time_s)
        rests = feet_down(found.contacts, track(motion, found.body)) + 1e-6
        body = fit_body(plain, body.parts, pose_legs(plain, body.parts), rests)
        lifts_m = (sole.lifts_m[BALL] * body.leg_m / found.body.leg_m for sole in found.body.soles)
        return replace(self, target=replace(self.target, body=body.with_soles(map(with_heel, body.soles, lifts_m))))

    def analysis(self, found: Analysis, motion: Motion) -> Analysis:
        return super().analysis(replace(found, contacts=of_feet(found.contacts)), motion)

    def motion(self, found: Analysis, motion: Motion) -> Motion:
        world, body, step_s = pose(motion), self.target.body, motion.frame_time_s
        had = track(motion, found.body, world)
        touching, lying = feet_down(found.contacts, had), self._lying(world, step_s)
        if self._is_alike:
            plain = self._posed(self._copied(world), step_s)
        else:
            floor_m = floor_under(had, found.ground, touching).heights_m
            clearances = (had.soles_m[..., 2] - floor_m).min(2) / had.size
            plain = self._moved_from_standing(world, touching, clearances, lying, step_s)
        plain = move_pelvis(plain, body.parts, self._on_legs(had.pelvis_m) - track(plain, body).pelvis_m)

        lowest = had.soles_m[..., 2].min(2)[..., None] * UP
        heights_m, weights = self._on_legs(lowest)[..., 2], _SWING_SAY + touching
        rises_m = heights_m - track(plain, body).soles_m[..., 2].min(2)
        rotvecs, lift_m = suited(_hips_m(pose_legs(plain, body.parts), body), rises_m, weights, body.size, step_s)
        upright = 1 - lying[:, None]
        plain = move_pelvis(tilted(plain, body.parts, rotvecs * upright), body.parts, np.outer(lift_m, UP) * upright)
        now = pose_legs(plain, body.parts)
        has = track(plain, body, now)
        shifts_m = self._stride_shifts_m(had, has, headings(now, body.parts), touching)
        shifts_m[..., 2] = heights_m - has.soles_m[..., 2].min(2)
        if self._is_alike:
            return _reaching(plain, body, now, shifts_m)
        shifts_m += _centring_m(now, body, shifts_m, touching)
        return _vaulting(plain, self.target, now, shifts_m, touching * upright)

    def _lying(self, world: Pose, step_s: float) -> Array:
        """(frames,): 1 where the source is on its side or its back. A dog that sits or rears is only pitched."""
        pelvis = self.source.body.parts.pelvis
        change = multiply(world.rotations[pelvis], inverse(pose(self.source.reference, [pelvis]).rotations[pelvis]))
        lefts, ups = (rotate(change, axis)[:, 2] for axis in (np.array([1.0, 0.0, 0.0]), UP))
        return smooth(ramp(np.hypot(lefts, np.minimum(ups, 0)), _ROLLED), _CALM_S / step_s)

    @cached_property
    def _legs(self) -> float:
        """On another build, the shortest legs set the stride: the others can fold, but those cannot stretch."""
        if self._is_alike:
            return super()._legs
        had_m, has_m = (
            leg_lengths_m(pose_legs(one.reference, one.body.parts), one.body.parts)
            for one in (self.source, self.target)
        )
        return float(np.min(has_m / had_m))

    def _on_legs(self, points_m: Array) -> Array:
        """Placed. Heights scale with the legs, even if the strides are kept."""
        placed_m = self._placed(points_m)
        placed_m[..., 2] += (points_m[..., 2] - self.start_m[2]) * (self._legs - self._strides)
        return placed_m

    def _stride_shifts_m(self, had: Tracks, has: Tracks, heading: Array, touching: Array) -> Array:
        """(frames, legs, 3). Long legs and short ones take the same strides, each about its own place."""
        gaps_m = self._placed(had.soles_m[:, :, BALL]) - has.soles_m[:, :, BALL]
        weights = (touching + 1e-6) / (touching + 1e-6).sum(0)
        usual_m = np.einsum("fs,fsi->si", weights, rotate(inverse(heading)[:, None], gaps_m * [1, 1, 0]))
        return gaps_m - rotate(heading[:, None], usual_m)

    @property
    def _chains(self) -> list[tuple[list[int], list[int]]]:
        """The source's and the target's: tail, neck and trunk, each with the joint that it hangs from."""
        ours, theirs = (
            (
                [parts.pelvis, *parts.tail],
                [(parts.pelvis, *parts.spine)[-1], *parts.neck, *([] if parts.head is None else [parts.head])],
                [parts.pelvis, *parts.spine],
            )
            for parts in (self.source.body.parts, self.target.body.parts)
        )
        return list(zip(ours, theirs))

    @property
    def _pairs(self) -> list[tuple[list[int], list[int]]]:
        """Each chain of the source's with the target's. Where the target has its legs' names, names decide."""
        ours, theirs = self.source.reference.skeleton, self.target.reference.skeleton
        legs = list(zip(self.source.body.parts.legs, self.target.body.parts.legs))
        pairs = [*self._chains, *((list(one.chain), list(other.chain)) for one, other in legs)]
        numbers = {name: joint for joint, name in enumerate(theirs.names)}
        if all(numbers.get(ours.names[one.knee]) in other.chain for one, other in legs):
            named = [[joint for joint in chain if ours.names[joint] in numbers] for chain, _ in pairs]
            return [(chain, [numbers[ours.names[joint]] for joint in chain]) for chain in named]
        return pairs

    @cached_property
    def _is_alike(self) -> bool:
        """Whether their zero poses agree bone for bone, so that the same rotations give the same pose."""
        if any(len(ours) != len(theirs) for ours, theirs in self._pairs):
            return False
        was_m, now_m = (rest_positions_m(one.reference.skeleton) for one in (self.source, self.target))
        bones_m = [(np.diff(was_m[ours], axis=0), np.diff(now_m[theirs], axis=0)) for ours, theirs in self._pairs]
        least_m = _NO_LENGTH * self.source.body.leg_m
        return all(((angle_between(was, now) < _ALIKE_RAD) | (norm(was) < least_m)).all() for was, now in bones_m)

    def _copied(self, world: Pose) -> dict[int, Array]:
        """Toes, wings, claws and ears come along where they have the same names."""
        ours, theirs = self.source.reference.skeleton, self.target.reference.skeleton
        numbers, pelvis = {name: joint for joint, name in enumerate(ours.names)}, self.target.body.parts.pelvis
        twins = {at: numbers[name] for at, name in enumerate(theirs.names) if name in numbers}
        twins = {at: twin for at, twin in twins.items() if pelvis in theirs.lineage(at)}
        twins |= {joint: twin for one, other in self._pairs for twin, joint in zip(one, other)}
        return {joint: world.rotations[twin] for joint, twin in twins.items()}

    def _posed(self, rotations: dict[int, Array], step_s: float) -> Motion:
        """With these in the world, turned to the placement's heading."""
        reference, heading = self.target.reference, from_axis_angle(UP, self.placement.heading_rad)
        wanted = {at: multiply(heading, own) for at, own in rotations.items() if not reference.skeleton.is_end[at]}
        own = local_rotations(wanted, reference)
        paths_m = {joint: np.repeat(path, len(own), 0) for joint, path in reference.translations_m.items()}
        return Motion(reference.skeleton, own, paths_m, step_s)

    def _moved_from_standing(
        self, world: Pose, touching: Array, clearances: Array, lying: Array, step_s: float
    ) -> Motion:
        """Each part leaves the target's standing pose as the source's leaves its own."""
        was, rest, source, body = (
            pose(self.source.reference),
            pose(self.target.reference),
            self.source.body,
            self.target.body,
        )
        changes: dict[int, Array] = {}
        for chain, onto in self._chains:
            changes |= spread_changes(world, was, rest, chain, onto)
        (wagged, tail), (_, neck), _ = self._chains
        changes |= _neck_changes(changes, neck, rest, self.target.reference.skeleton)
        if len(wagged) > 1:
            changes |= _tail_changes(changes, tail, rest, unit(_directions(was, wagged).sum(0)))
        heading, spans_m = headings(world, source.parts), []
        for side, (ours, theirs) in enumerate(zip(source.parts.legs, body.parts.legs)):
            length = norm(body.soles[side].ball_m) / body.leg_m
            lifted, long = smooth(ramp(clearances[:, side], _LIFTED_M), _CALM_S / step_s), ramp(length, _LONG_PAW)
            change = multiply(world.rotations[ours.ankle], inverse(was.rotations[ours.ankle]))
            had_m, stood_m = (one.positions_m[ours.chain[-1]] - one.positions_m[ours.hip] for one in (world, was))
            trails_rad = _trailing_rad(rotate(inverse(heading), had_m)) - _trailing_rad(stood_m)
            trails_rad *= bool(body.soles[side].half_width_m or theirs.ball)  # unmapped toes would dig in
            standing = _paw_change(change, _held(heading, touching[:, side]), lifted, long, trails_rad)
            changes[theirs.ankle] = slerp(standing, change, lying)
            had_m, stood_m = (one.positions_m[ours.ankle] - one.positions_m[ours.hip] for one in (world, was))
            stands_m = rest.positions_m[theirs.ankle] - rest.positions_m[theirs.hip]
            girdle = changes[next(one for one in self.target.reference.skeleton.lineage(theirs.hip) if one in changes)]
            away_m = (had_m - rotate(girdle, stood_m)) * norm(stands_m) / norm(stood_m)
            spans_m.append(rotate(from_axis_angle(UP, self.placement.heading_rad), away_m))
        for side, leg in enumerate(body.parts.legs):  # toes that lie along the floor stay on it as the paw leans
            if leg.ball is not None and not body.soles[side].half_width_m:  # a skinned paw is rigid
                lifted = smooth(ramp(clearances[:, side], _TOES_FREE_M), _CALM_S / step_s)
                changes[leg.ball] = slerp(
                    _held(heading, touching[:, side]), changes[leg.ankle], np.maximum(lifted, lying)
                )
        plain = self._posed({joint: multiply(own, rest.rotations[joint]) for joint, own in changes.items()}, step_s)
        return _reaching(plain, body, pose_legs(plain, body.parts), np.stack(spans_m, 1))


def _directions(standing: Pose, chain: list[int]) -> Array:
    """Of each bone after the first. The last goes on as the one before."""
    bones = unit(np.diff([standing.positions_m[joint][0] for joint in chain], axis=0))
    return np.concatenate([bones[1:], bones[-1:]])


def _neck_changes(changes: dict[int, Array], neck: list[int], rest: Pose, skeleton: Skeleton) -> dict[int, Array]:
    """Never wrung, as a capture that flips the head would have it. A bone that has the ears moves with the head."""
    found, at_m = {}, rest.positions_m
    for joint, along in zip(neck[1:], _directions(rest, neck)):
        own = multiply(inverse(changes[neck[0]]), changes[joint])
        sine = np.sin(2 * np.arctan2(own[:, 1:] @ along, own[:, 0]))  # unlike the angle, it has no jump
        twist = from_axis_angle(along, _MOST_TWIST_RAD * np.tanh(sine / _MOST_TWIST_RAD))
        found[joint] = multiply(changes[neck[0]], multiply(between(along, rotate(own, along)), twist))
    for joint in neck[1:][-2:-1]:
        others = [one for one in skeleton.children[joint] if one != neck[-1]]
        if any(norm(at_m[one] - at_m[neck[-1]]) < norm(at_m[one] - at_m[joint]) for one in others):
            found[joint] = found[neck[-1]]
    return found


def _tail_changes(changes: dict[int, Array], tail: list[int], rest: Pose, had: Array) -> dict[int, Array]:
    """Up and aside as the source's goes from the way that it `had`, and no further forward than hanging."""
    found = {}
    for joint, along in zip(tail[1:], _directions(rest, tail)):
        theirs = rotate(multiply(inverse(changes[tail[0]]), changes[joint]), had)
        now = rotate(between(had, along), theirs)
        # A hanging tail that streams out must not stand a level one on end.
        now += ramp(angle_between(had, theirs), _TAIL_FLUNG_RAD)[:, None] * (theirs - now)
        now[:, 1] += ramp(-now[:, 2], (0.0, 0.5)) * np.maximum(min(along[1], _TAIL_BEHIND) - now[:, 1], 0)
        found[joint] = multiply(changes[tail[0]], between(along, unit(now)))
    return found


def _hips_m(world: Pose, body: Body) -> Array:
    return np.stack([world.positions_m[leg.hip] for leg in body.parts.legs], 1)


def _held(heading: Array, down: Array) -> Array:
    """The same throughout each contact, so that a paw does not twist on the floor as the body turns over it."""
    yaws_rad, known = np.unwrap(to_rotvec(heading)[:, 2]), np.flatnonzero(down)
    if not len(known):
        return heading
    held_rad = np.concatenate([np.full(stop - start, yaws_rad[start:stop].mean()) for start, stop in runs(down)])
    gaps_rad = interpolated(np.arange(len(down)), known, (held_rad - yaws_rad[known])[:, None])[:, 0]
    return from_axis_angle(UP, yaws_rad + gaps_rad)


def _trailing_rad(span_m: Array) -> Array:
    return np.arctan2(span_m[:, 1], np.hypot(span_m[:, 0], span_m[:, 2]))


def _paw_change(change: Array, heading: Array, lifted: Array, long: Array, trails_rad: Array) -> Array:
    """On the floor it lies flat, until its leg trails so far that it rolls on to its toes."""
    curls, across = np.maximum(lifted, long), rotate(heading, np.array([1.0, 0.0, 0.0]))
    rolled = across * ((1 - curls) * _PUSH_OFF_RAD * ramp(trails_rad, _TRAILING_RAD))[:, None]
    tilt = to_rotvec(multiply(change, inverse(heading))) * [1, 1, 0]
    tilt -= (1 - long) * (1 - _TOES_UP) * np.minimum(dot(tilt, across), 0)[:, None] * across
    angles_rad = _MOST_CURL_RAD * np.tanh(norm(tilt) / _MOST_CURL_RAD)
    return multiply(from_rotvec(unit(tilt) * (curls * angles_rad)[:, None] + rolled), heading)


def _spans_m(world: Pose, body: Body) -> Array:
    return np.stack([world.positions_m[leg.ankle] - world.positions_m[leg.hip] for leg in body.parts.legs], 1)


def _centring_m(world: Pose, body: Body, shifts_m: Array, touching: Array) -> Array:
    """Models stand with their legs spread fore and aft. The longer its steps, the nearer its hip a paw works."""
    back = rotate(headings(world, body.parts), np.array([0.0, 1.0, 0.0]))[:, None]
    behind_m: Any = np.ma.masked_array(dot(_spans_m(world, body) + shifts_m, back), touching < 0.5)
    most_m = _CENTRED * behind_m.std(0).filled(0)
    return -np.clip(behind_m.mean(0).filled(0), -most_m, most_m)[:, None] * back


def _vaulting(motion: Motion, target: Reference, world: Pose, shifts_m: Array, touching: Array) -> Motion:
    """With each paw shifted. The trunk dips where a leg cannot reach, and rides up on those that stand straight."""
    body, step_s, spans_m = target.body, motion.frame_time_s, _spans_m(world, target.body)
    bends = (limb_bend(motion.skeleton, body, world, site.limb) for site in body.feet)
    longest_m = _NEARLY_STRAIGHT * np.stack([bend.span_m(np.zeros(motion.frames)) for bend in bends], 1)
    pillars = ramp(norm(_spans_m(pose_legs(target.reference, body.parts), body)[0]) / longest_m[0], _PILLAR)
    wanted_m = spans_m + shifts_m
    highest_m = np.sqrt(np.maximum(longest_m**2 - norm(wanted_m[..., :2]) ** 2, (longest_m / 2) ** 2))
    most_m = _MOST_VAULT * longest_m * pillars
    room_m = np.where(touching > 0.5, np.minimum(highest_m + wanted_m[..., 2], most_m), most_m)
    pairs = np.arange(len(pillars)) ^ 1
    room_m = np.minimum(room_m, room_m[:, pairs]) * (np.maximum(touching, touching[:, pairs]) > 0.5)
    room_m = running_min(room_m, frames_in(_CROUCH_S, step_s))
    rotvecs, lift_m = suited(_hips_m(world, body), room_m, np.ones_like(room_m), body.size, _NIMBLE * step_s)
    motion = move_pelvis(tilted(motion, body.parts, rotvecs), body.parts, np.outer(lift_m, UP))
    now = pose_legs(motion, body.parts)
    moved_m = np.stack([now.positions_m[leg.ankle] - world.positions_m[leg.ankle] for leg in body.parts.legs], 1)
    return _reaching(motion, body, now, shifts_m - moved_m, _FIRM)


def _reaching(motion: Motion, body: Body, world: Pose, shifts_m: Array, firm: float = 0.0) -> Motion:
    """With each paw shifted. A leg that cannot reach stops softly short of straight; the solve does the rest.

    It takes the `firm` share of its way to straight in full.
    """
    rotations, still = motion.rotations.copy("K"), np.zeros((motion.frames, 3))
    for site, shift_m in zip(body.feet, shifts_m.swapaxes(0, 1)):
        flexion_rad = _soft_flexion_rad(motion, body, world, site, shift_m, firm)
        for joint, own in reach(motion.skeleton, body, world, site, shift_m, flexion_rad, still, still).items():
            rotations[:, joint] = own
    return replace(motion, rotations=rotations)


def _soft_flexion_rad(motion: Motion, body: Body, world: Pose, site: Site, shift_m: Array, firm: float) -> Array:
    limb, at_m = site.limb, world.positions_m
    bend, span_m = limb_bend(motion.skeleton, body, world, limb), at_m[limb.end] - at_m[limb.base]
    now_m, wanted_m = norm(span_m), norm(span_m + shift_m)
    room_m = np.maximum(bend.span_m(0 * now_m) - now_m, 1e-9)
    sure_m, soft_m = np.minimum(wanted_m - now_m, firm * room_m), (1 - firm) * room_m
    gain_m = sure_m + soft_m * np.tanh((wanted_m - now_m - sure_m) / soft_m)
    added_rad = bend.flexion_for(now_m + gain_m) - bend.flexion_for(now_m)
    return smooth(added_rad, _CALM_S / 2 / motion.frame_time_s)
