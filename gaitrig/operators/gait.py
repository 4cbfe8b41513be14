"""Analysing the gait, going through its events, marking its footfalls and saving it."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type"

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from bpy.props import EnumProperty, StringProperty
from bpy.types import Operator

from ..core.errors import GaitRigError
from ..core.maths.progress import Steps
from ..core.report.gait_files import KINDS
from ..scene.animation.timing import clock_of, go_to
from ..scene.armature.subject import Subject, armature_of
from ..scene.files.exporting import output_path
from ..scene.fix.options import GroundName, GroundOptions
from ..scene.gait import analysing, footfalls
from ..scene.gait.footfalls import EventFilter, MarkerName, MarkerPlace
from ..scene.outcome import Outcome
from ..scene.registry import ONCE, add_classes
from .exporting import ExportJob
from .job import Job, OnArmature, Reporting

_FORMATS = [
    ("AUTO", "By Name", "As the file's name ends", 0),
    ("HTML", "HTML", "One page with the metrics, footprints, a timeline and joint angles", 1),
    ("JSON", "JSON", "Every event, stride and metric, for programs", 2),
    ("CSV", "CSV", "A row for each stride, for a spreadsheet", 3),
    ("FORCES", "Forces", "A row of CSV for each frame, with its balance, reactions and torques", 4),
]
_SUFFIXES = {"AUTO": ".html", "HTML": ".html", "JSON": ".json", "CSV": ".csv", "FORCES": ".csv"}


class Analysing(GroundOptions, GroundName, OnArmature, Job):
    bl_options: Any = {"REGISTER", "UNDO"}


class Jump(OnArmature):
    """A subclass gives `destination`, and what to say if there is none."""

    bl_options: Any = {"UNDO_GROUPED"}
    bl_undo_group = "Frame Change"
    changes = False
    missing: str
    report: Any

    direction: EnumProperty(
        name="Direction",
        description="Which way to look",
        items=[("NEXT", "Next", "After the current frame"), ("PREVIOUS", "Previous", "Before the current frame")],
        options=ONCE,
    )

    def destination(self, subject: Subject, frame: int, *, forward: bool) -> int | None:
        raise NotImplementedError

    def execute(self, context: Any) -> Any:
        subject, forward = Subject.of(armature_of(context)), self.direction == "NEXT"
        clock, now = clock_of(context.scene), context.scene.frame_float
        if (frame := self.destination(subject, clock.to_action(now), forward=forward)) is None:
            self.report({"INFO"}, f"{self.missing} {'after' if forward else 'before'} this frame")
            return {"CANCELLED"}
        go_to(context.scene, clock.to_scene(frame))
        return {"FINISHED"}


class _Analysed(OnArmature):
    changes = False

    @classmethod
    def lack(cls, context: Any, owner: Any) -> str | None:
        return None if analysing.load(Subject.of(owner)) else "Press Analyse Gait first"


class GAITRIG_OT_analyze_gait(Analysing, Operator):
    """Find the events, strides and metrics of the motion that plays. Contacts that you have edited are used"""

    bl_idname = "gaitrig.analyze_gait"
    bl_label = "Analyse Gait"

    def steps(self, context: Any) -> Steps[Outcome]:
        return analysing.analyse(context, armature_of(context), self)


class GAITRIG_OT_jump_to_event(Jump, EventFilter, _Analysed, Operator):
    """Go to the frame of the previous or the next gait event"""

    bl_idname = "gaitrig.jump_to_event"
    bl_label = "Jump to Gait Event"
    missing = "There is no such event"

    def destination(self, subject: Subject, frame: int, *, forward: bool) -> int | None:
        result: Any = analysing.load(subject)
        for found, side, event in result.beyond(frame, forward=forward):
            if self.side in ("BOTH", side.partition("_")[0].upper()) and self.event in ("ANY", event.upper()):
                return found
        return None


class _OnMarkers(MarkerPlace, Reporting):
    def change(self, context: Any, owner: Any, holder: Any) -> str:
        raise NotImplementedError

    def run(self, context: Any) -> Outcome:
        owner = armature_of(context)
        return Outcome(self.change(context, owner, footfalls.holder_of(owner, context.scene, self.place)))


class GAITRIG_OT_mark_footfalls(MarkerName, _OnMarkers, _Analysed, Operator):
    """Put a marker on each frame where a foot lands, in place of those put there before. Your own markers stay"""

    bl_idname = "gaitrig.mark_footfalls"
    bl_label = "Mark Footfalls"
    bl_options = {"REGISTER", "UNDO"}

    def change(self, context: Any, owner: Any, holder: Any) -> str:
        subject = Subject.of(owner)
        if not analysing.is_current(subject, context.scene):
            raise GaitRigError("the gait analysis is out of date", "Press Analyse Gait again", source=owner.name)
        result: Any = analysing.load(subject)
        strikes = [(side, frame) for frame, side, event in result.events if event == "strike"]
        strikes = footfalls.as_held(strikes, holder, subject.clock(context.scene))
        footfalls.place(holder, owner, strikes, self.marker_name)
        return f"Marked {len(strikes)} footfall{'s' * (len(strikes) != 1)}"


class GAITRIG_OT_clear_footfalls(_OnMarkers, OnArmature, Operator):
    """Remove the markers that Mark Footfalls put there. Those that you have moved or renamed stay"""

    bl_idname = "gaitrig.clear_footfalls"
    bl_label = "Remove Footfall Markers"
    bl_options = {"REGISTER", "UNDO"}
    changes = False

    def change(self, context: Any, owner: Any, holder: Any) -> str:
        count = footfalls.remove(holder, owner)
        return f"Removed {count} marker{'s' * (count != 1)}"


class GAITRIG_OT_export_gait(GroundOptions, GroundName, ExportJob, Operator):
    """Analyse the motion that plays, and save the result"""

    bl_idname = "gaitrig.export_gait"
    bl_label = "Save Gait Report"

    file_format: EnumProperty(name="Format", description="What to write", items=_FORMATS, options=ONCE)
    filter_glob: StringProperty(default="*.html;*.json;*.csv", options={"HIDDEN"})

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return next((f"Save the gait. {one[2]}" for one in _FORMATS[1:] if one[0] == properties.file_format), "")

    def ending(self) -> str:
        return f"_{'forces' if self.file_format == 'FORCES' else 'gait'}{_SUFFIXES[self.file_format]}"

    def check(self, context: Any) -> bool:
        """Keeps the name's ending in step with the format, so that the browser can warn of the right file."""
        ending = Path(old := self.filepath).suffix
        is_known, wanted = ending[1:].lower() in KINDS, _SUFFIXES[self.file_format]
        fits = is_known and (self.file_format == "AUTO" or ending.lower() == wanted)
        if old and not old.endswith(("/", "\\")) and not fits:
            self.filepath = f"{old.removesuffix(ending) if is_known else old}{wanted}"
        return bool(self.filepath != old)

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.prop(self, "file_format")

    def steps(self, context: Any) -> Steps[Outcome]:
        kind = None if self.file_format == "AUTO" else self.file_format.lower()
        suffix = _SUFFIXES[self.file_format] if kind else Path(self.filepath).suffix.lower()
        return analysing.save(context, armature_of(context), self, output_path(self.filepath, suffix), kind)


def register(undo: ExitStack) -> None:
    add_classes(undo, GAITRIG_OT_analyze_gait, GAITRIG_OT_jump_to_event, GAITRIG_OT_export_gait)
    add_classes(undo, GAITRIG_OT_mark_footfalls, GAITRIG_OT_clear_footfalls)
