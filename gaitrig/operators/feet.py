"""Detecting and editing contacts, Fix Feet, and Before / After."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type"

from contextlib import ExitStack
from typing import Any

from bpy.props import EnumProperty, IntProperty, StringProperty
from bpy.types import Operator

from ..core.body.parts import label
from ..core.errors import GaitRigError
from ..core.maths.progress import Steps
from ..scene.animation.timing import frame_time_s
from ..scene.armature.subject import Subject, armature_of
from ..scene.fix import contacts, feet
from ..scene.fix.options import FixOptions, GroundName, GroundOptions
from ..scene.live import following
from ..scene.outcome import Outcome
from ..scene.registry import ONCE, add_classes
from ..scene.stored import records
from .job import Job, OnArmature, Reporting
from .reduce import Baking

_NEW_CONTACT_S = 0.3


class GAITRIG_OT_detect_contacts(GroundOptions, GroundName, OnArmature, Job, Operator):
    """Find where the feet and the rest of the body touch something. Contacts that you have edited are kept"""

    bl_idname = "gaitrig.detect_contacts"
    bl_label = "Detect Contacts"
    bl_options = {"REGISTER", "UNDO"}

    def steps(self, context: Any) -> Steps[Outcome]:
        return feet.detect(context, armature_of(context), self)


class GAITRIG_OT_fix_feet(FixOptions, GroundName, OnArmature, Baking, Job, Operator):
    """Remove foot sliding and sinking, in a new action. Always starts from the original, which is kept"""

    bl_idname = "gaitrig.fix_feet"
    bl_label = "Fix Feet"
    bl_options = {"REGISTER", "UNDO"}
    swaps_action = True

    def steps(self, context: Any) -> Steps[Outcome]:
        outcome = yield from feet.fix(context, owner := armature_of(context), self)
        following.settle(owner)
        return outcome


class GAITRIG_OT_compare(OnArmature, Reporting, Operator):
    """Flip between the original action and the fixed one"""

    bl_idname = "gaitrig.compare"
    bl_label = "Before / After"
    bl_options = {"UNDO"}
    swaps_action = True

    show: EnumProperty(
        name="Show",
        description="Which action to play",
        items=[
            ("TOGGLE", "Toggle", "Play the other action"),
            ("BEFORE", "Before", "Play the original action"),
            ("AFTER", "After", "Play the fixed action"),
        ],
        options=ONCE,
    )

    @classmethod
    def lack(cls, context: Any, owner: Any) -> str | None:
        return None if Subject.of(owner).fixed else "Press Fix Feet first"

    def run(self, context: Any) -> None:
        subject = Subject.of(armature_of(context))
        subject.show(fixed=not subject.shows_fixed if self.show == "TOGGLE" else self.show == "AFTER")


class GAITRIG_OT_go_to_frame(Operator):
    """Go to these frames"""

    bl_idname = "gaitrig.go_to_frame"
    bl_label = "Go to Frame"
    bl_options = {"INTERNAL"}

    frame: IntProperty(name="Frame", description="The frame to go to")

    def execute(self, context: Any) -> Any:
        context.scene.frame_set(self.frame)
        return {"FINISHED"}


class GAITRIG_OT_add_contact(OnArmature, Reporting, Operator):
    """Add a contact that starts on the current frame"""

    bl_idname = "gaitrig.add_contact"
    bl_label = "Add Contact"
    bl_options = {"REGISTER", "UNDO"}

    effector: EnumProperty(
        name="Site", description="The part of the body that touches", items=records.EFFECTORS, options=ONCE
    )
    frame_start: IntProperty(name="Start Frame", description="The first frame of the contact", options=ONCE)
    frame_end: IntProperty(name="End Frame", description="The last frame of the contact", options=ONCE)
    support: EnumProperty(name="On", description="What it touches", items=records.SUPPORTS, options=ONCE)
    object: StringProperty(
        name="Object", description="The name of an object to pin it to; empty for none", options=ONCE
    )

    def run(self, context: Any) -> None:
        subject, given = Subject.of(armature_of(context)), self.properties.is_property_set
        sites = records.sites_of(subject.record) if subject.record and subject.record.contacts else None
        if sites and not given("effector"):
            self.effector = sites[0]
        if sites and self.effector not in sites:
            remedy = f"Choose one of {', '.join(sites)}, or correct the Bone Map and press Detect Contacts"
            raise GaitRigError(f"it has no {label(self.effector.lower())}", remedy, source=subject.owner.name)
        if not given("frame_start"):
            self.frame_start = subject.clock(context.scene).to_action(context.scene.frame_current)
        if not given("frame_end"):
            self.frame_end = self.frame_start + round(_NEW_CONTACT_S / frame_time_s(context.scene))
        if self.frame_end < self.frame_start:
            raise GaitRigError("the contact ends before it starts", "Give the earlier frame first")
        pinned = context.scene.objects.get(self.object)
        if self.object and not pinned:
            raise GaitRigError(f'the scene has no object "{self.object}"', "Name another, or leave Object empty")
        if pinned and given("support") and self.support != "OBJECT":
            raise GaitRigError("the contact has both an object and another support", "Give only one of them")
        if all(self.support != one[0] for one in records.supports_of(self.effector)):
            site, support = (label(name.lower()) for name in (self.effector, self.support))
            raise GaitRigError(f"the {site} cannot rest on the {support}", "Choose Ground, Unseen or Object")
        record = records.ensure(subject.original, subject.slot)
        row = contacts.add(record, self.effector, self.frame_start, self.frame_end)
        row.support, row.object = self.support, pinned
        following.follow_by_hand(context, subject.owner, "contact")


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
        following.follow_by_hand(context, armature_of(context), "contact")


def register(undo: ExitStack) -> None:
    add_classes(undo, GAITRIG_OT_detect_contacts, GAITRIG_OT_fix_feet, GAITRIG_OT_compare, GAITRIG_OT_go_to_frame)
    add_classes(undo, GAITRIG_OT_add_contact, GAITRIG_OT_delete_contact)
