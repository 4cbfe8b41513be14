"""Retargeting a capture or a folder of them, with the bone map and the IK controls."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type"

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Operator

from ..core.body.roles import MOST_LEGS
from ..core.errors import GaitRigError
from ..core.maths.progress import Steps
from ..scene.armature.subject import armature_of
from ..scene.compat import RELATIVE_PATH
from ..scene.files import captures
from ..scene.files.captures import capture_suffixes
from ..scene.files.exporting import output_path
from ..scene.fix.options import GroundName, RetargetOptions
from ..scene.live import following
from ..scene.outcome import Outcome
from ..scene.registry import ONCE, UNSEEN, add_classes
from ..scene.retarget import onto_character, pairing
from ..scene.stored import setups
from ..scene.targets.opening import check_editable, control_rows, controls_to_show
from .job import BrowsingJob, Job, OutsideEditMode, ReadsFile, Reporting, WritesFile
from .reduce import Baking

BODIES = [
    ("PERSON", "Person", "Two legs with heels and toes, and two arms", 0),
    *((f"LEGS_{n}", f"Animal, {n} Legs", f"An animal that stands on {n} legs", n) for n in range(2, MOST_LEGS + 1, 2)),
]


class Pair(OutsideEditMode):
    source: StringProperty(
        name="Source", description="The name of the armature that has the motion; empty to infer it", options=UNSEEN
    )
    target: StringProperty(
        name="Target", description="The name of the character's armature; empty to infer it", options=UNSEEN
    )


class GAITRIG_OT_retarget(Pair, RetargetOptions, GroundName, Baking, Job, Operator):
    """Put the source's motion onto the target as a new action, with its feet planted"""

    bl_idname = "gaitrig.retarget"
    bl_label = "Retarget"
    bl_options = {"REGISTER", "UNDO"}

    def steps(self, context: Any) -> Steps[Outcome]:
        source, target = pairing.pair_of(context, self.source, self.target)
        outcome = yield from onto_character.retarget(context, source, target, self)
        following.settle(target)
        return outcome


class GAITRIG_OT_retarget_folder(Pair, RetargetOptions, GroundName, Baking, BrowsingJob, Operator):
    """Put each BVH, packed, FBX and glTF file of a folder onto the target, as an action of its own"""

    bl_idname = "gaitrig.retarget_folder"
    bl_label = "Retarget Folder"
    bl_options = {"UNDO"}

    directory: StringProperty(
        description="The folder that holds the captures", subtype="DIR_PATH", options=UNSEEN | RELATIVE_PATH
    )
    filter_folder: BoolProperty(default=True, options={"HIDDEN"})
    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in capture_suffixes()), options={"HIDDEN"})

    def has_path(self) -> bool:
        return bool(self.directory)

    def steps(self, context: Any) -> Steps[Outcome]:
        if not self.directory:
            raise GaitRigError("no folder is chosen", "Choose a folder of captures")
        source = pairing.named(context, self.source)
        target = pairing.target_of(context, self.target, source)
        return (
            yield from captures.retarget_folder(context, Path(bpy.path.abspath(self.directory)), target, self, source)
        )


class _OnPair(Pair, Reporting):
    """A subclass gives `change`. One of the two armatures may be None."""

    def change(self, context: Any, source: Any, target: Any) -> Outcome | None:
        raise NotImplementedError

    def run(self, context: Any) -> Outcome | None:
        source, target = pairing.guess(context, *(pairing.named(context, one) for one in (self.source, self.target)))
        if not source and not target:
            raise GaitRigError("no armature is chosen", "Choose a Source or a Target")
        maps = {one: setups.roles_of(one) for one in (source, target) if one}
        outcome = self.change(context, source, target)
        for owner in (one for one, was in maps.items() if setups.roles_of(one) != was):
            following.follow_by_hand(context, owner, "bone")
        return outcome


class GAITRIG_OT_find_bones(_OnPair, Operator):
    """Find which bone is which in the source and the target, in place of any edits"""

    bl_idname = "gaitrig.find_bones"
    bl_label = "Find Bones"
    bl_options = {"UNDO"}

    def change(self, context: Any, source: Any, target: Any) -> Outcome | None:
        return Outcome("", tuple(pairing.find_bones(context, source, target)))


class GAITRIG_OT_set_body(Pair, Reporting, Operator):
    """Say whether it is a person or an animal, and with how many legs, whatever was found"""

    bl_idname = "gaitrig.set_body"
    bl_label = "Set Body"
    bl_options = {"UNDO"}

    armature: StringProperty(
        name="Armature", description="The name of the armature; empty for the active one", options=UNSEEN
    )
    body: EnumProperty(name="Body", description="What it is", items=BODIES, options=ONCE)

    def run(self, context: Any) -> None:
        if not (owner := pairing.named(context, self.armature) or armature_of(context)):
            raise GaitRigError("no armature is chosen", "Select one")
        pair = pairing.guess(context, *(pairing.named(context, one) for one in (self.source, self.target)))
        pairing.set_body(context, owner, next(one[3] for one in BODIES if one[0] == self.body), *pair)


class GAITRIG_OT_save_bone_map(_OnPair, WritesFile, Operator):  # type: ignore[misc]
    """Write the bone map as a JSON file"""

    bl_idname = "gaitrig.save_bone_map"
    bl_label = "Save Bone Map"

    filename_ext = ".json"
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def change(self: Any, context: Any, source: Any, target: Any) -> Outcome | None:
        pairing.save_bone_map(context, source, target, output_path(self.filepath, ".json"))
        return Outcome(f"Wrote {self.filepath}")


class GAITRIG_OT_load_bone_map(_OnPair, ReadsFile, Operator):  # type: ignore[misc]
    """Read the bone map from a JSON file"""

    bl_idname = "gaitrig.load_bone_map"
    bl_label = "Load Bone Map"
    bl_options = {"UNDO"}

    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def change(self: Any, context: Any, source: Any, target: Any) -> Outcome | None:
        return Outcome("", tuple(pairing.load_bone_map(context, source, target, bpy.path.abspath(self.filepath))))


class GAITRIG_OT_pick_controls(_OnPair, Operator):
    """List the IK controls that are found on the target, for you to change. Rigify and plain rigs have none"""

    bl_idname = "gaitrig.pick_controls"
    bl_label = "Pick IK Controls"
    bl_options = {"UNDO"}

    def change(self, context: Any, source: Any, target: Any) -> Outcome | None:
        target = pairing.target_of(context, target.name if target else "")
        check_editable(target)
        picked, roles = setups.controls_of(target) or {}, setups.roles_of(target)
        rows = control_rows(target, context.scene, roles)
        setups.store_controls(target, rows, controls_to_show(target, context.scene, picked, roles))
        return None


def register(undo: ExitStack) -> None:
    add_classes(undo, GAITRIG_OT_retarget, GAITRIG_OT_retarget_folder)
    add_classes(undo, GAITRIG_OT_find_bones, GAITRIG_OT_save_bone_map, GAITRIG_OT_load_bone_map)
    add_classes(undo, GAITRIG_OT_set_body, GAITRIG_OT_pick_controls)
