import characters
import numpy as np
import pytest
import takes
from control_rigs import limit, played, tie, with_ik
from stage import bpy, scene  # noqa: F401

from gaitrig.core.anim.kinematics import pose
from gaitrig.core.character import Character, Placement
from gaitrig.core.correct.settings import Settings
from gaitrig.core.maths.progress import finish
from gaitrig.core.maths.rotations import from_rotvec, multiply, norm
from gaitrig.core.maths.signals import jolt
from gaitrig.scene.adapters import adapter_of

HINGE = {"y": (0, 0), "z": (0, 0)}


def wobbly_walk():
    """With knees and elbows that also twist and bend sideways, as a capture's do."""
    made = takes.walk(seconds=2)
    motion = made.motion
    waves = np.sin(np.arange(motion.frames)[:, None] * (0.11, 0.13, 0.17)) * 0.06
    for joint, name in enumerate(motion.skeleton.names):
        if name.endswith(("LeftLeg", "RightLeg", "ForeArm")):
            motion.rotations[:, joint] = multiply(motion.rotations[:, joint], from_rotvec(waves))
    return made


def retarget(owner, made):
    receiver = adapter_of(owner).receiver(bpy.context)
    result = finish(receiver.retarget_steps("walk", made.motion, Character(), Settings(), (), Placement()))
    receiver.write_take(result, "Take", "walk", 1)
    return result.motion, played(owner, receiver.target, result.motion)


def both(owner, name, **ranges):
    for side in ("Left", "Right"):
        limit(owner, f"mixamorig:{side}{name}", **ranges)


@pytest.mark.parametrize(
    ("limits", "most_mm"),
    [
        ({"Leg": HINGE}, 30),
        ({"Leg": HINGE | {"x": (-0.9, 0.9)}}, 150),
        ({"Leg": HINGE, "Foot": {"x": (-0.15, 0.15), "y": (-0.1, 0.1)}}, 80),
        ({"UpLeg": {"x": (-0.4, 0.4), "y": (0, 0)}}, 120),
        ({"ForeArm": {"x": (0, 0), "y": (0, 0)}}, 60),
    ],
)
@pytest.mark.parametrize("mode", ["QUATERNION", "ZXY"])
def test_limits_that_act_give_a_near_pose_that_blender_shows_and_no_slide(limits, most_mm, mode):
    owner, made = characters.build().owner, wobbly_walk()
    for bone in owner.pose.bones:
        bone.rotation_mode = mode
    free, was = retarget(owner, made)
    for name, ranges in limits.items():
        both(owner, name, **ranges)
    motion, seen = retarget(owner, made)
    assert max(seen.gaps_mm(motion).values()) < 0.2
    assert 0.5 < max(seen.gaps_mm(free).values()) < most_mm
    assert seen.slide_mm(made) < was.slide_mm(made) + 3
    knee = seen.target.parts.legs[0].knee
    jolts = [jolt(pose(one).positions_m[knee], one.frame_time_s).max() for one in (free, motion)]
    assert jolts[1] < 2 * jolts[0]


def test_ik_locks_make_a_hinge_too():
    (owner, _), made = with_ik(), wobbly_walk()
    free, _ = retarget(owner, made)
    for side in ("Left", "Right"):
        shin = owner.pose.bones[f"mixamorig:{side}Leg"]
        shin.lock_ik_y = shin.lock_ik_z = True
    motion, seen = retarget(owner, made)
    assert max(gap for name, gap in seen.gaps_mm(motion).items() if "mixamorig" in name) < 1
    assert seen.slide_mm(made) < 3
    assert norm(motion.rotations - free.rotations).max() > 0.01


def test_limits_that_never_act_change_nothing():
    owner, made = characters.build().owner, wobbly_walk()
    free, _ = retarget(owner, made)
    both(owner, "Leg", x=(-3, 3), z=(-1, 1))
    tie(owner, "mixamorig:Hips", "LIMIT_LOCATION", use_min_z=True, min_z=-5)
    assert np.array_equal(retarget(owner, made)[0].rotations, free.rotations)
