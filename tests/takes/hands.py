"""Takes on the hands, whose contacts are known exactly."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from gaitrig.core.anim.kinematics import pose
from gaitrig.core.anim.motion import Motion, Skeleton
from gaitrig.core.body.body import fit_body, pose_limbs
from gaitrig.core.body.mapping import map_body
from gaitrig.core.body.parts import HANDS
from gaitrig.core.gait.contacts import Contact, Phase
from gaitrig.core.maths.rotations import UP, between, from_axis_angle, inverse, multiply, norm, rotate
from gaitrig.core.maths.signals import ease, runs
from gaitrig.core.maths.two_bone import solve_two_bone
from gaitrig.core.synthetic.humanoid import AHEAD, FOOT, LEFT, SIDES, FootPath, assemble, turn

from .standing import stand

WRIST_M, FINGER_M, HAND_M = 0.03, 0.01, 0.16
FLAT_RAD = np.arcsin((WRIST_M - FINGER_M) / HAND_M)


@dataclass(frozen=True, eq=False)
class OnHands:
    motion: Motion
    planted: np.ndarray  # (frames, 2)
    pivot: str = "wrist"

    @property
    def contacts(self):
        dt = self.motion.frame_time_s
        return tuple(
            Contact(hand, start * dt, (stop - 1) * dt, (Phase(self.pivot, start * dt),))
            for hand, planted in zip(HANDS, self.planted.T)
            for start, stop in runs(planted)
        )


def body_of(motion):
    """The body of this skeleton as it stands, so that these takes test the hands alone."""
    standing = stand(1.0).motion
    rotations = standing.rotations[:, [standing.skeleton.names.index(name) for name in motion.skeleton.names]]
    size = norm(motion.skeleton.offsets_m[motion.skeleton.names.index("LeftLeg")]) / 0.43
    standing = Motion(motion.skeleton, rotations, {0: standing.translation_m(0) * size}, standing.frame_time_s)
    parts = map_body(standing)
    return fit_body(standing, parts, pose_limbs(standing, parts))


def scaled(motion, factor, names=None):
    """The whole figure, its travel and its time; or only the bones that end at the joints with these name endings."""
    chosen = np.array([names is None or name.endswith(names) for name in motion.skeleton.names])
    skeleton = replace(motion.skeleton, offsets_m=motion.skeleton.offsets_m * np.where(chosen, factor, 1)[:, None])
    if names:
        return replace(motion, skeleton=skeleton)
    return Motion(skeleton, motion.rotations, {0: motion.translation_m(0) * factor}, motion.frame_time_s * factor**0.5)


def without(motion, names):
    """Less the leaf joints with these name endings; their parents become ends."""
    old = motion.skeleton
    kept = [joint for joint, name in enumerate(old.names) if not name.endswith(names)]
    parents = tuple(kept.index(old.parents[joint]) if joint else -1 for joint in kept)
    ends = tuple(joint not in parents for joint in range(len(kept)))
    skeleton = Skeleton(tuple(old.names[joint] for joint in kept), parents, old.offsets_m[kept], ends)
    return replace(motion, skeleton=skeleton, rotations=motion.rotations[:, kept])


def crawl(fps=30, speed_m_s=0.3):
    """On hands and feet, diagonal limbs together."""
    times = _times(6, fps)

    def limb(start_m, lag):
        laps, share = np.divmod(times / 1.2 + lag, 1)
        swing = np.clip((share - 0.65) / 0.35, 0, 1)
        ahead = 1.2 * speed_m_s * (laps + ease(swing) - lag + 0.325)
        return start_m + np.outer(ahead, AHEAD) + np.outer(0.08 * np.sin(np.pi * swing), UP), swing == 0

    wrists, planted = zip(*(limb((0.2 * sign, -0.47, WRIST_M), 0.35 + sign / 4) for _, sign in SIDES))
    ankles = [limb((0.1 * sign, 0.45, 0.14), 0.35 - sign / 4)[0] for _, sign in SIDES]
    root = np.outer(speed_m_s * times, AHEAD) + np.outer(0.6 + 0.01 * np.sin(10.5 * times), UP)
    return OnHands(posed(root, turn(pitch=1.85), ankles, 1.0, wrists, FLAT_RAD, fps), np.stack(planted, 1))


def push_ups(fps=30):
    """From the chest almost on the floor to all but straight arms."""
    times = _times(6, fps)
    rise = 0.17 + 0.146 * np.cos(np.pi * times)
    along = np.outer(np.cos(rise), AHEAD) + np.outer(np.sin(rise), UP)
    ankles = [np.array([0.085 * sign, 0, 0.14]) for _, sign in SIDES]
    wrists = [np.array([0.23 * sign, -1.27, WRIST_M]) for _, sign in SIDES]
    motion = posed(0.14 * UP + 0.89 * along, turn(pitch=np.pi / 2 - rise), ankles, 1.2, wrists, FLAT_RAD, fps)
    return OnHands(motion, np.ones((len(times), 2), bool))


def crouch(fps=30, gap_m=0.0):
    """The left hand goes down on its fingertips, or to `gap_m` above the floor, and rocks on them."""
    times = _times(5, fps)
    away = np.clip(np.maximum(1.5 - times, times - 3.5) / 0.5, 0, 1)
    pitch = 0.9 + 0.2 * np.sin(3 * times)
    tip = np.array([0.22, -0.42, FINGER_M + gap_m]) + np.outer(0.25 * np.sin(np.pi / 2 * away), UP)
    wrists = [tip - rotate(turn(pitch=pitch), HAND_M * AHEAD), np.array([-0.2, -0.4, 0.42])]
    root = np.array([0, 0.15, 0.38]) + np.outer(0.02 * np.sin(2 * times), LEFT)
    ankles = [np.array([0.14 * sign, 0, 0.08]) for _, sign in SIDES]
    planted = np.stack([(away == 0) & (gap_m == 0), np.zeros(len(times), bool)], 1)
    return OnHands(posed(root, turn(pitch=1.1), ankles, 0.0, wrists, pitch, fps), planted, "fingers")


def handstand(fps=30):
    times = _times(4, fps)
    root = np.outer(0.03 * np.sin(2 * times), AHEAD) + 1.015 * UP
    ankles = [root + np.array([0.085 * sign, 0, 0.89]) for _, sign in SIDES]
    wrists = [np.array([0.22 * sign, 0, WRIST_M]) for _, sign in SIDES]
    motion = posed(root, turn(pitch=np.pi), ankles, np.pi, wrists, FLAT_RAD, fps)
    return OnHands(motion, np.ones((len(times), 2), bool))


def cartwheel(fps=30):
    """Rolls to the left over each hand for a third of a second."""
    times = _times(2, fps)
    roll = -np.pi * times
    pelvis, root = turn(roll=roll), np.outer(1.2 * (times - 1), LEFT) + 0.93 * UP
    ankles = [root + rotate(pelvis, np.array([0.4 * sign, 0, -0.75])) for _, sign in SIDES]
    wrists, planted = [], []
    for _, sign in SIDES:
        away = ease((np.abs(times - 1 + 0.1 * sign) - 0.17) / 0.2)[:, None]
        carried = root + rotate(pelvis, np.array([0.25 * sign, -0.1, 0.75]))
        wrists.append((1 - away) * (-0.3 * sign, -0.05, WRIST_M) + away * carried)
        planted.append(away[:, 0] == 0)
    return OnHands(posed(root, pelvis, ankles, 0.0, wrists, FLAT_RAD, fps), np.stack(planted, 1))


def _times(seconds, fps):
    return np.arange(seconds * fps + 1) / fps


def posed(root_m, pelvis, ankles_m, foot_pitch, wrists_m, hand_pitch, fps):
    """The figure with its ankles and wrists at these places, its hands pointing ahead and `hand_pitch` down."""
    ones = np.ones((len(root_m), 1))
    pelvis, foot = pelvis * ones, turn(pitch=foot_pitch) * ones
    feet = [FootPath(ankle * ones, foot, turn() * ones, foot) for ankle in ankles_m]
    motion = assemble(FOOT, root_m, pelvis, feet, {}, 1 / fps)
    at = pose(motion).positions_m
    for (side, sign), wrist in zip(SIDES, wrists_m):
        arm = motion.skeleton.names.index(side + "Arm")
        bone = sign * LEFT
        ahead = multiply(multiply(pelvis, turn(yaw=-sign * np.pi / 2)), from_axis_angle(LEFT, -np.pi / 2))
        aimed = multiply(between(rotate(ahead, bone), wrist - at[arm]), ahead)
        upper, lower = (multiply(aimed, turn(yaw=sign * bend)) for bend in (0.3, -0.3))
        elbow = at[arm] + rotate(upper, 0.29 * bone)
        turns = solve_two_bone(at[arm], elbow, elbow + rotate(lower, 0.255 * bone), wrist, rotate(aimed, -sign * UP))
        hand = multiply(turn(pitch=hand_pitch), turn(yaw=-sign * np.pi / 2))
        chain = [pelvis, multiply(turns[0], upper), multiply(turns[1], lower), hand]
        for joint, (parent, own) in enumerate(pairwise(chain), arm):
            motion.rotations[:, joint] = multiply(inverse(parent), own)
    return motion
