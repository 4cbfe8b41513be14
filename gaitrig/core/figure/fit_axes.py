"""Turns the axes of knees and ankles towards the performer's (thesis figure 5.5)."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..anim.motion import Motion
from ..body.parts import SIDES
from ..body.reference import AHEAD
from ..maths.rotations import UP, Array, about, between, cross, from_rotvec, inverse, multiply, rotate, to_rotvec, unit
from .design import Design, JointDesign
from .figure import Figure
from .joint import Joint
from .models import moves_of
from .moves import vector

_SAMPLES = 120
_ROUNDS = 3
_NUDGE_RAD = 1e-3
# A degree of turn away from anatomy counts as so many degrees of error; captures often owe their axes to software.
_TRUST = 0.06
_THRIFT = 0.4  # likewise a degree of inversion, or two oblique axes would work against each other to turn the foot
# Tip and swing of the knee's, the ankle's and the subtalar axis. A steeper subtalar axis would line up with the leg
# in late stance, where the foot could then no longer roll.
_TURNS_RAD = np.radians([(-15, -25, -20, -30, 0, -25), (15, 25, 20, 30, 30, 25)])
_SUPPLEST_RAD = np.radians([-70, 50])
_SPARE_RAD = np.radians(5)


def fitted(figure: Figure, motion: Motion) -> Design:
    """`motion` is on this figure. Robotic joints, and those that the user has set, stay as they are."""
    design, joints = figure.design, dict(figure.design.joints)
    for side, name in enumerate(SIDES):
        if design.model == "anatomical" and not {f"{name}_knee", f"{name}_ankle"} & joints.keys():
            joints[f"{name}_knee"], joints[f"{name}_ankle"] = _fit_leg(figure, motion, side)
    return replace(design, joints=joints)


def onto_axes(motion: Motion, was: Figure, now: Figure) -> Motion:
    """The same places, with thighs and shins twisted so that the new knee axes point as the old ones did."""
    rotations = motion.rotations.copy()
    for leg, old, new in zip(was.body.parts.legs, was.body.knee_hinges, now.body.knee_hinges):
        links = [leg.hip, leg.knee, leg.ankle]
        rotations[:, links] = np.stack(_twisted(rotations[:, links].swapaxes(0, 1), old, new), 1)
    return replace(motion, rotations=rotations)


def _twisted(leg: Array, old: Array, new: Array) -> tuple[Array, Array, Array]:
    hip, knee, ankle = leg
    twist = between(new * (1, 1, 0), old * (1, 1, 0))
    return multiply(hip, twist), multiply(inverse(twist), multiply(knee, twist)), multiply(inverse(twist), ankle)


def _fit_leg(figure: Figure, motion: Motion, side: int) -> tuple[JointDesign, JointDesign]:
    leg, straight = figure.body.parts.legs[side], replace(figure.design, valgus_rad=0.0)
    joints = [figure.joints[f"{SIDES[side]}_{name}"] for name in ("knee", "ankle")]
    sample = np.linspace(0, motion.frames - 1, min(motion.frames, _SAMPLES)).astype(int)
    captured = motion.rotations[sample][:, [leg.hip, leg.knee, leg.ankle]].swapaxes(0, 1)

    def designs(turns_rad: Array) -> tuple[JointDesign, JointDesign]:
        return _turned(joints[0].design, turns_rad[:2]), _turned(joints[1].design, turns_rad[2:])

    def errors(turns_rad: Array, near: list[Array]) -> tuple[Array, list[Array]]:
        knee, ankle = (
            replace(joint, design=own, moves=moves_of(joint.name, own, straight))
            for joint, own in zip(joints, designs(turns_rad))
        )
        _, shin, foot = _twisted(captured, figure.body.knee_hinges[side], np.array(knee.design.axes[0]))
        bent, residual = _nearer(knee, shin, near[0])
        reached = multiply(from_rotvec(-residual), shin)
        # A shin's twist about itself does not show, except in the foot.
        astray = rotate(shin, UP) - rotate(reached, UP)
        turned, askew = _nearer(ankle, multiply(inverse(reached), multiply(shin, foot)), near[1])
        every = np.concatenate([astray, 0.3 * residual, askew, _THRIFT * turned[:, 1:]], axis=None)
        return np.append(every / np.sqrt(len(sample)), _TRUST * turns_rad), [bent, turned]

    turns_rad, near = np.zeros(6), [joint.decompose(own)[0] for joint, own in zip(joints, captured[1:])]
    for _ in range(_ROUNDS):
        near = errors(turns_rad, near)[1]
        now, *nudged = (errors(turns_rad + nudge, near)[0] for nudge in _NUDGE_RAD * np.eye(7, 6, -1))
        slopes = (np.array(nudged) - now).T / _NUDGE_RAD
        turns_rad = np.clip(turns_rad - np.linalg.lstsq(slopes, now, rcond=None)[0], *_TURNS_RAD)
    knee, ankle = designs(turns_rad)
    return knee, _as_supple(ankle, motion.rotations[:, leg.ankle])


def _nearer(joint: Joint, rotations: Array, near_rad: Array) -> tuple[Array, Array]:
    """One step of the joint's decomposition: better angles, and the rotation vector that they leave."""
    spins, gap = joint.derivatives(near_rad)[0], to_rotvec(multiply(rotations, inverse(joint.transform(near_rad)[0])))
    step = np.linalg.solve(spins @ spins.swapaxes(1, 2), spins @ gap[..., None])
    return near_rad + step[..., 0], gap - (step * spins).sum(1)


def _as_supple(ankle: JointDesign, rotations: Array) -> JointDesign:
    """Under the body's weight an ankle bends far beyond its range on a couch; held to that, runners go on tiptoe."""
    toes = rotate(rotations, AHEAD)
    seen = np.arctan2(toes[:, 2], np.hypot(toes[:, 0], toes[:, 1])) / abs(ankle.axes[0][0])
    low, high = ankle.ranges_rad[0]
    least, most = np.clip([seen.min() - _SPARE_RAD, seen.max() + _SPARE_RAD], *_SUPPLEST_RAD).tolist()
    return replace(ankle, ranges_rad=((min(low, least), max(high, most)), *ankle.ranges_rad[1:]))


def _turned(design: JointDesign, turns_rad: Array) -> JointDesign:
    """Each pair of `turns_rad` tips one axis and then swings it about the vertical."""
    axes = list(design.axes)
    for number, (tip, swing) in enumerate(turns_rad.reshape(-1, 2)):
        axis = np.array(axes[number])
        axes[number] = vector(rotate(multiply(about(UP, swing), from_rotvec(tip * unit(cross(axis, UP)))), axis))
    return replace(design, axes=tuple(axes))
