"""`--onto anatomical`: the figure that the flags ask for, and the report of a take on it."""

from __future__ import annotations

import argparse
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..core.anim.motion import Motion
from ..core.body.parts import SIDES, BodyMap
from ..core.character import Placement
from ..core.correct.settings import Settings
from ..core.figure.design import Design
from ..core.figure.joint_curves import JointCurves, Outside, joint_curves
from ..core.formats.files import write_atomically
from ..core.gait.contacts import Contact, contact_mask, of_ground
from ..core.onto_figure import Fitted, onto_figure, performer_height_m
from ..core.report.joint_plot import page

_LEGS_FIRST = [f"{side}_{joint}" for joint in ("hip", "knee", "ankle", "toe") for side in SIDES]
_LEAST_ERROR_DEG = 0.05
_MOST_SPANS_SHOWN = 3
_ROWS_AT_ONCE = 2000


class Fitter:
    def __init__(self, args: argparse.Namespace) -> None:
        self._keeps_height, self._fit_axes = args.height is None, not args.no_fit_axes
        self._design = Design(
            height_m=Design.height_m if args.height is None else args.height,
            model=args.joints.replace("-", "_") if args.joints else Design.model,
            valgus_rad=math.radians(args.valgus or 0.0),
        )

    def fit(
        self, motion: Motion, settings: Settings, placement: Placement, parts: BodyMap | None, edits: Sequence[Contact]
    ) -> OnFigure:
        design = self._design
        if self._keeps_height:
            design = replace(design, height_m=performer_height_m(motion, parts))
        return OnFigure(
            onto_figure(
                motion, design, settings, edits, fit_axes=self._fit_axes, placement=placement, source_parts=parts
            )
        )


@dataclass(frozen=True, eq=False)
class OnFigure:
    fitted: Fitted

    @cached_property
    def curves(self) -> list[JointCurves]:
        own, contacts = self.fitted, self.fitted.result.analysis.contacts
        return [
            joint_curves(own.figure, name, own.angles, contacts, own.decomposed, own.errors_rad[name])
            for name in dict.fromkeys([*_LEGS_FIRST, *own.figure.joints])
        ]

    def as_dict(self) -> dict[str, Any]:
        design = self.fitted.figure.design
        errors = {one.joint: np.degrees(self.fitted.errors_rad[one.joint]) for one in self.curves}
        outside = [_stretch(one, outside) for one in self.curves for outside in one.outside]
        return {
            "height_m": design.height_m,
            "joints": design.model.replace("_", "-"),
            "valgus_deg": round(math.degrees(design.valgus_rad), 9),
            "errors": {name: {"mean_deg": float(e.mean()), "worst_deg": float(e.max())} for name, e in errors.items()},
            "outside": outside,
        }

    def write_angles(self, path: str) -> None:
        write_atomically(path, (text.encode() for text in self._angle_rows()))

    def write_plot(self, path: str, title: str) -> None:
        write_atomically(path, [page(self.curves, title).encode()])

    def _angle_rows(self) -> Iterator[str]:
        angles, names = self.fitted.angles, self.fitted.figure.angles
        frames = np.arange(angles.frames)
        stance = contact_mask(of_ground(self.fitted.result.analysis.contacts), angles.frames, angles.frame_time_s)
        degrees = np.degrees(angles.of(names)).round(4) + 0.0
        table = np.column_stack([frames, frames * angles.frame_time_s, stance, degrees])
        row = ",".join(["%d", "%.6f", "%d", "%d", *["%.4f"] * len(names)]) + "\r\n"
        yield ",".join(["frame", "time_s", *(f"{side}_stance" for side in SIDES), *names]) + "\r\n"
        for rows in np.split(table, frames[_ROWS_AT_ONCE::_ROWS_AT_ONCE]):
            yield row * len(rows) % tuple(rows.flat)


def _stretch(curves: JointCurves, one: Outside) -> dict[str, Any]:
    degrees = {"worst_deg": math.degrees(one.worst_rad), "excess_deg": math.degrees(curves.beyond_rad(one))}
    return {"angle": one.angle, "first_frame": one.first, "last_frame": one.last, **degrees}


def describe(metrics: Mapping[str, Any]) -> str:
    """`metrics` is from `OnFigure.as_dict`, as below."""
    return f"Onto a figure {metrics['height_m']:g} m tall, with {metrics['joints']} joints."


def report_lines(metrics: Mapping[str, Any]) -> list[str]:
    errors = {name: error for name, error in metrics["errors"].items() if error["worst_deg"] >= _LEAST_ERROR_DEG}
    lines = [f"{'decomposition error (deg)':<25}{'mean':>5}{'worst':>8}" if errors else "No decomposition error."]
    for name, error in errors.items():
        lines.append(f"{name.replace('_', ' ').ljust(20)}{error['mean_deg']:10.1f}{error['worst_deg']:8.1f}")
    lines.append("Outside their ranges:" if metrics["outside"] else "No angle is outside its range.")
    for angle in dict.fromkeys(one["angle"] for one in metrics["outside"]):
        own = [one for one in metrics["outside"] if one["angle"] == angle]
        ends = [dict.fromkeys([one["first_frame"], one["last_frame"]]) for one in own[:_MOST_SPANS_SHOWN]]
        spans = ", ".join("-".join(map(str, pair)) for pair in ends)
        more = f" and {len(own) - len(ends)} more" if len(own) > len(ends) else ""
        worst_deg = max(own, key=lambda one: one["excess_deg"])["worst_deg"]
        lines.append(f"  {angle.replace('_', ' ')}, to {worst_deg:.1f} deg: frames {spans}{more}")
    return lines
