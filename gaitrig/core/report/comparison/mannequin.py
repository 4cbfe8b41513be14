"""The figure's mannequin, fitted to any biped's own bones and soles."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from ...anim.kinematics import world_positions_m
from ...figure.design import Design
from ...figure.figure import Figure
from ...figure.mesh.segments import Segment, segments
from ...maths.rotations import UP, Array, between, norm, rotate, unit
from .bodies import JointPiece, Parts, Standing, animal_body, parented

_TRUNK = ("pelvis", "L3", "T11", "chest", "neck", "C3")


def mannequin(standing: Standing) -> Parts:
    if standing.body.parts.is_animal:
        return animal_body(standing, 1.0)
    return parented(standing.pose, [*_trunk(standing), *(piece for side in (0, 1) for piece in _limbs(standing, side))])


def figure_parts(figure: Figure) -> Parts:
    pieces = [(figure.index[link], segment) for link, segment in segments(figure).items()]
    return parented(figure.motion(figure.bind_pose), pieces)


@cache
def _model() -> tuple[Figure, dict[str, Segment], dict[str, Array]]:
    """The average figure with its arms in a T, its segments, and where its joints then are."""
    figure = Figure.of(Design(bind_abduction_rad=np.pi / 2))
    return (
        figure,
        segments(figure),
        dict(zip(figure.skeleton.names, world_positions_m(figure.motion(figure.bind_pose))[0])),
    )


def _moved(segment: Segment, points_m: Array) -> Segment:
    return replace(segment, surface=replace(segment.surface, points=points_m))


def _trunk(standing: Standing) -> Iterator[JointPiece]:
    (figure, shells, at), parts = _model(), standing.body.parts
    girth = standing.body.size / figure.body.size
    stops = np.array([at["femur.L"], at["humerus.L"], at["head"]])
    places = np.array([standing.hips_m, standing.shoulders_m, standing.skull_m])
    pairs = [leg.hip for leg in parts.legs], [arm.shoulder for arm in parts.arms if arm] or [parts.pelvis]
    widths = np.array([np.ptp(standing.at_m[pair, 0]) / 2 for pair in pairs]) / stops[:2, 0]
    widths = [*widths.clip(0.88 * girth, 1.2 * girth), girth]
    shifts = places - stops * (0, girth, girth)

    def fitted_m(points: Array) -> Array:
        *shift, width = (np.interp(points[:, 2], stops[:, 2], column) for column in (*shifts.T, widths))
        return np.column_stack([points[:, 0] * width, points[:, 1:] * girth]) + np.stack(shift, 1)

    for link in _TRUNK:
        points_m = fitted_m(shells[link].surface.points)
        joint = parts.pelvis if link == "pelvis" else standing.joint_at(points_m[:, 2].mean())
        if link == "chest":
            joint = (parts.pelvis, *parts.spine)[-1]
        yield joint, _moved(shells[link], points_m)
    for link in ("head", "mandible"):
        yield standing.column[-1], _moved(shells[link], (shells[link].surface.points - at["head"]) * girth + places[2])


def _limbs(standing: Standing, side: int) -> Iterator[JointPiece]:
    (figure, shells, model), at, end = _model(), standing.at_m, "." + "LR"[side]
    leg, arm, girth = (
        standing.body.parts.legs[side],
        standing.body.parts.arms[side],
        standing.body.size / figure.body.size,
    )

    def spanning(link: str, ends: tuple[str, str], start_m: Array, end_m: Array) -> Segment:
        """Stretched between its joints; what lies past them keeps its shape."""
        origin, span = model[ends[0] + end], model[ends[1] + end] - model[ends[0] + end]
        points = shells[link + end].surface.points - origin
        share = (points @ span / (span @ span)).clip(0, 1)
        points = girth * points + np.outer(share, unit(span) * norm(end_m - start_m) - girth * span)
        return _moved(shells[link + end], start_m + rotate(between(unit(span), unit(end_m - start_m)), points))

    origin, axes, along = standing.foot(side)
    # A skeleton whose ankle lies on the floor still needs an instep.
    ankle_m = at[leg.ankle] + max(0, 0.055 * girth - (at[leg.ankle] - origin)[2]) * UP
    yield leg.hip, spanning("femur", ("femur", "tibia"), at[leg.hip], at[leg.knee])
    yield leg.knee, spanning("tibia", ("tibia", "foot"), at[leg.knee], ankle_m)
    foot = figure.feet[side]
    stops = np.array([foot.tip_m[1], foot.ball_m[1], 0, foot.heel_m[1]])
    for link, joint in (("foot", leg.ankle), ("toes", standing.body.soles[side].toes or leg.ankle)):
        x, y, z = (shells[link + end].surface.points - model["foot" + end] * (1, 1, 0)).T
        back = girth * y + np.interp(y, stops, np.insert(along, 2, 0) - girth * stops)
        rise = (ankle_m - origin)[2] - girth * model["foot" + end][2]
        up = girth * z + rise * (z / model["foot" + end][2]).clip(0, 1) * np.interp(y, stops[1:3], (0, 1))
        yield joint, _moved(shells[link + end], origin + np.stack([girth * x, back, up], 1) @ axes)
    if arm:
        shoulder, elbow, wrist = at[[arm.shoulder, arm.elbow, arm.wrist]]
        yield arm.shoulder, spanning("humerus", ("humerus", "ulna"), shoulder, elbow)
        for link in ("ulna", "radius"):
            yield arm.elbow, spanning(link, ("ulna", "hand"), elbow, wrist)
        for link, joint, pivot, place in (
            ("hand", arm.wrist, "hand", wrist),
            ("clavicle", standing.pose.skeleton.parents[arm.shoulder], "humerus", shoulder),
        ):
            yield (
                joint,
                _moved(shells[link + end], (shells[link + end].surface.points - model[pivot + end]) * girth + place),
            )
