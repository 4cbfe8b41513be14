"""Damaged input gives a sound result or one message, from the parser to the end of the command.

GAITRIG_FUZZ=100:600 runs those seeds in place of the usual few.
"""

import json
import os
import random
import re
import shlex
from functools import cache
from pathlib import Path

import fuzzing
import numpy as np
import pytest
from as_found import clean
from marked_figure import marked
from marker_files import write_c3d, write_trc

from gaitrig.cli import main
from gaitrig.cli.ledger import LEDGER_NAME, Ledger, adopt_table, write_table
from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.body.mapping import map_body
from gaitrig.core.edit.warping.footprints import read_footprints
from gaitrig.core.errors import GaitRigError
from gaitrig.core.figure.design import Design
from gaitrig.core.figure.figure import Angles, Figure
from gaitrig.core.formats.bone_map import read_bone_map
from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.formats.contact_list import read_contacts
from gaitrig.core.formats.floor_path import read_points_m
from gaitrig.core.formats.markers import read_markers
from gaitrig.core.formats.packed_container import opened, sealed
from gaitrig.core.formats.table import read_take
from gaitrig.core.gait.contacts import SUPPORTS
from gaitrig.core.markers.roles import find_roles

SAMPLES = Path(__file__).parents[1] / "samples"
trial = cache(marked)


@cache
def made(command, name):
    assert main(shlex.split(command)) == 0
    return Path(name).read_bytes()


def a_bvh(rng):
    Path("in.bvh").write_bytes(fuzzing.bvh(rng, clean()))
    return lambda: read_take("in.bvh"), rng.choice(["fix in.bvh -o out.bvh", "analyze in.bvh"]) + " --json out.json"


def a_rig(rng):
    Path("in.bvh").write_bytes(fuzzing.bvh(rng, clean()))
    return lambda: read_take("in.bvh"), "fix walk.bvh --onto in.bvh -o out.bvh --json out.json"


def _markers(rng, path, write, damage):
    points = trial().positions_m[:120:3] * 1000
    if rng.random() < 0.5:
        write(path, trial().labels, points, rate_hz=20)
        path.write_bytes(damage(path.read_bytes()))
    else:
        labels, points = list(trial().labels), fuzzing.curves(rng, points)
        if rng.random() < 0.3:
            points[rng.randrange(len(points)) :, rng.randrange(len(labels))] = np.nan
        write(path, labels, points, rate_hz=rng.choice([20, 20, 20, 1, 100_000]))
    return lambda: read_markers(path), rng.choice([f"fix {path} -o out.bvh", f"analyze {path}"]) + " --json out.json"


def a_c3d(rng):
    return _markers(rng, Path("in.c3d"), write_c3d, lambda content: fuzzing.c3d(rng, content))


def a_trc(rng):
    return _markers(rng, Path("in.trc"), write_trc, lambda content: fuzzing.words(rng, content.decode(), 60).encode())


def marker_roles(rng):
    labels, path = trial().labels, Path("in.c3d")
    write_c3d(path, labels, trial().positions_m[:120:3] * 1000, rate_hz=20)
    roles = ["left_heel", "right_heel", "left_toe", "left_knee", "left_asis", "sacrum", "head", "left_ankle"]
    pairs = [(rng.choice(roles * 9 + fuzzing.WORDS), rng.choice([*labels * 5, *fuzzing.WORDS])) for _ in range(2)]
    flags = shlex.join(f"--marker={role}={label}" for role, label in pairs)
    given = {role: (label,) for role, label in pairs}
    command = rng.choice(["fix in.c3d -o out.bvh", "analyze in.c3d"])
    return lambda: find_roles(read_markers(path, given=given), given), f"{command} --json out.json {flags}"


def a_packed_take(rng):
    version = rng.choice([1, 2, 3])
    plain = version == 1 and made("pack walk.bvh -o walk.gait", "walk.gait")
    header, motion = opened(
        plain or (SAMPLES / ("animal_v3.gait" if version == 3 else "whole_body_v2.gait")).read_bytes()
    )
    if rng.random() < 0.8:
        header = fuzzing.document(rng, json.loads(header))
    else:
        at = rng.randrange(rng.choice([12, len(motion)]))
        motion = motion[:at] + rng.randbytes(1) + motion[at + 1 :]
    Path("in.gait").write_bytes(sealed(header, motion, 0, version))
    return lambda: read_take("in.gait"), rng.choice(["fix in.gait -o out.bvh", "analyze in.gait"]) + " --json out.json"


def a_bone_map(rng):
    stored = json.loads(made("fix walk.bvh -o walk2.bvh --onto walk.bvh --save-map map.json", "map.json"))
    Path("in.json").write_bytes(fuzzing.document(rng, stored))
    return lambda: read_bone_map("in.json"), "fix walk.bvh -o out.bvh --onto walk.bvh --map in.json --json out.json"


@cache
def sample_walk():
    take = read_bvh(SAMPLES / "walk.bvh")
    return take, map_body(take.motion)


def a_contact_list(rng):
    stored = json.loads((SAMPLES / f"contacts_v{rng.choice([1, 2])}.json").read_bytes())
    stored["complete"] = rng.random() < 0.7
    if stored["version"] > 1 and rng.random() < 0.7:  # any site on any support
        for row in stored["contacts"]:
            row["support"] = rng.choice(SUPPORTS[:2] + SUPPORTS[3:] if "hand" in row["effector"] else SUPPORTS[:2])
            row.pop("object", None)
    if rng.random() < 0.3:  # sound in form, but no take's contacts
        for row in stored["contacts"]:
            row["last"] = rng.randint(row["first"], row["last"])
            row["place"] = None if row["mode"] == "slide" else rng.choices(fuzzing.NUMBERS[:12], k=3)
        Path("in.json").write_text(json.dumps(stored))
    else:
        Path("in.json").write_bytes(fuzzing.document(rng, stored))
    Path("walk.bvh").write_bytes((SAMPLES / "walk.bvh").read_bytes())
    command = rng.choice(["fix walk.bvh -o out.bvh", "fix walk.bvh -o out.bvh --cyclic", "analyze walk.bvh"])
    return lambda: read_contacts("in.json", *sample_walk()), f"{command} --contacts in.json --json out.json"


def footprints(rng):
    stored = json.loads(made("warp walk.bvh -o walk2.bvh --write-footprints steps.json", "steps.json"))
    Path("in.json").write_bytes(fuzzing.document(rng, stored))
    command = "warp walk.bvh -o out.bvh --footprints in.json --json out.json"
    return lambda: read_footprints("in.json", 1 / 30, 1), command


def a_floor_path(rng):
    Path("in.csv").write_bytes(fuzzing.words(rng, "x, y (m), z\n0, 0, 0\n0, -0.5, 0\n0.1, -1, 0 # end\n").encode())
    return lambda: read_points_m("in.csv"), "follow walk.bvh -o out.bvh --path in.csv --json out.json"


def a_figure_design(rng):
    stored = fuzzing.tree(rng, json.loads((SAMPLES / "figure_design_v1.json").read_bytes()))

    def build():
        figure = Figure.of(Design.from_dict(stored))
        assert np.isfinite(world_positions_m(figure.motion(Angles.pose(dict.fromkeys(figure.angles, 0.1))))).all()

    return build, None


def a_folders_record(rng):
    entry = {"name": "a.bvh", "options": "1", "input": "2", "output": "3", "figures": {"frames": 3, "message": ""}}
    entry["source"] = "../takes"
    lines = [
        fuzzing.document(rng, line) if rng.random() < 0.6 else json.dumps(line).encode()
        for line in ({"version": 1}, entry)
    ]
    Path(LEDGER_NAME).write_bytes(b"\n".join(lines))

    def resume():
        ledger = Ledger(Path())
        ledger.begin()
        ledger.made_from("a.bvh", "1", Path("walk.bvh"))
        ledger.may_replace("a.bvh")
        adopt_table(ledger, ledger.entries, {})
        ledger.other_source("a.bvh", "../in", "4")
        table = write_table(ledger, {name: one.figures for name, one in ledger.entries.items()})
        assert not re.search(r"\b(nan|inf)\b", table.read_text("utf-8"))
        table.unlink()

    return resume, None


# How many seeds go through the parser, and how many of those on through the command.
KINDS = {
    a_bvh: (12, 8),
    a_rig: (2, 2),
    a_c3d: (20, 3),
    a_trc: (20, 3),
    marker_roles: (10, 1),
    a_packed_take: (15, 4),
    a_bone_map: (100, 5),
    a_contact_list: (300, 15),
    footprints: (100, 4),
    a_floor_path: (200, 2),
    a_figure_design: (60, 0),
    a_folders_record: (40, 0),
}


def check_message(text):
    assert text.isprintable() and text.endswith(".") and ". " in text and len(text) < 700, text[:900]


def check(kind, seed, capsys, *, whole=True):
    for name in ("out.bvh", "out.json"):
        Path(name).unlink(missing_ok=True)
    parse, command = kind(random.Random(seed))
    try:
        parse()
    except GaitRigError as error:
        check_message(str(error))
        assert error.source or kind in (marker_roles, a_figure_design)
        return
    if not (whole and command):
        return
    capsys.readouterr()
    if status := main(shlex.split(command)):
        said = capsys.readouterr().err.splitlines()[-1]
        check_message(said)
        assert status == 2 and re.search(r"(in|walk)\.\w+|--marker", said) and not Path("out.bvh").exists(), said
        assert "out.bvh" not in said and "memory" not in said, said
    else:
        json.loads(Path("out.json").read_bytes(), parse_constant=lambda word: pytest.fail(f"{word} in the JSON"))
        assert "out.bvh" not in command or read_bvh("out.bvh").motion.frames


@pytest.fixture(autouse=True)
def walk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("walk.bvh").write_text(clean())


@pytest.mark.parametrize("kind", KINDS)
def test_a_result_or_one_message(kind, capsys):
    (parsed, whole), chosen = KINDS[kind], os.environ.get("GAITRIG_FUZZ")
    for seed in range(*map(int, chosen.split(":"))) if chosen else range(parsed):
        check(kind, seed, capsys, whole=bool(chosen) or seed < whole)
