"""What its contacts ask of a hand. Unlike a foot, it may also hold something that is not the ground."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..anim.kinematics import pose
from ..anim.motion import Motion
from ..body.body import Body, Site
from ..body.hand import WRIST, Hand
from ..gait.contacts import Contact, contact_mask
from ..gait.ground import Ground
from ..maths.rotations import UP, Array, cross, dot, from_rotvec, inverse, multiply, norm, unit
from ..maths.signals import ease, frames_in, local_mean, running_max, runs, smooth
from .tasks import Touch

_MARGIN_S = 0.5  # an arm stays as it is on frames further from a contact
_HANDOVER_S = 0.25  # a contact lets go for this long to reach its neighbour's target
_SOUND_M = 0.005
EASY_ELBOW_RAD = np.radians(25)  # an arm straightens beyond this ever more reluctantly, or its elbow would pop
_MOST_COLLAR_RAD, _COLLAR_S = 0.3, 0.07
_PLACING_ROUNDS = 6
_NO_FLOOR_M = -1e3
_DEEPEST_M = 0.15  # a user's contact further under the floor is meant to be there
_TIP_FAVOUR_M = 0.015  # a knuckle is the pivot only if it lies this much lower than the tip
_LEVEL_FAVOUR_M = 0.02


@dataclass(frozen=True, eq=False)
class Hold:
    """Arrays run over the contact's frames."""

    frames: slice
    normal: Array | None  # of the plane that it may slide in; None: it is planted
    slips_m: Array  # (frames - 1, 3): the pivot's moves over what it rests on
    lift_m: Array | None  # what would put the hand on the ground, if it belongs there
    miss_m: Array | None  # (frames, 3): from the pivot to the user's target; NaN on another pivot's frames
    above_floor: bool

    @property
    def slide_m(self) -> float:
        return float(norm(np.ptp(self._held(self._path_m()), axis=0)))

    @property
    def target_miss_m(self) -> float:
        return 0.0 if self.miss_m is None else float(np.nanmax(norm(self._held(self.miss_m))))

    @property
    def offsets_m(self) -> Array:
        """(frames, 3) that would make it hold."""
        path_m = self._path_m()
        offsets_m = path_m.mean(0) - path_m
        if self.miss_m is not None:
            offsets_m += np.nanmean(self.miss_m - offsets_m, 0)
        if self.normal is not None:
            offsets_m = np.outer(offsets_m @ self.normal, self.normal)
        if self.lift_m is not None:
            offsets_m[:, 2] = self.lift_m
        return offsets_m

    def _path_m(self) -> Array:
        return np.cumsum(np.concatenate([np.zeros((1, 3)), self.slips_m]), 0)

    def _held(self, vectors_m: Array) -> Array:
        """Their parts along which the pivot is to stay still. The height of a hand on the ground is the lift's."""
        vectors_m = vectors_m if self.lift_m is None else vectors_m * [1, 1, 0]
        return vectors_m if self.normal is None else vectors_m @ self.normal[:, None]

    @classmethod
    def of(cls, contact: Contact, hand: Hand, points_m: Array, ground: Ground, step_s: float, size: float) -> Hold:
        frames = contact.frames(step_s, len(points_m))
        points_m = points_m[frames]
        clearance_m = hand.undersides_m(points_m) - ground.height_m
        pivots, each = _pivots(contact, clearance_m / size, frames, step_s), np.arange(len(points_m))
        slips_m = np.diff(points_m, axis=0)[each[:-1], np.maximum(pivots[:-1], pivots[1:])]
        travel_m = ground.take(frames).treadmill_travel_m(len(each), step_s)
        # A hand on a treadmill's rail does not move with it.
        if contact.origin == "user" and norm(slips_m.sum(0)) < norm(slips_m.sum(0) - travel_m[-1]):
            travel_m = np.zeros_like(travel_m)
        slips_m = slips_m - np.diff(travel_m, axis=0)

        lowest_m, miss_m = clearance_m.min(1), None
        if contact.target_m is not None:
            miss_m = contact.target_m + travel_m - points_m[each, pivots]
            miss_m[pivots != pivots.min()] = np.nan
            lowest_m = lowest_m + miss_m[:, 2]
        above_floor = not ground.uneven and (contact.origin == "detected" or np.nanmin(lowest_m) > -_DEEPEST_M * size)
        if miss_m is not None and above_floor:
            miss_m -= min(np.nanmin(lowest_m), 0) * UP
        rests = above_floor and contact.origin == "detected" and miss_m is None
        normal = None if contact.mode != "slide" else UP if rests else _normal(points_m[each, pivots] / size)
        return cls(frames, normal, slips_m, -lowest_m if rests else None, miss_m, bool(above_floor))


@dataclass(frozen=True, eq=False)
class Bout:
    """One hand over neighbouring contacts and their margins. Its holds and arrays count from its own first frame."""

    site: Site
    frames: slice
    holds: list[Hold]
    depth_m: Array  # of the hand's lowest point under a level floor
    reach_m: Array  # from shoulder to wrist
    easy_m: Array  # the length that the arm reaches with ease
    spare_m: Array  # and what is left of it then

    def offsets_m(self, hold: Hold) -> Array:
        """Those of the hold, at a place within reach if it may choose one."""
        offsets_m = hold.offsets_m
        if hold.miss_m is not None or hold.normal is not None or hold.lift_m is not None:
            return offsets_m
        for _ in range(_PLACING_ROUNDS):
            strain_m = self.strain_m(hold, offsets_m)
            offsets_m -= strain_m[norm(strain_m).argmax()]
        return offsets_m

    def strain_m(self, hold: Hold, offsets_m: Array, slack_m: Array | float = 0.0) -> Array:
        """The part of the offsets that is out of reach."""
        wanted_m = self.reach_m[hold.frames] + offsets_m
        return unit(wanted_m) * np.maximum(norm(wanted_m) - self.easy_m[hold.frames] - slack_m, 0)[:, None]

    def is_sound(self, size: float) -> bool:
        """Whether the hand holds already, and is best left as it is."""
        return self.depth_m.max() < _SOUND_M * size and all(
            hold.lift_m is not None and max(hold.slide_m / 2, np.median(np.abs(hold.lift_m))) < _SOUND_M * size
            for hold in self.holds
        )


@dataclass(frozen=True, eq=False)
class HandGoal:
    """Arrays run over the take's frames."""

    site: Site
    touch: Touch
    least_m: Array  # that it must rise
    free: Array  # where its arm may change


def bouts(motion: Motion, body: Body, ground: Ground, contacts: Sequence[Contact]) -> Iterator[Bout]:
    step_s, count = motion.frame_time_s, motion.frames
    for site in body.sites:
        if not isinstance(hand := site.shape, Hand):
            continue
        own = [(one, one.frames(step_s, count)) for one in contacts if one.effector == site.name]
        if not (own := [(one, span) for one, span in own if one.mode != "suppressed" and span.start < span.stop]):
            continue
        touching = contact_mask(contacts, count, step_s, effectors=(site.name,))[:, 0]
        for start, stop in runs(running_max(touching * 1.0, frames_in(_MARGIN_S, step_s)) > 0):
            frames = slice(start, stop)
            world = pose(motion.take(frames), hand.joints)
            points_m, floor = hand.points_m(world), ground.take(frames)
            inside = [_from_frame(one, span, start, step_s) for one, span in own if start <= span.start < stop]
            holds = [Hold.of(one, hand, points_m, floor, step_s, body.size) for one in inside]
            bones_m = np.diff(
                [world.positions_m[one] for one in (site.limb.base, site.limb.middle, site.limb.end)], axis=0
            )
            depth_m = ground.height_m - hand.undersides_m(points_m).min(1)
            (upper_m, lower_m), reach_m = norm(bones_m), bones_m.sum(0)
            easy_m = np.sqrt(upper_m**2 + lower_m**2 + 2 * upper_m * lower_m * np.cos(EASY_ELBOW_RAD))
            easy_m = np.maximum(easy_m, norm(reach_m))
            yield Bout(site, frames, holds, depth_m, reach_m, easy_m, upper_m + lower_m - easy_m + 1e-9)


def shrugged(motion: Motion, body: Body, found: Iterable[Bout], blend_weights: Array) -> Motion:
    """With each collar rotated towards what its arm cannot reach. The arm keeps its rotation in the world."""
    collars, blur = {arm.shoulder: arm.collar for arm in body.parts.arms if arm}, _COLLAR_S / motion.frame_time_s
    rotations, parents = motion.rotations, motion.skeleton.parents
    for bout in found:
        shoulder, strain_m = bout.site.limb.base, np.zeros_like(bout.reach_m)
        for hold in bout.holds:
            strain_m[hold.frames] = bout.strain_m(hold, bout.offsets_m(hold))
        if (collar := collars[shoulder]) is None or not strain_m.any():
            continue
        held = _marked((hold.frames for hold in bout.holds), len(strain_m))
        share = smooth(running_max(held, round(2 * blur)), blur) * blend_weights[bout.frames]
        world = pose(motion.take(bout.frames), [shoulder])
        was, bone_m = world.rotations, world.positions_m[shoulder] - world.positions_m[collar]
        rotvec = cross(bone_m, local_mean(strain_m, held, blur)) / (dot(bone_m, bone_m) + 1e-9)[:, None]
        shrug = from_rotvec(rotvec * (share / (1 + (norm(rotvec) / _MOST_COLLAR_RAD) ** 4) ** 0.25)[:, None])
        rotations = rotations.copy("K") if rotations is motion.rotations else rotations
        for joint, rotated in (
            (collar, multiply(inverse(was[parents[collar]]), multiply(shrug, was[collar]))),
            (shoulder, multiply(inverse(multiply(shrug, was[parents[shoulder]])), was[shoulder])),
        ):
            np.copyto(rotations[bout.frames, joint], rotated, where=share[:, None] > 0)
    return motion if rotations is motion.rotations else replace(motion, rotations=rotations)


def hand_goals(motion: Motion, found: Iterable[Bout], follows_m: Array) -> list[HandGoal]:
    """`follows_m` (frames,) is how far the body may follow a hand on the floor beyond its arm's easy reach. Other
    hands get the least of it.
    """
    goals: dict[str, HandGoal] = {}
    for bout in found:
        if (name := bout.site.name) not in goals:
            goals[name] = _idle(bout.site, motion.frames)
        _fill(goals[name], bout, follows_m[bout.frames], motion.frame_time_s)
    # The usual case has the height alone for its gap, which the solve also holds from frame to frame.
    level = {name for name, goal in goals.items() if np.all(goal.touch.normals == UP)}
    return [
        replace(one, touch=replace(one.touch, normals=None)) if name in level else one for name, one in goals.items()
    ]


def _idle(site: Site, frames: int) -> HandGoal:
    weight, sticks, gap_m = np.zeros((3, frames))
    slid_m, normals = np.zeros((frames, 3)), np.tile(UP, (frames, 1))
    touch = Touch(site.name, weight, sticks, slid_m, gap_m, np.full((frames, 3), np.nan), normals)
    return HandGoal(site, touch, np.full(frames, _NO_FLOOR_M), np.zeros(frames, bool))


def _fill(goal: HandGoal, bout: Bout, follows_m: Array, step_s: float) -> None:
    touch, count = goal.touch.take(bout.frames), len(bout.depth_m)
    aimed = _marked((hold.frames for hold in bout.holds if hold.miss_m is not None), count)
    handing_over = running_max(aimed, frames_in(_HANDOVER_S, step_s)) > aimed
    for hold in bout.holds:
        own, offsets_m, normal = hold.frames, bout.offsets_m(hold), UP if hold.normal is None else hold.normal
        strain_m = bout.strain_m(hold, offsets_m, follows_m[own] if hold.lift_m is not None else follows_m.min())
        offsets_m -= strain_m * (1 - 1 / (1 + (norm(strain_m) / bout.spare_m[own]) ** 2) ** 0.5)[:, None]
        touch.weight[own], touch.sticks[own] = ~handing_over[own], hold.normal is None
        # Two contacts may touch in time, and the hand must not jump between them.
        touch.slid_m[own] = touch.slid_m[max(own.start - 1, 0)] + offsets_m[0] - offsets_m
        touch.gap_m[own] = -offsets_m @ normal
        if touch.normals is not None:
            touch.normals[own] = normal
        touch.to_target_m[own] = offsets_m  # or a hand that falls short would slide away under its shoulder
    # The floor lets go gradually of a hand that goes on lying in it after its contact.
    floored, half = (
        _marked((one.frames for one in bout.holds if one.above_floor), count),
        frames_in(_MARGIN_S / 2, step_s),
    )
    share = ease(1.2 * smooth(running_max(floored, half), half / 3) - 0.1)
    goal.least_m[bout.frames] = np.where(share > 0, np.minimum(bout.depth_m, bout.depth_m * share), _NO_FLOOR_M)
    goal.free[bout.frames] = True


def _marked(spans: Iterable[slice], count: int) -> Array:
    mask = np.zeros(count)
    for span in spans:
        mask[span] = 1
    return mask


def _from_frame(contact: Contact, span: slice, frame: int, step_s: float) -> Contact:
    """Snapped to its frames first, or a time halfway between two could round the other way once shifted."""
    return replace(contact, start_s=span.start * step_s, end_s=(span.stop - 1) * step_s).shifted(-frame * step_s)


def _pivots(contact: Contact, heights_m: Array, frames: slice, step_s: float) -> Array:
    """Which of the hand's points is the pivot on each frame."""
    on_fingers = np.full(len(heights_m), contact.pivot_at(frames.start * step_s) == "fingers")
    for phase in () if contact.pivot else contact.phases:
        on_fingers[max(round(phase.start_s / step_s) - frames.start, 0) :] = phase.pivot == "fingers"
    finger = heights_m.shape[1] - 1
    if finger and contact.origin == "detected" and on_fingers.any():
        usual_m = heights_m[on_fingers, 1:].mean(0)
        finger = 1 + int(usual_m.argmin()) if usual_m.min() < usual_m[-1] - _TIP_FAVOUR_M else finger
    return np.where(on_fingers, finger, WRIST)


def _normal(path_m: Array) -> Array:
    """The normal of the plane that a hand slides in; level unless the path says otherwise."""
    spread = path_m - path_m.mean(0)
    scatter = spread.T @ spread / len(spread)
    return UP if scatter[2, 2] < _LEVEL_FAVOUR_M**2 else np.linalg.eigh(scatter)[1][:, 0]
