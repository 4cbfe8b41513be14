"""Real Blender for the tests: a clean scene with GaitRig in it, and poses as Blender itself evaluates them."""

import numpy as np
import pytest
import takes

import gaitrig
from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.formats.bvh import write_bvh

bpy = pytest.importorskip("bpy", reason="Blender's bpy module is not installed")

from gaitrig.scene import compat  # noqa: E402


@pytest.fixture(autouse=True)
def scene():
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.context.scene.render.fps = 30
    gaitrig.register()
    yield bpy.context.scene
    gaitrig.unregister()


def sliding_file(folder, name="walk.bvh", **options):
    """A generated walk whose feet slide, as a file, and its truth."""
    made = takes.walk(**{"seconds": 3, **options})
    write_bvh(folder / name, takes.drifting(made.motion))
    return folder / name, made


def imported(path, **options):
    assert bpy.ops.gaitrig.import_bvh(filepath=str(path), **options) == {"FINISHED"}
    return bpy.context.object


def on_stage(folder, motion, name="take", **options):
    """The motion as an imported armature of this name."""
    write_bvh(folder / f"{name}.bvh", motion)
    return imported(folder / f"{name}.bvh", **options)


def through(importer, path):
    """The BVH file as an armature from Blender's "bvh", "fbx" or "gltf" importer."""
    bpy.ops.import_anim.bvh(filepath=str(path), global_scale=0.01 if importer != "fbx" else 1)
    if importer == "bvh":
        return bpy.context.object
    bpy.context.scene.frame_end = frames(bpy.context.object)[-1]
    if importer == "fbx":  # in centimetres with Y up, as from Mixamo
        bpy.context.object.scale = [0.01] * 3
        bpy.ops.export_scene.fbx(filepath=str(path.with_suffix(".fbx")), bake_anim_simplify_factor=0)
    else:
        bpy.ops.export_scene.gltf(filepath=str(path.with_suffix(".glb")))
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.actions])
    getattr(bpy.ops.import_scene, importer)(filepath=str(path.with_suffix(".fbx" if importer == "fbx" else ".glb")))
    owner = next(one for one in bpy.data.objects if one.type == "ARMATURE")
    bpy.context.view_layer.objects.active = owner
    return owner


def curves(owner):
    data = owner.animation_data
    return {(one.data_path, one.array_index): one for one in compat.curves(data.action, compat.slot_of(data))}


def keys(owner):
    return {name: [key.co[:] for key in curve.keyframe_points] for name, curve in curves(owner).items()}


def frames(owner):
    start, end = owner.animation_data.action.frame_range
    return range(round(start), round(end) + 1)


def world(owner, at=None):
    """Bone name -> (frames, 4, 4) world matrices, in Blender's units."""
    found = []
    for frame in frames(owner) if at is None else at:
        bpy.context.scene.frame_set(frame)
        found.append([np.array(owner.matrix_world @ bone.matrix) for bone in owner.pose.bones])
    return dict(zip(owner.pose.bones.keys(), np.swapaxes(found, 0, 1)))


def heads(owner, at=None):
    return {name: matrices[:, :3, 3] for name, matrices in world(owner, at).items()}


def gap_mm(these, those):
    """The largest distance between two sets of paths by name. Each of `these` must be in `those`."""
    return 1000 * max(np.linalg.norm(path - those[name], axis=-1).max() for name, path in these.items())


def by_name(motion):
    return dict(zip(motion.skeleton.names, world_positions_m(motion).swapaxes(0, 1)))


def ball_slide_mm(owner, made):
    """The median travel of the toe joint while it is truly at rest."""
    truth, paths = by_name(made.motion), heads(owner)
    slides = []
    for side, name in enumerate(("LeftToeBase", "RightToeBase")):
        resting = np.linalg.norm(np.diff(truth[name], axis=0), axis=1) < 1e-4
        steps = np.linalg.norm(np.diff(paths[name], axis=0), axis=1) * resting
        slides += [steps[stance.start : stance.stop - 1].sum() for stance in made.stances[side]]
    return 1000 * np.median(slides) * bpy.context.scene.unit_settings.scale_length
