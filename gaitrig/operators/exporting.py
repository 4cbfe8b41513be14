"""Exporting takes."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type"

from contextlib import ExitStack
from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty, StringProperty
from bpy.types import Operator

from ..core.formats.files import GAIT
from ..core.formats.packed import TOLERANCE_M, TOLERANCES_M
from ..core.maths.progress import Steps
from ..scene.armature.subject import armature_of
from ..scene.compat import RELATIVE_PATH
from ..scene.files.exporting import export_bvh, export_packed, offered_path, output_path
from ..scene.outcome import Outcome
from ..scene.registry import ONCE, add_classes, add_menu_entry
from .job import BrowsingJob, OnArmature, Reporting, WritesFile


class ExportJob(OnArmature, BrowsingJob):
    """Writes one file about the action that plays."""

    changes, strips_do = False, True

    filepath: StringProperty(
        name="File Path", description="The file to write", subtype="FILE_PATH", options=ONCE | RELATIVE_PATH
    )
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def ending(self) -> str:
        """What follows the action's name in the file's that is offered."""
        raise NotImplementedError

    def has_path(self) -> bool:
        return bool(self.filepath)

    def invoke(self, context: Any, event: Any) -> Any:
        started = BrowsingJob.invoke(self, context, event)
        if self._browsing:  # the browser opens after this call, and offers the name
            self.filepath = offered_path(armature_of(context), self.ending())
        return started


class _AsImported:
    use_file_rate: BoolProperty(
        name="Use File's Rate",
        description="Write an imported take at the rate of the file that it came from, instead of the scene's",
        default=True,
        options=ONCE,
    )
    calibration: BoolProperty(
        name="Calibration Pose",
        description="At the file's rate, start an imported take with the calibration pose that its file had",
        default=True,
        options=ONCE,
    )
    all_actors: BoolProperty(
        name="All Actors",
        description="Write the other actors that were imported from the same file as well",
        default=True,
        options=ONCE,
    )


class GAITRIG_OT_export_bvh(_AsImported, OnArmature, Reporting, WritesFile, Operator):  # type: ignore[misc]
    """Write the action that is playing. An imported take keeps its file's skeleton, names, units and channel order"""

    bl_idname = "gaitrig.export_bvh"
    bl_label = "Export BVH"
    changes, strips_do = False, True

    filename_ext = ".bvh"
    filter_glob: StringProperty(default="*.bvh", options={"HIDDEN"})

    def invoke(self: Any, context: Any, event: Any) -> Any:
        if not self.properties.is_property_set("filepath"):
            self.filepath = offered_path(armature_of(context), ".bvh", beside=self.filepath)
        return WritesFile.invoke(self, context, event)

    def run(self: Any, context: Any) -> Outcome:
        owner = armature_of(context)
        return export_bvh(context, owner, output_path(self.filepath, ".bvh", owner), self)


class GAITRIG_OT_export_packed(_AsImported, ExportJob, Operator):
    """Write the action that is playing as a small file, with its contacts and your edits to them"""

    bl_idname = "gaitrig.export_packed"
    bl_label = "Export Packed"

    filter_glob: StringProperty(default=f"*{GAIT}", options={"HIDDEN"})
    tolerance_mm: FloatProperty(
        name="Tolerance (mm)",
        description="How far any joint may move on any frame, in millimetres. More makes a smaller file",
        default=1000 * TOLERANCE_M,
        min=1000 * TOLERANCES_M[0],
        max=1000 * TOLERANCES_M[1],
        soft_max=20.0,
        step=10,
    )

    def ending(self) -> str:
        return GAIT

    def check(self, context: Any) -> bool:
        """Adds the ending, so that the browser can warn of the right file."""
        if (old := self.filepath) and not old.endswith(("/", "\\")):
            self.filepath = bpy.path.ensure_ext(old, GAIT)
        return bool(self.filepath != old)

    def steps(self, context: Any) -> Steps[Outcome]:
        owner, tolerance_m = armature_of(context), round(self.tolerance_mm, 5) / 1000
        return export_packed(context, owner, output_path(self.filepath, GAIT, owner), tolerance_m, self)


def register(undo: ExitStack) -> None:
    add_classes(undo, GAITRIG_OT_export_bvh, GAITRIG_OT_export_packed)
    add_menu_entry(undo, bpy.types.TOPBAR_MT_file_export, GAITRIG_OT_export_bvh, "Motion Capture with GaitRig (.bvh)")
    add_menu_entry(
        undo, bpy.types.TOPBAR_MT_file_export, GAITRIG_OT_export_packed, "Packed Motion with GaitRig (.gait)"
    )
