"""Files as earlier versions wrote them. samples/make.py tells how. The other samples are opened with their readers."""

import json
import math
import shutil

import pytest
from corpus import ROOT

from gaitrig.cli.ledger import LEDGER_NAME, Ledger, digest
from gaitrig.core.body.mapping import map_body
from gaitrig.core.edit.warping.footprints import read_footprints, write_footprints
from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.formats.contact_list import read_contacts, write_contacts
from gaitrig.core.formats.floor_path import read_points_m
from gaitrig.core.formats.packed import read_packed
from gaitrig.core.report.comparison.blind_test import blinded, files_beside, write_test
from gaitrig.core.report.comparison.versions import Version

SAMPLES = ROOT / "tests" / "samples"


def test_footprints(tmp_path):
    rows = json.loads((path := SAMPLES / "footprints_v1.json").read_text())["footprints"]
    read = read_footprints(path, 0.05, 0)
    assert len(read) == len(rows) > 3
    for one, row in zip(read, rows):
        assert (("left", "right")[one.side], list(one.place_m)) == (row["foot"], row["place_m"])
        assert (one.time_s * 20, math.degrees(one.heading_rad)) == pytest.approx((row["frame"], row["heading_deg"]))
    write_footprints(tmp_path / "again.json", read, 0.05, 0)
    assert json.loads((tmp_path / "again.json").read_text())["footprints"] == rows


def test_contacts(tmp_path):
    take, path = read_bvh(SAMPLES / "walk.bvh"), SAMPLES / "contacts_v1.json"
    listed, rows = read_contacts(path, take, map_body(take.motion)), json.loads(path.read_text())["contacts"]
    assert listed.complete and len(listed.contacts) == len(rows) > 5
    placed, slide, hand = (one for one in listed.contacts if one.origin == "user")
    assert placed.pivot == "toe" and placed.target_m == pytest.approx((0.09, -0.125, 0))
    assert (slide.effector, slide.mode) == ("right_foot", "slide")
    assert (slide.start_s, slide.end_s) == pytest.approx((0.6, 0.8))
    assert (hand.effector, hand.pivot) == ("right_hand", "fingers")
    write_contacts(tmp_path / "again.json", listed.contacts, take)
    assert json.loads((tmp_path / "again.json").read_text())["contacts"] == rows


def test_contacts_of_an_animal():
    take = read_packed(SAMPLES / "animal_v3.gait")
    assert (take.motion.frames, (SAMPLES / "animal_v3.gait").read_bytes()[7]) == (24, 3)
    assert {one.effector for one in take.contacts} == set(map_body(take.motion).feet)
    assert len({one.effector for one in take.contacts}) == 4


def test_contacts_of_the_whole_body(tmp_path):
    take, path = read_packed(SAMPLES / "whole_body_v2.gait"), SAMPLES / "contacts_v2.json"
    listed = read_contacts(path, take, map_body(take.motion)).contacts
    for contacts in (take.contacts, listed):
        edits = [one for one in contacts if one.origin == "user"]
        assert [(one.effector, round(20 * one.start_s), one.mode, one.support, one.object_name) for one in edits] == [
            ("left_knee", 2, "plant", "ground", ""),
            ("seat", 12, "slide", "unseen", ""),
            ("left_hand", 20, "plant", "right_hand", ""),
            ("right_hand", 30, "plant", "object", "Geländer"),
        ]
        write_contacts(tmp_path / "again.json", contacts, take)
        assert json.loads((tmp_path / "again.json").read_bytes()) == json.loads(path.read_bytes())


def test_what_an_armature_remembers_of_its_file():
    pytest.importorskip("bpy", reason="Blender's bpy module is not installed")
    from gaitrig.scene.stored import source

    read = source.load({"gaitrig_source": (SAMPLES / "source_v2.json").read_text()})
    assert read.layout.adds_offsets and read.bones == ("Hips", "Голова", None)
    assert read.layout.file_names["Голова"].encode("ascii", "surrogateescape") == "Голова".encode("cp1251")


def test_a_path():
    assert read_points_m(SAMPLES / "path.csv")[:, :2].tolist() == [[0, 0], [0, -2], [0.5, -3]]


def test_the_record_of_a_folder_is_kept_whole(tmp_path):
    shutil.copy(sample := SAMPLES / "folder_record_v1.jsonl", tmp_path / LEDGER_NAME)
    ledger = Ledger(tmp_path)
    entry = ledger.entries["walk.bvh"]
    assert entry.input == digest(SAMPLES / "walk.bvh") and entry.figures["before_slide_mm"] > 50
    ledger.begin()
    _, old = map(json.loads, sample.read_text().splitlines())
    assert list(map(json.loads, ledger.path.read_text().splitlines())) == [{"version": 2}, old | {"source": ""}]


def test_the_record_of_a_folder_tells_whose_a_result_is(tmp_path):
    shutil.copy(sample := SAMPLES / "folder_record_v2.jsonl", tmp_path / LEDGER_NAME)
    ledger = Ledger(tmp_path)
    assert ledger.other_source("walk.bvh", "../day2", "0") == "../takes"
    ledger.begin()
    assert ledger.path.read_text() == sample.read_text()


def test_the_seed_in_a_blind_test_s_key_repeats_its_shuffle(tmp_path):
    old = json.loads((SAMPLES / "blind_key_v1.json").read_text())
    blank = dict.fromkeys(Version.__dataclass_fields__)
    versions = [Version(**blank | {"label": one["label"]}) for one in sorted(old["entries"], key=lambda r: r["index"])]
    colours = {one["colour"]: "#000000" for one in old["entries"]}
    _, key = blinded(versions, list(colours), old["seed"])
    write_test(output := tmp_path / old["output"], None, key, old["inputs"], colours)
    assert json.loads(files_beside(output)[0].read_text()) == old | {"sha256": None}
