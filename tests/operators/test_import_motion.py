"""One importer for every format."""

import numpy as np
import producer_files as made
from marked_figure import marked
from marker_files import write_c3d
from stage import bpy, imported, scene, sliding_file  # noqa: F401

from gaitrig.core.formats.table import FORMATS, GLTF


def test_files_of_every_kind_are_dropped_together(tmp_path):
    files = {"text.npy": made.mdm(), "video.pt": made.gvhmr(), **made.acclaim()}
    made.written(tmp_path, files)
    sliding_file(tmp_path, seconds=1)
    write_c3d(tmp_path / "lab.c3d", marked().labels, marked().positions_m[:30] * 1000, rate_hz=60)
    chosen = [{"name": name} for name in ("text.npy", "video.pt", "07.asf", "07_01.amc", "walk.bvh", "lab.c3d")]
    assert bpy.ops.gaitrig.import_motion(directory=str(tmp_path), files=chosen, plant=False) == {"FINISHED"}
    names = {one.name for one in bpy.data.objects if one.type == "ARMATURE"}
    assert names == {"text 1", "text 2", "text 3", "video", "07_01", "walk", "lab"}
    video = bpy.data.objects["video"]
    assert abs(min((video.matrix_world @ bone.tail).z for bone in video.pose.bones)) < 0.06


def test_the_rate_is_given_also_to_a_promised_operator(tmp_path):
    owner = imported(made.written(tmp_path, {"video.pt": made.gvhmr()}), fps=60)
    assert np.ptp(owner.animation_data.action.frame_range) == 30
    assert bpy.ops.gaitrig.fix_feet() == {"FINISHED"}


def test_one_handler_takes_every_suffix():
    (handler,) = (
        one for one in bpy.types.FileHandler.__subclasses__() if one.is_registered and "GAITRIG" in one.__name__
    )
    own = {suffix for one in FORMATS if one is not GLTF for suffix in one.suffixes}  # Blender imports glTF itself
    assert set(handler.bl_file_extensions.split(";")) == own
    assert handler.bl_import_operator == "gaitrig.import_motion"


def test_a_folder_of_them_goes_onto_a_character(tmp_path):
    target = imported(sliding_file(tmp_path, "hero.bvh", seconds=1)[0])
    made.written(tmp_path / "in", {"people.pkl": made.wham(), "Std.npy": made.npy(np.ones(263)), "log.csv": b"a,b"})
    assert bpy.ops.gaitrig.retarget_folder(directory=str(tmp_path / "in"), target=target.name) == {"FINISHED"}
    assert {"people 1 on hero", "people 2 on hero"} <= set(bpy.data.actions.keys())
