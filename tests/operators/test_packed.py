import characters
import numpy as np
import pytest
import takes
from stage import bpy, by_name, gap_mm, heads, imported, scene, sliding_file, through  # noqa: F401

from gaitrig.cli import main
from gaitrig.core.anim.motion import Motion, Skeleton
from gaitrig.core.formats.bvh import write_bvh
from gaitrig.core.formats.packed import read_packed, write_packed
from gaitrig.core.gait.contacts import Contact
from gaitrig.scene.armature.subject import Subject


def rows(owner, by=0):
    return [
        (one.effector, one.frame_start - by, one.frame_end - by, one.mode, one.pivot, one.origin)
        for one in Subject.of(owner).record.contacts
    ]


def exported(path, **options):
    assert bpy.ops.gaitrig.export_packed(filepath=str(path), **options) == {"FINISHED"}
    return read_packed(path)


def unpacked(path, **options):
    assert bpy.ops.gaitrig.import_packed(filepath=str(path), **options) == {"FINISHED"}
    return bpy.context.object


def edited(folder, **options):
    """A walk with a contact deleted, one given a pivot, one shortened and one added."""
    owner = imported(sliding_file(folder, **options)[0], frame_start=11)
    listed = Subject.of(owner).record.contacts
    listed[1].pivot = "TOE"
    listed[2].frame_end -= 5
    listed[2].mode = "SLIDE"
    bpy.ops.gaitrig.delete_contact(index=3)
    bpy.ops.gaitrig.add_contact(effector="LEFT_HAND", frame_start=20, frame_end=24)
    listed = Subject.of(owner).record.contacts
    next(one for one in listed if one.effector == "LEFT_HAND").mode = "SUPPRESSED"
    return owner


def test_motion_contacts_and_edits_go_out_and_come_back(tmp_path):
    owner = edited(tmp_path, fps=60, seconds=2)
    before, played = rows(owner, 10), heads(owner)
    assert exported(tmp_path / "a.gait", tolerance_mm=0.5).motion.frame_time_s == pytest.approx(1 / 60, rel=1e-4)
    again = unpacked(tmp_path / "a.gait")
    assert 0.05 < gap_mm(heads(again), played) <= 0.51
    assert sorted(rows(again)) == sorted(before)
    edits = [one for one in rows(again) if one[-1] == "USER"]
    bpy.ops.gaitrig.fix_feet()
    assert len(edits) == 4 and [one for one in rows(again) if one[-1] == "USER"] == edits
    shortened = next(one for one in Subject.of(again).record.contacts if one.mode == "SLIDE")
    assert shortened.detected_end == shortened.frame_end + 5
    fixed = exported(tmp_path / "fixed.gait", use_file_rate=False)
    assert gap_mm({name: path - again.location for name, path in heads(again).items()}, by_name(fixed.motion)) <= 2
    assert len(fixed.contacts) == len(rows(again)) + 1  # the frames that the shortened one left


def test_a_file_of_the_command_line_imports_as_its_bvh_does(tmp_path):
    write_bvh(tmp_path / "a.bvh", takes.t_posed(takes.walk(seconds=1.2).motion))
    assert main(["pack", str(tmp_path / "a.bvh"), "-o", str(tmp_path / "a.gait")]) == 0
    plain, packed = imported(tmp_path / "a.bvh"), imported(tmp_path / "a.gait")
    assert rows(packed) == rows(plain) and gap_mm(heads(packed), heads(plain)) < 3


def test_edits_land_on_a_figure_and_leave_it_again(tmp_path):
    edit = Contact("left_foot", 0.0, 1.2, mode="suppressed", origin="user")
    write_packed(tmp_path / "a.gait", takes.walk(seconds=1.2).motion, contacts=[edit])
    owner = unpacked(tmp_path / "a.gait", onto="ANATOMICAL")
    assert [one[3:] for one in rows(owner) if one[0] == "LEFT_FOOT"] == [("SUPPRESSED", "AUTO", "USER")]
    assert [one.mode for one in exported(tmp_path / "b.gait", tolerance_mm=50).contacts if one.origin == "user"] == [
        "suppressed"
    ]


def test_a_folder_of_packed_takes_is_retargeted_with_their_edits(tmp_path):
    edit = Contact("left_foot", 0.0, 1.2, mode="suppressed", origin="user")
    write_packed(tmp_path / "a.gait", takes.walk(seconds=1.2).motion, contacts=[edit], tolerance_m=0.01)
    owner = characters.build().owner
    assert bpy.ops.gaitrig.retarget_folder(directory=str(tmp_path)) == {"FINISHED"}
    assert [one[3:] for one in rows(owner) if one[0] == "LEFT_FOOT"] == [("SUPPRESSED", "AUTO", "USER")]


def test_another_importers_armature_gains_contacts_in_the_file_alone(tmp_path):
    owner = through("bvh", sliding_file(tmp_path, seconds=1.2)[0])
    assert len(exported(tmp_path / "a.gait", tolerance_mm=50).contacts) > 1 and not Subject.of(owner).record


def test_a_skeleton_that_is_no_biped_goes_both_ways(tmp_path):
    stick = Skeleton(("a", "end"), (-1, 0), np.array([[0, 0, 0], [0, 0, 1.0]]), (False, True))
    write_packed(tmp_path / "a.gait", Motion.at_rest(stick).take(np.zeros(3, int)))
    unpacked(tmp_path / "a.gait")
    take = exported(tmp_path / "b.gait")
    assert take.motion.frames == 3 and not take.contacts


def test_bad_files_change_nothing(tmp_path):
    (tmp_path / "bad.gait").write_text("not packed")
    with pytest.raises(RuntimeError, match=r"bad\.gait: this is not a packed take"):
        unpacked(tmp_path / "bad.gait")
    assert not bpy.data.objects and not bpy.ops.gaitrig.export_packed.poll()
    bpy.ops.gaitrig.demo()
    with pytest.raises(RuntimeError, match="folder does not exist"):
        exported(tmp_path / "absent" / "a.gait")


def test_a_dropped_file_has_an_importer():
    (handler,) = (
        one for one in bpy.types.FileHandler.__subclasses__() if one.is_registered and ".gait" in one.bl_file_extensions
    )
    assert handler.is_registered and handler.bl_import_operator == "gaitrig.import_motion"
