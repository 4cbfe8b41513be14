"""The bone map and the IK controls. The rest of an edit is setting a row's bone."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type"

from contextlib import ExitStack
from typing import Any

import bpy
from bpy.props import StringProperty
from bpy.types import Operator

from ..core.errors import GaitRigError
from ..scene.files.outputs import output_path
from ..scene.outcome import Outcome
from ..scene.registry import add_classes
from ..scene.retarget import bone_maps, pairing
from ..scene.stored import setups
from ..scene.targets import CONTROL_ROLES
from ..scene.targets.opening import check_editable
from .browsing import ReadsFile, WritesFile
from .character import Pair
from .reporting import Reporting


class _OnPair(Pair, Reporting):
    """A subclass gives `change`. One of the two armatures may be None."""

    def change(self, context: Any, source: Any, target: Any) -> Outcome | None:
        raise NotImplementedError

    def run(self, context: Any) -> Outcome | None:
        source, target = pairing.guess(context, *(pairing.named(context, one) for one in (self.source, self.target)))
        if not source and not target:
            raise GaitRigError("no armature is chosen", "Choose a Source or a Target")
        return self.change(context, source, target)


class GAITRIG_OT_find_bones(_OnPair, Operator):
    """Find which bone is which in the source and the target, in place of any edits"""

    bl_idname = "gaitrig.find_bones"
    bl_label = "Find Bones"
    bl_options = {"UNDO"}

    def change(self, context: Any, source: Any, target: Any) -> Outcome | None:
        return Outcome("", tuple(bone_maps.find(context, source, target)))


class GAITRIG_OT_save_bone_map(_OnPair, WritesFile, Operator):  # type: ignore[misc]
    """Write the bone map as a JSON file"""

    bl_idname = "gaitrig.save_bone_map"
    bl_label = "Save Bone Map"

    filename_ext = ".json"
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def change(self: Any, context: Any, source: Any, target: Any) -> Outcome | None:
        bone_maps.save(context, source, target, output_path(self.filepath, ".json"))
        return Outcome(f"Wrote {self.filepath}")


class GAITRIG_OT_load_bone_map(_OnPair, ReadsFile, Operator):  # type: ignore[misc]
    """Read the bone map from a JSON file"""

    bl_idname = "gaitrig.load_bone_map"
    bl_label = "Load Bone Map"
    bl_options = {"UNDO"}

    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def change(self: Any, context: Any, source: Any, target: Any) -> Outcome | None:
        return Outcome("", tuple(bone_maps.load(context, source, target, bpy.path.abspath(self.filepath))))


class GAITRIG_OT_pick_controls(_OnPair, Operator):
    """List the IK controls that the target can be keyed on, for you to name. Rigify and plain rigs need none"""

    bl_idname = "gaitrig.pick_controls"
    bl_label = "Pick IK Controls"
    bl_options = {"UNDO"}

    def change(self, context: Any, source: Any, target: Any) -> Outcome | None:
        target = pairing.target_of(context, target.name if target else "")
        check_editable(target)
        setups.store_controls(target, CONTROL_ROLES, setups.controls_of(target) or {})
        return None


def register(undo: ExitStack) -> None:
    add_classes(undo, GAITRIG_OT_find_bones, GAITRIG_OT_save_bone_map, GAITRIG_OT_load_bone_map)
    add_classes(undo, GAITRIG_OT_pick_controls)
