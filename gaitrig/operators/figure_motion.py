"""Captured motion on a figure: decomposing it again, layering keys over it, and plotting a joint."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type"

from contextlib import ExitStack
from typing import Any

from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Operator

from ..core.maths.progress import Steps
from ..scene.animation import stack
from ..scene.armature.subject import Subject, armature_of
from ..scene.figure import captured, layers, plots
from ..scene.figure.fields import JOINTS
from ..scene.figure.rig import figure_of
from ..scene.files.exporting import output_path
from ..scene.outcome import Outcome
from ..scene.registry import ONCE, add_classes
from .job import Job, OnArmature, Reporting, WritesFile, allowed


class _OnFigure(OnArmature):
    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) if figure_of(armature_of(context)) else allowed(cls, "Select a GaitRig figure")


class _AtOnce(_OnFigure, Reporting):
    def act(self, context: Any, owner: Any, figure: Any) -> str:
        raise NotImplementedError

    def run(self, context: Any) -> Outcome:
        owner = armature_of(context)
        return Outcome(self.act(context, owner, figure_of(owner)))


class GAITRIG_OT_decompose_again(_OnFigure, Job, Operator):
    """Work out the angles afresh from the captured rotations, after editing joints, valgus or proportions"""

    bl_idname = "gaitrig.decompose_again"
    bl_label = "Decompose Again"
    bl_options = {"REGISTER", "UNDO"}

    fit_axes: BoolProperty(
        name="Fit Axes", description="Also fit the figure's joint axes to the performer", options=ONCE
    )

    @classmethod
    def lack(cls, context: Any, owner: Any) -> str | None:
        return None if layers.capture_of(owner)[0] else "Import or retarget a capture onto the figure first"

    def steps(self, context: Any) -> Steps[Outcome]:
        owner = armature_of(context)
        figure: Any = figure_of(owner)
        return captured.decompose_again(context, owner, figure, fit_axes=self.fit_axes)


class GAITRIG_OT_add_layer(_AtOnce, Operator):
    """Put the action in an NLA strip and start a new one on top, whose keys add to it"""

    bl_idname = "gaitrig.add_layer"
    bl_label = "Add Layer"
    bl_options = {"REGISTER", "UNDO"}

    def act(self, context: Any, owner: Any, figure: Any) -> str:
        return f'Sliders that you key now go into "{layers.add_layer(owner).name}", on top of what plays'


class GAITRIG_OT_flatten_layers(_AtOnce, Operator):
    """Make one action of all that plays. The layers stay in the NLA editor, muted"""

    bl_idname = "gaitrig.flatten_layers"
    bl_label = "Flatten"
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def lack(cls, context: Any, owner: Any) -> str | None:
        return None if stack.is_stacked(Subject.of(owner)) else "Only one action plays. Press Add Layer first"

    def act(self, context: Any, owner: Any, figure: Any) -> str:
        action = layers.flatten(owner, figure, stack.playing(Subject.of(owner), context.scene))
        return f'Flattened the layers into "{action.name}"'


class GAITRIG_OT_plot_joint(_AtOnce, Operator):
    """Show the joint's angles with stance and swing, its decomposition error and its correction"""

    bl_idname = "gaitrig.plot_joint"
    bl_label = "Show Plot"
    changes = False

    joint: EnumProperty(name="Joint", description="The joint to plot", items=JOINTS, default="left_knee", options=ONCE)

    def act(self, context: Any, owner: Any, figure: Any) -> str:
        image = plots.plot(*plots.curves_of(Subject.of(owner), figure, self.joint, context.scene))
        plots.show(context, image)
        return f'The plot is the image "{image.name}"'


class GAITRIG_OT_save_plots(_AtOnce, WritesFile, Operator):  # type: ignore[misc]
    """Write the plots of all joints as one web page"""

    bl_idname = "gaitrig.save_plots"
    bl_label = "Save All Plots"
    changes = False

    filename_ext = ".html"
    filter_glob: StringProperty(default="*.html", options={"HIDDEN"})

    def act(self: Any, context: Any, owner: Any, figure: Any) -> str:
        path = output_path(self.filepath, ".html")
        plots.write_page(Subject.of(owner), figure, context.scene, path)
        return f"Wrote the plots to {path}"


def register(undo: ExitStack) -> None:
    add_classes(undo, GAITRIG_OT_decompose_again, GAITRIG_OT_add_layer, GAITRIG_OT_flatten_layers)
    add_classes(undo, GAITRIG_OT_plot_joint, GAITRIG_OT_save_plots)
