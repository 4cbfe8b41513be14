"""Makes the samples from generated motion: `python make.py TREE NAME...`, with bpy 4.2.

TREE is a checkout of the first release that stored the format. A sample stands for users' files, so it is never made
again: a new version gets a new one. Each .blend file also holds, as a text, what its maker read back from it.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path[:0] = [sys.argv[1], str(Path(sys.argv[1], "tests"))]

import bpy  # noqa: E402
import takes  # noqa: E402
from stored import stored  # noqa: E402

import gaitrig  # noqa: E402
from gaitrig.cli import main  # noqa: E402
from gaitrig.core.formats.bvh import write_bvh  # noqa: E402

ops = bpy.ops.gaitrig


def files():
    shutil.copy("walk.bvh", HERE / "walk.bvh")
    assert not main(["warp", "walk.bvh", "-o", "out.bvh", "--write-footprints", str(HERE / "footprints_v1.json")])
    Path("takes").mkdir()
    shutil.copy("walk.bvh", "takes")
    assert not main(["fix", "takes", "-o", "done"])
    shutil.copy("done/.gaitrig-done.jsonl", HERE / "folder_record_v1.jsonl")
    shutil.copy("done/gaitrig-report.csv", HERE / "folder_table_v1.csv")
    assert not main(["compare", "walk.bvh", "--levels", "global,smooth", "--blind", "--seed", "5", "-o", "test.blend"])
    shutil.copy("test-key.json", HERE / "blind_key_v1.json")


def folder_record_v2():
    Path("takes").mkdir()
    shutil.copy(HERE / "walk.bvh", "takes")
    assert not main(["fix", "takes", "-o", "done"])
    shutil.copy("done/.gaitrig-done.jsonl", HERE / "folder_record_v2.jsonl")


def source_v2():
    channels = "CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation"
    joints = (
        f"ROOT Hips {{ OFFSET 0 90 0 {channels}\nJOINT Голова {{ OFFSET 0 60 0 {channels}\nEnd Site {{ OFFSET 0 9 0"
    )
    text = f"HIERARCHY\n{joints} }} }} }}\nMOTION\nFrames: 1\nFrame Time: 0.04\n{'0 ' * 12}\n"
    Path("added.bvh").write_bytes(text.encode("cp1251"))
    ops.import_bvh(filepath="added.bvh", encoding="cp1251")
    (HERE / "source_v2.json").write_text(bpy.context.object.data["gaitrig_source"] + "\n")


def contacts_v1():
    rows = [
        {"effector": "left_foot", "first": 0, "last": 9, "pivot": "toe", "place": [9, 0, 12.5]},
        {"effector": "right_foot", "first": 12, "last": 16, "mode": "slide"},
        {"effector": "right_hand", "first": 20, "last": 24, "pivot": "fingers"},
    ]
    Path("edits.json").write_text(json.dumps({"format": "gaitrig-contacts", "version": 1, "contacts": rows}))
    saved = ["--save-contacts", str(HERE / "contacts_v1.json")]
    assert not main(["fix", str(HERE / "walk.bvh"), "-o", "out.bvh", "--contacts", "edits.json", *saved])


def whole_body_v2():
    from gaitrig.core.formats.contact_list import write_contacts
    from gaitrig.core.formats.packed import read_packed

    rows = [
        {"effector": "left_knee", "first": 2, "last": 9},
        {"effector": "seat", "first": 12, "last": 16, "mode": "slide", "support": "unseen"},
        {"effector": "left_hand", "first": 20, "last": 24, "support": "right_hand"},
        {"effector": "right_hand", "first": 30, "last": 40, "support": "object", "object": "Geländer"},
    ]
    Path("edits.json").write_text(json.dumps({"format": "gaitrig-contacts", "version": 2, "contacts": rows}))
    assert not main(
        ["pack", str(HERE / "walk.bvh"), "-o", str(HERE / "whole_body_v2.gait"), "--contacts", "edits.json"]
    )
    take = read_packed(HERE / "whole_body_v2.gait")
    write_contacts(HERE / "contacts_v2.json", take.contacts, take)


def animal_v3():
    from takes.animals import animal

    write_bvh("dog.bvh", animal("stumpy", "trot", 1.2, 20).motion)
    assert not main(["pack", "dog.bvh", "-o", str(HERE / "animal_v3.gait")])


def imported(name, **options):
    ops.import_bvh(filepath=shutil.copy("walk.bvh", f"{name}.bvh"), **options)
    return bpy.context.object


def takes_v1():
    contacts = imported("fixed").animation_data.action.gaitrig[0].contacts
    contacts[1].mode, contacts[2].pivot = "SLIDE", "FLAT"
    ops.fix_feet()
    ops.analyze_gait()
    ops.mark_footfalls()
    imported("layered")
    ops.fix_feet(output="LAYER")
    hero = imported("hero")
    bpy.data.actions.remove(hero.animation_data.action)
    ops.find_bones(source="fixed", target="hero")
    hero.gaitrig.roles["head"].bone = ""
    ops.retarget(source="fixed", target="hero", root="BONE")
    imported("controlled")
    ops.pick_controls(target="controlled")
    scene = bpy.context.scene
    scene.gaitrig.strength, scene.gaitrig.target, scene.gaitrig_gait.marker_name = 0.75, hero, "Tap"


def edits_v1():
    owner = imported("warped")
    owner.animation_data.action.gaitrig_warp.speed = 1.25
    ops.warp()
    bpy.context.scene.frame_set(20)
    owner.pose.bones["LeftArm"].rotation_mode = "QUATERNION"
    owner.pose.bones["LeftArm"].rotation_quaternion = 0.98, 0.2, 0, 0
    ops.add_offset()
    ops.add_footprints()
    imported("looped")
    ops.add_clip(action="looped")
    ops.loop()


def figure_v1():
    imported("figure", onto="ANATOMICAL")
    ops.edit_figure(body="NONE")
    ops.add_layer()


def reduced_v1():
    owner = imported("reduced")
    ops.fix_feet(balance=True)
    ops.reduce_keys()
    owner.gaitrig_physique.mass_kg, owner.gaitrig_physique.sex = 61.5, "FEMALE"
    bpy.context.scene.gaitrig_weight.show_torques = True


def origins_v1():
    """Two actors, from a file of another rate than the scene's."""
    from operators.test_round_trip import pair

    bpy.context.scene.render.fps = 12
    write_bvh(HERE / "pair.bvh", pair(takes.walk(seconds=1.4, fps=20).motion))
    ops.import_bvh(filepath=shutil.copy(HERE / "pair.bvh", "pair.bvh"))


def results_v2():
    first, second = imported("first"), imported("second")
    original = first.animation_data.action
    bpy.data.actions.remove(second.animation_data.action)
    second.animation_data.action = original
    for owner, root in ((second, "IN_PLACE"), (first, "HIPS")):
        bpy.context.view_layer.objects.active = owner
        ops.fix_feet(root=root)
        ops.compare(show="BEFORE")
    ops.analyze_gait()
    ops.mark_footfalls()
    imported("layered")
    ops.fix_feet(output="LAYER")
    bpy.data.actions.remove(imported("hero").animation_data.action)
    ops.retarget(source="first", target="hero")
    ops.warp()


def reference_v1():
    imported("take")
    hero = imported("hero")
    bpy.data.actions.remove(hero.animation_data.action)
    for bone in hero.pose.bones:
        bone.matrix_basis.identity()
    hero.pose.bones["Head"].rotation_mode = "XYZ"
    hero.pose.bones["Head"].rotation_euler = 0.5, 0, 0
    ops.set_reference_pose(armature="hero")


def contacts_v3():
    """A row for every site and every support, on a pinned take from video."""
    from gaitrig.scene.stored import records

    bpy.ops.mesh.primitive_cube_add(size=0.1, location=(0.3, -0.3, 0.9))
    bpy.context.object.name = "Rail"
    imported("touching")
    for site, *_ in records.EFFECTORS:
        ops.add_contact(effector=site, frame_start=40, frame_end=42, support="UNSEEN")
    for frame, (support, *_) in enumerate(records.SUPPORTS, 20):
        hand = "RIGHT_HAND" if support == "LEFT_HAND" else "LEFT_HAND"
        pinned = "Rail" * (support == "OBJECT")
        ops.add_contact(effector=hand, frame_start=frame, frame_end=frame, support=support, object=pinned)
    ops.detect_contacts()
    record = bpy.context.object.animation_data.action.gaitrig[0]
    record.from_video = record.pinned_root = True


def game_clips_v1():
    ops.import_bvh(filepath="walk.bvh")
    ops.make_game_clips()
    bpy.context.object.gaitrig_game.clips[0].name = "stroll"


def save(name):
    bpy.data.texts.new("stored").write(json.dumps(stored()))
    bpy.context.scene.render.filepath = "//"
    blocks = {*bpy.data.scenes, *bpy.data.actions, *bpy.data.texts}
    bpy.data.libraries.write(str(HERE / f"{name}.blend"), blocks, compress=True, fake_user=False)


assert Path(gaitrig.__file__).is_relative_to(sys.argv[1])
gaitrig.register()
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    write_bvh("walk.bvh", takes.drifting(takes.walk(seconds=2.6, fps=20).motion))
    for name in sys.argv[2:]:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        bpy.context.scene.render.fps = 20
        globals()[name]()
        if name not in ("files", "contacts_v1", "source_v2", "folder_record_v2", "whole_body_v2", "animal_v3"):
            save(name)
os._exit(0)
