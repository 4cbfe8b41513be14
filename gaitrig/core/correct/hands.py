"""Hold planted hands still by moving the arms alone."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..anim.kinematics import Pose, pose
from ..anim.motion import Motion
from ..body.body import Body, move_pelvis, track
from ..body.hand import Hand
from ..body.parts import HANDS, SIDES, Arm
from ..checks import report
from ..gait.contacts import Contact, contact_mask
from ..gait.ground import Ground
from ..maths.least_squares import Problem, Term, pin
from ..maths.rotations import UP, Array, dot, norm, unit
from ..maths.signals import ease, frames_in, running_max, running_min, runs, smooth
from ..maths.two_bone import Bend
from .arm_reach import SOFT_RAD, elbow_hinge, reach_arm
from .hand_holds import Hold

_MARGIN_S = 0.5  # frames further from a contact stay as they are
_EASE_S = 0.07
_HANDOVER_S = 0.25  # a contact lets go for this long to reach its neighbour's target
# Weights, against 1 for staying where the capture has the hand.
_SLIP_S = 1000.0
_PLACE, _FLOOR, _REACH = 1e9, 1e7, 30.0
_ROUNDS = 4
_POOR_M = 0.01


def plant_hands(motion: Motion, body: Body, ground: Ground, contacts: Sequence[Contact], freedom: Array) -> Motion:
    """The motion with planted hands still. `freedom`, (frames,), falls from 1 to 0 on frames that must not change."""
    rotations = motion.rotations
    for stretch in _stretches(motion, body, ground, contacts):
        share = freedom[stretch.frames]
        if not (changes := stretch.free & (share > 0)).any() or stretch.is_sound:
            continue
        arm, world, step_s = stretch.arm, stretch.world, motion.frame_time_s
        hinge = elbow_hinge(motion.skeleton, body.parts, stretch.side, arm, world)
        offset_m = _offsets_m(stretch, hinge, share > 0, step_s) * share[:, None]
        rotations = rotations.copy() if rotations is motion.rotations else rotations
        for joint, turned in reach_arm(motion.skeleton, arm, world, hinge, offset_m, changes, step_s).items():
            rotations[stretch.frames][changes, joint] = turned[changes]
    return motion if rotations is motion.rotations else replace(motion, rotations=rotations)


def onto_hands(motion: Motion, body: Body, ground: Ground, contacts: Sequence[Contact], freedom: Array) -> Motion:
    """The body raised or lowered on to hands that carry it alone. `contacts` are those of feet and hands."""
    step_s, lift_m = motion.frame_time_s, np.full(motion.frames, np.inf)
    for stretch in _stretches(motion, body, ground, contacts):
        for hold in () if stretch.is_sound else stretch.holds:
            if hold.lift_m is not None:
                own = lift_m[stretch.frames][hold.frames]
                own[:] = np.minimum(own, hold.lift_m)
    standing = contact_mask(contacts, motion.frames, step_s).any(1)
    carried = np.isfinite(lift_m) & ~standing
    if not carried.any():
        return motion
    known = np.flatnonzero(carried | standing)
    lift_m = np.interp(np.arange(motion.frames), known, np.where(carried, lift_m, 0.0)[known])
    aloft = 1 - smooth(running_max(standing * 1.0, frames_in(0.2, step_s)), 0.08 / step_s)
    if not ground.uneven:  # feet that lie on the floor keep the body from going down
        room_m = np.maximum(track(motion, body).soles_m[..., 2].min((1, 2)) - ground.height_m, 0)
        lift_m = np.maximum(lift_m, -running_min(room_m, frames_in(0.1, step_s)))
    return move_pelvis(motion, body.parts, np.outer(smooth(lift_m, 0.1 / step_s) * aloft * freedom, UP))


def hand_problems(motion: Motion, body: Body, ground: Ground, contacts: Sequence[Contact]) -> list[report.Problem]:
    """The hand contacts that slide, or that miss the ground or their target."""
    problems = []
    for stretch in _stretches(motion, body, ground, contacts):
        for hold in stretch.holds:
            faults_m = {"slides {} mm": hold.slide_m}
            if hold.lift_m is not None:
                faults_m |= {"hovers {} mm": -hold.lift_m.min(), "sinks {} mm": hold.lift_m.max()}
            if hold.miss_m is not None:
                faults_m["misses its target by {} mm"] = _miss_m(hold.miss_m, hold.held)
            poor = [text.format(round(1000 * far)) for text, far in faults_m.items() if far > _POOR_M * stretch.size]
            if poor:
                first, stop = (stretch.frames.start + frame for frame in (hold.frames.start, hold.frames.stop))
                problems.append(report.Problem(first, stop - 1, f"{SIDES[stretch.side]} hand {' and '.join(poor)}"))
    return sorted(problems, key=lambda problem: problem.first_frame)


def _miss_m(miss_m: Array, held: Array) -> float:
    return float(np.nanmax(norm(miss_m @ held.T)))


@dataclass(frozen=True, eq=False)
class _Stretch:
    """One arm over neighbouring contacts and their margins."""

    side: int
    arm: Arm
    size: float
    frames: slice
    free: Array
    world: Pose
    holds: list[Hold]
    depth_m: Array  # of the hand's lowest point under a level floor

    @property
    def is_sound(self) -> bool:
        """Whether the hand holds already, and is best left as it is."""
        most_m = _POOR_M / 2 * self.size
        return self.depth_m.max() < most_m and all(
            hold.lift_m is not None and max(hold.slide_m / 2, np.median(np.abs(hold.lift_m))) < most_m
            for hold in self.holds
        )


def _stretches(motion: Motion, body: Body, ground: Ground, contacts: Sequence[Contact]) -> Iterator[_Stretch]:
    step_s, size, count = motion.frame_time_s, body.size, motion.frames
    for side, arm in enumerate(body.parts.arms):
        own = [(one, one.frames(step_s, count)) for one in contacts if one.effector == HANDS[side]]
        own = [(one, span) for one, span in own if one.mode != "suppressed" and span.start < span.stop]
        if arm is None or not own:
            continue
        hand = Hand.of(motion.skeleton, arm, body.leg_m)
        touching = contact_mask(contacts, count, step_s, effectors=HANDS)[:, side]
        free = running_max(touching * 1.0, frames_in(_MARGIN_S, step_s))
        # Two held frames on each side make the offsets fade with no kink.
        for start, stop in runs(running_max(free, 2) > 0):
            frames = slice(start, stop)
            world = pose(motion.take(frames), [*hand.joints, *(leg.hip for leg in body.parts.legs)])
            points_m, floor = hand.points_m(world), ground.take(frames)
            inside = [_from_frame(one, span, start, step_s) for one, span in own if start <= span.start < stop]
            holds = [Hold.of(one, hand, points_m, floor, step_s, size) for one in inside]
            depth_m = ground.height_m - hand.undersides_m(points_m).min(1)
            yield _Stretch(side, arm, size, frames, free[frames] > 0, world, holds, depth_m)


def _from_frame(contact: Contact, span: slice, frame: int, step_s: float) -> Contact:
    """Snapped to its frames first, or a time halfway between two could round the other way once shifted."""
    return replace(contact, start_s=span.start * step_s, end_s=(span.stop - 1) * step_s).shifted(-frame * step_s)


def _offsets_m(stretch: _Stretch, hinge: Array, counts: Array, step_s: float) -> Array:
    """(frames, 3): how far to move the hand. Contacts hold only on the frames that `counts` marks."""
    count, arm = len(counts), stretch.arm
    terms = [
        Term({"hand": 1.0}, 1.0),
        Term({"hand": 1.0}, 2 * (_EASE_S / step_s) ** 2, order=1),
        Term({"hand": 1.0}, (_EASE_S / step_s) ** 4, order=2),
        pin("hand", 3, stretch.free),
        *_hold_terms(stretch.holds, counts, step_s),
    ]
    problem = Problem(count, {"hand": 3}, terms)
    shoulder, elbow, wrist = (stretch.world.positions_m[joint] for joint in (arm.shoulder, arm.elbow, arm.wrist))
    bend = Bend.of(shoulder, elbow, wrist, hinge)
    longest_m = bend.span_m(np.minimum(np.abs(bend.flexion_rad), SOFT_RAD))
    # The floor lets go gradually of a hand that goes on lying in it after its contact.
    floored = _marked((hold.frames for hold in stretch.holds if hold.above_floor), count)
    half = frames_in(_MARGIN_S / 2, step_s)
    grip = ease(1.2 * smooth(running_max(floored * 1.0, half), half / 3) - 0.1)
    least_m = np.minimum(stretch.depth_m, stretch.depth_m * grip)

    offset_m = problem.solve()["hand"]
    sunk, far = np.zeros(count, bool), np.zeros(count, bool)
    for _ in range(_ROUNDS):
        arm_m: Array = wrist + offset_m - shoulder
        sinks, strains = (offset_m[:, 2] < least_m - 1e-4) & (grip > 0), norm(arm_m) > longest_m + 1e-4
        if not (sinks & ~sunk).any() and not (strains & ~far).any():
            break
        sunk, far, along = sunk | sinks, far | strains, unit(arm_m)
        limits = [
            Term({"hand": UP}, _FLOOR * sunk, least_m),
            Term({"hand": along}, _REACH * far, longest_m - dot(wrist - shoulder, along)),
        ]
        offset_m = problem.solve(limits)["hand"]
    return offset_m


def _hold_terms(holds: list[Hold], counts: Array, step_s: float) -> Iterator[Term]:
    """For each of up to three directions, one term for slip and one for place, over all the contacts."""
    count = len(counts)
    aimed = _marked((hold.frames for hold in holds if hold.miss_m is not None), count)
    handing_over = running_max(aimed * 1.0, frames_in(_HANDOVER_S, step_s)) > 0
    axes, slips, places = np.zeros((3, count, 3)), np.full((3, count - 1), np.nan), np.full((3, count), np.nan)
    for hold in holds:
        frames, rows = hold.frames, len(hold.held)
        on = np.where(counts[frames] & (hold.miss_m is not None or ~handing_over[frames]), 1.0, np.nan)
        axes[:rows, frames] = hold.held[:, None]
        slips[:rows, frames.start : frames.stop - 1] = -hold.held @ hold.slips_m.T * on[1:] * on[:-1]
        if hold.miss_m is not None:
            places[:rows, frames] = hold.held @ hold.miss_m.T * on
        elif hold.lift_m is not None:
            axes[2, frames], places[2, frames] = UP, hold.lift_m * on
    for axis, slip, place in zip(axes, slips, places):
        yield Term({"hand": axis[:-1]}, (_SLIP_S / step_s) ** 2 * np.isfinite(slip), np.nan_to_num(slip), order=1)
        yield Term({"hand": axis}, _PLACE * np.isfinite(place), np.nan_to_num(place))


def _marked(spans: Iterable[slice], count: int) -> Array:
    mask = np.zeros(count, bool)
    for span in spans:
        mask[span] = True
    return mask
