"""Generated animals, from Import to Retarget."""

import json
from functools import partial

import characters
import numpy as np
import pelts
import pytest
import takes
from control_rigs import load, save_rigify
from stage import bpy, heads, on_stage, scene  # noqa: F401
from takes.animals import animal

from gaitrig.core.body.parts import foot_names
from gaitrig.core.body.roles import MOST_LEGS
from gaitrig.core.maths.signals import runs
from gaitrig.panels.contacts import listed
from gaitrig.panels.start import next_step
from gaitrig.scene.armature.subject import Subject
from gaitrig.scene.overlay import bone_map, drawing, traces
from gaitrig.scene.retarget import glance
from gaitrig.scene.stored import records, setups

ops = bpy.ops.gaitrig
PAWS = [foot.upper() for foot in foot_names(4)]


def staged(folder, kind="dog", gait="walk", seconds=3, drifts=True, **options):
    made = animal(kind, gait, seconds=seconds, fps=30)
    return on_stage(folder, takes.drifting(made.motion) if drifts else made.motion, kind, unit_m=0.01, **options), made


def stances(made):
    """(leg, first frame, last frame), from the truth, less a frame at each end."""
    return [(leg, a + 2, b - 1) for leg, down in enumerate(made.planted.T) for a, b in runs(down) if b - a > 4]


def tips_m(owner, made):
    names, found = [made.motion.skeleton.names[leg[-2]] for leg in made.legs], []
    for frame in range(1, made.motion.frames + 1):
        bpy.context.scene.frame_set(frame)
        found.append([owner.matrix_world @ owner.pose.bones[name].tail for name in names])
    return np.array(found)


def slide_mm(owner, made):
    at_m = tips_m(owner, made)
    return max(1000 * np.linalg.norm(np.ptp(at_m[a - 1 : b, leg], axis=0)) for leg, a, b in stances(made))


def rows(owner):
    return Subject.of(owner).record.contacts


@pytest.mark.parametrize("kind", ["dog", "bird", "spider"])
def test_an_animal_is_imported_with_its_contacts_and_fixed(tmp_path, kind):
    owner, made = staged(tmp_path, kind)
    assert {row.effector.lower() for row in rows(owner)} == {*foot_names(len(made.legs))}
    assert "Fix Feet" in next_step(bpy.context) and slide_mm(owner, made) > 30
    ops.fix_feet()
    assert slide_mm(owner, made) < 2 and Subject.of(owner).report["after"]["slide_mm"] < 1


def test_an_animal_with_scale_keys_is_planted(tmp_path):
    owner, made = staged(tmp_path)
    for frame, stretch in ((1, 1.0), (45, 1.06), (90, 1.0)):
        owner.scale.z = stretch
        owner.keyframe_insert("scale", index=2, frame=frame)
    ops.fix_feet()
    assert slide_mm(owner, made) < 5


def test_paws_land_on_a_ground_mesh(tmp_path):
    owner, made = staged(tmp_path)
    ground = characters.ground()
    ops.fix_feet(ground_mesh=ground.name)
    at_m = tips_m(owner, made)
    above_mm = 1000 * (at_m[..., 2] - characters.bumps_m(at_m[..., 0], at_m[..., 1]))
    assert max(np.abs(above_mm[a - 1 : b, leg]).max() for leg, a, b in stances(made)) < 10
    assert above_mm.min() > -10 and slide_mm(owner, made) < 2


def test_edits_of_any_leg_are_followed_and_saved(tmp_path):
    owner, made = staged(tmp_path)
    leg, first, last = next(one for one in stances(made) if one[0] == 3 and one[1] > 20)
    at = next(at for at, row in enumerate(rows(owner)) if row.effector == PAWS[leg] and row.frame_end >= last)
    rows(owner)[at].mode = "SLIDE"
    ops.add_contact(effector="LEFT_FRONT_FOOT", frame_start=200, frame_end=205)
    ops.delete_contact(index=0)
    rows(owner)[1].frame_end -= 2
    edited = [(row.effector, row.frame_start, row.frame_end, row.mode) for row in rows(owner) if row.origin == "USER"]
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    owner = bpy.data.objects["dog"]
    ops.fix_feet(keep_path=True)
    kept = [(row.effector, row.frame_start, row.frame_end, row.mode) for row in rows(owner) if row.origin == "USER"]
    assert kept == edited and len(kept) == 4
    moved_m = np.ptp(tips_m(owner, made)[first - 1 : last, leg], axis=0)
    assert moved_m[1] > 0.03 and moved_m[2] < 0.003


def test_only_its_own_sites_are_offered(tmp_path):
    record = Subject.of(staged(tmp_path, seconds=2)[0]).record
    assert records.sites_of(record) == PAWS
    assert all(listed(record, "LEFT_HAND")) and not all(listed(record, "LEFT_HIND_FOOT"))
    with pytest.raises(RuntimeError, match=r"it has no left foot\. Choose one of LEFT_FRONT_FOOT"):
        ops.add_contact(effector="LEFT_FOOT")
    ops.add_contact()
    assert record.contacts[record.active_contact].effector == "LEFT_FRONT_FOOT"
    on_stage(tmp_path, takes.walk(seconds=1).motion)
    with pytest.raises(RuntimeError, match="it has no left hind foot"):
        ops.add_contact(effector="LEFT_HIND_FOOT")


def test_the_stored_numbers_of_paws_never_change():
    numbers = {one[0]: one[3] for one in records.EFFECTORS}
    places = ["FRONT", "HIND", "MIDDLE", "2ND", "3RD", *(f"{n}TH" for n in range(4, MOST_LEGS // 2))]
    wanted = [f"{side}_{place}_FOOT" for place in places for side in ("LEFT", "RIGHT")]
    assert [numbers[name] for name in wanted] == list(range(100, 100 + len(wanted)))


@pytest.mark.parametrize(("kind", "labels"), [("dog", "RH LH RF LF"), ("spider", "RH LH R3 L3 R2 L2 RF LF")])
def test_the_overlay_has_a_row_and_prints_for_each_paw(tmp_path, monkeypatch, kind, labels):
    monkeypatch.setattr(traces, "is_drawn", True)
    owner, made = staged(tmp_path, kind, drifts=False)
    shapes, at_m = drawing.current_shapes(bpy.context), tips_m(owner, made)
    assert shapes.bar_labels == tuple(labels.split()) and len(shapes.prints_m) == len(rows(owner))
    for outline_m, side, frames in zip(shapes.prints_m, shapes.print_sides, shapes.print_frames):
        assert np.linalg.norm(outline_m.mean(0) - at_m[int(frames.mean()), side]) < 0.08  # a paw's length
        assert 0.05 < np.linalg.norm(np.ptp(outline_m, axis=0)) < 0.2
    assert len(shapes.pivots(20, drawing.sites_m(bpy.context))[0][0])


def test_the_bone_map_of_an_animal_is_shown_edited_saved_and_loaded(tmp_path):
    source, target = staged(tmp_path, seconds=1)[0], pelts.build()[0]
    glance.refresh()
    found = glance.last(target, True)
    assert found.legs == 4 and [found.state(part) for part in found.parts] == ["found"] * 4
    assert len(bone_map.marks(target, found, "tail_1", np.eye(3))[0][0]) >= 2 * (len(found.roles) - 1)
    ops.find_bones()
    shown = setups.listed([source, target])
    assert "left_hind_leg_5" in shown and "left_knee" not in shown and "left_hind_leg_7" not in shown
    for row in (row for row in target.gaitrig.roles if row.name.startswith("tail")):
        row.bone = ""
    ops.save_bone_map(filepath=str(path := tmp_path / "map.json"))
    assert "tail_1" in json.loads(path.read_text())["source"]
    ops.find_bones()
    ops.load_bone_map(filepath=str(path))
    ops.retarget()
    bpy.context.scene.frame_set(9)
    assert target.pose.bones[found.roles["tail_2"]].matrix_basis.is_identity


def test_the_user_says_how_many_legs_it_has(tmp_path):
    owner, _ = staged(tmp_path, "spider")
    ops.set_body(body="LEGS_6")
    ops.detect_contacts()
    assert {row.effector.lower() for row in rows(owner)} == {*foot_names(6)}
    assert "left_middle_leg_1" in setups.listed([owner]) and "left_2nd_leg_1" not in setups.listed([owner])
    ops.set_body(body="LEGS_8")
    with pytest.raises(RuntimeError, match=r"no left_front_leg_1.*Bone Map"):
        ops.detect_contacts()
    ops.find_bones()
    ops.detect_contacts()
    assert len({row.effector for row in rows(owner)}) == owner.gaitrig.legs == 8


def test_a_person_can_be_made_an_animal_and_back(tmp_path):
    owner = on_stage(tmp_path, takes.walk(seconds=2).motion)
    ops.set_body(body="LEGS_4")
    roles = setups.roles_of(owner)
    assert (roles["left_front_leg_2"], roles["right_hind_leg_2"]) == ("LeftForeArm", "RightLeg")
    ops.detect_contacts()
    assert {*PAWS[2:]} <= {row.effector for row in rows(owner)} <= {*PAWS}
    ops.set_body(body="PERSON")
    assert setups.roles_of(owner)["left_elbow"] == "LeftForeArm" and "tail_1" not in setups.listed([owner])
    ops.detect_contacts()
    assert {row.effector for row in rows(owner)} == {"LEFT_FOOT", "RIGHT_FOOT"}


@pytest.mark.parametrize("paws", ["plain", "loose", "ik"])
def test_a_dog_s_walk_stands_on_the_skin_of_another_build(tmp_path, paws):
    _, made = staged(tmp_path)
    target, legs = pelts.build(paws=paws, size=1.5)
    ops.retarget()
    pelt = pelts.Pelt.of(target, legs)
    heights_mm = pelt.heights_mm()
    assert pelt.slides_mm(stances(made)).max() < 5 and heights_mm.min() > -5
    assert max(heights_mm[a - 1 : b, leg].max() for leg, a, b in stances(made)) < 8
    assert heights_mm.max(0).min() > 60 and not [
        one for one in Subject.of(target).report["problems"] if one["kind"] == "rig"
    ]
    at = heads(target)
    shins_m = np.linalg.norm(at[legs[0][-1]] - at[legs[0][-2]], axis=1)
    assert np.ptp(shins_m) < 0.003  # the paw stays on its leg
    ops.fix_feet()
    again = pelts.Pelt.of(target, legs)
    assert np.abs(again.points_m - pelt.points_m).max() * pelt.scale < 0.02


@pytest.mark.parametrize("kind", ["quadruped", "horse"])
def test_rigify_s_animals_take_a_dog_s_walk(tmp_path, kind):
    _, made = staged(tmp_path, seconds=2)
    rig = load(save_rigify(tmp_path / "rig.blend", kind))
    ops.retarget(source="dog", target=rig.name)
    assert not [one["text"] for one in Subject.of(rig).report["problems"] if one["kind"] == "rig"]
    at, roles = heads(rig), {row.name: row.bone for row in rig.gaitrig.roles}
    assert np.ptp(at[roles["pelvis"]][:, 1]) > 0.5
    for leg, first, _last in (one for one in stances(made) if one[2] - one[1] > 15):
        stem = PAWS[leg].lower().replace("foot", "leg")
        lowest = [bone for role, bone in roles.items() if bone and role.startswith(stem)][-1]
        assert np.ptp(at[lowest][first + 4 : first + 9], axis=0).max() < 0.01  # before it rolls off


def test_one_skinned_animal_moves_another(tmp_path):
    _, made = staged(tmp_path, gait="trot", seconds=2)
    (first, _), (second, legs) = pelts.build(paws="loose"), pelts.build("stumpy", name="Other", size=0.6)
    ops.retarget(source="dog", target=first.name)
    ops.retarget(source=first.name, target=second.name)
    pelt = pelts.Pelt.of(second, legs)
    assert pelt.slides_mm(stances(made)).max() < 5 and pelt.heights_mm().min() > -5


def test_another_number_of_legs_is_refused(tmp_path):
    staged(tmp_path, seconds=1)
    for target, words in (
        (pelts.build("spider")[0], "an animal with 8"),
        (characters.build().owner, "a person with 2"),
    ):
        with pytest.raises(RuntimeError, match=f"take is of an animal with 4 legs, and the character is {words} legs"):
            ops.retarget(source="dog", target=target.name)
        assert not target.animation_data


def test_what_is_for_people_says_so(tmp_path):
    owner, _ = staged(tmp_path, seconds=2)
    ops.add_clip()
    jobs = [partial(ops.fix_feet, level=level) for level in ("STRIDE", "FRAME", "KOVAR")]
    jobs += [partial(ops.fix_feet, balance=True), ops.analyze_weight, ops.warp, ops.add_footprints, ops.blend]
    for job in (*jobs, partial(ops.export_gait, filepath=str(tmp_path / "a.csv"), file_format="FORCES")):
        with pytest.raises(RuntimeError, match=r"^Error: [^\n]* is for people, and this is an animal with 4 legs"):
            job()
    with pytest.raises(RuntimeError, match=r"^Error: [^\n]*an animal with 4 legs"):
        ops.import_motion(filepath=str(tmp_path / "dog.bvh"), onto="ANATOMICAL")
    assert list(bpy.data.objects) == [owner] and len(bpy.data.actions) == 1 and not (tmp_path / "a.csv").exists()


def test_a_dog_s_trot_becomes_a_loop_and_a_skinned_animal_s_game_clip(tmp_path):
    source, _ = staged(tmp_path, gait="trot")
    ops.loop()
    at = heads(source, [*map(round, source.animation_data.action.frame_range)])
    laps_m = np.array([own[1] - own[0] for own in at.values()])
    assert np.ptp(laps_m, axis=0).max() < 0.001 and laps_m[0, 1] < -1
    target, legs = pelts.build(paws="loose")
    ops.make_game_clips(directory=str(tmp_path), files=[{"name": "dog.bvh"}], in_place=True)
    pelt = pelts.Pelt.of(target, legs)
    assert target.gaitrig_game.clips[0].action.use_cyclic and {row.effector for row in rows(target)} == {*PAWS}
    assert np.abs(pelt.points_m[-1] - pelt.points_m[0]).max() < 0.001
    assert np.abs(pelt.heights_mm().min(0)).max() < 5 and pelt.heights_mm().max(0).min() > 60
