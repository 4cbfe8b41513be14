import characters
import numpy as np
import pytest
import stage
import takes
from control_rigs import tie, with_bones, with_ik
from stage import bpy, scene  # noqa: F401

from gaitrig.core.character import Character, Placement
from gaitrig.core.correct.settings import Settings
from gaitrig.core.maths.progress import finish
from gaitrig.core.maths.rotations import angle_between
from gaitrig.scene.adapters import adapter_of

HEAD, NECK = "mixamorig:Head", "mixamorig:Neck"
FRAMES = range(1, 31, 4)


def retarget(owner):
    receiver = adapter_of(owner).receiver(bpy.context)
    motion = takes.walk(seconds=1).motion
    result = finish(receiver.retarget_steps("walk", motion, Character(), Settings(), (), Placement()))
    receiver.write_take(result, "Take", "walk", 1)
    return receiver.warnings


def ahead(owner, name, metres, aside=0.0):
    """A bone's two ends, along this one's Z axis."""
    matrix = np.array(owner.data.bones[name].matrix_local)
    head = matrix[:3, 3] + metres * matrix[:3, 2] + aside * matrix[:3, 0]
    return head, head + 0.02 * matrix[:3, 2]


def key(holder, name, values):
    for frame, value in values.items():
        holder.__setitem__(name[2:-2], value) if name[0] == "[" else setattr(holder, name, value)
        holder.keyframe_insert(name, frame=frame)


def faces(owner, name=HEAD):
    return stage.world(owner, FRAMES)[name][:, :3, 2]


@pytest.mark.parametrize("ik", [False, True])
@pytest.mark.parametrize(
    ("kind", "values"),
    [("DAMPED_TRACK", {}), ("TRACK_TO", {"up_axis": "UP_Y"}), ("LOCKED_TRACK", {"lock_axis": "LOCK_Y"})],
)
def test_a_look_at_target_is_carried_on_every_take(kind, values, ik):
    owner = with_ik()[0] if ik else characters.build().owner
    retarget(owner)
    wanted = faces(owner)
    with_bones(owner, {"look": ("Master" if ik else None, *ahead(owner, HEAD, 0.6, aside=0.3))})
    tie(owner, HEAD, kind, "look", track_axis="TRACK_Z", **values)
    for _ in range(2):
        assert not retarget(owner)
        assert np.degrees(angle_between(faces(owner), wanted)).max() < 0.1


def test_two_eyes_targets_are_carried_by_their_one_control():
    owner = characters.build().owner
    with_bones(owner, {"gaze": (None, *ahead(owner, HEAD, 0.5))})
    for side, aside in (("L", 0.03), ("R", -0.03)):
        eye, aim = ahead(owner, HEAD, 0.05, aside), ahead(owner, HEAD, 0.5, aside)
        with_bones(owner, {f"eye.{side}": (HEAD, *eye), f"aim.{side}": ("gaze", *aim)})
        tie(owner, f"eye.{side}", "DAMPED_TRACK", f"aim.{side}")
    retarget(owner)
    world = stage.world(owner, FRAMES)
    for side in "LR":
        assert np.degrees(angle_between(world[f"eye.{side}"][:, :3, 1], world[HEAD][:, :3, 2])).max() < 0.1
    assert not any("aim." in path for path, _ in stage.curves(owner))


def test_a_target_that_is_animated_or_another_object_is_kept_and_named():
    owner = characters.build().owner
    with_bones(owner, {"look": (None, *ahead(owner, HEAD, 3))})
    tie(owner, HEAD, "DAMPED_TRACK", "look", track_axis="TRACK_Z")
    key(owner.pose.bones["look"], "location", {1: (0, 0, 0), 20: (1, 0, 0)})
    wanted = stage.heads(owner, FRAMES)["look"]
    for _ in range(2):
        (warning,) = retarget(owner)
        assert '"Damped Track"' in warning and '"look"' in warning
        assert np.allclose(stage.heads(owner, FRAMES)["look"], wanted, atol=1e-5)
    owner.pose.bones[HEAD].constraints[0].target = bpy.data.objects.new("Bird", None)
    assert '"Bird"' in retarget(owner)[0]


@pytest.mark.parametrize("ik", [False, True])
@pytest.mark.parametrize("in_strip", [False, True])
def test_the_face_props_and_properties_go_on_as_they_did(in_strip, ik):
    owner = with_ik()[0] if ik else characters.build().owner
    hand, arm = "mixamorig:LeftHand", "mixamorig:LeftArm"
    middle = np.add(owner.data.bones[arm].head_local, owner.data.bones[arm].tail_local) / 2
    extra = {"jaw": (HEAD, *ahead(owner, HEAD, 0.05)), "ear": (HEAD, *ahead(owner, HEAD, 0, 0.1))}
    with_bones(owner, extra | {"sword": (hand, *ahead(owner, hand, 0.02)), "helper": (arm, middle, middle + 0.01)})
    bones = owner.pose.bones
    bones["ear"].location = 0, 0.01, 0
    key(bones["jaw"], "rotation_quaternion", {1: (1, 0, 0, 0), 12: (0.9, 0.4, 0, 0), 25: (1, 0, 0, 0)})
    key(bones["sword"], "location", {-5: (0, 0, 0), 90: (0, 0.3, 0)})
    key(bones["helper"], "location", {1: (0, 0, 0), 9: (0, 0.3, 0)})
    key(bones[HEAD], '["smile"]', {1: 0.0, 20: 1.0})
    key(owner, '["blink"]', {3: 1.0, 9: 0.0})
    if in_strip:
        data = owner.animation_data
        stage.compat.add_strip(data.nla_tracks.new(), data.action, stage.compat.slot_of(data))
        data.action = None

    def seen():
        for frame in FRAMES:
            bpy.context.scene.frame_set(frame)
            own = [*bones["jaw"].rotation_quaternion, *bones["sword"].location, *bones["ear"].location]
            yield [*own, bones[HEAD]["smile"], owner["blink"]]

    wanted = list(seen())
    for _ in range(2):
        retarget(owner)
        assert np.allclose(list(seen()), wanted, atol=1e-5)
        assert bones["helper"].location[:] == (0, 0, 0)
        assert owner.animation_data.action.frame_range[:] == (1, takes.walk(seconds=1).motion.frames)
