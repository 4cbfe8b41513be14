"""Mirror and Trim, judged on the bones as Blender evaluates them."""

import characters
import numpy as np
import pytest
import takes
from stage import bpy, frames, gap_mm, heads, keys, on_stage, scene  # noqa: F401

ops = bpy.ops.gaitrig


def hero_with(folder, motion, root="BONE"):
    on_stage(folder, motion)
    owner = characters.build("unreal4", roll=3).owner
    assert ops.retarget(source="take", target=owner.name, root=root) == {"FINISHED"}
    return owner


def rows(owner):
    return [(row.effector, row.frame_start, row.frame_end) for row in owner.animation_data.action.gaitrig[0].contacts]


def test_a_mirror_has_the_other_sides_bones_contacts_and_properties(tmp_path):
    owner = hero_with(tmp_path, takes.walk(seconds=2, turn_deg_s=30).motion)
    for name, values in (("hand_l", (0.0, 1.0)), ("hand_r", (0.0, 0.0))):
        for frame, value in zip((1, 30), values):
            owner.pose.bones[name]["grip"] = value
            owner.pose.bones[name].keyframe_insert('["grip"]', frame=frame)
    was, had = heads(owner), rows(owner)
    assert ops.mirror() == {"FINISHED"}
    sides = {"_l": "_r", "_r": "_l"}
    images = {name[:-2] + sides.get(name[-2:], name[-2:]): path * (-1, 1, 1) for name, path in was.items()}
    del images["ik_hand_gun"]
    assert gap_mm(images, heads(owner)) < 6
    assert np.ptp(was["root"][:, 0]) > 0.3
    wanted = sorted(({"L": "RIGHT_FOOT", "R": "LEFT_FOOT"}[name[0]], *span) for name, *span in had)
    for row, other in zip(sorted(rows(owner)), wanted, strict=True):
        assert row[0] == other[0] and row[1:] == pytest.approx(other[1:], abs=2)
    assert [owner.pose.bones[name]["grip"] for name in ("hand_l", "hand_r")] == pytest.approx([0, 1])


def test_trim_takes_the_frames_given_or_the_preview_range(tmp_path):
    owner = hero_with(tmp_path, takes.walk(seconds=2).motion)
    source, before, was = owner.animation_data.action, keys(owner), heads(owner, range(11, 41))
    assert ops.trim(frame_start=11, frame_end=40) == {"FINISHED"}
    assert frames(owner) == range(1, 31) and gap_mm(was, heads(owner)) < 6
    assert rows(owner) and all(1 <= start <= end <= 30 for _, start, end in rows(owner))
    owner.animation_data.action, own = source, bpy.context.scene
    assert keys(owner) == before
    own.use_preview_range, own.frame_preview_start, own.frame_preview_end = True, 5, 24
    assert ops.trim() == {"FINISHED"} and len(frames(owner)) == 20
    with pytest.raises(RuntimeError, match="leave no motion"):
        ops.trim(frame_start=300, frame_end=400)
