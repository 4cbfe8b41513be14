"""The coarsest steps that keep a motion within a tolerance, and its planted feet and hands from sliding.

Joints are fitted from the root down, each against its parent as it will be decoded, so errors do not add up.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...anim.kinematics import pose
from ...anim.motion import Motion
from ...body.body import fit_body, pose_limbs, track
from ...body.mapping import map_body
from ...body.parts import HANDS, OWN_SUPPORTS, Leg
from ...errors import BodyError, FormatError
from ...gait.contacts import Contact
from ...maths.progress import Steps
from ...maths.rotations import IDENTITY, UP, Array, cross, dot, from_rotvec, inverse, multiply, norm, rotate, unit
from ...maths.signals import frames_in, running_max, smooth, weighted_median
from .wavelet import BLOCK_FRAMES, HINGES, PATH, SAME, Track, band_steps, free_track, hinge_kind, to_bands

_CREEP_A_SECOND = 0.6  # in tolerances, for each joint from the root to the toes
_STRAIGHT_RAD = 0.05  # a knee bent less than this cannot lengthen its leg
_FADE_S = 0.05
TWIST_LEVER_M = 0.1  # a joint's rotation may be off by what moves a point this far from it by the tolerance
_MOST_ERROR_RAD = 0.2
_ROOT_SHARE = 0.7  # of the tolerance; the share grows towards the leaves, so each joint has some room of its own
_FIRST_STEP = 2.8  # in tolerances
_ROUND_UP = 0.35  # under a half: a zero is cheaper
_MOST_ROUNDS, _PATIENCE = 60, 12
_MOST_FINENESS, _MOST_RISE = 36, 5
_LONGEST_CHAIN = 200  # joints
_CONSTANT_STEP = 0.02
_KNEE_SHARE = 0.4  # of the tolerance, for bending a planted leg
_ACROSS = 0.3  # of an error's creep counts, where the joints below can take it up
Axes = Mapping[int, tuple[int, ...]]  # by joint, those of its rotation channels, with Z up
Place = tuple[Array, Array]  # a joint's world positions and rotations
_STILL, _FIXED, _FREE = 0, -1, -2  # beside the hinges' kinds: no rotation, a constant one, and any other


@dataclass(frozen=True, eq=False)
class Hold:
    """The limits that a planted foot puts on a joint between the root and the toes. Arrays run along frames."""

    creep_m: Array  # how far its error may move in a frame; infinite while the foot is free
    is_sole: bool = False
    along: Array | None = None  # the direction in which the joints below cannot take up an error by aiming
    bend: Array | None = None  # a hip's: the knee's axis, times how far the knee must move to lengthen the leg by one
    swell: Array | None = None  # above the hips: how far a knee moves for an error of one in height


def holds_of(motion: Motion, contacts: Sequence[Contact], tolerance_m: float) -> dict[int, Hold]:
    """By joint. There are none for a skeleton whose legs are not found."""
    # A hand on the body moves with it, and the tolerance keeps it there.
    still = [one for one in contacts if one.mode == "plant" and one.support not in OWN_SUPPORTS]
    spans = [(one.effector, one.frames(motion.frame_time_s, motion.frames)) for one in still]
    planted = [(effector, frames) for effector, frames in spans if frames.stop > frames.start]
    if not planted or motion.frames < 3:
        return {}
    try:
        parts = map_body(motion)
        world = pose_limbs(motion, parts)
        soles_m = track(motion, fit_body(motion, parts, world), world).soles_m
    except BodyError:
        return {}
    least_m, at = _CREEP_A_SECOND * tolerance_m * motion.frame_time_s, world.positions_m
    limbs = list(parts.legs)
    slips_m = dict(zip(parts.feet, norm(np.diff(soles_m, axis=0, prepend=soles_m[:1])).min(2).T))
    for hand, arm in zip(HANDS, parts.arms):
        if arm and any(effector == hand for effector, _ in planted):  # an arm is then held as a leg is
            limbs.append(Leg(arm.shoulder, arm.elbow, arm.wrist))
            at = at | pose(motion, limbs[-1].joints).positions_m
            slips_m[hand] = norm(np.diff(at[arm.wrist], axis=0, prepend=at[arm.wrist][:1]))
    if not (planted := [(effector, frames) for effector, frames in planted if effector in slips_m]):
        return {}
    limits_m = {effector: np.full(motion.frames, np.inf) for effector in slips_m}
    # A foot's own slide hides as much again. In a take whose other feet are still, it is likelier to be a pivot.
    own_m = np.array([np.percentile(slips_m[effector][frames], 25) for effector, frames in planted])
    usual_m = weighted_median(own_m, np.array([frames.stop - frames.start for _, frames in planted]))
    for (effector, frames), hidden_m in zip(planted, np.minimum(own_m, 3 * usual_m)):
        limits_m[effector][frames] = max(least_m, hidden_m)
    return _holds(motion, limbs, at, list(limits_m.values()))


def _holds(motion: Motion, legs: Sequence[Leg], at: dict[int, Array], limits_m: Sequence[Array]) -> dict[int, Hold]:
    skeleton = motion.skeleton
    holds: dict[int, Hold] = {}
    for leg, limit_m in zip(legs, limits_m):
        for joint in range(len(skeleton.names)):
            if leg.ankle in skeleton.lineage(joint):
                holds[joint] = Hold(limit_m, is_sole=True)
        chain = skeleton.lineage(skeleton.parents[leg.ankle])
        trunk = chain[chain.index(leg.hip) + 1 :]
        holds |= {joint: Hold(limit_m) for joint in chain if joint not in trunk}
        swell = np.zeros(motion.frames)
        if chain[:2] == [leg.knee, leg.hip] and not any(hinge_kind(motion.rotations[:, joint]) for joint in chain[:2]):
            shin = unit(at[leg.ankle] - at[leg.knee])
            axis = cross(unit(at[leg.knee] - at[leg.hip]), shin)
            softened = dot(axis, axis) + _STRAIGHT_RAD**2
            fade = frames_in(_FADE_S, motion.frame_time_s)
            bend = axis * (smooth(running_max(np.isfinite(limit_m) * 1.0, fade), fade / 2.5) / softened)[:, None]
            holds[leg.hip] = Hold(limit_m, along=shin, bend=bend)
            limit_m, swell = limit_m * softened / _STRAIGHT_RAD**2, norm(bend)
        for joint in trunk:
            other = holds.get(joint, Hold(limit_m))
            most = swell if other.swell is None else np.maximum(swell, other.swell)
            holds[joint] = Hold(np.minimum(limit_m, other.creep_m), along=UP, swell=most)
    return holds


def most_error_rad(tolerance_m: float) -> float:
    return min(tolerance_m / TWIST_LEVER_M, _MOST_ERROR_RAD)


def fit_tracks(motion: Motion, tolerance_m: float, holds: dict[int, Hold], axes: Axes) -> Steps[list[Track]]:
    skeleton = motion.skeleton
    kinds = [_kind(motion.rotations[:, joint], axes.get(joint, ())) for joint in range(len(skeleton.names))]
    _check_chains(motion, kinds)
    shares = _shares(motion, kinds)
    world: Place = (np.zeros((1, 3)), IDENTITY[None])
    waiting = [(joint, world, world) for joint, parent in enumerate(skeleton.parents) if parent < 0]
    tracks: list[Track] = []
    done = 0
    while waiting:  # depth first, so that few world poses are kept
        joint, true, made = waiting.pop()
        fit = _Joint(motion, joint, kinds, true, made, tolerance_m, holds)
        for made_track in (fit.path(shares[joint, 0]), fit.rotation(shares[joint, 1])):
            tracks += [made_track] if made_track else []
        waiting += [(child, fit.true, fit.made) for child in skeleton.children[joint]]
        done += 1
        yield done / len(kinds)
    return sorted(tracks, key=lambda track: track.joint)


def _kind(rotations: Array, axes: tuple[int, ...]) -> int:
    if np.abs(rotations[:, 1:]).max() < SAME:
        return _STILL
    is_fixed = len(rotations) > 1 and np.ptp(rotations, axis=0).max() < SAME
    return hinge_kind(rotations, axes) or (_FIXED if is_fixed else _FREE)


def _check_chains(motion: Motion, kinds: list[int]) -> None:
    """Each joint answers for all below it that cannot make up for its error, which takes the square of their number."""
    skeleton, above = motion.skeleton, {-1: 0}
    for joint, parent in enumerate(skeleton.parents):
        moves = kinds[joint] != _STILL or joint in motion.translations_m
        above[joint] = moves + above[parent] * (kinds[joint] != _FREE)
        if above[joint] > _LONGEST_CHAIN:
            cause = f"over {_LONGEST_CHAIN} joints in a row are hinges, slides or posed but still"
            raise FormatError(
                cause, "Keep this take as BVH, or shorten the chain", place=f"joint {skeleton.names[joint]!r}"
            )


def _shares(motion: Motion, kinds: list[int]) -> Array:
    """(joints, 2): the share of the tolerance that may be used up after each joint's path and rotation."""
    parents = motion.skeleton.parents
    below = np.zeros((len(kinds), 2))
    for joint in reversed(range(len(kinds))):
        below[joint, 0] = below[joint, 1] + (kinds[joint] != _STILL)
        if (parent := parents[joint]) >= 0:
            below[parent, 1] = max(below[parent, 1], below[joint, 0] + (joint in motion.translations_m))
    return 1 - (1 - _ROOT_SHARE) * below / max(below.max(), 1)


def _child(parent: Place, step_m: Array, rotations: Array) -> Place:
    return parent[0] + rotate(parent[1], step_m), multiply(parent[1], rotations)


class _Joint:
    """One joint's fit. `true` and `made` are its world pose in the source, and as decoded so far."""

    def __init__(
        self,
        motion: Motion,
        joint: int,
        kinds: list[int],
        true: Place,
        made: Place,
        tolerance_m: float,
        holds: dict[int, Hold],
    ) -> None:
        self.motion, self.joint, self.kind, self.parent = motion, joint, kinds[joint], made
        self.tolerance_m, self.most_rad = tolerance_m, most_error_rad(tolerance_m)
        self.hold = holds.get(joint)
        self.own = np.array(motion.rotations[:, joint], float, order="F")
        self.true, self.made = (_child(place, motion.translation_m(joint), self.own) for place in (true, made))
        # From the joint, in the world, to the joints that it places: down to those that can make up for an error.
        self.arms_m: list[Array] = []
        waiting = [(child, (np.zeros(3), self.true[1])) for child in motion.skeleton.children[joint]]
        while waiting and (self.kind != _STILL or joint in motion.translations_m):
            child, above = waiting.pop()
            place = _child(above, motion.translation_m(child), motion.rotations[:, child])
            self.arms_m += [place[0]] if place[0].any() else []
            if kinds[child] != _FREE:
                waiting += [(below, place) for below in motion.skeleton.children[child]]

    def path(self, share: float) -> Track | None:
        if self.joint not in self.motion.translations_m:
            return None
        track, offset_m = Track(self.joint, PATH), self.motion.skeleton.offsets_m[self.joint]
        # A free joint takes up its parent's rotation itself.
        rotations = self.true[1] if self.kind == _FREE else self.made[1]

        def place(values: Array) -> Place:
            return self.parent[0] + rotate(self.parent[1], offset_m + values), rotations

        values = self.motion.translation_m(self.joint) - offset_m
        values[:, np.abs(values).max(0) < SAME] = 0.0
        self.made = (
            self._refine(track, values, self.tolerance_m * np.array([1, 1, 0.5 if self.hold else 1]), place, share)[0],
            self.made[1],
        )
        return track

    def rotation(self, share: float) -> Track | None:
        if self.kind == _STILL:
            return None
        values = multiply(inverse(self.parent[1]), self._aimed(share)) if self.kind == _FREE else self.own
        weights = self._weights()
        if self.kind in HINGES:
            track, levers_m = Track(self.joint, self.kind), np.sqrt(np.diag(weights)[list(HINGES[self.kind])])
        else:
            track, levers_m = free_track(self.joint, values, weights)

        def place(values: Array) -> Place:
            return self.made[0], multiply(self.parent[1], values)

        self.made = self._refine(track, values, self.tolerance_m / levers_m, place, share)
        return track

    def _weights(self) -> Array:
        """(3, 3) in the joint's frame: the squared distance that a radian about an axis moves what the joint places."""
        weights, some = np.zeros((3, 3)), slice(None, None, 1 + self.motion.frames // 64)
        if self.arms_m:
            arms = np.concatenate([rotate(inverse(self.true[1][some]), arm[some]) for arm in self.arms_m])
            spread = arms.T @ arms
            weights = (np.trace(spread) * np.eye(3) - spread) * (dot(arms, arms).max() / max(np.trace(spread), 1e-30))
        squares, axes = np.linalg.eigh(weights)
        return axes * np.maximum(squares, (self.tolerance_m / self.most_rad) ** 2) @ axes.T

    def _aimed(self, share: float) -> Array:
        """The source's world rotations, turned a little so that the bone points from where it is to where it should."""
        if not self.arms_m or (self.hold and self.hold.is_sole):
            return self.true[1]
        arm = np.mean(self.arms_m, 0)
        least = (2 * self.tolerance_m / self.most_rad) ** 2  # a short bone would have to turn too far
        rotation = cross(arm, self.true[0] - self.made[0]) / np.maximum(dot(arm, arm), least)[:, None]
        rotations = [rotation]
        if self.hold and self.hold.bend is not None and self.hold.along is not None:
            # The knee goes where the shin reaches the source's ankle from.
            short_m = dot(self.true[0] - self.made[0] - cross(rotation, arm), self.hold.along)
            most_m = 0.6 * share * self.tolerance_m
            bend = self.hold.bend * (short_m / np.maximum(1, norm(self.hold.bend) * np.abs(short_m) / most_m))[:, None]
            rotations = [rotation + part * bend / norm(arm)[:, None] for part in (1, 0.5, 0)]
        for rotation in rotations:
            aimed = multiply(from_rotvec(rotation), self.true[1])
            if self._errors((self.made[0], aimed))[0].max() < 0.98 * share:
                return aimed
        return self.true[1]

    def _errors(self, made: Place) -> tuple[Array, Array]:
        """By block: the worst error in tolerances, and how far the joint's hold is broken, where 1 is the limit."""
        shift, rotation = made[0] - self.true[0], multiply(made[1], inverse(self.true[1]))
        gaps = [shift + rotate(rotation, arm) - arm for arm in self.arms_m]
        worst = np.max([norm(gap) for gap in (shift, *gaps)], 0) / self.tolerance_m
        worst = np.maximum(worst, 2.01 * norm(rotation[:, 1:]) / self.most_rad)  # the sine falls short of the angle
        starts = np.arange(0, len(worst), BLOCK_FRAMES)
        creep = np.zeros(len(starts))
        if hold := self.hold:
            points = np.array(
                [*(gaps or [shift]), *[2 * TWIST_LEVER_M * rotation[:, 1:] * rotation[:, :1]] * hold.is_sole]
            )
            steps = np.diff(points, axis=1, prepend=points[:, :1])
            moves = norm(steps).max(0)
            if hold.along is not None:
                moves = np.maximum(_ACROSS * moves, np.abs(dot(steps, hold.along)).max(0))
            held = np.add.reduceat(np.isfinite(hold.creep_m).astype(int), starts)
            creep = np.add.reduceat(moves / hold.creep_m, starts) / np.maximum(held, BLOCK_FRAMES / 2)
            if hold.swell is not None:
                knee_m = np.maximum.reduceat(hold.swell * np.abs(points[..., 2]).max(0), starts)
                creep = np.maximum(creep, knee_m / (_KNEE_SHARE * self.tolerance_m))
        return np.maximum.reduceat(worst, starts), creep

    def _refine(
        self, track: Track, values: Array, sizes: Array, place: Callable[[Array], Place], share: float
    ) -> Place:
        """Round the curves, more finely wherever the errors are too large. `sizes` of them are worth a tolerance."""
        curves, frames = track.curves(values), len(values)
        exact = to_bands(curves)
        steady = np.ptp(curves, axis=1).max() < SAME and frames > 1
        track.exponents = np.round(4 * np.log2(sizes * (_CONSTANT_STEP if steady else _FIRST_STEP))).astype(np.int64)
        most_creep = np.hypot(self._errors(place(values))[1], 1.0)  # finer steps cannot fix the parents' error
        track.fineness = np.zeros(len(most_creep), np.int64)
        for number in range(_MOST_ROUNDS):
            steps = band_steps(track.exponents, track.fineness, frames)
            counts = [band / step for band, step in zip(exact, steps)]
            track.bands = [(count + np.copysign(_ROUND_UP, count)).astype(np.int64) for count in counts]
            made = place(track.decoded(frames))
            worst, creep = self._errors(made)
            excess = np.maximum(worst / share, creep / most_creep)
            if excess.max() <= 1:
                break
            more = np.where(excess > 1, np.maximum(np.log2(np.maximum(excess, 1)), 1), 0).astype(np.int64)
            # Slow coefficients reach far, so a block that is much finer than its neighbours gains nothing.
            wanted = np.minimum(track.fineness + more, _MOST_FINENESS)
            for _ in range(8):
                wanted = np.maximum(wanted, running_max(wanted, 1) - _MOST_RISE)
            if number >= _PATIENCE:
                wanted = np.maximum(wanted, np.minimum(track.fineness + running_max(more, number // 4), _MOST_FINENESS))
            if number + 1 == _MOST_ROUNDS or (worst.max() <= share and (wanted == track.fineness).all()):
                break
            track.fineness = wanted
        return made
