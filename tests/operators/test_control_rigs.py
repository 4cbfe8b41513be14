"""Retarget onto rigs whose legs are moved by constraints."""

import json

import characters
import numpy as np
import pytest
import takes
from characters import heights_mm, played
from control_rigs import load, with_ik
from stage import bpy, curves, frames, heads, on_stage, scene  # noqa: F401
from takes import impossible

from gaitrig.scene.overlay import drawing, traces

ops = bpy.ops.gaitrig
WALK = takes.walk(seconds=1.5)


def shod(owner):
    """Thick soles on a generated rig's deforming bones."""
    skin, soles = characters.Skin(), []
    for side in "LR":
        foot, toes = (owner.data.bones[f"DEF-{name}.{side}"] for name in ("foot", "toe"))
        places = np.add([foot.head_local, toes.head_local, toes.tail_local], (0, 0, 0.04))
        soles.append(skin.shoe(foot.name, toes.name, *places, "big", 1.0))
    skin.points = [point - (0, 0, 0.04) for point in skin.points]
    owner.location.z = 0.04
    return characters.Figure(owner, skin.bound_to(owner), None, tuple(soles))


def test_rigify_plants_its_shoes_and_shows_its_contacts(human, tmp_path, monkeypatch):
    monkeypatch.setattr(traces, "is_drawn", True)
    figure = shod(load(human))
    on_stage(tmp_path, takes.drifting(WALK.motion))
    ops.retarget()
    bpy.context.view_layer.update()
    while traces.refresh() is not None:
        pass
    assert np.ptp(drawing.current_shapes(bpy.context).prints_m[..., 1]) > 1
    points = played(figure.skin, frames(figure.owner))
    assert characters.slide_mm(figure, points, WALK) < 2
    assert heights_mm(points).min() == pytest.approx(0, abs=5)
    assert ('pose.bones["foot_ik.L"].location', 1) in curves(figure.owner)


def test_balance_reaches_rigifys_controls(human, tmp_path):
    figure = shod(load(human))
    on_stage(tmp_path, WALK.motion)
    ops.retarget()
    plain_m = heads(figure.owner)["DEF-spine.006"]
    ops.retarget(balance=True)
    figures = json.loads(figure.owner.animation_data.action.gaitrig[0].report)["balance"]
    assert figures["after"]["over_feet_mm"] < 0.5 * figures["before"]["over_feet_mm"]
    moved_mm = 1000 * np.linalg.norm(heads(figure.owner)["DEF-spine.006"] - plain_m, axis=1).mean()
    assert 3 < moved_mm / figures["before"]["over_feet_mm"] < 5  # the head is about four times as far from the hips
    assert characters.slide_mm(figure, played(figure.skin, frames(figure.owner)), WALK) < 2


def test_the_panels_physics_gives_rigify_a_true_fall(human, tmp_path):
    figure, chosen = shod(load(human)), bpy.context.scene.gaitrig
    for level, switches in (("BALANCE", (True, False)), ("OFF", (False, False)), ("FULL", (False, True))):
        chosen.physics_level = level
        assert (chosen.balance, chosen.physics) == switches and chosen.physics_level == level
    made = impossible.floaty_jump().take(slice(35, 100))
    on_stage(tmp_path, made.motion)
    ops.retarget(physics=True, gravity=7.0)
    hips_m = heads(figure.owner)["DEF-spine"][~made.planted.any(1), 2][3:-3]
    assert -2 * np.polyfit(np.arange(len(hips_m)) / 30, hips_m, 2)[0] == pytest.approx(7, abs=1)
    figures = json.loads(figure.owner.animation_data.action.gaitrig[0].report)["physics"]
    assert figures["before"]["impossible_frames"] > 15 and not figures["after"]["impossible"]


def test_controls_are_picked_once_and_the_result_can_be_detected_and_be_a_source(tmp_path):
    owner, picked = with_ik(shoe="heels")
    on_stage(tmp_path, takes.drifting(WALK.motion))
    ops.pick_controls()
    for role, bone in picked.items():
        owner.gaitrig.controls[role].bone = bone
    ops.retarget()
    assert ('pose.bones["LeftFootControl"].location', 1) in curves(owner)
    assert heights_mm(played(bpy.data.objects["Hero Skin"], frames(owner))).min() == pytest.approx(0, abs=5)

    record = owner.animation_data.action.gaitrig[0]
    spans = [(row.frame_start, row.frame_end) for row in record.contacts]
    record.contacts.clear()
    ops.detect_contacts()
    assert np.abs(np.subtract([(row.frame_start, row.frame_end) for row in record.contacts], spans)).max() <= 3
    assert ops.fix_feet() == {"FINISHED"}

    second = characters.build("unreal4", name="Second")
    ops.retarget(source="Hero", target="Second")
    assert np.ptp(heads(second.owner)["pelvis"][:, 1]) > 1
    assert characters.slide_mm(second, played(second.skin, frames(owner)), WALK) < 2
