"""One joint of the take that a figure plays: its curves, and their plot."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene

from ...core.errors import GaitRigError
from ...core.figure.figure import Figure
from ...core.figure.joint_curves import JointCurves, joint_curves
from ...core.formats.files import check_writable, write_atomically
from ...core.report import joint_plot
from .. import compat
from ..animation import stack
from ..animation.channels import Channels
from ..animation.clock import Strip
from ..animation.timing import Span
from ..armature.subject import Subject
from ..fix import contacts
from . import layers, originals
from .actions import angles_of
from .plot_image import as_image


def curves_of(subject: Subject, figure: Figure, joint: str, scene: Scene) -> tuple[JointCurves, Span]:
    if joint not in figure.joints:
        raise GaitRigError(f"the figure has no joint {joint!r}", f"Choose one of {', '.join(figure.joints)}")
    (curves,), span = _curves(subject, figure, (joint,), scene)
    return curves, span


def write_page(subject: Subject, figure: Figure, scene: Scene, path: str) -> None:
    check_writable(path)
    curves, span = _curves(subject, figure, tuple(figure.joints), scene)
    write_atomically(path, [joint_plot.page(curves, subject.owner.name, span.first).encode()])


def _curves(subject: Subject, figure: Figure, joints: tuple[str, ...], scene: Scene) -> tuple[list[JointCurves], Span]:
    """The correction is all that has changed since the decomposition or, for keyed angles, since the original."""
    owner, channels = subject.owner, stack.playing(subject, scene)
    names = tuple(name for joint in joints for name in figure.joints[joint].angles)
    span, (record, strip) = channels.span, layers.capture_of(owner)
    before, errors_rad = None, {}
    if record:
        kept = originals.decomposition(record)
        own = Channels.of(record.id_data, compat.slot_in(record), span.frame_time_s, {}).span
        # Once the keys are trimmed or retimed, the frames no longer match those that were kept.
        if own.count == kept.angles.frames and (not strip or stack.is_plain(strip)):
            shift = round(Strip.of(strip).to_timeline(0)) if strip else 0
            frames = np.clip(span.frames - shift - own.first, 0, own.count - 1)
            before = kept.angles.take(frames)
            errors_rad = {joint: error[frames] for joint, error in kept.errors_rad.items() if joint in joints}
    elif subject.fixed and subject.shows_fixed:
        before = angles_of(owner, figure, replace(subject.channels(subject.original, scene), span=span), names)
    angles, listed = angles_of(owner, figure, channels, names), contacts.listed(subject.record, span)
    return [joint_curves(figure, joint, angles, listed, before, errors_rad.get(joint)) for joint in joints], span


def plot(curves: JointCurves, span: Span) -> Any:
    return as_image(joint_plot.joint_chart(curves, span.first))


def show(context: Any, image: Any) -> None:
    """In an Image Editor that is open, or else in a new window."""
    windows = context.window_manager.windows
    if bpy.app.background or not context.window:
        return
    editors = [(window, area) for window in windows for area in window.screen.areas if area.ui_type == "IMAGE_EDITOR"]
    if not editors:
        bpy.ops.wm.window_new()
        editors = [(windows[-1], windows[-1].screen.areas[0])]
        editors[0][1].ui_type = "IMAGE_EDITOR"
    window, area = editors[0]
    area.spaces.active.image = image
    with context.temp_override(window=window, area=area, region=area.regions[-1]):
        bpy.ops.image.view_all(fit_view=True)
