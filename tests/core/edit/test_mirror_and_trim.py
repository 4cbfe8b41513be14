import json
from dataclasses import replace
from functools import cache

import edits
import numpy as np
import pytest
import rigs
import takes
from takes import touching
from takes.seated import on_knees

from gaitrig.cli import main
from gaitrig.core.anim.kinematics import pose, world_positions_m
from gaitrig.core.anim.motion import Motion, Skeleton
from gaitrig.core.correct.settings import Settings
from gaitrig.core.edit.analysed import as_it_is_steps
from gaitrig.core.edit.clip import Source
from gaitrig.core.edit.mirror import mirror
from gaitrig.core.edit.trim import trim
from gaitrig.core.errors import GaitRigError
from gaitrig.core.formats.bvh import read_bvh, write_bvh
from gaitrig.core.gait.contacts import Contact
from gaitrig.core.maths.progress import finish
from gaitrig.core.maths.rotations import IDENTITY, from_rotvec, inverse, multiply, norm, rotate
from gaitrig.core.pipeline import retarget

TURN = takes.walk(seconds=3, turn_deg_s=25).motion
FLIP = np.array([-1, 1, 1])


def planted(motion, edits=()):
    return finish(as_it_is_steps(Source("take", motion, edits, skip_frames=0)))


def swapped(name, left="Left", right="Right"):
    return name.replace(left, "\0").replace(right, left).replace("\0", right)


def misses_mm(before, after, *sides):
    """By joint name, from the partner's image."""
    names, was, now = before.skeleton.names, world_positions_m(before), world_positions_m(after)
    others = [names.index(other) if (other := swapped(name, *sides)) in names else None for name in names]
    return {
        name: 1000 * norm(now[:, at] - was[:, other] * FLIP).max()
        for at, (name, other) in enumerate(zip(names, others))
        if other is not None
    }


def rows(contacts):
    return sorted((one.effector, one.support, one.mode, one.start_s, one.end_s) for one in contacts)


def resting_otherwise(motion, rotvecs):
    """The same motion in the world, on a skeleton whose rest pose has these joints rotated."""
    skeleton, rest = motion.skeleton, Motion.at_rest(motion.skeleton)
    for name, rotvec in rotvecs.items():
        rest.rotations[0, skeleton.names.index(name)] = from_rotvec(np.array(rotvec))
    world = np.concatenate([*(pose(rest).rotations[at] for at in range(len(skeleton.names))), [IDENTITY]])
    above = world[list(skeleton.parents)]
    rotations = multiply(multiply(above, motion.rotations), inverse(world[:-1]))
    rotations[:, np.array(skeleton.is_end)] = IDENTITY
    paths = {joint: rotate(above[joint], path) for joint, path in motion.translations_m.items()}
    return Motion(replace(skeleton, offsets_m=rotate(above, skeleton.offsets_m)), rotations, paths, motion.frame_time_s)


@cache
def on_rig(family):
    """With fingers and twist bones that move differently on the two sides."""
    rig = rigs.build(family)
    motion = retarget(TURN, rig.motion, Settings(clearance=0)).motion
    rotations, random = motion.rotations.copy(), np.random.default_rng(1)
    fingers = [joint for arm in rig.body.arms for finger in arm.fingers for joint in finger]
    for joint in fingers + [at for at, name in enumerate(rig.skeleton.names) if "twist" in name]:
        if not rig.skeleton.is_end[joint]:
            rotations[:, joint] = from_rotvec(np.linspace(0, 0.3, motion.frames)[:, None] * random.normal(size=3))
    return replace(motion, rotations=rotations)


@pytest.mark.parametrize(
    "motion",
    [TURN, takes.stairs(seconds=3).motion, takes.treadmill(seconds=3).motion, takes.hanging().motion],
    ids=["turn", "stairs", "treadmill", "hanging"],
)
def test_every_joint_goes_to_its_partners_image_and_back(motion):
    take = planted(motion)
    made = mirror(take)
    assert max(misses_mm(take.motion, made.motion).values()) < 2
    assert np.all(edits.slides_mm(made) < 5)
    assert made.analysis.ground.in_place == take.found.ground.in_place
    back = mirror(replace(take, motion=made.motion, found=made.analysis))
    assert np.abs(world_positions_m(back.motion) - world_positions_m(take.motion)).max() < 0.003


@pytest.mark.parametrize(
    "motion", [on_knees(3.0), touching.clap(), touching.hand_on("hips")], ids=["knees", "clap", "hips"]
)
def test_every_site_and_support_changes_sides(motion):
    take = planted(motion, [Contact("left_elbow", 0.1, 0.3, mode="suppressed", origin="user")])
    had = rows(take.found.contacts)
    assert any("foot" not in row[0] and row[2] == "plant" for row in had)
    wanted = [(*(swapped(name, "left", "right") for name in row[:2]), *row[2:]) for row in had]
    assert rows(mirror(take).analysis.contacts) == sorted(wanted)


def test_fingers_twist_bones_and_ik_bones_are_mirrored():
    take = planted(on_rig("unreal4"))
    made, names = mirror(take).motion, take.motion.skeleton.names
    was, now = pose(take.motion), pose(made)
    for at, name in enumerate(names):
        if name.endswith(("_l", "_r")):
            other = names.index(name[:-1] + "lr"[name[-1] == "l"])
            assert norm(now.positions_m[at] - was.positions_m[other] * FLIP).max() < 0.003, name
            turn = multiply(inverse(now.rotations[at]), was.rotations[other] * [1, 1, -1, -1])
            assert norm(turn[:, 1:]).max() < 0.01, name
    assert norm(now.positions_m[names.index("ik_hand_gun")] - now.positions_m[names.index("hand_r")]).max() < 1e-3


def test_a_pair_of_bones_that_is_only_posed_changes_sides():
    take = planted(TURN)
    old, motion = TURN.skeleton, take.motion
    names, offsets_m = (*old.names, "LeftMark", "RightMark"), np.vstack([old.offsets_m, (0.3, 0, 0), (-0.3, 0, 0)])
    skeleton = Skeleton(
        ("Root", *names),
        (-1, *np.add(old.parents, 1).tolist(), 0, 0),
        np.vstack([np.zeros(3), offsets_m]),
        (False, *old.is_end, False, False),
    )
    rotations = np.tile(IDENTITY, (motion.frames, len(skeleton.names), 1))
    rotations[:, 1:-2] = motion.rotations
    paths = {1: motion.translation_m(0), len(names): np.tile((-0.5, 0.2, 0), (motion.frames, 1))}
    take = planted(Motion(skeleton, rotations, paths, motion.frame_time_s))
    assert max(misses_mm(take.motion, mirror(take).motion).values()) < 2


def test_a_rest_pose_that_is_not_symmetrical_gives_the_same_mirror():
    turns = {
        "LeftArm": (0, 0.8, 0),
        "RightForeArm": (0, 0, 0.6),
        "LeftUpLeg": (-0.15, -0.1, 0),
        "RightFoot": (0, 0, -0.4),
    }
    turns |= {"LeftHandIndex1": (0, 0.6, 0), "RightHand": (0.3, 0, 0), "Spine1": (0, 0.08, 0)}
    take = planted(resting_otherwise(on_rig("mixamo"), {f"mixamorig:{name}": one for name, one in turns.items()}))
    made = mirror(take)
    names, is_end = take.motion.skeleton.names, take.motion.skeleton.is_end
    misses = misses_mm(take.motion, made.motion)
    assert {name: round(misses[name]) for name, end in zip(names, is_end) if not end and misses[name] > 8} == {}
    assert np.median(edits.slides_mm(made)) < 2


def test_legs_of_two_lengths_are_planted_again():
    offsets_m = TURN.skeleton.offsets_m.copy()
    offsets_m[TURN.skeleton.names.index("LeftFoot")] *= 0.93
    take = planted(retarget(TURN, Motion.at_rest(replace(TURN.skeleton, offsets_m=offsets_m))).motion)
    made = mirror(take)
    assert np.median(edits.slides_mm(made)) < 2
    toes = [TURN.skeleton.names.index(f"{side}ToeBase") for side in ("Left", "Right")]
    was, now = (np.percentile(world_positions_m(one)[:, toes, 2], 20, axis=0) for one in (take.motion, made.motion))
    assert now == pytest.approx(was, abs=0.004)


def test_trim_keeps_those_frames_and_cuts_the_contacts():
    take = planted(takes.stairs(seconds=3).motion)
    made, step_s = trim(take, 21, 61, counted_from=1), take.motion.frame_time_s
    assert np.array_equal(world_positions_m(made.motion), world_positions_m(take.motion)[20:61])
    spans = [(one.effector, one.frames(step_s, 99)) for one in take.found.contacts]
    wanted = [
        (name, max(at.start - 20, 0), min(at.stop - 20, 41)) for name, at in spans if at.stop > 20 and at.start < 61
    ]
    got = [(one.effector, one.frames(step_s, 99).start, one.frames(step_s, 99).stop) for one in made.analysis.contacts]
    assert got == wanted and len(got) > 2
    for first, last in ((30, 30), (40, 20), (500, 600)):
        with pytest.raises(GaitRigError, match=r"take: .*leave no motion.*from 0 to"):
            trim(take, first, last)


def test_trim_leaves_even_a_sliding_take_as_it_is():
    sliding = takes.drifting(takes.walk(seconds=3).motion)
    assert np.array_equal(trim(planted(sliding), 10, 50).motion.rotations, sliding.rotations[10:51])


def test_the_commands(tmp_path, capsys):
    source, out = str(tmp_path / "in.bvh"), str(tmp_path / "out.bvh")
    write_bvh(source, TURN)
    assert main(["mirror", source, "-o", out]) == 0
    assert max(misses_mm(read_bvh(source).motion, read_bvh(out).motion).values()) < 10
    capsys.readouterr()
    assert main(["trim", source, "--frames", "10", "999", "-o", out, "--json"]) == 0
    document = json.loads(capsys.readouterr().out)
    assert (document["first"], document["last"], read_bvh(out).motion.frames) == (10, TURN.frames - 1, TURN.frames - 10)
