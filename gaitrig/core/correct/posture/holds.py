"""What a contact asks of its site: how far it must move on each frame, and in which directions that binds it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...body.body import Site, sole_points_m
from ...body.hand import WRIST, Hand
from ...body.sites import centre, limb_of
from ...body.sole import Sole
from ...body.volumes import Patch, Posed
from ...gait.contacts import Contact
from ...maths.rotations import UP, Array, dot, inverse, multiply, norm, reject, rotate, to_rotvec, unit
from .goals import Goals

SOUND_M = 0.005
EASY_ELBOW_RAD = np.radians(25)  # an arm straightens beyond this ever more reluctantly, or its elbow would pop
_PLACING_ROUNDS = 6
_DEEPEST_M = 0.15  # a user's target further under the floor is meant to be there
_FLOOR_NEAR_M = 0.25  # a user's contact that is higher rests on something else
_ON_LOWEST_M = 0.1  # on steps, a site that is higher rests on another of them
_TIP_FAVOUR_M = 0.015  # a knuckle is the pivot only if it lies this much lower than the tip
_LEVEL_FAVOUR_M = 0.02
_ROLLS_M = 0.035  # how far a knee's or the seat's joint moves as its flesh rolls on the spot
_WOBBLES_M, _FLESH_M = 0.008, 0.15  # it does so with no turn, and for each radian
_LEAST_FLESH_M = 0.035
# How far above the floor a performer's guessed volume may be while the real flesh touches it.
_FLESH_DOUBTS_M, _OTHER_DOUBT_M = {"seat": 0.1, "belly": 0.1, "back": 0.08, "chest": 0.08, "shin": 0.0}, 0.06


@dataclass(frozen=True, eq=False)
class Hold:
    """Arrays run over the contact's frames, in the motion before the solve."""

    contact: Contact
    frames: slice
    joint: int
    path_m: Array  # of the point of `joint` that stands for the site
    offsets_m: Array  # that would meet the contact
    normals: Array | None = None  # along which the offsets are exact
    patches: Sequence[Patch] = ()  # if it is their lowest point that lies on the support
    is_placed: bool = False  # the offsets are exact in all directions
    carrier: int | None = None  # the joint of the same body that it rests on
    on_floor: bool = False
    is_firm: bool = False  # an edit may have joined two plants into one, which takes more force to hold

    @property
    def sticks(self) -> bool:
        return self.contact.mode == "plant"

    @property
    def gaps_m(self) -> Array:
        """From its support: negative where it has sunk in."""
        return np.zeros(1) if self.normals is None else -dot(self.offsets_m, self.normals)

    @property
    def slide_m(self) -> float:
        along_m = self.offsets_m if self.normals is None else reject(self.offsets_m, self.normals)
        return float(norm(np.ptp(along_m, axis=0))) * (self.sticks and self.carrier is None)

    @property
    def miss_m(self) -> float:
        return float(norm(self.offsets_m).max()) * self.is_placed

    def is_sound(self, size: float) -> bool:
        """Whether it holds already, and is best left as it is."""
        depth_m = -self.gaps_m.min() if self.contact.kind == "hand" else 0.0
        return max(self.slide_m / 2, self.miss_m, depth_m, float(np.median(np.abs(self.gaps_m)))) < SOUND_M * size


def pivot_points_m(posed: Posed, goals: Goals, contact: Contact, frames: slice) -> tuple[Array, Array]:
    """(frames, points, 3) that a site can rest on, and which of them it does on each frame."""
    site, step_s = limb_of(goals.body, contact.effector), posed.motion.frame_time_s
    if site and site.name == contact.effector and isinstance(hand := site.shape, Hand):
        points_m = hand.points_m(posed.world(*hand.joints))
        return points_m, _pivots(contact, hand.undersides_m(points_m) / goals.body.size, frames, step_s)
    if site and site.name == contact.effector and isinstance(sole := site.shape, Sole):
        ankle, toes = site.limb.end, sole.toes or site.limb.end
        world = posed.world(ankle, toes)
        points_m = sole_points_m(sole, world.positions_m[ankle], world.rotations[ankle], world.rotations[toes])
        return points_m, points_m[..., 2].argmin(1)
    return centre(posed, goals.body, contact.effector)[1][:, None], np.zeros(posed.motion.frames, int)


def slid_m(points_m: Array, pivots: Array) -> Array:
    """(frames, 3): how far the pivots have moved, one after the other, from their mean place."""
    steps_m = np.diff(points_m, axis=0)[np.arange(len(pivots) - 1), np.maximum(pivots[:-1], pivots[1:])]
    path_m = np.cumsum(np.concatenate([np.zeros((1, 3)), steps_m]), 0)
    return path_m - path_m.mean(0)


def still_hold(posed: Posed, goals: Goals, contact: Contact, frames: slice) -> Hold:
    """On the ground, or on something unseen. `posed` has the contact's frames alone."""
    body, ground, step_s = goals.body, goals.ground, posed.motion.frame_time_s
    (joint, path_m), patches = centre(posed, body, contact.effector), goals.volumes.of_site(contact.effector)
    points_m, pivots = pivot_points_m(posed, goals, contact, frames)
    travel_m = ground.take(frames).treadmill_travel_m(len(path_m), step_s)
    # A hand on a treadmill's rail does not move with it.
    moved_m = np.diff(slid_m(points_m, pivots)[[0, -1]], axis=0)[0]
    if contact.support != "ground" or (contact.origin == "user" and norm(moved_m) < norm(moved_m - travel_m[-1])):
        travel_m = np.zeros_like(travel_m)
    points_m = points_m - travel_m[:, None]
    offsets_m, gap_m = -slid_m(points_m, pivots), _gap_m(posed, goals, patches, path_m)
    if contact.kind not in ("hand", "foot"):
        offsets_m += _rolled_m(goals, contact, frames)
    is_firm = bool(goals.source.edit) and contact.mode == "plant"
    hold = Hold(contact, frames, joint, path_m, offsets_m * (contact.mode == "plant"), is_firm=is_firm)

    if contact.target_m is not None:
        own = pivots == pivots.min()
        offsets_m += (contact.target_m - points_m[own, pivots.min()] - offsets_m[own]).mean(0)
        depth_m = -float((gap_m + offsets_m[:, 2]).min())
        on_floor = not ground.uneven and depth_m < _DEEPEST_M * body.size
        return replace(hold, offsets_m=offsets_m + max(depth_m, 0) * on_floor * UP, is_placed=True, on_floor=on_floor)
    if _is_on_floor(goals, contact, float(np.median(gap_m))):
        hold.offsets_m[:, 2] = _wanted_gap_m(goals, contact, frames, gap_m) - gap_m
        return replace(hold, normals=np.tile(UP, (len(path_m), 1)), patches=patches, on_floor=True)
    if contact.mode == "slide" and contact.origin == "user":
        normal = _normal(points_m[np.arange(len(pivots)), pivots] / body.size)
        return replace(hold, offsets_m=np.outer(offsets_m @ normal, normal), normals=np.tile(normal, (len(path_m), 1)))
    # An edit may have joined two seats into one, which then has to stay where it is.
    hold = replace(hold, is_placed=bool(goals.source.edit) and contact.kind not in ("hand", "foot"))
    return replace(hold, on_floor=not ground.uneven and gap_m.min() > -_DEEPEST_M * body.size)


def _gap_m(posed: Posed, goals: Goals, patches: Sequence[Patch], path_m: Array) -> Array:
    return (posed.lowest_m(patches) if patches else path_m[:, 2]) - goals.floor_m(path_m)


def _is_on_floor(goals: Goals, contact: Contact, gap_m: float) -> bool:
    if contact.support != "ground" or contact.kind == "foot" or (contact.kind == "hand" and contact.origin == "user"):
        return False
    if contact.origin == "user":
        return gap_m < _FLOOR_NEAR_M * goals.body.size
    if not goals.ground.uneven or goals.ground.surface:
        return True
    if not goals.is_retargeted:  # the level under a hand is not known well enough to move it there
        return contact.kind != "hand"
    source, frames = goals.source, contact.frames(goals.source.motion.frame_time_s, goals.source.motion.frames)
    patches = source.volumes.of_site(contact.effector)
    lowest_m = goals.in_source(frames).lowest_m(patches).min() if patches else np.inf
    return bool(lowest_m - goals.source_floor_m < _ON_LOWEST_M * source.body.size)


def _rolled_m(goals: Goals, contact: Contact, frames: slice) -> Array:
    """The source's own moves about the place, as far as rolling explains them."""
    was, body = goals.in_source(frames), goals.source.body
    (joint, path_m), site = centre(was, body, contact.effector), limb_of(body, contact.effector)
    turns = [was.world(one).rotations[one] for one in (joint, *([site.limb.base] if site else []))]
    turned_rad = max(float(norm(to_rotvec(multiply(own, inverse(own[len(own) // 2])))).max()) for own in turns)
    most_m = min(_ROLLS_M, _WOBBLES_M + _FLESH_M * turned_rad) * goals.body.size
    if contact.support == "ground":
        path_m = path_m - goals.source.ground.take(frames).treadmill_travel_m(
            len(path_m), goals.source.motion.frame_time_s
        )
    path_m = rotate(goals.source.heading, goals.source.unedited.unmoved(path_m, frames)) * goals.scale
    path_m = path_m - path_m.mean(0)
    return path_m * min(1.0, most_m / max(float(norm(path_m).max()), 1e-9))


def _wanted_gap_m(goals: Goals, contact: Contact, frames: slice, gap_m: Array) -> Array:
    """Skin touches the floor. Volumes that are only a guess keep the height that the performer had."""
    source, size = goals.source, goals.body.size
    patches = source.volumes.of_site(contact.effector)
    if (
        contact.origin == "user"
        or not patches
        or (contact.kind == "hand" and (goals.volumes.is_skin or not goals.is_retargeted))
    ):
        return np.zeros(len(gap_m))
    had_m = (goals.in_source(frames).lowest_m(patches) - goals.source_floor_m) * goals.scale
    if not goals.is_retargeted:  # planting the feet may have brought it nearer
        return np.clip(0, np.minimum(had_m, gap_m), np.maximum(had_m, gap_m))
    if goals.volumes.is_skin:
        doubt_m = _FLESH_DOUBTS_M.get(contact.kind, _OTHER_DOUBT_M) * size
        usual_m = np.percentile(had_m, 80 if contact.mode == "plant" else 20)
        return np.maximum(had_m - np.clip(usual_m, 0, doubt_m), 0)
    flesh_m = max(float(patch.radii_m.max()) for patch in patches) * goals.scale
    return np.maximum(had_m, min(_LEAST_FLESH_M * size - flesh_m, 0))


def arm_strain_m(hold: Hold, posed: Posed, site: Site, slack_m: float = 0.0) -> Array:
    """The part of a hand's offsets that its arm does not reach with ease."""
    bones_m = np.diff([posed.at_m(joint) for joint in (site.limb.base, site.limb.middle, site.limb.end)], axis=0)
    (upper_m, lower_m), reach_m = norm(bones_m), bones_m.sum(0)
    easy_m = np.sqrt(upper_m**2 + lower_m**2 + 2 * upper_m * lower_m * np.cos(EASY_ELBOW_RAD))
    wanted_m = reach_m + hold.offsets_m
    return unit(wanted_m) * np.maximum(norm(wanted_m) - np.maximum(easy_m, norm(reach_m)) - slack_m, 0)[:, None]


def within_reach(hold: Hold, posed: Posed, site: Site, follows_m: float) -> Hold:
    """At a place that the arm reaches, if it may choose one; and falling short where the body would follow further."""
    if hold.normals is None and not hold.is_placed:
        for _ in range(_PLACING_ROUNDS):
            strain_m = arm_strain_m(hold, posed, site)
            hold = replace(hold, offsets_m=hold.offsets_m - strain_m[norm(strain_m).argmax()])
    return replace(hold, offsets_m=hold.offsets_m - arm_strain_m(hold, posed, site, follows_m))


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
    """The normal of the plane that a site slides in; level unless the path says otherwise."""
    spread = path_m - path_m.mean(0)
    scatter = spread.T @ spread / len(spread)
    return UP if scatter[2, 2] < _LEVEL_FAVOUR_M**2 else np.linalg.eigh(scatter)[1][:, 0]
