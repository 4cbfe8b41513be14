import pytest
from stage import ball_slide_mm, bpy, by_name, curves, gap_mm, heads, imported, scene, sliding_file  # noqa: F401

from gaitrig.core.correct.kovar.options import KovarOptions
from gaitrig.core.correct.settings import Settings
from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.pipeline import fix
from gaitrig.scene.fix import feet


@pytest.fixture
def warned(monkeypatch):
    said, outcome = [], feet.Outcome
    monkeypatch.setattr(
        feet, "Outcome", lambda message, warnings=(): said.extend(warnings) or outcome(message, warnings)
    )
    return said


def disconnect(owner):
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in owner.data.edit_bones:
        bone.use_connect = False
    bpy.ops.object.mode_set(mode="OBJECT")


def in_core(path, **options):
    return by_name(fix(read_bvh(path).motion, Settings(level="kovar", kovar=KovarOptions(**options))).motion)


def test_stored_levels_keep_their_numbers():
    items = bpy.context.scene.gaitrig.bl_rna.properties["level"].enum_items
    assert [items[name].value for name in ("GLOBAL", "SMOOTH", "STRIDE", "FRAME", "KOVAR")] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("level", ["STRIDE", "FRAME", "KOVAR"])
def test_each_level_plants_the_feet(tmp_path, level):
    path, made = sliding_file(tmp_path)
    owner = imported(path)
    before = ball_slide_mm(owner, made)
    assert bpy.ops.gaitrig.fix_feet(level=level) == {"FINISHED"}
    assert ball_slide_mm(owner, made) < before / (1 if level == "STRIDE" else 8)


@pytest.mark.parametrize("output", ["ACTION", "LAYER"])
def test_stretch_is_keyed_on_bones_that_are_not_connected(tmp_path, warned, output):
    path, _ = sliding_file(tmp_path)
    owner = imported(path)
    disconnect(owner)
    bpy.ops.gaitrig.fix_feet(level="KOVAR", output=output, knee_damping=0.9, joint_blend=0.4)
    at = range(1, 92)
    assert gap_mm(heads(owner, at), in_core(path, knee_damping_rad=0.9, joint_blend_s=0.4)) < 0.5
    assert not [one for one in warned if "stretched" in one]


def test_connected_bones_are_named_and_not_stretched(tmp_path, warned):
    path, _ = sliding_file(tmp_path)
    owner = imported(path)
    bpy.ops.gaitrig.fix_feet(level="KOVAR")
    assert gap_mm(heads(owner), in_core(path, stretch=False)) < 0.5
    assert ('pose.bones["LeftLeg"].location', 1) not in curves(owner)
    bpy.ops.gaitrig.fix_feet(level="KOVAR", stretch=False)
    (warning,) = (one for one in warned if "stretched" in one)
    assert '"LeftLeg"' in warning and "Connected" in warning
