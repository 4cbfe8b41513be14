from dataclasses import replace

import numpy as np
import pytest
import takes
from stage import bpy, by_name, curves, gap_mm, heads, imported, on_stage, scene, sliding_file  # noqa: F401

from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.gait.contacts import Contact, merge
from gaitrig.core.pipeline import fix
from gaitrig.scene.animation.timing import Span
from gaitrig.scene.fix import contacts, recall

ops = bpy.ops.gaitrig


@pytest.fixture
def record(tmp_path):
    imported(sliding_file(tmp_path)[0])
    return bpy.data.actions["walk"].gaitrig[0]


def rows(record):
    return [(row.effector, row.frame_start, row.frame_end, row.pivot, row.mode, row.origin) for row in record.contacts]


def test_detecting_again_gives_the_same_list(record):
    before = rows(record)
    recall._last.clear()
    ops.detect_contacts()
    assert rows(record) == before
    assert {row[-1] for row in before} == {"DETECTED"}


def test_detection_is_reused_only_while_the_keys_are_the_same(record):
    known = recall._last[0]
    ops.detect_contacts()
    assert recall._last[0] is known
    curves(bpy.context.object)['pose.bones["LeftLeg"].rotation_quaternion', 1].keyframe_points[20].co.y += 0.002
    ops.detect_contacts()
    assert recall._last[0] is not known


def test_edits_survive_saving_and_detecting_again(record, tmp_path):
    record.contacts[1].pivot = "TOE"
    record.contacts[2].frame_end -= 9
    record.contacts[3].mode = "SLIDE"
    ops.delete_contact(index=4)
    before = rows(record)
    assert [row[-1] for row in before[:5]] == ["DETECTED", *["USER"] * 4]
    assert before[4][4] == "SUPPRESSED"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    for run in (ops.detect_contacts, ops.fix_feet, ops.detect_contacts):
        run()
        assert rows(bpy.data.actions["walk"].gaitrig[0]) == before


def test_deleting_the_grey_row_lets_the_contact_come_back(record):
    before = rows(record)
    ops.delete_contact(index=2)
    ops.delete_contact(index=2)
    ops.detect_contacts()
    assert rows(record) == before


def test_an_added_contact_is_chosen_and_kept(record):
    bpy.context.scene.frame_set(40)
    ops.add_contact(effector="RIGHT_FOOT")
    added = ("RIGHT_FOOT", 40, 49, "AUTO", "PLANT", "USER")
    assert rows(record)[record.active_contact] == added
    ops.detect_contacts()
    assert added in rows(record)


def test_a_contact_never_ends_before_it_starts(record):
    row = record.contacts[1]
    row.frame_start = 80
    assert row.frame_end == 80
    with pytest.raises(RuntimeError, match="ends before"):
        ops.add_contact(frame_start=9, frame_end=3)
    with pytest.raises(RuntimeError, match="no contact 99"):
        ops.delete_contact(index=99)


def test_the_fix_follows_the_edits(record, tmp_path):
    row, motion = record.contacts[2], read_bvh(tmp_path / "walk.bvh").motion
    row.mode = "SLIDE"
    times_s = (row.frame_start - 1) / 30, (row.frame_end - 1) / 30
    edit = Contact(row.effector.lower(), *times_s, mode="slide", origin="user")
    ops.fix_feet()
    played = {name: path - bpy.context.object.location for name, path in heads(bpy.context.object).items()}
    assert gap_mm(played, by_name(fix(motion, edits=[edit]).motion)) < 0.2
    assert gap_mm(played, by_name(fix(motion).motion)) > 1


def test_a_later_format_is_not_overwritten(record):
    record.version += 1
    with pytest.raises(RuntimeError, match="later GaitRig"):
        ops.detect_contacts()


@pytest.mark.parametrize("make", [takes.stairs, takes.cycle])
def test_the_analysis_of_the_import_fixes_a_lowered_take_as_a_fresh_one_does(tmp_path, make):
    motion = takes.drifting(make(seconds=3).motion)
    owner = on_stage(tmp_path, replace(motion, translations_m={0: motion.translation_m(0) + np.array([0, 0, 0.8])}))
    known = recall._last[0]
    assert owner.location.z < -0.3
    ops.fix_feet()
    assert recall._last[0] is known
    first = heads(owner)
    recall.forget()
    ops.fix_feet()
    assert gap_mm(first, heads(owner)) < 0.05


def test_a_detected_slide_is_listed_as_one_and_can_be_made_a_plant(record):
    known, first = recall._last[0].analysis, record.contacts[3].frame_start
    span = Span(1, 1 + round(bpy.data.actions["walk"].frame_range[1] - 1), 1 / 30)
    found = list(known.contacts)
    index = next(at for at, one in enumerate(found) if span.frame(one.start_s) == first)
    found[index] = replace(found[index], mode="slide")
    contacts.store(record, replace(known, contacts=tuple(found)), span)
    assert rows(record)[3][4:] == ("SLIDE", "DETECTED") and not contacts.edits(record, span)
    assert [one.mode for one in contacts.listed(record, span)].count("slide") == 1

    record.contacts[3].mode = "PLANT"
    (edit,) = contacts.edits(record, span)
    assert (edit.mode, edit.origin, span.frame(edit.start_s)) == ("plant", "user", first)
    contacts.store(record, replace(known, contacts=merge(found, [edit], 1 / 30)), span)
    assert rows(record)[3][4:] == ("PLANT", "USER") and len(record.contacts) == len(found)
