"""Adding and deleting contacts. The rest of an edit is setting a row's properties."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type"

from contextlib import ExitStack
from typing import Any

from bpy.props import EnumProperty, IntProperty
from bpy.types import Operator

from ..core.errors import GaitRigError
from ..scene.animation.timing import frame_time_s
from ..scene.armature.subject import Subject, armature_of
from ..scene.fix import contacts
from ..scene.flags import ONCE
from ..scene.registry import add_classes
from ..scene.stored import records
from .polls import OnArmature
from .reporting import Reporting

_NEW_CONTACT_S = 0.3


class GAITRIG_OT_add_contact(OnArmature, Reporting, Operator):
    """Add a contact that starts on the current frame"""

    bl_idname = "gaitrig.add_contact"
    bl_label = "Add Contact"
    bl_options = {"REGISTER", "UNDO"}

    effector: EnumProperty(name="Limb", description="Which foot or hand", items=records.EFFECTORS, options=ONCE)
    frame_start: IntProperty(name="Start Frame", description="The first frame on the floor", options=ONCE)
    frame_end: IntProperty(name="End Frame", description="The last frame on the floor", options=ONCE)

    def run(self, context: Any) -> None:
        subject, given = Subject.of(armature_of(context)), self.properties.is_property_set
        if not given("frame_start"):
            self.frame_start = subject.clock(context.scene).to_action(context.scene.frame_current)
        if not given("frame_end"):
            self.frame_end = self.frame_start + round(_NEW_CONTACT_S / frame_time_s(context.scene))
        if self.frame_end < self.frame_start:
            raise GaitRigError("the contact ends before it starts", "Give the earlier frame first")
        contacts.add(records.ensure(subject.original, subject.slot), self.effector, self.frame_start, self.frame_end)


class GAITRIG_OT_delete_contact(OnArmature, Reporting, Operator):
    """Delete the chosen contact. A detected one leaves a grey row that keeps it away; delete that to let it back"""

    bl_idname = "gaitrig.delete_contact"
    bl_label = "Delete Contact"
    bl_options = {"UNDO"}

    index: IntProperty(name="Row", description="Its place in the list; -1 for the chosen one", default=-1, options=ONCE)

    @classmethod
    def lack(cls, context: Any, owner: Any) -> str | None:
        record = Subject.of(owner).record
        return None if record and record.contacts else "There are no contacts. Press Detect Contacts"

    def run(self, context: Any) -> None:
        record = Subject.of(armature_of(context)).record
        index = record.active_contact if self.index < 0 else self.index
        if not 0 <= index < len(record.contacts):
            raise GaitRigError(f"there is no contact {index}", f"Choose one from 0 to {len(record.contacts) - 1}")
        contacts.delete(record, index)


def register(undo: ExitStack) -> None:
    add_classes(undo, GAITRIG_OT_add_contact, GAITRIG_OT_delete_contact)
