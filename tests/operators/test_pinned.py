"""Contacts that are pinned to objects, measured on what Blender then shows."""

import characters
import control_rigs
import numpy as np
import pytest
import takes
from mathutils import Matrix
from stage import bpy, heads, on_stage, scene, world  # noqa: F401
from takes.hands import posed

from gaitrig.core.maths.rotations import UP, norm
from gaitrig.core.synthetic.humanoid import turn
from gaitrig.scene.armature.subject import Subject

ops = bpy.ops.gaitrig
LAST = 46
ALL = range(1, LAST + 1)
HANDS = ("LEFT_HAND", "RIGHT_HAND")


def activate(owner):
    bpy.context.view_layer.objects.active = owner
    return owner


def rows(owner, site):
    return [row for row in Subject.of(owner).record.contacts if row.effector == site and row.mode != "SUPPRESSED"]


def box(name, centre, size):
    """Its size is its object's scale."""
    bpy.ops.mesh.primitive_cube_add(size=1, location=centre)
    made = bpy.context.object
    made.name, made.scale = name, size
    return made


def sitter(folder):
    return on_stage(folder, takes.chair(1.5).motion, "sitter")


def seat_m(hero):
    """(frames, 3): the middle of the skin under the pelvis, at the height of its lowest point."""
    group = hero.skin.vertex_groups[hero.hips].index
    own = [one.index for one in hero.skin.data.vertices if any(g.group == group for g in one.groups)]
    points = characters.played(hero.skin, ALL)[:, own]
    return np.column_stack([points[..., :2].mean(1), points[..., 2].min(1)])


def holder(folder):
    """Stands with both hands ahead, which wander by 2 cm."""
    times = np.arange(LAST) / 30
    ankles = [np.array([0.1 * sign, 0, 0.08]) for sign in (1, -1)]
    wrists = [
        np.array([0.2 * sign, -0.3, 1.15]) + np.outer(0.02 * np.sin(5 * times + sign), (1, 0.5, 1)) for sign in (1, -1)
    ]
    return on_stage(folder, posed(np.tile(0.92 * UP, (LAST, 1)), turn(), ankles, 0.0, wrists, 0.0, 30), "holder")


def keyed(mover, at):
    """It rises, comes nearer and tilts."""
    for frame, (y, z, tilt) in {1: (0, -0.04, -0.12), 20: (0.06, 0.1, 0.1), LAST: (-0.02, 0.0, 0.0)}.items():
        mover.location, mover.rotation_euler.y = np.add(at, (0, y, z)), tilt
        mover.keyframe_insert("location", frame=frame)
        mover.keyframe_insert("rotation_euler", frame=frame)
    return mover


def empty(name="Null"):
    bpy.context.scene.collection.objects.link(made := bpy.data.objects.new(name, None))
    return made


def bar(at=(0, -0.38, 1.1)):
    return keyed(box("Bar", at, (1.0, 0.03, 0.03)), at)


def pin_hands(owner, name):
    activate(owner)
    for hand in HANDS:
        ops.add_contact(effector=hand, frame_start=1, frame_end=LAST, object=name)


def in_frame_of(prop, points):
    """`points` are (frames, n, 3). The object's scale is left out."""
    found = []
    for frame, own in zip(ALL, points):
        bpy.context.scene.frame_set(frame)
        place, rotation, _ = prop.matrix_world.decompose()
        found.append((own - np.array(place)) @ np.array(rotation.to_matrix()))
    return np.array(found) * bpy.context.scene.unit_settings.scale_length


def slip_mm(prop, owner, bones=("LeftHand", "RightHand")):
    """The furthest that a wrist, or a point 10 cm along its hand, is from where it began on the object."""
    matrices, reach = world(owner, ALL), 0.1 / bpy.context.scene.unit_settings.scale_length
    own = np.stack([matrices[name] for name in bones], 1)
    tips = own[..., :3, 3] + reach * own[..., :3, 1] / norm(own[..., :3, 1])[..., None]
    points = in_frame_of(prop, np.concatenate([own[..., :3, 3], tips], 1))
    return 1000 * norm(points - points[0]).max()


@pytest.mark.parametrize("pinned_on", ["source", "result"])
def test_a_figure_sits_on_a_chair_10_cm_higher_than_the_performer_s(tmp_path, pinned_on):
    source, hero = sitter(tmp_path), characters.build()
    ops.retarget(source=source.name, target=hero.owner.name)
    low_m = seat_m(hero)
    x, y, top_m = np.median(low_m, 0) + 0.1 * UP
    chair = box("Chair", (x, y, top_m / 2), (0.45, 0.4, top_m))
    (row,) = rows(source if pinned_on == "source" else hero.owner, "SEAT")
    assert row.support == "UNSEEN"
    row.object = chair
    ops.retarget(source=source.name, target=hero.owner.name)
    high_m = seat_m(hero)
    assert np.abs(high_m[:, 2] - top_m).max() < 0.005
    assert norm((high_m - low_m)[:, :2]).max() < 0.03
    for soles_m in characters.played(hero.skin, ALL)[:, hero.soles].swapaxes(0, 1):
        assert np.abs(soles_m[..., 2].min(1)).max() < 0.002 and norm(soles_m - soles_m[0]).max() < 0.002
    (row,) = rows(hero.owner, "SEAT")
    assert (row.support, row.object, row.origin) == ("OBJECT", chair, "USER")
    assert Subject.of(hero.owner).report["body"]["after"]["missed_contacts"] == 0


def test_a_figure_holds_a_moving_bar_with_both_hands_within_5_mm(tmp_path):
    source, hero, held = holder(tmp_path), characters.build(as_fbx=True, roll=3), bar()
    wrists = [arm[2] for arm in hero.arms]
    ops.retarget(source=source.name, target=hero.owner.name)
    assert slip_mm(held, hero.owner, wrists) > 100
    pin_hands(source, "Bar")
    ops.retarget(source=source.name, target=hero.owner.name)
    assert slip_mm(held, hero.owner, wrists) < 5
    points = characters.played(hero.skin, ALL)
    for wrist in wrists:
        group = hero.skin.vertex_groups[wrist].index
        own = [one.index for one in hero.skin.data.vertices if any(g.group == group for g in one.groups)]
        rings = in_frame_of(held, points[:, own]).reshape(LAST, 3, -1, 3)
        skin = np.concatenate([np.linspace(rings[:, at], rings[:, at + 1], 40, axis=1) for at in (0, 1)], 1)
        beyond = np.abs(skin[..., 1:]) - 0.015
        gaps_m = (norm(np.maximum(beyond, 0)[..., [0, 1, 1]] * (1, 1, 0)) + np.minimum(beyond.max(-1), 0)).min((1, 2))
        assert np.abs(gaps_m).max() < 0.005


def parented():
    made = box("Bar", (0, 0, 0), (0.5, 0.015, 0.015))
    made.parent = keyed(empty(), (0, -0.38, 1.1))
    made.parent.scale = 2, 2, 2
    return made


def constrained():
    made = box("Bar", (3, 3, 3), (-1.0, 0.03, 0.03))  # and mirrored
    leader = keyed(empty(), (0, -0.38, 1.1))
    for kind in ("COPY_LOCATION", "COPY_ROTATION"):
        made.constraints.new(kind).target = leader
    return made


def on_a_bone():
    bpy.ops.object.armature_add(location=(0, -0.38, 0.1))
    crane, made = bpy.context.object, box("Bar", (0, 0, 0), (1.0, 0.03, 0.03))
    made.parent, made.parent_type, made.parent_bone = crane, "BONE", "Bone"
    for frame, angle in ((1, 0.05), (LAST, -0.08)):
        crane.pose.bones[0].rotation_quaternion = Matrix.Rotation(angle, 3, "X").to_quaternion()
        crane.pose.bones[0].keyframe_insert("rotation_quaternion", frame=frame)
    return made


def curve(radius=0.015):
    made = bpy.data.objects.new("Bar", bpy.data.curves.new("Bar", "CURVE"))
    bpy.context.scene.collection.objects.link(made)
    points = made.data.splines.new("POLY").points
    points.add(1)
    points[0].co, points[1].co = (-0.5, 0, 0, 1), (0.5, 0, 0, 1)
    made.data.dimensions, made.data.bevel_depth = "3D", radius
    return keyed(made, (0, -0.38, 1.1))


def group():
    made = keyed(empty("Bar"), (0, -0.38, 1.1))
    box("Mesh", (0, 0, 0), (1.0, 0.03, 0.03)).parent = made
    return made


def instance():
    made, inner = keyed(empty("Bar"), (0, -0.38, 1.1)), box("Mesh", (0, 0, 0), (1.0, 0.03, 0.03))
    made.instance_type, made.instance_collection = "COLLECTION", bpy.data.collections.new("Kit")
    inner.users_collection[0].objects.unlink(inner)
    made.instance_collection.objects.link(inner)
    return made


def wire():
    return curve(0.0)


def from_the_axis_mm(prop, owner):
    """Of the middles of the hands."""
    matrices = world(owner, ALL)
    middles = np.stack(
        [matrices[name] @ (0, owner.data.bones[name].length / 2, 0, 1) for name in ("LeftHand", "RightHand")], 1
    )
    return 1000 * norm(in_frame_of(prop, middles[..., :3]) * (0, 1, 1)).max()


@pytest.mark.parametrize("make", [bar, parented, constrained, on_a_bone, curve, wire, group, instance])
def test_fix_feet_keeps_the_hands_on_any_kind_of_object(tmp_path, make):
    owner, held = holder(tmp_path), make()
    assert slip_mm(held, owner) > 30 and from_the_axis_mm(held, owner) > 60
    pin_hands(owner, "Bar")
    blocks = len(bpy.data.objects), len(bpy.data.scenes)
    ops.fix_feet()
    assert slip_mm(held, owner) < 2 and from_the_axis_mm(held, owner) < 45
    assert (len(bpy.data.objects), len(bpy.data.scenes)) == blocks


def test_a_bare_empty_carries_the_hands_where_they_are(tmp_path):
    owner, held = holder(tmp_path), keyed(empty("Bar"), (0, 0, 1.0))
    before = np.mean(heads(owner, ALL)["LeftHand"], 0)
    pin_hands(owner, "Bar")
    ops.fix_feet()
    assert slip_mm(held, owner) < 2 and norm(np.mean(heads(owner, ALL)["LeftHand"], 0) - before) < 0.01


def test_a_scene_in_centimetres_with_stretched_time_and_a_hidden_object(tmp_path):
    bpy.context.scene.unit_settings.scale_length = 0.01
    owner, held = holder(tmp_path), box("Bar", (0, 0, 0), (100, 3, 3))
    for frame, z in ((1, 105), (LAST, 120)):
        held.location = 0, -38, z
        held.keyframe_insert("location", frame=frame)
    pin_hands(owner, "Bar")
    held.hide_viewport, bpy.context.scene.render.frame_map_new = True, 200
    ops.fix_feet()
    held.hide_viewport, bpy.context.scene.render.frame_map_new = False, 100
    assert slip_mm(held, owner) < 2 and from_the_axis_mm(held, owner) < 45


def test_the_feet_ride_a_platform(tmp_path):
    owner, deck = holder(tmp_path), box("Deck", (0, 0, 0), (1, 1, 0.1))
    for frame, place in ((1, (0, 0, 0.05)), (LAST, (0.3, 0, 0.35))):
        deck.location = place
        deck.keyframe_insert("location", frame=frame)
    for foot in ("LEFT_FOOT", "RIGHT_FOOT"):
        (row,) = rows(owner, foot)
        row.object = deck
    hero = characters.build()
    ops.retarget(source=owner.name, target=hero.owner.name)
    soles = in_frame_of(deck, characters.played(hero.skin, ALL)[:, [*hero.soles[0], *hero.soles[1]]])
    assert norm(soles - soles[0]).max() < 0.005 and np.abs(soles[..., 2].min(1) - 0.05).max() < 0.005
    assert not Subject.of(hero.owner).report["problems"]
    activate(owner)
    ops.fix_feet()
    assert slip_mm(deck, owner, ("LeftFoot", "RightFoot")) < 5
    assert "contact" not in {one["kind"] for one in Subject.of(owner).report["problems"]}


def test_the_anatomical_figure_holds_the_bar_wherever_its_object_stands(tmp_path):
    source, held = holder(tmp_path), bar()
    pin_hands(source, "Bar")
    ops.add_figure()
    figure = bpy.context.object
    figure.location, figure.rotation_euler.z, figure.scale = (1, 2, 0), 0.7, [1.05] * 3
    hands = ("hand.L", "hand.R")
    ops.retarget(source=source.name, target=figure.name)
    assert slip_mm(held, figure, hands) < 5
    ops.decompose_again()
    assert slip_mm(held, figure, hands) < 5
    held.animation_data_clear()
    assert slip_mm(held, figure, hands) > 50
    ops.fix_feet()
    assert slip_mm(held, figure, hands) < 5


def test_the_object_may_be_renamed_saved_and_moved(tmp_path):
    owner, held = holder(tmp_path), bar()
    pin_hands(owner, "Bar")
    ops.fix_feet()
    held.name = "Rail"
    box("Bar", (5, 5, 5), (1, 1, 1))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    owner, held = activate(bpy.data.objects["holder"]), bpy.data.objects["Rail"]
    ops.detect_contacts()
    held.location = 0, -0.35, 1.3
    held.keyframe_insert("location", frame=10)
    assert slip_mm(held, owner) > 50
    ops.fix_feet()
    assert slip_mm(held, owner) < 2


def test_a_pinned_take_can_be_compared_before_it_is_fixed(tmp_path):
    owner = holder(tmp_path)
    bar()
    pin_hands(owner, "Bar")
    assert ops.compare_scene(body="SKELETON") == {"FINISHED"}


@pytest.mark.parametrize(
    ("how", "words"),
    [
        ("deleted", 'left hand on frames 1 to 46 is pinned to "Bar", which is not in the scene'),
        ("removed", '"Bar", which is not in the scene'),
        ("cleared", "left hand on frames 1 to 46 has no object"),
        ("parented", '"Bar", which itself follows the character'),
        ("constrained", '"Bar", which itself follows the character'),
    ],
)
def test_an_object_that_cannot_be_held_is_named(tmp_path, how, words):
    owner, held = holder(tmp_path), bar()
    pin_hands(owner, "Bar")
    if how == "deleted":
        with bpy.context.temp_override(selected_objects=[held]):
            bpy.ops.object.delete()
    elif how == "removed":
        bpy.data.objects.remove(held)
    elif how == "cleared":
        rows(owner, "LEFT_HAND")[0].object = None
    elif how == "parented":
        held.parent, held.parent_type, held.parent_bone = owner, "BONE", "LeftHand"
    else:
        held.parent = empty()
        follow = held.parent.constraints.new("CHILD_OF")
        follow.target, follow.subtarget = owner, "RightHand"
    actions = bpy.data.actions.keys()
    with pytest.raises(RuntimeError, match=words):
        ops.fix_feet()
    assert bpy.data.actions.keys() == actions
    for hand in HANDS:
        rows(owner, hand)[0].support = "UNSEEN"
    assert ops.fix_feet() == {"FINISHED"}


def test_a_hand_slides_along_a_bent_rail(tmp_path):
    times, ankles = np.arange(LAST) / 30, [np.array([0.1 * sign, 0, 0.08]) for sign in (1, -1)]
    wrists = [np.array([0.0, -0.3, 1.2]) + np.outer(times, (0.25, 0, 0)), np.array([-0.3, -0.2, 1.1])]
    owner = on_stage(tmp_path, posed(np.tile(0.92 * UP, (LAST, 1)), turn(), ankles, 0.0, wrists, 0.0, 30))
    xs = np.linspace(-0.2, 0.6, 33)

    def rail_m(x):
        return 1.06 + 2 * (x - 0.2) ** 2

    points = [(x, y, rail_m(x)) for x in xs for y in (-0.4, -0.36)]
    characters.mesh_object("Rail", points, [(at, at + 2, at + 3, at + 1) for at in range(0, 64, 2)])
    activate(owner)
    ops.add_contact(effector="LEFT_HAND", frame_start=1, frame_end=LAST, object="Rail")
    rows(owner, "LEFT_HAND")[0].mode = "SLIDE"
    ops.fix_feet()
    middles = world(owner, ALL)["LeftHand"] @ (0, owner.data.bones["LeftHand"].length / 2, 0, 1)
    assert np.ptp(middles[:, 0]) > 0.3 and np.abs(middles[:, 2] - rail_m(middles[:, 0]) - 0.02).max() < 0.01


def test_a_control_rig_holds_the_bar_in_retarget_and_in_fix_feet(tmp_path, human):
    owner = control_rigs.load(human)
    source, held, hands = holder(tmp_path), bar(), ("DEF-hand.L", "DEF-hand.R")
    pin_hands(source, "Bar")
    ops.retarget(source=source.name, target=owner.name)
    assert slip_mm(held, owner, hands) < 5
    held.animation_data_clear()
    assert slip_mm(held, owner, hands) > 50
    ops.fix_feet()
    assert slip_mm(held, owner, hands) < 5
