"""Importing takes and a lab's markers, and the demo."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type"

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import FileHandler, Operator, OperatorFileListElement

from ..core.errors import GaitRigError
from ..core.formats.files import GAIT
from ..core.formats.table import suffixes
from ..core.formats.take import UP_AXES
from ..core.maths.progress import Steps
from ..scene.compat import RELATIVE_PATH
from ..scene.files import importing
from ..scene.files.importing import Markers, Placing
from ..scene.outcome import Outcome
from ..scene.registry import ONCE, UNSEEN, add_classes, add_menu_entry
from .job import BrowsingJob, Job, OutsideEditMode
from .reduce import Baking

_ENTRY = "Motion with GaitRig (.bvh, .npz, .pt, .c3d and more)"
_EVERY_SUFFIX = (*suffixes(), *suffixes(markers=True))


def _glob(endings: Sequence[str]) -> str:
    return ";".join(f"*{suffix}" for suffix in endings)


class ImportJob(OutsideEditMode, Baking, BrowsingJob):
    """What every importer is asked."""

    filepath: StringProperty(
        name="File", description="The file to import", subtype="FILE_PATH", options=UNSEEN | RELATIVE_PATH
    )
    directory: StringProperty(
        description="The folder that holds the files", subtype="DIR_PATH", options=UNSEEN | RELATIVE_PATH
    )
    files: CollectionProperty(description="Several files in that folder", type=OperatorFileListElement, options=UNSEEN)
    use_file_rate: BoolProperty(
        name="Use File's Rate",
        description="Set the scene to the file's frame rate and keep every frame, instead of resampling to the scene's",
        options=ONCE,
    )
    frame_start: IntProperty(
        name="Start Frame", description="The frame that the take starts on", default=1, options=ONCE
    )
    fit_scene: BoolProperty(
        name="Fit Scene Range",
        description="Set the scene's frame range to the take; it only grows if something else is animated",
        default=True,
        options=ONCE,
    )
    unit_m: FloatProperty(
        name="Unit (m)",
        description="The length of the file's unit in metres: 0.01 for centimetres, 0.0254 for inches. 0 infers it",
        min=0.0,
        step=0.1,
        precision=4,
        options=ONCE,
    )
    up: EnumProperty(
        name="Up Axis",
        description="The file's axis that points up",
        items=[("AUTO", "Infer", "Tell from how the figure stands"), *((one, one, f"{one} is up") for one in UP_AXES)],
        options=ONCE,
    )
    fps: FloatProperty(
        name="Rate (fps)",
        description="The file's frames a second, such as those of its video. 0 takes the file's own, or the usual",
        min=0.0,
        soft_max=240.0,
        step=100,
        options=ONCE,
    )
    encoding: StringProperty(
        name="Encoding",
        description="The text encoding of the file's names, such as cp1251, cp932 or gbk. Empty infers it",
        options=ONCE,
    )

    def has_path(self) -> bool:
        return bool(self.paths())

    def paths(self) -> list[Path]:
        folder = (
            Path(bpy.path.abspath(self.directory)) if self.directory else Path(bpy.path.abspath(self.filepath)).parent
        )
        several = [folder / one.name for one in self.files if one.name]
        return several or ([Path(bpy.path.abspath(self.filepath))] if self.filepath else [])

    def overruled(self) -> dict[str, Any]:
        up = None if self.up == "AUTO" else self.up
        return {
            "unit_m": self.unit_m or None,
            "up": up,
            "fps": self.fps or None,
            "encoding": self.encoding.strip() or None,
        }

    def draw_options(self, own: Sequence[str], overruling: Sequence[str]) -> None:
        """Those of every importer, after its `own` and before its last."""
        layout: Any = self.layout  # type: ignore[attr-defined]
        layout.use_property_split, layout.use_property_decorate = True, False
        for name in (*own, "use_file_rate", "fit_scene", "frame_start", "reduce_keys"):
            layout.prop(self, name)
        if self.reduce_keys:
            layout.prop(self, "tolerance_mm")
        layout.label(text="Overrule what is inferred:")
        for name in ("fps", "unit_m", "up", "encoding", *overruling):
            layout.prop(self, name)


class ImportTakes(ImportJob):
    """For every format that holds a skeleton."""

    onto: EnumProperty(
        name="Onto",
        description="What plays the take",
        items=[
            ("OWN", "Its Own Skeleton", "An armature with the file's joints"),
            ("ANATOMICAL", "Anatomical Figure", "A new figure, in clinical angles and with its feet planted"),
        ],
        options=ONCE,
    )
    height_m: FloatProperty(
        name="Height (m)",
        description="The figure's height in metres. 0 is the performer's own",
        min=0.0,
        soft_max=2.5,
        step=1,
        options=ONCE,
    )
    skip_frames: IntProperty(
        name="Skip Frames",
        description="How many leading frames are a calibration pose and are left out. -1 infers it",
        default=-1,
        min=-1,
        options=ONCE,
    )

    def shown(self) -> Sequence[str]:
        return ("onto", "height_m") if self.onto == "ANATOMICAL" else ("onto",)

    def draw(self, context: Any) -> None:
        self.draw_options(self.shown(), ("skip_frames",))

    def steps(self, context: Any) -> Steps[Outcome]:
        return self.take_steps(context)

    def take_steps(self, context: Any, markers: Markers | None = None) -> Steps[Outcome]:
        overruled = self.overruled() | {"skip_frames": None if self.skip_frames < 0 else self.skip_frames}
        height_m = self.height_m if self.onto == "ANATOMICAL" else None
        placing = importing.Placing(self.use_file_rate, self.frame_start, self.fit_scene, height_m)
        return importing.import_files(context, self.paths(), placing, overruled, markers)


class GAITRIG_OT_import_bvh(ImportTakes, Operator):
    """Import motion captures at life size and true speed, standing on the floor"""

    bl_idname = "gaitrig.import_bvh"
    bl_label = "Import BVH"
    bl_options = {"REGISTER", "UNDO"}

    filter_glob: StringProperty(default=_glob(suffixes()), options={"HIDDEN"})


class GAITRIG_OT_import_packed(ImportTakes, Operator):
    """Import packed takes with their contacts, your edits included"""

    bl_idname = "gaitrig.import_packed"
    bl_label = "Import Packed"
    bl_options = {"REGISTER", "UNDO"}

    filter_glob: StringProperty(default=f"*{GAIT}", options={"HIDDEN"})


class GAITRIG_OT_demo(OutsideEditMode, Job, Operator):
    """Add a generated walk with foot sliding, to try Fix Feet on"""

    bl_idname = "gaitrig.demo"
    bl_label = "Add Demo Walk"
    bl_options = {"REGISTER", "UNDO"}

    def steps(self, context: Any) -> Steps[Outcome]:
        return importing.add_demo(context)


class ImportTrials(ImportJob):
    """For the formats that hold markers."""

    plant: BoolProperty(
        name="Plant Feet",
        description="Run Fix Feet on the figure that is fitted to markers. Without it, the angles are as measured",
        default=True,
    )
    show_markers: BoolProperty(name="Add Markers", description="Also add each marker as a small animated empty")
    markers: StringProperty(
        name="Marker Names",
        description="Roles of markers that are not recognised, as in: left_heel=M12, right_heel=M13",
        options=ONCE,
    )

    def for_markers(self, *, only: bool = False) -> Markers:
        given: dict[str, list[str]] = {}
        for pair in filter(str.strip, self.markers.replace(";", ",").split(",")):
            role, _, label = (text.strip() for text in pair.partition("="))
            if not role or not label:
                raise GaitRigError(f"Marker Names has {pair.strip()!r}", "Give a role and a label, as in left_heel=M12")
            given.setdefault(role, []).append(label)
        return Markers(self.plant, self.show_markers, given, only)


class GAITRIG_OT_import_markers(ImportTrials, Operator):
    """Import a gait lab's C3D or TRC trials, each as a figure of the subject's size that follows the markers"""

    bl_idname = "gaitrig.import_markers"
    bl_label = "Import Markers"
    bl_options = {"REGISTER", "UNDO"}

    filter_glob: StringProperty(default=_glob(suffixes(markers=True)), options={"HIDDEN"})

    def draw(self, context: Any) -> None:
        self.draw_options(("plant", "show_markers"), ("markers",))

    def steps(self, context: Any) -> Steps[Outcome]:
        placing = Placing(self.use_file_rate, self.frame_start, self.fit_scene)
        return importing.import_files(context, self.paths(), placing, self.overruled(), self.for_markers(only=True))


class GAITRIG_OT_import_motion(ImportTakes, ImportTrials, Operator):
    """Import captures, the results of video and text-to-motion tools, or a lab's markers, standing on the floor"""

    bl_idname = "gaitrig.import_motion"
    bl_label = "Import"
    bl_options = {"REGISTER", "UNDO"}

    filter_glob: StringProperty(default=_glob(_EVERY_SUFFIX), options={"HIDDEN"})

    def draw(self, context: Any) -> None:
        """Only the options that the chosen files have."""
        are_trials = {path.suffix.lower() in suffixes(markers=True) for path in self.paths()}
        own, last = ([], []) if are_trials == {True} else (list(self.shown()), ["skip_frames"])
        if True in are_trials:
            own, last = [*own, "plant", "show_markers"], [*last, "markers"]
        self.draw_options(own, last)

    def steps(self, context: Any) -> Steps[Outcome]:
        return self.take_steps(context, self.for_markers())


class GAITRIG_FH_motion(FileHandler):
    bl_label = "Motion (GaitRig)"
    bl_import_operator = GAITRIG_OT_import_motion.bl_idname
    bl_file_extensions = ";".join(_EVERY_SUFFIX)

    @classmethod
    def poll_drop(cls, context: Any) -> bool:
        return bool(context.area and context.area.type in ("VIEW_3D", "OUTLINER", "DOPESHEET_EDITOR"))


def register(undo: ExitStack) -> None:
    add_classes(undo, GAITRIG_OT_import_motion, GAITRIG_FH_motion, GAITRIG_OT_demo)
    add_classes(undo, GAITRIG_OT_import_bvh, GAITRIG_OT_import_packed, GAITRIG_OT_import_markers)
    add_menu_entry(undo, bpy.types.TOPBAR_MT_file_import, GAITRIG_OT_import_motion, _ENTRY)
