"""Retarget onto skinned characters, measured on the skin that Blender shows."""

import characters
import corpus
import numpy as np
import pytest
import rigs
import takes
from mathutils import Vector
from mathutils.bvhtree import BVHTree
from stage import bpy, on_stage, scene  # noqa: F401
from takes import hands, touching

from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.maths.rotations import norm
from gaitrig.scene.armature.subject import Subject

ops = bpy.ops.gaitrig
FRAMES = range(1, 60, 3)
LONG_ARMS = rigs.Proportions(arms=1.35)


def retargeted(folder, motion, hero, frames=FRAMES, **options):
    source = bpy.data.objects.get("take") or on_stage(folder, motion, "take")
    assert ops.retarget(source=source.name, target=hero.owner.name, **options) == {"FINISHED"}
    return characters.played(hero.skin, frames)


def vertices(hero, *bones):
    groups = {hero.skin.vertex_groups[bone].index for bone in bones}
    return [one.index for one in hero.skin.data.vertices if any(own.group in groups for own in one.groups)]


def depth_mm(hero, frames_m, probe, solid):
    """The deepest of one bone's vertices in another's closed piece of skin."""
    inside, probes, deepest_m = set(vertices(hero, solid)), vertices(hero, probe), 0.0
    faces = [face.vertices[:] for face in hero.skin.data.polygons if inside.issuperset(face.vertices)]
    for points_m in frames_m:
        tree, middle = BVHTree.FromPolygons(points_m.tolist(), faces), Vector(points_m[list(inside)].mean(0))
        for point in map(Vector, points_m[probes]):
            if tree.ray_cast(middle, point - middle)[3] > (point - middle).length:
                deepest_m = max(deepest_m, tree.find_nearest(point)[3])
    return 1000 * deepest_m


def with_broad_hips(hero):
    for index in vertices(hero, hero.hips):
        hero.skin.data.vertices[index].co.x *= 2.3
        hero.skin.data.vertices[index].co.y *= 2.0
    return hero


def test_hands_stay_out_of_broad_hips_unless_clearance_is_off(tmp_path):
    hero, walk = with_broad_hips(characters.build()), takes.walk(2.0).motion
    depths_mm = [
        max(depth_mm(hero, points_m, bone, hero.hips) for arm in hero.arms for bone in arm[1:])
        for points_m in (retargeted(tmp_path, walk, hero, clearance=one) for one in (0.0, 1.0))
    ]
    assert depths_mm[0] > 25 and depths_mm[1] < 5
    body = Subject.of(hero.owner).report["body"]
    assert body["before"]["overlap_mm"] > 25 > 15 > body["after"]["overlap_mm"]


@pytest.mark.parametrize("proportions", [LONG_ARMS, rigs.BRUTE, rigs.CHILD])
@pytest.mark.parametrize("make", [takes.kneeling, takes.lying, hands.crouch, hands.crawl])
def test_no_skin_is_under_the_floor_and_some_is_on_it(tmp_path, make, proportions):
    lowest_m = retargeted(tmp_path, make().motion, characters.build(proportions=proportions), range(10, 90, 4))[
        ..., 2
    ].min(1)
    assert lowest_m.min() > -0.012 and np.median(lowest_m) < 0.006


def test_a_knee_rests_on_its_skin(tmp_path):
    hero = characters.build(shin=0.6)
    knee = hero.bone(hero.rig.body.legs[0].knee), hero.bone(hero.rig.body.legs[0].hip)
    points_m = retargeted(tmp_path, takes.kneeling().motion, hero, range(20, 90, 5))
    assert points_m[:, vertices(hero, *knee), 2].min(1) == pytest.approx(0, abs=0.008)


@pytest.mark.parametrize("proportions", [rigs.ADULT, rigs.BRUTE, rigs.CHILD])
def test_clapping_hands_touch_and_do_not_cross(tmp_path, proportions):
    hero = characters.build(proportions=proportions)
    points_m = retargeted(tmp_path, touching.clap(), hero, range(1, 61))
    left_m, right_m = (points_m[:, vertices(hero, arm[2]), 0] for arm in hero.arms)
    gaps_m = left_m.min(1) - right_m.max(1)
    assert gaps_m.reshape(4, 15).min(1) == pytest.approx(0, abs=0.008)
    assert gaps_m.max() > 0.1


def hung_on(hero, name, bone, low_m, high_m):
    bpy.ops.mesh.primitive_cube_add(size=1, location=np.add(low_m, high_m) / 2)
    made = bpy.context.object
    made.name, made.scale = name, np.subtract(high_m, low_m)
    bpy.context.view_layer.update()
    world = made.matrix_world.copy()
    made.parent, made.parent_type, made.parent_bone = hero.owner, "BONE", bone
    bpy.context.view_layer.update()
    made.matrix_world = world


@pytest.mark.parametrize("make", [takes.walk, takes.lying])
def test_a_cape_and_a_sword_change_nothing(tmp_path, make):
    hero, motion = characters.build(), make().motion
    bare_m = retargeted(tmp_path, motion, hero)
    hero.owner.animation_data.action = None
    for bone in hero.owner.pose.bones:
        bone.matrix_basis.identity()
    wrist_m = np.array(hero.owner.data.bones[hero.arms[0][2]].head_local)
    hung_on(hero, "A", hero.arms[0][2], wrist_m + np.array([0.05, -1.0, -0.02]), wrist_m + np.array([0.09, 0.1, 0.02]))
    hung_on(hero, "B", hero.bone(hero.rig.body.spine[-1]), (-0.45, 0.2, 0.3), (0.45, 0.22, 1.45))
    assert norm(retargeted(tmp_path, motion, hero) - bare_m).max() < 0.004  # outlines are true to 3 mm


# From the joint of the bone that carries it: the corners of its box.
WORN = {
    "dagger": (lambda hero: hero.arms[0][2], (0.05, -0.32, -0.02), (0.08, 0.08, 0.02)),
    "shield": (lambda hero: hero.arms[0][1], (-0.1, -0.3, 0.06), (0.4, 0.3, 0.09)),
    "plait": (lambda hero: hero.bone(hero.rig.body.head), (-0.04, 0.17, -0.65), (0.04, 0.25, -0.25)),
    "backpack": (lambda hero: hero.bone(hero.rig.body.spine[-1]), (-0.17, 0.13, -0.25), (0.17, 0.4, 0.15)),
    "tail": (lambda hero: hero.hips, (-0.04, 0.12, -0.1), (0.04, 0.8, 0.0)),
}


@pytest.mark.parametrize(
    ("thing", "make"),
    [("dagger", hands.crawl), ("shield", takes.walk), *((one, takes.lying) for one in ("plait", "backpack", "tail"))],
)
def test_what_is_worn_or_held_changes_nothing(tmp_path, thing, make):
    hero, motion, (bone_of, *corners_m) = characters.build(), make().motion.take(slice(60)), WORN[thing]
    bare_m = retargeted(tmp_path, motion, hero)
    hero.owner.animation_data.action = None
    for bone in hero.owner.pose.bones:
        bone.matrix_basis.identity()
    hung_on(hero, "A", bone_of(hero), *np.add(hero.owner.data.bones[bone_of(hero)].head_local, corners_m))
    assert norm(retargeted(tmp_path, motion, hero) - bare_m).max() < 0.004  # outlines are true to 3 mm


@corpus.needs_corpus
def test_a_chibi_rolls_over_its_head_and_stays_above_the_floor(tmp_path):
    motion = read_bvh(corpus.MOCAP / "whole-body/0017_ParkourRoll001.bvh").motion.resampled(1 / 30).take(slice(54, 102))
    hero = characters.build(proportions=rigs.Proportions(legs=0.35, trunk=0.7, arms=0.5, width=1.1, head=3.0))
    assert retargeted(tmp_path, motion, hero, range(1, 49))[..., 2].min() > -0.015
