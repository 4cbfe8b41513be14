"""The motions of a comparison. Those of one source share its contacts, so that each is judged on the same steps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...anim.motion import Motion
from ...character import Character
from ...correct.settings import Settings
from ...figure.design import Design
from ...figure.figure import Figure
from ...gait.analysis import Analysis
from ...gait.contacts import Contact
from ...maths.progress import Steps, part
from ...onto_figure import onto_figure_steps, performer_height_m
from ...pipeline import analyse_steps, fix_steps

BEFORE = "before"  # among levels, no correction
MOST = 6  # more cannot be told apart by their colours
_ALIKE_RAD, _SAME_FLOOR_M = np.radians(2.0), 0.05


@dataclass(frozen=True, eq=False)
class Version:
    label: str
    motion: Motion
    analysis: Analysis
    figure: Figure | None = None  # if the motion is on its skeleton

    def cut(self, start_s: float = 0.0, end_s: float | None = None) -> Version:
        """Without its calibration pose, from whose end the times count. A take that is over holds its last frame."""
        motion, skip, step_s = self.motion, self.analysis.skip_frames, self.motion.frame_time_s
        first = min(skip + round(start_s / step_s), motion.frames - 1)
        motion = motion.take(slice(first, None if end_s is None else skip + round(end_s / step_s) + 1))
        own = self.analysis.from_frame(first, step_s)
        contacts = tuple(
            replace(one, start_s=max(one.start_s, 0.0), end_s=min(one.end_s, motion.duration_s))
            for one in own.contacts
            if one.end_s > -step_s / 2 and one.start_s < motion.duration_s + step_s / 2
        )
        ground = own.ground.take(slice(motion.frames))
        return replace(self, motion=motion, analysis=replace(own, ground=ground, contacts=contacts))


@dataclass(frozen=True, eq=False)
class Source:
    """A take, with all that fixing it needs."""

    motion: Motion
    settings: Settings
    character: Character
    edits: Sequence[Contact] = ()
    figure: Figure | None = None

    def as_it_is(self, label: str) -> Steps[Version]:
        analysis = yield from analyse_steps(self.motion, self.settings, self.edits, character=self.character)
        return Version(label, self.motion, analysis, self.figure)

    def before_and_after(self) -> Steps[list[Version]]:
        before, after = yield from self.at_levels([BEFORE, self.settings.level])
        return [before, replace(after, label="After")]

    def at_levels(self, levels: Sequence[str]) -> Steps[list[Version]]:
        before = yield from part(self.as_it_is(title(BEFORE)), 0.0, 0.1)
        versions = []
        for number, level in enumerate(levels):
            motion = self.motion
            if level != BEFORE:
                settings = replace(self.settings, level=level)  # type: ignore[arg-type]
                steps = fix_steps(motion, settings, self.edits, before.analysis, character=self.character)
                motion = (yield from part(steps, *(0.1 + 0.9 * (number + end) / len(levels) for end in (0, 1)))).motion
            versions.append(replace(before, label=title(level), motion=motion))
        return versions

    def with_joints(self, models: Sequence[str]) -> Steps[list[Version]]:
        """Planted, on figures of the performer's height."""
        parts, versions = self.character.parts, []
        height_m = performer_height_m(self.motion, parts)
        for number, model in enumerate(models):
            design = Design(height_m=height_m, model=model.replace("-", "_"))  # type: ignore[arg-type]
            steps = onto_figure_steps(
                self.motion,
                design,
                self.settings,
                self.edits,
                performer=Character(parts=parts),
                props=self.character.props,
            )
            fitted = yield from part(steps, number / len(models), (number + 1) / len(models))
            versions.append(Version(title(model), fitted.result.motion, fitted.result.analysis, fitted.figure))
        return versions


def title(name: str) -> str:
    return name.replace("_", " ").replace("-", " ").capitalize()


def on_equal_terms(versions: Sequence[Version], *, of_one_source: bool = False) -> list[Version]:
    """Each that is a retouched copy of an earlier one, or is known to be, takes that one's contacts."""
    done: list[Version] = []
    for one in versions:
        alike = (other for other in done if _match(one.motion, other.motion))
        if source := next((other for other in alike if of_one_source or _is_copy(one.motion, other.motion)), None):
            theirs, own = source.analysis, one.analysis
            same_floor = abs(theirs.ground.height_m - own.ground.height_m) < _SAME_FLOOR_M
            same_floor &= theirs.ground.in_place == own.ground.in_place
            shared = replace(own, contacts=theirs.contacts, skip_frames=theirs.skip_frames)
            one = replace(one, analysis=theirs if same_floor else shared)
        done.append(one)
    return done


def _match(this: Motion, that: Motion) -> bool:
    return (
        (this.skeleton.names, this.frames) == (that.skeleton.names, that.frames)
        and abs(this.frame_time_s / that.frame_time_s - 1) < 1e-3
        and np.allclose(this.skeleton.offsets_m, that.skeleton.offsets_m, atol=1e-3)
    )


def _is_copy(this: Motion, that: Motion) -> bool:
    """A fix bends the legs a little, and leaves alone how the other joints move."""
    these, those = (one.rotations[:: this.frames // 500 + 1] for one in (this, that))
    apart_rad, moves_rad = (
        2 * np.arccos(np.abs((those * other).sum(-1)).clip(max=1)).mean(0) for other in (these, those[len(those) // 2])
    )
    moving = moves_rad > _ALIKE_RAD
    return bool(np.percentile(apart_rad[moving] / moves_rad[moving], 25) < 0.15) if moving.any() else False
