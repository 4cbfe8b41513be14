"""A capture onto the figure, and Fix Feet in the figure's own angles."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .anim.motion import Motion
from .body.body import fit_body, pose_limbs
from .body.mapping import map_body
from .body.parts import BodyMap
from .character import Character, Placement, Prop, Surface
from .correct.settings import Settings
from .figure import legs
from .figure.decompose import decompose, fitted, onto_axes, untwisted
from .figure.design import HEIGHTS_M, Design
from .figure.figure import Angles, Figure
from .gait.contacts import Contact
from .maths.progress import Steps, finish, part
from .maths.rotations import Array
from .pipeline import Result, correct_retargeted_steps, fix_steps, uncorrected_steps

_DEFAULTS, _BARE, _IN_ITS_PLACE = Settings(), Character(), Placement()
_UNCHANGED = 1e-9


@dataclass(frozen=True, eq=False)
class Fitted:
    figure: Figure  # with the fitted axes
    angles: Angles
    decomposed: Angles  # before the correction
    errors_rad: Mapping[str, Array]  # joint -> (frames,): the rotation that its angles cannot give
    original: Motion  # the captured rotations, whole, on the figure's skeleton
    result: Result


@dataclass(frozen=True, eq=False)
class _Joints:
    """Brings each pass of the correction back to what the figure's joints can do."""

    figure: Figure

    def allowed(self, motion: Motion, firmness: Array, last: bool) -> Motion:
        figure, world = self.figure, pose_limbs(motion, self.figure.body.parts)
        angles = legs.angles_of(figure, motion)
        for side in (0, 1):
            angles = legs.reach(figure, angles, world, side, legs.EXACT if last else legs.NEARLY, firmness[:, side])
        return legs.with_angles(figure, motion, angles)


def character_of(figure: Figure, surface: Surface | None = None, props: Mapping[str, Prop] | None = None) -> Character:
    return Character(
        parts=figure.body.parts, body=figure.body, joints=_Joints(figure), surface=surface, props=props or {}
    )


def performer_height_m(source: Motion, parts: BodyMap | None = None) -> float:
    """That of the figure whose legs are as long."""
    sample = source.take(slice(None, None, source.frames // 100 + 1))
    parts, usual = parts or map_body(source), Design()
    leg_m = fit_body(sample, parts, pose_limbs(sample, parts)).leg_m
    return float(np.clip(round(usual.height_m * leg_m / Figure.of(usual).body.leg_m, 3), *HEIGHTS_M))


def onto_figure(
    source: Motion,
    design: Design,
    settings: Settings = _DEFAULTS,
    edits: Sequence[Contact] = (),
    *,
    fit_axes: bool = True,
    placement: Placement = _IN_ITS_PLACE,
    source_parts: BodyMap | None = None,
) -> Fitted:
    """Return the source's motion, planted, in the angles of a figure of this design."""
    return finish(
        onto_figure_steps(
            source,
            design,
            settings,
            edits,
            fit_axes=fit_axes,
            placement=placement,
            performer=Character(parts=source_parts),
        )
    )


def onto_figure_steps(
    source: Motion,
    design: Design,
    settings: Settings = _DEFAULTS,
    edits: Sequence[Contact] = (),
    *,
    fit_axes: bool = True,
    placement: Placement = _IN_ITS_PLACE,
    performer: Character = _BARE,
    surface: Surface | None = None,
    props: Mapping[str, Prop] | None = None,
) -> Steps[Fitted]:
    given = Figure.of(design)
    rest = given.motion(Angles.pose({}))
    steps = uncorrected_steps(source, rest, settings, edits, character_of(given, surface), placement, performer)
    stretch, found = yield from part(steps, 0.0, 0.2)
    figure = Figure.of(fitted(given, stretch.motion)) if fit_axes else given
    original = untwisted(figure, onto_axes(stretch.motion, given, figure))
    yield 0.3
    # The performer's legs have no valgus to be matched: it is the figure's own.
    angles, errors = decompose(Figure.of(replace(figure.design, valgus_rad=0.0)), original)
    world = pose_limbs(original, figure.body.parts)
    for side in (0, 1):
        angles = legs.with_bends_as_flexion(figure, angles, world, side)
        angles = legs.reach(figure, angles, world, side, legs.SHARED, np.zeros(angles.frames))
    yield 0.4
    stretch, found = replace(stretch, motion=figure.motion(angles)), replace(found, body=figure.body)
    result = yield from part(
        correct_retargeted_steps(stretch, found, settings, character_of(figure, surface, props)), 0.4, 0.95
    )
    own = stretch.shown
    errors = {name: error[own] for name, error in errors.items()}
    return _read(figure, angles.take(own), errors, original.take(own), result)


def fix_figure_steps(
    figure: Figure,
    angles: Angles,
    settings: Settings = _DEFAULTS,
    edits: Sequence[Contact] = (),
    *,
    surface: Surface | None = None,
    props: Mapping[str, Prop] | None = None,
) -> Steps[Fitted]:
    motion = figure.motion(angles)
    result = yield from fix_steps(motion, settings, edits, character=character_of(figure, surface, props))
    return _read(figure, angles, dict.fromkeys(figure.joints, np.zeros(angles.frames)), motion, result)


def _read(figure: Figure, before: Angles, errors: Mapping[str, Array], original: Motion, result: Result) -> Fitted:
    """Whatever the correction left alone keeps exactly the same numbers."""
    after = decompose(figure, result.motion, before)[0]

    def kept(was: Array, now: Array) -> Array:
        return np.where(np.abs(now - was) < _UNCHANGED, was, now)

    values = dict(zip(figure.angles, kept(before.of(figure.angles), after.of(figure.angles)).T))
    root_m, pelvis_m = kept(before.root_m, after.root_m), kept(before.pelvis_m, after.pelvis_m)
    angles = Angles(values, root_m, pelvis_m, before.frame_time_s)
    return Fitted(figure, angles, before, errors, original, replace(result, motion=figure.motion(angles)))
