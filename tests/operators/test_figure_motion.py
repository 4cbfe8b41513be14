"""Captures on the anatomical figure, judged by the bones as Blender itself poses them."""

import re
from dataclasses import replace

import numpy as np
import pytest
import stage
import takes
from stage import bpy, gap_mm, scene  # noqa: F401

import gaitrig
from gaitrig.core.figure.design import Design, Proportions
from gaitrig.core.formats.bvh import read_bvh, write_bvh
from gaitrig.scene import compat
from gaitrig.scene.armature.subject import Subject
from gaitrig.scene.figure import plots
from gaitrig.scene.figure.rig import create_figure, figure_of, redesign
from gaitrig.scene.overlay import traces

ops = bpy.ops.gaitrig
FRAMES, SOME = range(1, 61), (1, 17, 38, 60)
PLANTED_MM = 2
KNEE = '["left_knee_flexion"]'
LINKS = ("pelvis", "tibia.L", "foot.R", "toes.L", "hand.R", "head")


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return stage.sliding_file(tmp_path_factory.mktemp("takes"), seconds=2)[0]


@pytest.fixture
def figure(file):
    """Imported once, and opened from a saved file ever after."""
    if not (saved := file.with_suffix(".blend")).exists():
        bpy.data.batch_remove(stage.imported(file, onto="ANATOMICAL").children_recursive)  # a body slows the stepping
        bpy.ops.wm.save_as_mainfile(filepath=str(saved))
    bpy.ops.wm.open_mainfile(filepath=str(saved))
    return bpy.data.objects["walk"]


def bare(**design):
    return create_figure(bpy.context, Design(**design), "NONE")


def links(owner, at=SOME):
    paths = stage.heads(owner, at)
    return {name: paths[name] for name in LINKS}


def played(owner, name="left_knee_flexion", at=SOME):
    return np.array([bpy.context.scene.frame_set(frame) or owner[name] for frame in at])


def slide_mm(owner):
    """The median travel of each planted sole's stillest point. A sole has width, and may roll on an edge."""
    bones, half_m, slides = stage.world(owner, FRAMES), figure_of(owner).feet[0].half_width_m, []
    across = np.array([[-half_m, 0, half_m], [0] * 3, [0] * 3, [1] * 3])
    for row in Subject.of(owner).record.contacts:
        heel, ball, tip = (bones[f"{name}_pivot.{row.effector[0]}"] @ across for name in ("heel", "ball", "toe_end"))
        # As the heel lifts, the ball's pivot swings back with the foot, while the toes' pad stays on the floor.
        rest = (owner.data.bones[f"{name}_pivot.{row.effector[0]}"].matrix_local for name in ("toe_end", "ball"))
        pad = bones[f"toe_end_pivot.{row.effector[0]}"] @ np.linalg.solve(*map(np.array, rest)) @ across
        sole = np.concatenate([np.linspace(heel, ball, 20), np.linspace(pad, tip, 8)])
        steps = np.linalg.norm(np.diff(sole[:, row.frame_start : row.frame_end - 1, :2], axis=1), axis=2)
        slides.append(steps.min((0, 2)).sum())
    assert len(slides) >= 3
    return 1000 * np.median(slides)


def key(owner, path, *points):
    """Bezier keys, straight into the active action."""
    data = owner.animation_data
    path, index = path if isinstance(path, tuple) else (path, 0)
    curve = compat.new_curve(data.action, compat.slot_of(data), path, index, "Keys")
    for point in points:
        curve.keyframe_points.insert(*point)


def drifting(owner):
    """Make the feet slide, by keys on the object."""
    key(owner, ("location", 0), (1, owner.location.x), (60, owner.location.x + 0.15))
    return owner


def hand_keyed(figure):
    """Another figure with Bezier keys for its legs on every third frame, whose object carries the travel."""
    source, owner = stage.curves(figure), bare(height_m=figure_of(figure).design.height_m)
    compat.assign(owner, *compat.new_action("Keyed", owner))
    for (path, index), curve in source.items():
        travels = "pelvis" in path and "location" in path
        if travels or re.search(r"(hip|knee|ankle)_\w*flexion", path):
            name, gain = (("location", index), 1.1) if travels and index < 2 else ((path, index), 1)
            key(owner, name, *((frame, curve.evaluate(frame) * gain) for frame in (*FRAMES[::3], 60)))
    return owner


def exported(owner, folder):
    assert ops.export_bvh(filepath=str(folder / "out.bvh")) == {"FINISHED"}
    paths = stage.by_name(read_bvh(folder / "out.bvh", unit_m=0.01, up="Y").motion)
    assert len(paths["pelvis"]) >= len(FRAMES)
    return {name: paths[name][np.subtract(SOME, 1)] for name in LINKS}


def move(owner):
    owner.location, owner.rotation_euler.z, owner.scale = (2, -1, 0.5), 1.1, (1.5,) * 3


def test_import_keys_angles_on_a_planted_figure_of_the_chosen_height(file):
    owner = stage.imported(file, onto="ANATOMICAL", height_m=1.2, frame_start=1)
    assert owner.name == "walk" and figure_of(owner).design.height_m == pytest.approx(1.2)
    assert owner.children and (KNEE, 0) in stage.curves(owner)
    assert not any("rotation_" in path for path, _ in stage.curves(owner))
    assert np.ptp(played(owner, at=FRAMES[::4])) > 0.5 and slide_mm(owner) < PLANTED_MM
    assert Subject.of(owner).report["after"]["slide_mm"] < 2


def test_a_height_that_no_figure_has_adds_nothing(file):
    with pytest.raises(RuntimeError, match=r"walk\.bvh.*cannot be 175 m tall"):
        ops.import_bvh(filepath=str(file), onto="ANATOMICAL", height_m=175)
    assert not bpy.data.objects and not bpy.data.actions


@pytest.mark.parametrize("output", ["ACTION", "LAYER"])
def test_fix_feet_plants_keyed_angles_on_a_moved_object_and_before_is_untouched(figure, output, tmp_path):
    owner = hand_keyed(figure)
    stand = bpy.data.objects.new("Stand", None)
    bpy.context.collection.objects.link(stand)
    owner.parent = stand
    move(stand)
    ops.detect_contacts()
    before, slid, toe = links(owner), slide_mm(owner), owner["left_toe_extension"]
    ops.fix_feet(output=output, level="GLOBAL")
    ops.fix_feet(output=output)
    after, report = links(owner), Subject.of(owner).report
    # Keyed without the subtalar angle, a foot rolls on to its edge and twists there as the heel lifts.
    assert slid > 150 and slide_mm(owner) / stand.scale.x < 3 and len(bpy.data.actions) == 3
    assert report["before"]["slide_mm"] == pytest.approx(slid, rel=0.5)
    assert gap_mm(after, exported(owner, tmp_path)) < 0.2
    ops.compare(show="BEFORE")
    assert gap_mm(before, links(owner)) < 0.01 and owner["left_toe_extension"] == pytest.approx(toe)
    ops.compare()
    assert gap_mm(after, links(owner)) < 0.01


def test_fix_feet_keeps_to_its_range_and_follows_an_edited_contact(figure):
    before = links(drifting(figure), (2, 10, 30, 55))
    Subject.of(figure).record.contacts[1].mode = "SLIDE"
    ops.fix_feet(use_range=True, frame_start=15, frame_end=45)
    gaps = np.max([np.abs(path - before[name]).max(1) for name, path in links(figure, (2, 10, 30, 55)).items()], 0)
    assert gaps[2] > 1e-3 and not gaps[[0, 1, 3]].any()
    assert Subject.of(figure).record.contacts[1].mode == "SLIDE"


def test_travel_goes_to_the_root_bone_or_is_taken_out(figure):
    before = links(figure)
    ops.fix_feet(root="BONE", level="GLOBAL")
    assert np.ptp(stage.heads(figure, SOME)["root"], axis=0).max() > 1 and gap_mm(before, links(figure)) < 15
    ops.fix_feet(root="IN_PLACE", level="GLOBAL")
    assert np.ptp(links(figure)["pelvis"], axis=0).max() < 0.2


def test_a_moved_figure_walks_on_a_ground_mesh(figure):
    move(figure)
    bpy.ops.mesh.primitive_plane_add(size=40, location=(0, 0, 0.6))
    bpy.context.view_layer.objects.active = figure
    ops.fix_feet(ground_mesh="Plane")
    assert stage.heads(figure, FRAMES[::2])["ball_pivot.L"][:, 2].min() == pytest.approx(0.6, abs=0.004)


@pytest.mark.parametrize("name", ["femur.L", "tibia.R", "foot.L"])
def test_a_limit_is_refused_only_if_it_acts(figure, name):
    posed, seen = figure.pose.bones[name], []
    for frame in stage.frames(figure):
        bpy.context.scene.frame_set(frame)
        seen.append(posed.matrix_basis.to_euler("XYZ").x)
    limit = posed.constraints.new("LIMIT_ROTATION")
    limit.owner_space, limit.euler_order, limit.use_limit_x = "LOCAL", "XYZ", True
    limit.min_x, limit.max_x = min(seen) - 0.02, max(seen) - 0.02
    with pytest.raises(RuntimeError, match="would override"):
        ops.fix_feet()
    limit.max_x += 0.04
    assert ops.fix_feet() == {"FINISHED"}


def test_what_would_override_the_legs_is_refused(figure):
    figure.pose.bones["foot.L"].constraints.new("LIMIT_ROTATION").use_limit_x = True
    with pytest.raises(RuntimeError, match=r'on bone "foot\.L" would override'):
        ops.fix_feet()
    figure.pose.bones["foot.L"].constraints[0].mute = True
    figure.driver_add(KNEE)
    with pytest.raises(RuntimeError, match=r"driver on .*left_knee_flexion"):
        ops.fix_feet()
    figure.driver_remove(KNEE)
    key(figure, ("rotation_euler", 0), (1, 0), (60, 0.5))
    with pytest.raises(RuntimeError, match="object tilts"):
        ops.fix_feet()
    assert len(bpy.data.actions) == 1


def test_export_follows_an_applied_transform_and_a_constraint(figure, tmp_path):
    move(figure)
    figure.select_set(True)
    bpy.ops.object.transform_apply(scale=False)
    plain = links(figure)
    assert gap_mm(plain, exported(figure, tmp_path)) < 0.5
    ops.add_layer()
    figure.pose.bones["femur.L"].constraints.new("LIMIT_ROTATION").use_limit_x = True
    assert gap_mm(plain, links(figure)) > 50 and gap_mm(links(figure), exported(figure, tmp_path)) < 0.5


def test_a_strip_that_is_wholly_replaced_does_not_lengthen_the_take(figure):
    old = figure.animation_data.action.copy()
    compat.add_strip(figure.animation_data.nla_tracks.new(), old, Subject.of(figure).slot).frame_start_ui = 200
    ops.add_layer()
    ops.flatten_layers()
    assert figure.animation_data.action.frame_range[:] == old.frame_range[:]


def test_retarget_puts_a_moved_figure_where_the_source_walks_and_keeps_its_axes(file):
    source, owner = stage.imported(file), bare()
    move(owner)
    ops.retarget(keep_footprints=True)
    assert figure_of(owner).design == Design()
    assert np.abs(links(owner)["pelvis"] - stage.heads(source, SOME)["Hips"])[:, :2].max() < 0.25
    assert stage.heads(owner, FRAMES[::2])["ball_pivot.L"][:, 2].min() == pytest.approx(0.5, abs=0.004)
    assert slide_mm(owner) < PLANTED_MM


def test_retarget_folder_gives_a_figure_an_action_for_each_file(tmp_path):
    for name in "ab":
        stage.sliding_file(tmp_path, f"{name}.bvh", seconds=2)
    (tmp_path / "bad.bvh").write_text("HIERARCHY")
    owner = bare()
    assert ops.retarget_folder(directory=str(tmp_path), fit_axes=True) == {"FINISHED"}
    assert sorted(bpy.data.actions.keys()) == ["a on Figure", "b on Figure"] and figure_of(owner).design.joints
    assert slide_mm(owner) < PLANTED_MM


def test_a_figure_is_a_source(figure, tmp_path):
    figure.location.x, figure.rotation_euler.z = 3, 2
    write_bvh(tmp_path / "hero.bvh", takes.walk(seconds=1).motion)
    hero = stage.imported(tmp_path / "hero.bvh")
    ops.retarget(source=figure.name, target=hero.name)
    paths = stage.heads(hero, SOME)
    assert gap_mm({"pelvis": paths["Hips"], "tibia.L": paths["LeftLeg"]}, links(figure)) < 120


def test_decompose_again_follows_the_edited_figure_after_saving(figure):
    owner = figure
    Subject.of(owner).record.contacts[0].pivot = "AUTO"
    design = replace(figure_of(owner).design, valgus_rad=0.15, proportions=Proportions(shins=1.3))
    redesign(bpy.context, owner, design)
    assert slide_mm(owner) > 2 * PLANTED_MM
    ops.decompose_again()
    assert slide_mm(owner) < PLANTED_MM and bpy.data.actions.keys() == ["walk"] and figure_of(owner).design == design
    assert Subject.of(owner).record.contacts[0].origin == "USER"


def test_decompose_again_names_a_damaged_capture(figure):
    record = Subject.of(figure).record
    for text in (record.packed[:999], "é", record.packed[:500] + record.packed[504:]):
        record.packed = text
        with pytest.raises(RuntimeError, match=r"damaged\. Import or retarget"):
            ops.decompose_again()


def test_a_layer_adds_to_the_capture_even_without_the_add_on(figure, tmp_path):
    before, contacts = played(figure), len(Subject.of(figure).record.contacts)
    ops.add_layer()
    assert played(figure) == pytest.approx(before) and len(Subject.of(figure).record.contacts) == contacts
    bpy.context.scene.frame_set(30)
    figure["left_knee_flexion"] += 0.2
    figure.keyframe_insert(KNEE)
    assert played(figure) == pytest.approx(before + 0.2, abs=1e-5)
    layered = links(figure)
    assert gap_mm(layered, exported(figure, tmp_path)) < 0.2
    strip = figure.animation_data.nla_tracks[0].strips[0]
    edited = strip.action
    compat.curves(edited, compat.slot_of(strip))[-1].keyframe_points[0].co.y += 0.1
    ops.decompose_again()
    assert strip.action != edited and edited.use_fake_user and gap_mm(layered, links(figure)) < 25
    assert played(figure) == pytest.approx(before + 0.2, abs=0.1) and figure.animation_data.action.name == "walk layer"
    layered = links(figure)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    gaitrig.unregister()
    try:
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"), use_scripts=False)
        assert gap_mm(layered, links(bpy.data.objects["walk"])) < 0.01
    finally:
        gaitrig.register()


def test_fix_feet_flattens_what_plays_even_from_a_retimed_strip(figure):
    ops.add_layer()
    key(figure, ('pose.bones["pelvis"].location', 0), (1, 0), (60, 0.2))
    key(figure, KNEE, (1, 0.1))
    figure.animation_data.nla_tracks[0].strips[0].scale = 1.1
    layered = links(figure)
    ops.fix_feet()
    assert slide_mm(figure) < PLANTED_MM and "walk layer" in bpy.data.actions
    ops.compare(show="BEFORE")
    assert figure.animation_data.action.name == "walk flat" and gap_mm(layered, links(figure)) < 0.05


def test_flatten_takes_in_a_fix_and_two_layers(figure):
    drifting(figure)
    assert not ops.flatten_layers.poll()
    ops.fix_feet(output="LAYER", level="GLOBAL")
    for _ in range(2):
        ops.add_layer()
        key(figure, KNEE, (1, 0.0), (60, 0.1))
    layered = links(figure)
    ops.flatten_layers()
    assert gap_mm(layered, links(figure)) < 0.05 and not ops.flatten_layers.poll()


def test_a_joint_shows_its_frames_out_of_range_its_correction_and_its_plot(figure):
    def curves():
        return plots.curves_of(Subject.of(figure), figure_of(figure), "left_knee", bpy.context.scene)[0]

    plain = curves()
    assert not plain.outside and plain.error_rad.shape == (len(plain.angles_rad),) and plain.stance["left"].any()
    ops.add_layer()
    key(figure, KNEE, (19, 0), (20, -2), (22, -2), (23, 0))
    assert [one[:3] for one in curves().outside] == [("left_knee_flexion", 19, 21)]
    assert (curves().correction_rad - plain.correction_rad)[20, 0] == pytest.approx(-2)
    for joint in ("left_ankle", "left_knee"):
        ops.plot_joint(joint=joint)
    (image,) = bpy.data.images
    assert np.array(image.pixels[:]).reshape(-1, 4)[:, 0].std() > 0.02


def test_all_plots_are_saved_as_one_page(figure, tmp_path):
    figure.name = "<walk>"
    assert ops.save_plots(filepath=str(tmp_path / "plots.html")) == {"FINISHED"}
    page = (tmp_path / "plots.html").read_text()
    assert page.count("Decomposition error (") == len(figure_of(figure).joints) and "&lt;walk&gt;" in page
    with pytest.raises(RuntimeError, match="folder does not exist"):
        ops.save_plots(filepath=str(tmp_path / "absent" / "plots.html"))


def test_the_overlay_follows_a_moved_and_layered_figure(figure):
    move(figure)
    ops.add_layer()
    key(figure, ('pose.bones["root"].location', 0), (1, 0.3))
    bpy.context.view_layer.update()
    while traces.refresh():
        pass
    trace = traces.get(Subject.of(figure))
    heels = stage.heads(figure, SOME)["heel_pivot.L"]
    assert np.abs(trace.soles_m[np.subtract(SOME, 1), 0, 0] - heels).max() < 1e-3
    assert trace.floor_m == pytest.approx(0.5)
