"""From rotations to the figure's angles (thesis 5.1.3), with knee and ankle axes fitted to the performer (5.5)."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..anim.kinematics import Pose, pose
from ..anim.motion import Motion
from ..body.parts import SIDES
from ..body.reference import AHEAD
from ..maths.rotations import (
    UP,
    Array,
    between,
    cross,
    from_axis_angle,
    from_rotvec,
    inverse,
    multiply,
    norm,
    rotate,
    to_rotvec,
    twist_rad,
    unit,
)
from .design import Design, JointDesign
from .figure import Angles, Figure
from .ik import Chain, Goal
from .joint import Joint
from .models import moves_of
from .moves import vector

_ARM = ("shoulder", "elbow", "forearm", "wrist")
_EXACT_RAD = 1e-6
_TRIAL_RAD = 0.1
_CHEST_WEIGHT = 0.4  # of its rotation, against the lean of the whole trunk, which shows more
_SAMPLES = 120
_ROUNDS = 3
_NUDGE_RAD = 1e-3
# A degree of tilt from the anatomical axis costs this many degrees of error. A capture's axes are often its software's.
_ANATOMY_WEIGHT = 0.06
_INVERSION_WEIGHT = (
    0.4  # likewise a degree of inversion, or two oblique axes would work against each other to turn the foot
)
# Tip and swing of the knee's, the ankle's and the subtalar axis. A steeper subtalar axis would line up with the leg
# in late stance, where the foot could then no longer roll.
_TILTS_RAD = np.radians([(-15, -25, -20, -30, 0, -25), (15, 25, 20, 30, 30, 25)])
_SUPPLEST_RAD = np.radians([-70, 50])
_SPARE_RAD = np.radians(5)


def decompose(figure: Figure, motion: Motion, near: Angles | None = None) -> tuple[Angles, dict[str, Array]]:
    """Each joint's angles and its error. `near` gives angles to start from.

    What a joint of the trunk or an arm cannot do goes to its neighbours. The legs are left to `legs.reach`.
    """
    world, at, errors = pose(motion), figure.index, {}
    values: dict[str, Array] = {}
    reached = {-1: world.rotations[-1]}
    for joint in figure.joints.values():
        above, last = figure.skeleton.parents[at[joint.moves[0].link]], at[joint.moves[-1].link]
        if joint.name.endswith("shoulder"):
            above = at["chest"]
        if joint.name.endswith("girdle"):  # it follows the shoulder
            shoulder = figure.joints[joint.name.replace("girdle", "shoulder")]
            chest = _as_reached(figure, reached, at["chest"])
            arm = multiply(inverse(chest), world.rotations[at[shoulder.moves[0].link]])
            values |= dict.fromkeys(joint.follows, np.zeros(motion.frames))
            values |= zip(shoulder.angles, _angles(shoulder, arm, values, near)[0].T)
        parent = _as_reached(figure, reached, above)
        angles, residual = _angles(joint, multiply(inverse(parent), world.rotations[last]), values, near)
        if joint.name == "spine":
            angles, residual = _leaning(figure, angles, residual, rotate(inverse(parent), _trunk_m(figure, world)))
        values |= zip(joint.angles, angles.T)
        reached[last] = multiply(parent, joint.transform(angles, values)[0])
        errors[joint.name] = norm(to_rotvec(residual))
    root, pelvis = (world.positions_m[at[link]] for link in ("root", "pelvis"))
    root_m = root - figure.skeleton.offsets_m[at["root"]]
    pelvis_m = rotate(inverse(reached[at["root"]]), pelvis - root) - figure.skeleton.offsets_m[at["pelvis"]]
    found = Angles({name: values[name] for name in figure.angles}, root_m, pelvis_m, motion.frame_time_s)
    for side in (0, 1):
        if max(errors[f"{SIDES[side]}_{name}"].max() for name in _ARM) > _EXACT_RAD:
            found = _with_hand_in_place(figure, found, world, _as_reached(figure, reached, at["chest"]), side)
    return found, errors


def untwisted(figure: Figure, motion: Motion) -> Motion:
    """Without the twists that move no joint, in which rigs differ: elbows bend forwards, and toes only point."""
    world, rotations = pose(motion), motion.rotations.copy()
    for leg in figure.body.parts.legs:
        rotations[:, leg.ball] = between(AHEAD, rotate(rotations[:, leg.ball], AHEAD))
    for arm in filter(None, figure.body.parts.arms):
        shoulder, elbow, wrist = (world.positions_m[joint] for joint in (arm.shoulder, arm.elbow, arm.wrist))
        seen = rotate(inverse(world.rotations[arm.shoulder]), cross(unit(elbow - shoulder), unit(wrist - elbow)))
        usual = (seen * norm(seen)[:, None]).mean(0) - (0.01, 0, 0)
        twist = from_axis_angle(UP, np.arctan2(-usual[1], -usual[0]))
        rotations[:, arm.shoulder] = multiply(rotations[:, arm.shoulder], twist)
        # All twist of the forearm and of the hand is pronation. A wrist could give it only by turning inside out.
        forearm, radius = multiply(inverse(twist), rotations[:, arm.elbow]), figure.skeleton.parents[arm.wrist]
        rotations[:, arm.elbow] = between(UP, rotate(forearm, UP))
        below = multiply(rotations[:, radius], rotations[:, arm.wrist])
        hand = multiply(inverse(rotations[:, arm.elbow]), multiply(forearm, below))
        rotations[:, radius] = from_axis_angle(UP, twist_rad(hand, UP))
        rotations[:, arm.wrist] = multiply(inverse(rotations[:, radius]), hand)
    return replace(motion, rotations=rotations)


def _angles(joint: Joint, rotations: Array, others: dict[str, Array], near: Angles | None) -> tuple[Array, Array]:
    return joint.decompose(rotations, others, near.of(joint.angles) if near else None)


def _trunk_m(figure: Figure, world: Pose) -> Array:
    return world.positions_m[figure.index["chest"]] - world.positions_m[figure.index["pelvis"]]


def _leaning(figure: Figure, angles_rad: Array, residual: Array, trunk_m: Array) -> tuple[Array, Array]:
    """A back that bends elsewhere than the figure's puts the chest in another place. Split the difference."""
    spine, chest = figure.joints["spine"], figure.index["chest"]

    def leans(angles: Angles) -> Array:
        return unit(_trunk_m(figure, pose(figure.motion(angles), [figure.index["pelvis"], chest])))

    def posed(values_rad: Array) -> Angles:
        still = np.zeros((len(values_rad), 3))
        return Angles(dict(zip(spine.angles, values_rad.T)), still, still, 1.0)

    gaps = to_rotvec(between(leans(posed(angles_rad)), trunk_m))
    if np.abs(gaps).max() < _EXACT_RAD:
        return angles_rad, residual
    upright, *tried = leans(posed(_TRIAL_RAD * np.eye(4)[:, 1:]))
    gains = to_rotvec(between(upright, np.array(tried))) / _TRIAL_RAD  # the lean that each angle gives
    leant = angles_rad + gaps @ gains.T @ np.linalg.inv(gains @ gains.T + _CHEST_WEIGHT**2 * np.eye(3))
    whole = multiply(residual, spine.transform(angles_rad)[0])
    return leant, multiply(whole, inverse(spine.transform(leant)[0]))


def _as_reached(figure: Figure, reached: dict[int, Array], link: int) -> Array:
    """Links that no joint moves lie as their parents do."""
    return reached[next((one for one in figure.skeleton.lineage(link) if one in reached), -1)]


def _with_hand_in_place(figure: Figure, angles: Angles, world: Pose, chest: Array, side: int) -> Angles:
    arm, joints = figure.body.parts.arms[side], [figure.joints[f"{SIDES[side]}_{name}"] for name in _ARM]
    assert arm
    names = tuple(name for joint in joints for name in joint.angles)
    shoulder, hand, size = world.positions_m[arm.shoulder], world.rotations[arm.wrist], figure.body.size
    goals = [
        Goal(1, np.zeros(3), world.positions_m[arm.elbow] - shoulder, 0.3),
        Goal(3, np.zeros(3), world.positions_m[arm.wrist] - shoulder),
        *(Goal(3, axis, rotate(hand, axis), 0.05 * size, is_point=False) for axis in np.eye(3)[1:]),
    ]
    start = angles.of(names)
    # The twist of a straight arm is the shoulder's as much as the forearm's.
    damping = size * np.array([0.02 if name.endswith("shoulder_rotation") else 0.003 for name in names])
    solved = Chain(joints, chest).solve(goals, start, damping, np.stack([start - np.inf, start + np.inf]))
    values = {**angles.values_rad, **dict(zip(names, solved.T))}
    girdle = figure.joints[f"{SIDES[side]}_girdle"]
    if girdle.follows:  # the shoulder stays where it was
        was = girdle.transform(angles.of(girdle.angles), dict(zip(girdle.follows, angles.of(girdle.follows).T)))[0]
        values |= zip(girdle.angles, _angles(girdle, was, values, angles)[0].T)
    return replace(angles, values_rad=values)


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

    def designs(tilts_rad: Array) -> tuple[JointDesign, JointDesign]:
        return _tilted(joints[0].design, tilts_rad[:2]), _tilted(joints[1].design, tilts_rad[2:])

    def errors(tilts_rad: Array, near: list[Array]) -> tuple[Array, list[Array]]:
        knee, ankle = (
            replace(joint, design=own, moves=moves_of(joint.name, own, straight))
            for joint, own in zip(joints, designs(tilts_rad))
        )
        _, shin, foot = _twisted(captured, figure.body.knee_hinges[side], np.array(knee.design.axes[0]))
        bent, residual = _nearer(knee, shin, near[0])
        reached = multiply(from_rotvec(-residual), shin)
        # A shin's twist about itself does not show, except in the foot.
        astray = rotate(shin, UP) - rotate(reached, UP)
        flexed, askew = _nearer(ankle, multiply(inverse(reached), multiply(shin, foot)), near[1])
        every = np.concatenate([astray, 0.3 * residual, askew, _INVERSION_WEIGHT * flexed[:, 1:]], axis=None)
        return np.append(every / np.sqrt(len(sample)), _ANATOMY_WEIGHT * tilts_rad), [bent, flexed]

    tilts_rad, near = np.zeros(6), [joint.decompose(own)[0] for joint, own in zip(joints, captured[1:])]
    for _ in range(_ROUNDS):
        near = errors(tilts_rad, near)[1]
        now, *nudged = (errors(tilts_rad + nudge, near)[0] for nudge in _NUDGE_RAD * np.eye(7, 6, -1))
        slopes = (np.array(nudged) - now).T / _NUDGE_RAD
        tilts_rad = np.clip(tilts_rad - np.linalg.lstsq(slopes, now, rcond=None)[0], *_TILTS_RAD)
    knee, ankle = designs(tilts_rad)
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


def _tilted(design: JointDesign, tilts_rad: Array) -> JointDesign:
    """Each pair of `tilts_rad` tips one axis and then swings it about the vertical."""
    axes = list(design.axes)
    for number, (tip, swing) in enumerate(tilts_rad.reshape(-1, 2)):
        axis = np.array(axes[number])
        axes[number] = vector(
            rotate(multiply(from_axis_angle(UP, swing), from_rotvec(tip * unit(cross(axis, UP)))), axis)
        )
    return replace(design, axes=tuple(axes))
