"""Step three: the list of contacts, and their overlay in the viewport."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

from bpy.types import Menu, Panel, UIList

from ..scene.overlay.shapes import short_name
from ..scene.registry import add_classes
from ..scene.stored.records import EFFECTORS, object_name, pivot_name, sites_of, supports_of
from .common import Sidebar, greyed, job_button, paragraph, subject_of

# Blender's bone colour sets that are nearest to the overlay's colours.
_LEGEND: tuple[tuple[str, int], ...] = (
    ("Heel", 9),
    ("Flat", 3),
    ("Toe", 4),
    ("Toe end", 6),
    ("Slides", 1),
    ("May slide", 7),
)
_LEGEND += (("Unseen", 2), ("Object", 11), ("Own body", 5))


_SITE_NAMES = {"ALL": "All Sites"} | {one[0]: one[1] for one in EFFECTORS}


def listed(record: Any, site: str) -> list[bool]:
    """The chosen row always shows, since the fields and the bin are about it."""
    site = _filter(record, site)
    return [site in ("ALL", row.effector) or at == record.active_contact for at, row in enumerate(record.contacts)]


def _filter(record: Any, site: str) -> str:
    """One that was chosen for another kind of body hides nothing."""
    return site if site in sites_of(record) else "ALL"


class _SiteMenu:
    """Only the sites that the active armature has. A subclass gives `item`."""

    bl_label = "Site"
    layout: Any
    first: tuple[str, ...] = ()

    def item(self, context: Any, record: Any, site: str) -> None:
        raise NotImplementedError

    def draw(self, context: Any) -> None:
        if (subject := subject_of(context)) and subject.record:
            for site in (*self.first, *sites_of(subject.record)):
                self.item(context, subject.record, site)


class GAITRIG_MT_listed_site(_SiteMenu, Menu):
    """Whose contacts the list shows"""

    first = ("ALL",)

    def item(self, context: Any, record: Any, site: str) -> None:
        self.layout.prop_enum(context.scene.gaitrig, "listed_site", site)


class GAITRIG_MT_add_contact(_SiteMenu, Menu):
    """Add a contact that starts on the current frame"""

    def item(self, context: Any, record: Any, site: str) -> None:
        self.layout.operator("gaitrig.add_contact", text=_SITE_NAMES[site]).effector = site


class GAITRIG_MT_contact_site(_SiteMenu, Menu):
    """The part of the body that touches"""

    def item(self, context: Any, record: Any, site: str) -> None:
        if 0 <= record.active_contact < len(record.contacts):
            self.layout.prop_enum(context.scene.gaitrig_contact, "effector", site)


class GAITRIG_UL_contacts(UIList):
    def draw_item(self, context: Any, layout: Any, data: Any, item: Any, icon: Any, active: Any, name: Any) -> None:  # type: ignore[override]
        row = layout.split(factor=0.68)
        row.active = item.mode != "SUPPRESSED"
        site = short_name(item.effector.lower())
        is_wrong = _is_lost(context, item) or item.effector not in sites_of(data)
        mark = "ERROR" if is_wrong else "USER" if item.origin == "USER" else "DOT"
        row.label(text=f"{site} {item.frame_start}–{item.frame_end}", icon=mark, translate=False)
        row.label(text=_how(layout, item), translate=False)

    def filter_items(self, context: Any, data: Any, name: Any) -> Any:
        return [self.bitflag_filter_item * one for one in listed(data, context.scene.gaitrig.listed_site)], []

    def draw_filter(self, context: Any, layout: Any) -> None:
        layout.prop(self, "use_filter_sort_reverse", text="Latest First")


class GAITRIG_PT_contacts(Sidebar, Panel):
    bl_label = "Contacts"

    def draw(self, context: Any) -> None:
        layout, subject = self.layout, subject_of(context)
        job_button(layout, context, "gaitrig.detect_contacts", "VIEWZOOM")
        if not subject or not (record := subject.record):
            return
        paragraph(layout, context, record.notes)
        header, body = layout.panel("GAITRIG_edit_contacts", default_closed=True)
        header.label(text="Edit Contacts")
        if not body:
            return
        shown = _filter(record, context.scene.gaitrig.listed_site)
        body.menu("GAITRIG_MT_listed_site", text=_SITE_NAMES[shown], icon="FILTER")
        body.template_list("GAITRIG_UL_contacts", "", record, "contacts", record, "active_contact", rows=4)
        row = body.row(align=True)
        row.menu("GAITRIG_MT_add_contact", text="Add Contact", icon="ADD")
        row.operator("gaitrig.delete_contact", text="", icon="TRASH")
        if 0 <= record.active_contact < len(record.contacts):
            _fields(body.column(), context, record.contacts[record.active_contact])


def _fields(column: Any, context: Any, contact: Any) -> None:
    fields, frames = context.scene.gaitrig_contact, column.row(align=True)
    frames.prop(fields, "frame_start", text="Start")
    frames.prop(fields, "frame_end", text="End")
    column.row().prop(fields, "mode", expand=True)
    row = column.split(factor=0.23)
    row.label(text="Site:")
    row.menu("GAITRIG_MT_contact_site", text=_SITE_NAMES[contact.effector])
    if contact.mode == "SUPPRESSED":
        return
    if contact.effector.endswith("HAND"):
        column.prop(fields, "support")
    else:
        row = column.row(align=True)
        for support, *_ in supports_of(contact.effector):
            row.prop_enum(fields, "support", support)
    if contact.support == "OBJECT":
        column.prop_search(fields, "object", context.scene, "objects", text="")
        if _is_lost(context, contact):
            name = object_name(contact)
            paragraph(column, context, f'"{name}" is not in the scene.' if name else "Choose an object.")
    if contact.mode == "PLANT" and pivot_name(contact):
        column.prop(fields, pivot_name(contact))
    if contact.mode == "PLANT" and contact.support == "GROUND" and pivot_name(contact) == "pivot":
        row = column.row(align=True)
        for index, text in enumerate(("Ahead", "Left")):
            row.prop(fields, "move_m", index=index, text=text)


def _is_lost(context: Any, contact: Any) -> bool:
    name = contact.object.name if contact.object else contact.object_name
    return bool(contact.support == "OBJECT" and contact.mode != "SUPPRESSED" and name not in context.scene.objects)


def _how(layout: Any, contact: Any) -> str:
    """What tells most about a contact, in a word."""
    if contact.mode == "PLANT" and contact.support == "OBJECT":
        return object_name(contact) or "Object"
    shown = "mode" if contact.mode != "PLANT" else (contact.support == "GROUND" and pivot_name(contact)) or "support"
    return str(layout.enum_item_name(contact, shown, getattr(contact, shown)))


class GAITRIG_PT_overlay(Sidebar, Panel):
    bl_label = "Overlay"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_header(self, context: Any) -> None:
        self.layout.prop(context.scene.gaitrig, "show_overlay", text="")

    def draw(self, context: Any) -> None:
        layout, chosen = self.layout, context.scene.gaitrig
        layout = greyed(layout, context, None if chosen.show_overlay else "Tick Overlay above to draw these")
        column = layout.column(align=True)
        for name in ("show_footprints", "show_pivots", "show_bars", "show_trails"):
            column.prop(chosen, name)
        layout.prop(chosen, "trail_s")
        legend = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        for label, colour_set in _LEGEND:
            legend.label(text=label, icon=f"COLORSET_{colour_set:02d}_VEC")


def register_menus(undo: ExitStack) -> None:
    add_classes(undo, GAITRIG_MT_listed_site, GAITRIG_MT_add_contact, GAITRIG_MT_contact_site)
