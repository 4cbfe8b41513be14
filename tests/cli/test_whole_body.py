"""Contacts of any site and support, in files and in what reads them."""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import takes
from corpus import ROOT
from takes.seated import seated

from gaitrig.cli import main
from gaitrig.core.correct.balance import Balance
from gaitrig.core.formats.bvh import write_bvh
from gaitrig.core.formats.packed import read_packed, write_packed
from gaitrig.core.gait.contacts import Contact
from gaitrig.core.pipeline import analyse
from gaitrig.core.study import study_motion

FIX = "fix in.bvh -o out.bvh"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_bvh("in.bvh", seated(2.0))
    shutil.copy(ROOT / "tests/samples/whole_body_v2.gait", "pinned.gait")


def run(line):
    return main(shlex.split(line))


def told(line):
    assert run(f"{line} --json told.json") == 0
    return json.loads(Path("told.json").read_bytes())


def kinds(rows):
    return {(row["side"], row["limb"], row["support"], row["object"]) for row in rows}


SEAT, CLAP = (None, "seat", "unseen", None), ("left", "hand", "right_hand", None)


def test_the_json_keeps_feet_and_hands_on_the_ground_apart():
    for line in ("analyze in.bvh --html page.html --forces f.csv", "pack in.bvh -o a.gait", "unpack a.gait -o b.bvh"):
        document = told(line)
        assert {(row["limb"], row["support"]) for row in document["contacts"]} == {("foot", "ground")}
        assert kinds(document["other_contacts"]) == {SEAT, CLAP}


def test_a_saved_list_changes_nothing_and_a_deleted_line_counts():
    assert run(f"{FIX} --save-contacts list.json") == 0
    assert run("fix in.bvh -o again.bvh --contacts list.json") == 0
    assert Path("again.bvh").read_bytes() == Path("out.bvh").read_bytes()
    listed = json.loads(Path("list.json").read_bytes())
    feet = [row for row in listed["contacts"] if "support" not in row]
    seat = [row | {"object": "Stool", "support": "object"} for row in listed["contacts"] if row["effector"] == "seat"]
    for version, rows, left in (
        (2, feet, set()),
        (1, feet, {SEAT, CLAP}),
        (2, seat, {(None, "seat", "object", "Stool")}),
    ):
        Path("list.json").write_text(json.dumps(listed | {"version": version, "contacts": rows}))
        assert kinds(told("analyze in.bvh --contacts list.json")["other_contacts"]) == left


def test_a_packed_take_has_the_lowest_version_that_holds_it():
    for version, contact in ((1, Contact("left_hand", 0, 1)), (2, Contact("left_foot", 0, 1, support="unseen"))):
        write_packed("a.gait", seated(1.0), contacts=[contact])
        assert Path("a.gait").read_bytes()[7] == version and read_packed("a.gait").contacts == (contact,)


@pytest.mark.parametrize("command", ["fix pinned.gait", "loop pinned.gait", "join pinned.gait pinned.gait"])
def test_a_command_that_plants_names_a_contact_on_an_object(command, capsys):
    assert run(f"{command} -o out.bvh") == 2 and not Path("out.bvh").exists()
    assert "pinned.gait, frames 30 to 40: the right hand is pinned to the object 'Geländer'" in capsys.readouterr().err


def test_such_a_contact_is_packed_again_or_overruled():
    assert ("right", "hand", "object", "Geländer") in kinds(told("pack pinned.gait -o a.gait")["other_contacts"])
    rows = [{"effector": "right_hand", "first": 30, "last": 40, "support": "unseen"}]
    Path("list.json").write_text(json.dumps({"format": "gaitrig-contacts", "version": 2, "contacts": rows}))
    assert run("fix pinned.gait -o out.bvh --contacts list.json") == 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--clearance 1", "--clearance is for retargeting. Add --onto"),
        ("--clearance 0", "--clearance is for retargeting"),
        ("--clearance 2 --onto in.bvh", "the clearance is 2. Give a number from 0 to 1"),
        ("--clearance 1 --onto in.bvh --level global", "which --level global does not"),
    ],
)
def test_clearance_is_refused_where_it_would_do_nothing(flags, message, capsys):
    assert run(f"{FIX} {flags}") == 2 and message in capsys.readouterr().err


@pytest.mark.parametrize("rig", ["in.bvh", "anatomical"])
def test_clearance_reaches_the_solve(rig, monkeypatch):
    from gaitrig.core.correct import methods

    seen, solve = [], methods.posture_steps
    monkeypatch.setattr(
        methods, "posture_steps", lambda motion, goals, *more: seen.append(goals) or solve(motion, goals, *more)
    )
    assert run(f"{FIX} --onto {rig} --clearance 0.25") == 0
    assert [goals.clearance for goals in seen] == [0.25]


def test_only_feet_and_palms_on_the_ground_get_forces_and_events():
    motion = takes.walk(seconds=4).motion
    plain = study_motion(motion)
    edits = [Contact("left_hand", 0, 4, origin="user", support="hips"), Contact("left_knee", 1, 2, origin="user")]
    loads = study_motion(motion, edits=edits).loads
    assert np.flatnonzero(~loads.known).tolist() == list(range(30, 61)) and np.isfinite(loads.centre_m).all()
    assert (loads.reactions_n[loads.known] == plain.loads.reactions_n[loads.known]).all()
    assert not loads.hand_reactions_n[loads.known].any()

    step = next(one for one in plain.contacts if one.effector == "left_foot" and one.start_s > 1)
    pedal = Contact("left_foot", step.start_s, step.end_s, origin="user", support="unseen")
    strikes = [
        sum(one.kind == "strike" and one.side == 0 for one in own.events)
        for own in (plain, study_motion(motion, edits=[pedal]))
    ]
    assert strikes[1] == strikes[0] - 1


def test_balance_leaves_a_seated_figure_alone_but_not_one_with_a_hand_on_its_hip():
    motion = takes.walk(seconds=2).motion

    def standing(*edits):
        return Balance.of(motion, analyse(motion, edits=edits), None, True).standing

    assert standing().any() and (standing(Contact("left_hand", 0, 2, support="hips")) == standing()).all()
    assert not standing(Contact("seat", 0, 2, support="unseen")).any()
