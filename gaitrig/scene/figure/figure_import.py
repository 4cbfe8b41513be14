"""A file's take on a new figure."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core.anim.motion import Motion
from ...core.character import Placement
from ...core.correct.settings import Settings
from ...core.figure.design import Design
from ...core.formats.take import Layout, Take
from ...core.gait.contacts import Contact
from ...core.maths.progress import Steps
from ...core.onto_figure import onto_figure_steps, performer_height_m
from .. import compat
from ..animation import timing
from ..stored import source
from .receiving import Landed, play_new
from .rig import create_figure


def land(motion: Motion, height_m: float, edits: Sequence[Contact] = ()) -> Steps[Landed]:
    """A height of 0 is the performer's own. Changes nothing in Blender."""
    settings, design = Settings(skip_frames=0), Design(height_m=height_m or performer_height_m(motion))
    return Landed.of((yield from onto_figure_steps(motion, design, settings, edits)), settings, Placement(), "")


def add(context: Any, name: str, landed: Landed, take: Take, first_frame: int, notes: Sequence[str]) -> Any:
    """Add the figure with its action, and leave it active."""
    figure, name = landed.fitted.figure, compat.fitted(name)
    owner = create_figure(context, figure.design)
    owner.name = owner.data.name = name
    play_new(owner, landed, name, name, first_frame, np.eye(4))
    bones = tuple(None if is_end else joint for joint, is_end in zip(figure.skeleton.names, figure.skeleton.is_end))
    layout, metres = Layout(take.layout.unit_m, take.layout.up), timing.unit_m(context.scene)
    source.store(owner.data, source.Source(figure.skeleton, bones, layout, take.motion.frame_time_s, metres, (*notes,)))
    return owner
