import csv
from dataclasses import replace

import characters
import numpy as np
import pytest
from corpus import SHARED
from skins import on_top
from stage import bpy, scene  # noqa: F401

from gaitrig.core.anim.motion import Motion
from gaitrig.core.body.anatomy import find_anatomy
from gaitrig.core.body.map_doubts import doubts
from gaitrig.core.body.roles import to_roles
from gaitrig.scene.armature import skin as reading
from gaitrig.scene.targets.target import Rest

INDEX = SHARED / "characters" / "index.csv"
PARTS = {"hip": "thigh", "knee": "shin", "ankle": "foot", "shoulder": "upper_arm", "elbow": "forearm"}


def skin_of(owner):
    return reading.skin_of(bpy.context, owner, np.eye(3))


def subdivided(hero, levels):
    modifier = hero.skin.modifiers.new("Smooth", "SUBSURF")
    modifier.levels = levels
    return modifier


def test_a_subdivided_skin_has_its_shape_from_fewer_vertices_and_is_left_as_it_was(monkeypatch):
    hero = characters.build()
    modifier = subdivided(hero, 4)
    hero.owner.pose.bones[hero.hips].location.y = 1
    monkeypatch.setattr(reading, "_COARSE", 10**9)
    exact = skin_of(hero.owner)
    monkeypatch.setattr(reading, "_COARSE", 100)
    quick = skin_of(hero.owner)
    assert len(quick.points_m) < len(exact.points_m) / 3
    assert np.abs(np.ptp(quick.points_m, axis=0) - np.ptp(exact.points_m, axis=0)).max() < 0.003
    assert abs(quick.points_m[:, 2].min() - exact.points_m[:, 2].min()) < 0.001
    assert (modifier.levels, modifier.use_limit_surface) == (4, True)
    assert (len(bpy.data.objects), len(bpy.data.scenes)) == (2, 1)


def test_a_dense_skin_is_read_in_part_and_weighted_alike(monkeypatch):
    hero = characters.build()
    subdivided(hero, 4)
    monkeypatch.setattr(reading, "_COARSE", 10**9)
    quick = skin_of(hero.owner)
    assert len(np.unique(reading._stand_ins(quick.points_m, quick.triangles))) < len(quick.points_m) / 2
    monkeypatch.setattr(reading, "_DENSE", 10**9)
    exact = skin_of(hero.owner)
    assert np.array_equal(quick.points_m, exact.points_m)
    assert np.mean(quick.owners != exact.owners) < 0.005
    assert np.abs(quick.weights - exact.weights).max() < 0.3


@pytest.mark.skipif(not INDEX.is_file(), reason="the characters (../shared/characters) are absent")
@pytest.mark.parametrize("name", ["Knight", "sophia", "George", "RobotExpressive", "player"])
def test_a_real_character_maps_with_no_names_and_no_parents(name):
    with INDEX.open(encoding="utf-8") as file:
        row = next(row for row in csv.DictReader(file) if f"/{name}." in row["file"])
    bpy.ops.import_scene.gltf(filepath=str(INDEX.parent / row["file"]))
    rest = Rest.of(next(one for one in bpy.data.objects if one.type == "ARMATURE"), bpy.context.scene)
    skeleton, found = rest.motion.skeleton, find_anatomy(rest.motion, rest.skin)
    said = doubts(found.rehanging.applied(rest.motion), found.parts, rest.skin)
    assert all("overruled" in one for one in said.values()) and bool(said) == (name == "player")

    flat = on_top(skeleton, [joint for joint, is_end in enumerate(skeleton.is_end) if joint and not is_end]).skeleton
    names = {old: f"joint{number}" for number, old in enumerate(flat.names)}
    found = find_anatomy(Motion.at_rest(replace(flat, names=(*names.values(),))), rest.skin.renamed(names))
    roles = to_roles(found.rehanging.skeleton, found.parts)
    sides = ("left", "right")
    for side, column in zip(sides, sides[::-1] if name == "player" else sides):
        assert {part: roles[f"{side}_{part}"] for part in PARTS} == {
            part: names[row[f"{column}_{bone}"]] for part, bone in PARTS.items()
        }
    assert row["pelvis"] not in rest.skin.loads or roles["pelvis"] == names[row["pelvis"]]
