"""The captured dog and the skinned Fox, Horse and Spider, judged by their skin as Blender deforms it."""

import numpy as np
import pelts
import pytest
from stage import bpy, imported, scene  # noqa: F401

from gaitrig.core.body.parts import foot_names
from gaitrig.scene import compat
from gaitrig.scene.armature.subject import Subject

pytestmark = pytest.mark.skipif(not pelts.ANIMALS.is_dir(), reason="the animals (../shared/animals) are absent")
ops = bpy.ops.gaitrig


def planted(owner, legs, trim=0):
    feet, rows = [foot.upper() for foot in foot_names(len(legs))], Subject.of(owner).record.contacts
    spans = [
        (feet.index(row.effector), row.frame_start + trim, row.frame_end - trim) for row in rows if row.mode == "PLANT"
    ]
    return [one for one in spans if one[1] < one[2]]


@pytest.mark.parametrize("name", ["Fox", "Horse"])
def test_the_dog_s_walk_neither_slides_nor_sinks(name):
    dog, owner, legs = imported(pelts.ANIMALS / "mann" / "Dog_example.bvh"), pelts.load(name), pelts.chains(name)
    ops.retarget(source=dog.name, target=owner.name)
    pelt, whole, inner = pelts.Pelt.of(owner, legs), planted(dog, legs), planted(dog, legs, trim=1)
    heights_mm = pelt.heights_mm()
    assert len(inner) > 45 and sum(last - first for _, first, last in whole) > 0.45 * heights_mm.size
    # A paw eases in and out on a contact's first and last frame.
    assert pelt.slides_mm(inner).max() < 5 and pelt.slides_mm(whole).mean() < 5
    assert pelt.points_m[..., 2].min() * pelt.scale > -0.010
    assert max(heights_mm[first - 1 : last, leg].max() for leg, first, last in inner) < 10
    assert not [one for one in Subject.of(owner).report["problems"] if one["kind"] == "rig"]


def slides_mm(pelt, stances):
    """Against the floor's own speed, since these clips play in place."""
    paws_m = [pelt.points_m[first : last + 1, pelt.paws[leg], :2].mean(1) for leg, first, last in stances]
    return pelt.slides_mm(stances, np.median(np.concatenate([np.diff(one, axis=0) for one in paws_m]), 0))


@pytest.mark.parametrize("name", ["Fox", "Horse", "Spider"])
def test_fix_feet_does_no_harm_to_a_character_s_own_clips(name, scene):  # noqa: F811
    scene.render.fps = 24
    owner, legs = pelts.load(name), pelts.chains(name)
    bpy.context.view_layer.objects.active, actions = owner, list(bpy.data.actions)
    assert len(actions) >= 5
    for action in actions:
        for bone in owner.pose.bones:
            bone.matrix_basis.identity()
        compat.assign(owner, action, next(iter(compat.slots(action)), (0,))[0])
        before = pelts.Pelt.of(owner, legs)
        ops.fix_feet()
        after, is_idle = pelts.Pelt.of(owner, legs), "Idle" in action.name and "Jump" not in action.name
        (was_mm, now_mm), to_mm = (one.heights_mm() for one in (before, after)), 1000 * before.scale
        assert len({row.effector for row in Subject.of(owner).record.contacts}) > len(legs) / 2, action.name
        assert now_mm.min() > min(was_mm.min(), -1) - 1, action.name
        assert now_mm[was_mm < 3].max() < (10 if is_idle else 30), action.name
        if "jump_to" in action.name.lower():  # it skates to a stop, and the idle that follows must not pop
            assert np.abs(now_mm[-6:]).max() < 3, action.name
        moved_mm = to_mm * np.linalg.norm(after.points_m - before.points_m, axis=2)
        faults_mm = slides_mm(before, planted(owner, legs)).max() - min(was_mm.min(), 0)
        assert moved_mm.max() < 10 + 1.5 * faults_mm, action.name  # no more than its slide and its sinking call for
        jolts = [to_mm * np.linalg.norm(np.diff(one.points_m, 2, axis=0), axis=2).max() for one in (before, after)]
        assert jolts[1] < 1.25 * jolts[0] + 2, action.name
        if stances := planted(owner, legs, trim=1):
            assert slides_mm(after, stances).mean() < slides_mm(before, stances).mean() + 1, action.name
