"""Edits on a figure. They are worked out in the world and corrected within its ranges, and end as its angles."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...core.anim.motion import Motion
from ...core.character import Character
from ...core.correct.settings import Settings
from ...core.figure.decompose import decompose
from ...core.figure.figure import Figure
from ...core.maths.progress import Steps
from ...core.maths.rotations import Array
from ...core.onto_figure import character_of, onto_figure_steps
from ...core.pipeline import Result
from ..animation.timing import Span
from ..armature.sizing import at_size_of
from ..figure import actions, layers
from ..figure.receiving import levelled, stand_of
from ..stored import results
from ..targets.tracks import action_of
from .solo import Take


@dataclass(frozen=True, eq=False)
class Standing:
    """A figure where its object stands."""

    owner: Any
    figure: Figure
    stand: Array  # (4, 4), from the figure's space to the world

    @classmethod
    def of(cls, context: Any, owner: Any, figure: Figure) -> Standing:
        return cls(owner, figure, stand_of(context, owner, figure))

    @property
    def character(self) -> Character:
        """The figure's own soles hold only at its own size."""
        body = self.figure.body if abs(actions.scale_of(self.stand) - 1) < 1e-4 else None
        return Character(parts=self.figure.body.parts, body=body, joints=self)

    def allowed(self, motion: Motion, firmness: Array, last: bool) -> Motion:
        """As `character.Joints`."""
        joints: Any = character_of(self.figure).joints
        own = actions.placed(joints.allowed(self._own(motion), firmness, last), self.stand)
        return replace(own, skeleton=motion.skeleton)

    def retargeted(self, take: Take) -> Steps[Result]:
        """With the axes that the figure has, on which its other actions depend."""
        figure = self.figure
        motion = at_size_of(figure.skeleton, figure.body.parts, take.motion, take.parts)
        motion = actions.placed(motion, np.linalg.inv(levelled(self.stand)))
        fitted = yield from onto_figure_steps(
            motion, figure.design, Settings(), take.edits, fit_axes=False, source_parts=take.parts
        )
        return replace(fitted.result, motion=actions.placed(fitted.result.motion, self.stand))

    def write(self, motion: Motion, name: str, span: Span) -> Any:
        """Play it as a new action. The one that played before is kept."""
        owner, angles = self.owner, decompose(self.figure, self._own(motion))[0]
        action, slot = action_of(actions.tracks(owner, self.figure, angles), name, owner, span.frames)
        results.keep_playing(owner)
        layers.play(owner, action, slot)
        return action

    def _own(self, motion: Motion) -> Motion:
        return replace(actions.placed(motion, np.linalg.inv(self.stand)), skeleton=self.figure.skeleton)
