"""Importing a lab's markers."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type"

from contextlib import ExitStack
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import FileHandler, Operator

from ..core.errors import GaitRigError
from ..core.formats.table import suffixes
from ..core.maths.progress import Steps
from ..scene.files.importing import Placing
from ..scene.files.markers import import_trials
from ..scene.flags import ONCE
from ..scene.outcome import Outcome
from ..scene.registry import add_classes, add_menu_entry
from .importing import Dropped, ImportJob


class GAITRIG_OT_import_markers(ImportJob, Operator):
    """Import a gait lab's C3D or TRC trials, each as a figure of the subject's size that follows the markers"""

    bl_idname = "gaitrig.import_markers"
    bl_label = "Import Markers"
    bl_options = {"REGISTER", "UNDO"}

    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in suffixes(markers=True)), options={"HIDDEN"})
    plant: BoolProperty(
        name="Plant Feet",
        description="Run Fix Feet on the result. Without it, the angles are as measured",
        default=True,
    )
    show_markers: BoolProperty(name="Add Markers", description="Also add each marker as a small animated empty")
    markers: StringProperty(
        name="Marker Names",
        description="Roles of markers that are not recognised, as in: left_heel=M12, right_heel=M13",
        options=ONCE,
    )

    def draw(self, context: Any) -> None:
        self.draw_options(("plant", "show_markers"), "markers")

    def steps(self, context: Any) -> Steps[Outcome]:
        given: dict[str, list[str]] = {}
        for pair in filter(str.strip, self.markers.replace(";", ",").split(",")):
            role, _, label = (text.strip() for text in pair.partition("="))
            if not role or not label:
                raise GaitRigError(f"Marker Names has {pair.strip()!r}", "Give a role and a label, as in left_heel=M12")
            given.setdefault(role, []).append(label)
        placing, overruled = Placing(self.use_file_rate, self.frame_start, self.fit_scene), self.overruled()
        overruled["given"] = given
        paths = self.paths()
        return (yield from import_trials(context, paths, placing, overruled, plant=self.plant, show=self.show_markers))


class GAITRIG_FH_markers(Dropped, FileHandler):
    bl_label = "Markers (GaitRig)"
    bl_import_operator = GAITRIG_OT_import_markers.bl_idname
    bl_file_extensions = ";".join(suffixes(markers=True))


def register(undo: ExitStack) -> None:
    add_classes(undo, GAITRIG_OT_import_markers, GAITRIG_FH_markers)
    add_menu_entry(
        undo, bpy.types.TOPBAR_MT_file_import, GAITRIG_OT_import_markers, "Markers with GaitRig (.c3d, .trc)"
    )
