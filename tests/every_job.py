"""A scene in which each job can run. Files go into the current folder."""

from pathlib import Path

from corpus import ROOT
from marked_figure import marked
from marker_files import write_c3d
from stage import bpy

SAMPLES = ROOT / "tests" / "samples"
# Each job's sample, active armature and properties.
JOBS = {
    "import_motion": ("takes", "fixed", {"filepath": str(SAMPLES / "walk.bvh"), "use_file_rate": True}),
    "import_bvh": ("takes", "fixed", {"filepath": str(SAMPLES / "walk.bvh"), "use_file_rate": True}),
    "import_packed": ("takes", "fixed", {"filepath": str(SAMPLES / "demo_v1.gait")}),
    "import_markers": ("takes", "fixed", {"filepath": "trial.c3d", "plant": False}),
    "demo": ("takes", "fixed", {}),
    "retarget": ("takes", "hero", {"source": "fixed", "target": "hero"}),
    "retarget_folder": ("takes", "hero", {"directory": "takes", "target": "hero"}),
    "detect_contacts": ("takes", "controlled", {}),
    "fix_feet": ("takes", "layered", {}),
    "compare_scene": ("takes", "fixed", {"body": "SKELETON", "blind": True, "film": "test.mp4"}),
    "analyze_gait": ("takes", "controlled", {}),
    "analyze_weight": ("takes", "controlled", {}),
    "export_gait": ("takes", "fixed", {"filepath": "gait.json"}),
    "export_packed": ("takes", "fixed", {"filepath": "take.gait", "tolerance_mm": 20.0}),
    "decompose_again": ("figure", "figure", {}),
    "bake_to_bones": ("figure", "figure", {"frame_end": 5}),
    "loop": ("edits", "looped", {"action": "looped"}),
    "join": ("edits", "looped", {"actions": [{"name": "looped"}, {"name": "warped"}]}),
    "mirror": ("edits", "looped", {"action": "looped"}),
    "trim": ("edits", "looped", {"action": "looped", "frame_start": 2, "frame_end": 12}),
    "make_game_clips": ("takes", "hero", {"directory": "takes"}),
    "blend": ("edits", "looped", {}),
    "start_blend": ("edits", "looped", {}),
    "follow_path": ("edits", "looped", {"curve": "Path"}),
    "warp": ("edits", "warped", {}),
    "add_offset": ("edits", "warped", {}),
    "add_footprints": ("takes", "controlled", {}),
}


def classes():
    found = [getattr(bpy.types, name) for name in dir(bpy.types) if name.startswith("GAITRIG_OT_")]
    return {one.bl_idname.partition(".")[2]: one for one in found}


def open_sample(name, active):
    bpy.ops.wm.open_mainfile(filepath=str(SAMPLES / f"{name}_v1.blend"), load_ui=False)
    bpy.context.view_layer.objects.active = bpy.data.objects[active]


def prepare(name):
    if name == "import_markers":
        trial = marked()
        write_c3d(Path("trial.c3d"), trial.labels, trial.positions_m[:30] * 1000, rate_hz=60)
    elif name in ("retarget_folder", "make_game_clips"):
        Path("takes").mkdir()
        Path("takes/one.bvh").write_bytes((SAMPLES / "walk.bvh").read_bytes())
    elif name == "follow_path":
        points = (curve := bpy.data.curves.new("Path", "CURVE")).splines.new("POLY").points
        points.add(1)
        points[1].co = 0, -1.5, 0, 1
        bpy.context.scene.collection.objects.link(bpy.data.objects.new("Path", curve))
    elif name == "add_offset":
        bpy.context.scene.frame_set(35)
        bpy.context.object.pose.bones["RightArm"].rotation_quaternion = 0.98, 0.2, 0, 0
