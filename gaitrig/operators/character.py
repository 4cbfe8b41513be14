"""Retargeting a capture, or a folder of them."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type"

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Operator

from ..core.errors import GaitRigError
from ..core.maths.progress import Steps
from ..scene.compat import RELATIVE_PATH
from ..scene.files import folders
from ..scene.files.captures import capture_suffixes
from ..scene.fix.choices import GroundName, RetargetOptions
from ..scene.flags import UNSEEN
from ..scene.outcome import Outcome
from ..scene.registry import add_classes
from ..scene.retarget import onto_character, pairing
from ..scene.stored import setups
from .job import BrowsingJob, Job
from .polls import OutsideEditMode
from .reduce import Baking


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
        return (yield from onto_character.retarget(context, *pairing.pair_of(context, self.source, self.target), self))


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
        roles = setups.roles_of(source) if source else {}
        return (
            yield from folders.retarget_folder(context, Path(bpy.path.abspath(self.directory)), target, self, roles)
        )


def register(undo: ExitStack) -> None:
    add_classes(undo, GAITRIG_OT_retarget, GAITRIG_OT_retarget_folder)
