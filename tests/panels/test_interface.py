"""What a stranger meets, checked for everything that the add-on registers."""

import ast
import re
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

import characters
import numpy as np
import pytest
import takes
from corpus import ROOT
from stage import bpy, on_stage, scene  # noqa: F401

import gaitrig
from gaitrig import panels
from gaitrig.core.anim.motion import Motion, Skeleton
from gaitrig.operators.job import progress
from gaitrig.panels.character import retarget_lack
from gaitrig.panels.start import next_step
from gaitrig.scene.figure.fields import KIND_ITEMS
from gaitrig.scene.stored import source

ops = bpy.ops.gaitrig
PACKAGE = Path(gaitrig.__file__).parent
STEPS = ["Import", "Character", "Contacts", "Fix", "Compare"]
UNIT = re.compile(r"\((mm|m|s|m/s²|fps|kg|rad|×|parts)\)$|\b(Frames?|Laps)$")
# Places in lists, versions, directions, and records that are never shown.
UNITLESS = re.compile(r"active_\w+|index|version|slot|side|axis_\d|home|met")


def registered(base):
    found = [one for kind in base.__subclasses__() for one in registered(kind)]
    return found + [base] * (base.__module__.startswith("gaitrig.") and base.is_registered)


def properties():
    """(where, property) of every operator and group, but for the file browser's hidden ones."""
    kinds = [getattr(ops, name).get_rna_type() for name in dir(ops)]
    kinds += [group.bl_rna for group in registered(bpy.types.PropertyGroup)]
    found = [(f"{kind.identifier}.{one.identifier}", one) for kind in kinds for one in kind.properties]
    assert len(found) > 300
    return [(where, one) for where, one in found if one.is_runtime and not one.is_hidden]


def nodes(folder, kind):
    for path in sorted((PACKAGE / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, kind):
                yield path.relative_to(PACKAGE).as_posix(), node


def test_the_five_steps_come_first_and_the_rest_is_folded(monkeypatch):
    order = []
    with monkeypatch.context() as patch:
        patch.setattr(bpy.utils, "register_class", order.append)
        panels.register(ExitStack())
    shown = [one for one in order if issubclass(one, bpy.types.Panel)]
    assert set(shown) == set(registered(bpy.types.Panel)) and not any(hasattr(one, "bl_order") for one in shown)
    folded = {one for one in shown if "DEFAULT_CLOSED" in getattr(one, "bl_options", ())}
    top = [one for one in shown if not hasattr(one, "bl_parent_id")]
    assert not top.pop(0).poll(bpy.context)  # the way back from a comparison
    assert [one.bl_label for one in top[:5]] == [one.bl_label for one in top if one not in folded] == STEPS
    steps = {one.__name__ for one in top[:5]}
    assert {one for one in shown if getattr(one, "bl_parent_id", "") in steps} <= folded


def test_every_control_has_a_tooltip():
    assert [name for name in dir(ops) if not getattr(ops, name).get_rna_type().description] == []
    assert [where for where, one in properties() if not one.description] == []
    enums = [(where, one) for where, one in properties() if one.type == "ENUM"]
    assert [(where, item.name) for where, one in enums for item in one.enum_items if not item.description] == []
    assert [where for where, one in enums if not one.enum_items] == ["GaitRigFigureFields.kind"]  # made on demand
    assert all(tip for _, _, tip, _ in KIND_ITEMS)


def test_every_number_has_a_unit():
    numbers = [(where, one) for where, one in properties() if one.type in ("INT", "FLOAT")]
    bare = [(where, one) for where, one in numbers if one.unit == "NONE" and one.subtype != "FACTOR"]
    assert [where for where, one in bare if not UNIT.search(one.name) and not UNITLESS.fullmatch(one.identifier)] == []


def reasons():
    """What each disabled button's tooltip says."""
    found = {}
    for name in dir(ops):
        if not getattr(ops, name).poll():
            with pytest.raises(RuntimeError, match=r"poll\(\)") as refusal:
                getattr(ops, name)()
            found[name] = str(refusal.value).partition("poll() ")[2].strip()
    return found


def states(folder):
    """Takes the scene through what a user's might be."""
    yield "empty"
    bpy.ops.mesh.primitive_cube_add()
    yield "a mesh"
    bpy.ops.object.mode_set(mode="EDIT")
    yield "a mesh in Edit Mode"
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.object.armature_add()
    yield "no action"
    owner = on_stage(folder, takes.drifting(takes.walk(seconds=2).motion))
    yield "a take"
    ops.fix_feet(output="LAYER")
    yield "a layer"
    ops.fix_feet()
    yield "a fix"
    for mode in ("POSE", "EDIT", "OBJECT"):
        bpy.ops.object.mode_set(mode=mode)
        yield f"a fix in {mode}"
    data = owner.animation_data
    track = data.nla_tracks.new()
    track.strips.new("strip", 1, data.action)
    data.action = None
    yield "only strips"
    ops.add_figure()
    yield "a figure"
    ops.key_pose()
    yield "a keyed figure"
    bpy.ops.object.mode_set(mode="EDIT")
    yield "a figure in Edit Mode"
    bpy.ops.object.mode_set(mode="OBJECT")
    progress["gaitrig.fix_feet"] = 0.5
    yield "a running job"
    progress.clear()


def test_a_disabled_button_says_why(tmp_path):
    disabled = set()
    for state in states(tmp_path):
        found = reasons()
        # A poll that gives no reason, or raises, gets Blender's "failed, context is incorrect".
        assert {name: text for name, text in found.items() if not text[:1].isupper()} == {}, state
        assert next_step(bpy.context)
        disabled |= found.keys()
    assert set(dir(ops)) - disabled == {"go_to_frame"}


def test_a_panel_disables_a_row_only_with_its_reason():
    setters = [file for file, node in nodes("panels", ast.Attribute) if node.attr == "enabled"]
    assert setters == ["panels/common.py"]  # in `greyed`, which shows it


def test_the_tab_names_the_next_step(tmp_path):
    lack = partial(retarget_lack, bpy.context.scene)
    assert next_step(bpy.context).startswith("Import a capture")
    capture = on_stage(tmp_path, takes.drifting(takes.walk(seconds=2).motion))
    assert "Fix Feet" in next_step(bpy.context)
    assert "Target" in lack(capture, None) and lack(capture, capture)
    ops.fix_feet()
    assert "export" in next_step(bpy.context)
    character = bpy.context.view_layer.objects.active = characters.build().owner
    assert "Retarget" in next_step(bpy.context)
    character.pose.bones[0].keyframe_insert("location")
    assert "Retarget" in next_step(bpy.context)
    assert "Source" in lack(None, character) and not lack(capture, character)
    ops.retarget()
    assert "export" in next_step(bpy.context)
    bpy.context.view_layer.objects.active = capture
    ops.compare_scene(body="SKELETON")
    assert "Render" in next_step(bpy.context)


def test_the_tab_does_not_name_a_step_that_would_fail(tmp_path):
    capture, chosen = on_stage(tmp_path, takes.walk(seconds=1).motion), bpy.context.scene.gaitrig
    chosen.source, chosen.target = capture, characters.build().owner
    bpy.context.view_layer.objects.active = capture
    assert "Retarget" in next_step(bpy.context)
    with bpy.context.temp_override(selected_objects=[chosen.target]):
        bpy.ops.object.delete()
    assert "Clear Target" in retarget_lack(bpy.context.scene, chosen.source, chosen.target)
    assert "Fix Feet" in next_step(bpy.context)
    capture.data.pose_position = "REST"
    assert "Pose Position" in next_step(bpy.context)
    on_stage(tmp_path, Motion.at_rest(Skeleton(("base", "tip"), (-1, 0), np.eye(3)[1:], (False, True))), "stick")
    assert "Bone Map" in next_step(bpy.context)
    stick = bpy.context.object.data
    source.store(stick, replace(source.load(stick), notes=()))  # what the notes say does not count
    assert "Bone Map" in next_step(bpy.context)
    with pytest.raises(RuntimeError, match="Bone Map"):
        ops.fix_feet()


def test_every_label_that_the_guide_names_exists():
    pages = ((ROOT / f"docs/{name}.md").read_text("utf-8") for name in ("guide", "retarget", "video", "blender"))
    named = set(re.findall(r"\*\*(?:\+ )?([^*]+)\*\*", " ".join(pages)))
    texts = {
        node.value for folder in ("operators", "panels", "scene", "core") for _, node in nodes(folder, ast.Constant)
    }
    assert len(named) > 20 and {" ".join(one.split()) for one in named} - texts == {"N", "Esc"}


def test_every_error_has_a_remedy():
    """A GaitRigError cannot be made without one, so operators report no other kind."""
    calls = [(file, node) for folder in ("operators", "scene", "core") for file, node in nodes(folder, ast.Call)]
    shown = [(file, ast.unparse(node.args[1])) for file, node in calls if _is_error_report(node)]
    assert shown and [one for one in shown if not one[1].startswith("str(error")] == []
    errors = [(file, node) for file, node in calls if re.fullmatch("(GaitRig|Format|Body)Error", _called(node))]
    remedies = [(file, one.value) for file, node in errors for one in node.args[1:] if isinstance(one, ast.Constant)]
    assert len(remedies) > 100 and [one for one in remedies if not re.fullmatch(r"[A-Z].+ .*[^.]", one[1])] == []


def _called(call):
    return getattr(call.func, "attr", "") or getattr(call.func, "id", "")


def _is_error_report(call):
    return _called(call) == "report" and len(call.args) == 2 and "ERROR" in ast.unparse(call.args[0])
