"""Sitting, kneeling, lying and hanging. With `after_walking`, 5.5 s of walking and settling come before `seconds`."""

from dataclasses import replace

import numpy as np

from gaitrig.core.anim.kinematics import pose
from gaitrig.core.maths.rotations import IDENTITY, UP, rotate, slerp
from gaitrig.core.maths.signals import ease, running_max, smooth, wander
from gaitrig.core.synthetic.demo import moved
from gaitrig.core.synthetic.humanoid import AHEAD, SIDES, assemble, turn
from gaitrig.core.synthetic.walk import Gait, walk

from .gaits import WALK_M_S, planned, stopping
from .generated import AIR, sized, with_truth
from .standing import hanging_arms

STOPPED_S, SETTLED_S = 4.3, 5.5


def _arrival(times_s, foot):
    """A walk that stops and stands; its plans and times; and how far the figure has settled, (frames, 1)."""
    times_s = np.arange(int(np.ceil(SETTLED_S / times_s[1])) + len(times_s)) * times_s[1]
    route = stopping(WALK_M_S, -2.0, STOPPED_S - 1.0)
    plans = planned(Gait(), route, STOPPED_S, foot)
    made = with_truth(walk(Gait(), route, plans, len(times_s), times_s[1], foot), plans, foot)
    return made, plans, times_s, ease((times_s - STOPPED_S) / (SETTLED_S - STOPPED_S))[:, None]


def _off_the_feet(times_s, foot, after_walking, root_m, pitches_deg, legs_swing_deg, upper=None):
    """Settles into a pose given as the pitch of the pelvis, hips, knees and ankles; the knees then swing a little."""
    made, _, all_s, share = _arrival(times_s, foot)
    pelvis, hip, knee, ankle = np.radians(pitches_deg)
    swing = np.radians(legs_swing_deg) * wander(all_s, 2.0, 3)
    target = {"Hips": turn(pitch=pelvis), "Chest": turn(pitch=0.03 * np.sin(1.5 * all_s)), **(upper or hanging_arms())}
    for index, (side, _) in enumerate(SIDES):
        leg = {"UpLeg": hip, "Leg": knee + swing[:, index], "Foot": ankle}
        target |= {side + name: turn(pitch=angle) for name, angle in leg.items()}
    motion = made.motion
    posed = np.stack(
        [np.broadcast_to(target.get(name, IDENTITY), (len(all_s), 4)) for name in motion.skeleton.names], 1
    )
    motion = replace(motion, rotations=slerp(motion.rotations, posed, share))
    motion = moved(motion, share * (root_m - UP * motion.translation_m(0)))
    # On the way, nothing may pass through the floor.
    reach = max(1, round(0.1 / all_s[1]))
    world, ankles = pose(motion), [motion.skeleton.names.index(side + "Foot") for side, _ in SIDES]
    heels_m = [world.positions_m[at] + rotate(world.rotations[at], foot.heel_m - foot.ankle_m) for at in ankles]
    depth_m = np.maximum(-np.array([*world.positions_m.values(), *heels_m])[..., 2].min(0), 0)
    lift_m = smooth(running_max(depth_m, reach), reach / 3)
    motion = moved(motion, UP * lift_m[:, None])
    leaving = all_s > STOPPED_S - 0.3
    pivots = np.where(leaving[:, None], AIR, made.pivots)
    made = replace(made, motion=motion, pivots=pivots, sure=~leaving | (all_s >= SETTLED_S))
    return made if after_walking else made.take(slice(-len(times_s), None))


@sized
def dangling(times_s, foot, after_walking=False, swing_deg=12.0):
    """Sits on a table with the feet some 25 cm above the floor; with `swing_deg=0` they are dead still."""
    return _off_the_feet(times_s, foot, after_walking, 0.85 * UP - 0.35 * AHEAD, (0, -85, 80, 20), swing_deg)


@sized
def kneeling(times_s, foot, after_walking=False):
    """Kneels upright, with the shins and the tops of the feet along the floor."""
    return _off_the_feet(times_s, foot, after_walking, 0.545 * UP + 0.4 * AHEAD, (0, -5, 93, 58), 0)


@sized
def lying(times_s, foot, after_walking=False, face_down=False):
    """Lies on the back with the heels on the floor, or face down."""
    pitches_deg, ahead = ((90, -3, 6, 55), 0.8) if face_down else ((-90, 0, 5, 20), -0.8)
    upper = hanging_arms(-0.2 if face_down else 0.0)
    return _off_the_feet(times_s, foot, after_walking, 0.11 * UP + ahead * AHEAD, pitches_deg, 0, upper)


@sized
def hanging(times_s, foot, after_walking=False, swing_deg=6.0):
    """Hangs by still hands from a bar, with the feet some 25 cm above the floor."""
    upper = {side + "Arm": turn(roll=sign * np.radians(80)) for side, sign in SIDES} | {"Chest": IDENTITY}
    return _off_the_feet(times_s, foot, after_walking, 1.3 * UP, (0, -8, 20, 25), swing_deg, upper)


@sized
def chair(times_s, foot, after_walking=False):
    """Sits on a chair with both feet really flat on the floor."""
    made, plans, all_s, share = _arrival(times_s, foot)
    root_m = made.motion.translation_m(0)
    root_m = root_m + share * (0.58 * UP - 0.42 * AHEAD - UP * root_m)
    local = dict(zip(made.motion.skeleton.names, made.motion.rotations.swapaxes(0, 1)))
    local["Spine"] = slerp(local["Spine"], turn(pitch=0.1 + 0.05 * np.sin(1.5 * all_s)), share[:, 0])
    feet = [plan.path(foot, all_s) for plan in plans]
    made = replace(made, motion=assemble(foot, root_m, local["Hips"], feet, local, all_s[1]))
    return made if after_walking else made.take(slice(-len(times_s), None))
