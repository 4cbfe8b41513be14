"""Contacts of the whole body in the list and in the overlay."""

import characters
import numpy as np
import pytest
import takes
from stage import bpy, on_stage, scene  # noqa: F401

from gaitrig.core.body.parts import SITES, foot_names
from gaitrig.core.body.roles import MOST_LEGS
from gaitrig.core.gait.contacts import SUPPORTS
from gaitrig.panels.contacts import listed
from gaitrig.scene.armature.subject import Subject
from gaitrig.scene.figure import originals
from gaitrig.scene.gait import freshness
from gaitrig.scene.overlay import drawing, traces
from gaitrig.scene.stored import records

ops = bpy.ops.gaitrig


@pytest.fixture
def sitter(tmp_path):
    return on_stage(tmp_path, takes.chair(1.5).motion, "sitter")


def rows(owner):
    own = (row for row in Subject.of(owner).record.contacts if not row.effector.endswith("FOOT"))
    return sorted((row.effector, row.support, row.frame_start, row.frame_end, row.mode, row.origin) for row in own)


def seat(owner):
    return next(row for row in Subject.of(owner).record.contacts if row.effector == "SEAT")


def shapes():
    drawing.current_shapes(bpy.context)
    while traces.refresh() is not None:
        pass
    return drawing.current_shapes(bpy.context)


def test_every_site_and_support_of_the_core_can_be_stored():
    paws = {foot for count in range(2, MOST_LEGS + 1, 2) for foot in foot_names(count)}
    assert {one[0].lower() for one in records.EFFECTORS} == {*SITES, *paws}
    assert {one[0].lower() for one in records.SUPPORTS} == {*SUPPORTS}


def test_edits_of_site_support_mode_and_time_survive_detection_and_retargeting(sitter):
    assert rows(sitter) == [("SEAT", "UNSEEN", 1, 46, "PLANT", "DETECTED")]
    row = seat(sitter)
    row.effector, row.mode, row.frame_end = "BACK", "SLIDE", 30
    ops.add_contact(effector="LEFT_HAND", support="LEFT_KNEE", frame_start=5, frame_end=20)
    wanted = [("BACK", "UNSEEN", 1, 30, "SLIDE", "USER"), ("LEFT_HAND", "LEFT_KNEE", 5, 20, "PLANT", "USER")]
    for job in (ops.detect_contacts, ops.fix_feet):
        job()
        assert rows(sitter) == wanted
    hero = characters.build().owner
    ops.retarget(source="sitter", target=hero.name)
    assert rows(hero) == wanted


def test_a_deleted_seat_stays_away_and_lets_go_of_its_object(sitter):
    chair = seat(sitter).object = bpy.data.objects.new("Chair", None)
    ops.delete_contact(index=list(Subject.of(sitter).record.contacts).index(seat(sitter)))
    ops.fix_feet()
    assert rows(sitter) == [("SEAT", "GROUND", 1, 46, "SUPPRESSED", "USER")] and not chair.users


def test_a_site_never_keeps_a_support_that_it_cannot_have(sitter):
    row = seat(sitter)
    row.effector, row.support = "LEFT_HAND", "RIGHT_HAND"
    assert row.support == "RIGHT_HAND"
    row.effector = "RIGHT_HAND"
    assert row.support == "UNSEEN"
    for given, words in (
        ({"effector": "SEAT", "support": "HEAD"}, "the seat cannot rest on the head"),
        ({"object": "Sofa"}, 'no object "Sofa"'),
        ({"object": "sitter", "support": "UNSEEN"}, "both an object and another support"),
    ):
        with pytest.raises(RuntimeError, match=words):
            ops.add_contact(**given)
    assert len(rows(sitter)) == 1


def test_a_change_of_support_outdates_an_analysis(sitter):
    subject = Subject.of(sitter)
    subject.record.contacts[0].mode = "PLANT"
    before = freshness.signature(subject, bpy.context.scene)
    subject.record.contacts[0].support = "UNSEEN"
    assert freshness.signature(subject, bpy.context.scene) != before


def test_the_list_shows_one_site_and_the_chosen_row(sitter):
    ops.add_contact(effector="HEAD")
    record = Subject.of(sitter).record
    assert all(listed(record, "ALL"))
    assert {row.effector for row, shown in zip(record.contacts, listed(record, "SEAT")) if shown} == {"SEAT", "HEAD"}


def test_each_site_that_touches_has_a_bar_and_a_disc(sitter):
    imported = Subject.of(sitter).record.site_bones
    ops.detect_contacts()
    assert Subject.of(sitter).record.site_bones == imported
    ops.add_contact(effector="LEFT_KNEE", frame_start=10, frame_end=20)
    sitter.data.bones["LeftLeg"].name = "Shin"
    ops.detect_contacts()
    found, bones = shapes(), sitter.pose.bones
    assert found.bar_labels == ("R", "L", "Seat", "L knee")
    corners, colours = found.bars()
    knee, sat = (corners[:, 1].astype(int) == row for row in (3, 2))
    assert (corners[knee, 0].min(), corners[knee, 0].max()) == (9.5, 20.5)
    assert (colours[knee][0] != colours[sat][0]).any()
    for frame, is_down in ((15, True), (30, False)):
        bpy.context.scene.frame_set(frame)
        discs = found.pivots(frame - 1, drawing.sites_m(bpy.context))[0][0]
        for place, wanted in (
            (bones["Shin"].head, is_down),
            ((bones["LeftUpLeg"].head + bones["RightUpLeg"].head) / 2, True),
        ):
            assert (np.linalg.norm(discs - (sitter.matrix_world @ place), axis=1).min() < 0.001) == wanted


def test_a_foot_on_an_object_leaves_no_print_on_the_floor(sitter):
    count = len(shapes().prints_m)
    Subject.of(sitter).record.contacts[0].object = bpy.data.objects.new("Step", None)
    assert len(shapes().prints_m) == count - 1


def test_clearance_is_kept_with_a_figure_s_capture(sitter):
    ops.add_figure()
    figure = bpy.context.object
    ops.retarget(source="sitter", target=figure.name, clearance=0.25)
    ops.decompose_again()
    assert originals.unpack(Subject.of(figure).record)[1]["clearance"] == 0.25
