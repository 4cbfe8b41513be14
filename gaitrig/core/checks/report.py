"""The metrics of a correction, for people and for programs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Literal, get_args

from ..correct.balance import Departures

_MOST_PROBLEMS_SHOWN = 12
_LEAST_TRAVEL_MM = 500  # a share of less says nothing

# Gravest first: the rig does not show a part as it was computed; the fix moved something too far; it added a pop, or
# left the body afloat or under the floor; it had nothing to plant; the motion is still impossible; a contact is still
# poor; the input was broken.
Kind = Literal["rig", "change", "artifact", "no_contacts", "physics", "contact", "input"]
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True)
class Quality:
    slide_mm: float  # in a contact (in a second of a longer one); the median
    worst_slide_mm: float
    penetration_mm: float  # the deepest
    slap_mm_s: float  # how fast the ball of the foot comes down on landing; the median
    e_stance_mm: float = 0.0  # the thesis's measures (6.1.4)
    e_swing_mm: float = 0.0


@dataclass(frozen=True)
class BodyQuality:
    """Of all but the feet."""

    floor_mm: float  # the deepest in the floor
    overlap_mm: float  # the deepest that an arm is in the trunk, the head or a thigh
    missed_contacts: int


@dataclass(frozen=True)
class Changes:
    """The result against the input, from their joints alone. Pairs are (before, after)."""

    joint_mm: float  # the largest move of a joint
    joint: str
    joint_frame: int
    path_mm: float  # the largest move of the pelvis along the ground
    height_mm: float  # how far the take as a whole went up: the pelvis's median
    added_acceleration_m_s2: float  # the most that any joint's grew, at 30 frames a second
    travel_mm: tuple[float, float]  # the path's length
    lowest_mm: tuple[float, float]  # the lowest joint, above the low level on which the feet rest
    unsupported_frames: tuple[int, int]  # near no level on which the body rests, and not in free fall

    def summary(self) -> str:
        text = f"Joints moved up to {self.joint_mm:.0f} mm and the path {self.path_mm:.0f} mm"
        before, after = self.travel_mm
        if before > _LEAST_TRAVEL_MM and abs(after / before - 1) >= 0.005:
            text += f"; travel changed by {after / before - 1:+.0%}"
        if abs(self.height_mm) >= 20:
            text += f"; the take went {'up' if self.height_mm > 0 else 'down'} by {abs(self.height_mm):.0f} mm"
        return text


@dataclass(frozen=True)
class Problem:
    first_frame: int
    last_frame: int
    text: str
    kind: Kind = "contact"

    def __str__(self) -> str:
        span = (
            f"s {self.first_frame}-{self.last_frame}" if self.last_frame > self.first_frame else f" {self.last_frame}"
        )
        return f"frame{span}: {self.text}"


@dataclass(frozen=True)
class Forces:
    """What no contact explains, as means over the frames on which it is known what holds the body."""

    force_percent: float  # of the body's weight
    torque_mm: float  # over that weight
    impossible_frames: int
    held_frames: int  # by something unseen, so not judged
    impossible: list[Problem]


@dataclass(frozen=True)
class Report:
    before: Quality
    after: Quality
    jolts: dict[str, float]  # knee, foot, hips: peak acceleration after over before
    problems: tuple[Problem, ...]
    changes: Changes
    contacts: int  # of the feet. With none, `before` and `after` measure nothing
    slides_measured: int  # the planted contacts that are long enough to show a slide
    balance: dict[str, Departures] | None = None  # before and after, if Balance was on
    body: dict[str, BodyQuality] | None = None  # before and after, if it was retargeted or more than its feet touch
    physics: dict[str, Forces] | None = None  # before and after, if Physics was on

    @property
    def slap_ratio(self) -> float:
        unseen_mm_s = 20
        return (self.after.slap_mm_s + unseen_mm_s) / (self.before.slap_mm_s + unseen_mm_s)

    def shifted(self, frames: int) -> Report:
        def moved(problems: Sequence[Problem]) -> list[Problem]:
            return [
                replace(one, first_frame=one.first_frame + frames, last_frame=one.last_frame + frames)
                for one in problems
            ]

        physics = {when: replace(own, impossible=moved(own.impossible)) for when, own in (self.physics or {}).items()}
        changes = replace(self.changes, joint_frame=self.changes.joint_frame + frames)
        return replace(self, problems=tuple(moved(self.problems)), changes=changes, physics=physics or None)

    def of_edit(self) -> Report:
        """An edit is new motion, with no marks to keep, so its moves are stated but are no problems."""
        return replace(self, problems=tuple(one for one in self.problems if one.kind != "change"))

    def lines(self, first_frame: int = 0) -> list[str]:
        """A table, then the poor frames, counted from `first_frame`."""
        shown = self.shifted(first_frame)
        return [*self._table(), *shown._moves(), *shown._impossible(), *shown._problems()]

    def _table(self) -> list[str]:
        slides = [
            ("slide, median (mm)", self.before.slide_mm, self.after.slide_mm),
            ("slide, worst (mm)", self.before.worst_slide_mm, self.after.worst_slide_mm),
        ]
        rows = [
            ("penetration (mm)", self.before.penetration_mm, self.after.penetration_mm),
            ("foot slap (mm/s)", self.before.slap_mm_s, self.after.slap_mm_s),
            ("E_stance (mm)", self.before.e_stance_mm, self.after.e_stance_mm),
            ("E_swing (mm)", self.before.e_swing_mm, self.after.e_swing_mm),
        ]
        rows = slides * bool(self.slides_measured) + rows * bool(self.contacts)
        if self.balance:
            was, now = self.balance["before"], self.balance["after"]
            rows += [("balance (mm)", was.over_feet_mm, now.over_feet_mm)]
            rows += [("flight (mm)", was.in_flight_mm, now.in_flight_mm)]
        if self.physics:
            first, last = self.physics.values()
            rows += [("residual force (%)", first.force_percent, last.force_percent)]
            rows += [("residual torque (mm)", first.torque_mm, last.torque_mm)]
        if self.body:
            had, has = self.body["before"], self.body["after"]
            rows += [
                ("body in floor (mm)", had.floor_mm, has.floor_mm),
                ("arms in body (mm)", had.overlap_mm, has.overlap_mm),
            ]
        ratios = {"foot slap": self.slap_ratio} if self.contacts else {}
        ratios |= {f"{name} jolt": ratio for name, ratio in self.jolts.items()}
        lines = [f"{'':<20}{'before':>9}{'after':>9}"]
        lines += [f"{name:<20}{before:9.1f}{after:9.1f}" for name, before, after in rows]
        lines += [f"{name + ' (ratio)':<20}{1:9.2f}{ratio:9.2f}" for name, ratio in ratios.items()]
        if self.body:
            lines += [
                "{:<20}{:9d}{:9d}".format("missed contacts", *(one.missed_contacts for one in self.body.values()))
            ]
        if self.physics:
            counts = (one.impossible_frames for one in self.physics.values())
            lines += ["{:<20}{:9d}{:9d}".format("impossible frames", *counts)]
        changes = self.changes
        return [
            *lines,
            "{:<20}{:9.2f}{:9.2f}".format("travel (m)", *(one / 1000 for one in changes.travel_mm)),
            "{:<20}{:9d}{:9d}".format("lowest point (mm)", *map(round, changes.lowest_mm)),
            "{:<20}{:9d}{:9d}".format("unsupported frames", *changes.unsupported_frames),
        ]

    def _moves(self) -> list[str]:
        changes = self.changes
        where = f"The {changes.joint} moved most, at frame {changes.joint_frame}. " * (changes.joint_mm >= 0.5)
        return [
            f"{changes.summary()}.",
            f"{where}Acceleration grew by up to {changes.added_acceleration_m_s2:.1f} m/s2.",
        ]

    def _impossible(self) -> list[str]:
        """What was. What still is stands among the problems."""
        if not self.physics:
            return []
        was = self.physics["before"]
        lines = _listed("Impossible before:", was.impossible) or ["Nothing was impossible before."]
        held = f"Physics did not judge {was.held_frames} frames, on which it is not known what holds the body."
        return lines + [held] * bool(was.held_frames)

    def _problems(self) -> list[str]:
        if not self.problems:
            return ["No poor frames."]
        gravest = sorted(self.problems, key=lambda one: KINDS.index(one.kind))
        poor, broken = ([one for one in gravest if (one.kind == "input") == wanted] for wanted in (False, True))
        return [*_listed("Still poor:", poor), *_listed("Broken in the input:", broken)]

    def as_dict(self) -> dict[str, Any]:
        problems = [dict(vars(one)) for one in self.problems]
        changes = {key: list(one) if isinstance(one, tuple) else one for key, one in vars(self.changes).items()}
        more = {"changes": changes, "slap_ratio": self.slap_ratio, "problems": problems}
        return asdict(replace(self, problems=())) | more


def _listed(heading: str, problems: Sequence[Problem]) -> list[str]:
    shown = sorted(problems[:_MOST_PROBLEMS_SHOWN], key=lambda one: one.first_frame)
    more = [f"  and {len(problems) - len(shown)} more"] * (len(problems) > len(shown))
    return [heading] * bool(problems) + [f"  {one}" for one in shown] + more


def summary(report: Mapping[str, Any]) -> str:
    """How far things moved, from `Report.as_dict`. Empty if an older version stored it."""
    changes = report.get("changes")
    return Changes(**{one.name: changes[one.name] for one in fields(Changes)}).summary() if changes else ""


def has_slide(report: Mapping[str, Any]) -> bool:
    """Whether the slides of `Report.as_dict` were measured on anything. An older version stored only zeros if not."""
    return bool(report.get("slides_measured", report["before"]["worst_slide_mm"] or report["after"]["worst_slide_mm"]))


def gravest(problems: Sequence[Mapping[str, Any]]) -> str:
    """The gravest of the problems of `Report.as_dict`, and how many more there are."""
    first = Problem(**min(problems, key=lambda one: KINDS.index(one["kind"])))
    return f"Check {first}" + f" (and {len(problems) - 1} more in the report)" * (len(problems) > 1)
