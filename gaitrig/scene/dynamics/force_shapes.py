"""A take's dynamics as plain arrays of points and colours, with no GPU. No frame's shapes read the whole take."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, cast

import numpy as np
from mathutils import Vector

from ...core.anim.kinematics import pose
from ...core.anim.motion import Motion
from ...core.dynamics.loads import Loads
from ...core.maths.rotations import UP, Array, norm
from ...core.maths.signals import runs
from ...core.study import Study
from ..animation.timing import Span
from ..overlay.shapes import CIRCLE, RED, Mesh, filled, next_corners, outlined, tinted

YELLOW, _GREEN, _WHITE = np.array([(1.0, 0.85, 0.2), (0.3, 0.9, 0.55), (1.0, 1.0, 1.0)])
_SIDE_COLOURS = {"left": np.array([0.25, 0.75, 1.0]), "right": np.array([1.0, 0.4, 0.9])}  # orange is the selection's
# These are for an adult, and grow with the figure.
_WEIGHT_ARROW_M, _ARC_RADIUS_M, _ZMP_RADIUS_M, _DASH_M, _LIFT_M = 0.6, 0.09, 0.025, 0.03, 0.004
_LONGEST_ARROW = 4.0  # body weights
_FULL_ARC = 0.2  # of body weight times leg length: a little over a walk's push-off
_LEAST_FORCE, _LEAST_ARC, _LEAST_LABELLED_ARC = 0.02, 0.04, 0.12
_CROSS = np.array([[(-1, -1, 0), (1, 1, 0)], [(-1, 1, 0), (1, -1, 0)]], float)
_RIM = CIRCLE[::3]
_CONE = np.stack([np.broadcast_to(UP, _RIM.shape), 0.3 * _RIM, 0.3 * np.roll(_RIM, -1, 0)], 1).reshape(-1, 3) - UP
_ARC = np.repeat(np.linspace(0, -1, 21), 2)[1:-1]  # back from the head
_ARC_HEAD = 0.65 * (_CONE + UP)[:, [0, 2, 1]]
_MOST_DASHES = 60


class Label(NamedTuple):
    point_m: Array
    text: str
    colour: Array
    aside_m: float  # how far to the right of the point it starts on the screen; below 0, to the left of which it ends


@dataclass(frozen=True, eq=False)
class ForceShapes:
    """Frames count from the take's first, and must lie within it."""

    span: Span
    loads: Loads
    size: float  # of the figure, against an adult
    leg_m: float
    floors_m: Array  # (frames,): the height of the ground under the body
    joints_m: Array  # (frames, joints, 3), in the order of `loads.torques_n_m`
    torques_n_m: Array  # (frames, joints, 3)
    spells: Array  # (spells, 2): the first and the last of the scene's frames in each stretch off balance
    off_count: int

    @classmethod
    def of(cls, span: Span, motion: Motion, study: Study) -> ForceShapes:
        loads = cast(Loads, study.loads)
        joints = [loads.joints[name] for name in loads.torques_n_m]
        at, heights = pose(motion, joints).positions_m, loads.zmp_m[:, 2]
        down, floors = np.flatnonzero(np.isfinite(heights)), np.full(span.count, study.ground.height_m)
        return cls(
            span=span,
            loads=loads,
            size=study.tracks.size,
            leg_m=study.tracks.leg_m,
            floors_m=np.interp(np.arange(span.count), down, heights[down]) if len(down) else floors,
            joints_m=np.stack([at[joint] for joint in joints], 1),
            torques_n_m=np.stack(list(loads.torques_n_m.values()), 1),
            spells=np.array(runs(loads.off_balance), int).reshape(-1, 2) + span.first - (0, 1),
            off_count=int(loads.off_balance.sum()),
        )

    def index(self, timeline_frame: int) -> int | None:
        return timeline_frame - self.span.first if self.span.first <= timeline_frame <= self.span.last else None

    def spell_beyond(self, timeline_frame: int, *, forward: bool) -> int | None:
        """The first frame of the next stretch off balance, or of the previous one."""
        starts = self.spells[:, 0]
        at = (
            np.searchsorted(starts, timeline_frame, "right") if forward else np.searchsorted(starts, timeline_frame) - 1
        )
        return int(starts[at]) if 0 <= at < len(starts) else None

    def path(self, frame: int, length_s: float) -> Mesh:
        """Of the centre of mass around `frame`, and the dashed line down from it to a ring on the ground."""
        reach, centres = max(1, round(length_s / self.span.frame_time_s)), self.loads.centre_m
        starts = np.arange(max(0, frame - reach), min(self.span.count - 1, frame + reach))
        fade = np.minimum(2.5 * (1 - np.abs(starts - frame) / reach), 1)
        below = np.append(centres[frame, :2], self.floors_m[frame] + _LIFT_M * self.size)
        return joined(
            tinted(np.hstack([centres[starts], centres[starts + 1]]), YELLOW, 0.8 * fade),
            tinted(dashes(below[None], centres[frame][None], _DASH_M * self.size), YELLOW),
            outlined((below + 0.015 * self.size * CIRCLE)[None], YELLOW),
        )

    def support(self, frame: int, *, marked: bool) -> tuple[Mesh, Mesh]:
        """Its fill and outline. If `marked`, red and dashed when off balance."""
        corners = self.loads.support_m[frame] + _LIFT_M * self.size * UP
        if not np.isfinite(corners).all():
            return joined(), joined()
        is_off, ends = marked and self.loads.off_balance[frame], next_corners(corners)
        lines = dashes(corners, ends, 0.6 * _DASH_M * self.size) if is_off else np.hstack([corners, ends])
        colour = RED if is_off else _GREEN
        return filled(corners[None], colour, 0.25), tinted(lines, colour)

    def zmp(self, frame: int, *, marked: bool) -> tuple[Mesh, Mesh]:
        """A diamond; if `marked`, a red cross when off balance."""
        point, radius = self.loads.zmp_m[frame] + _LIFT_M * self.size * UP, _ZMP_RADIUS_M * self.size
        if not np.isfinite(point).all():
            return joined(), joined()
        if marked and self.loads.off_balance[frame]:
            return joined(), tinted(point + 1.3 * radius * _CROSS, RED)
        diamond = (point + radius * CIRCLE[:: len(CIRCLE) // 4])[None]
        return filled(diamond, _WHITE), joined()

    def reactions(self, frame: int) -> tuple[Mesh, Mesh, list[Label]]:
        """The heads, shafts and numbers of the feet's and the hands' arrows."""
        forces = np.vstack([self.loads.reactions_n[frame], self.loads.hand_reactions_n[frame]])
        starts = np.vstack([self.loads.pressure_centres_m[frame], self.loads.hand_pressure_centres_m[frame]])
        shown = (norm(forces) > _LEAST_FORCE * self.loads.weight_n) & np.isfinite(starts).all(1)
        forces, starts, colours = forces[shown], starts[shown], np.array([*_SIDE_COLOURS.values()] * 2)[shown]
        per_m = np.maximum(self.loads.weight_n, norm(forces) / _LONGEST_ARROW) / (_WEIGHT_ARROW_M * self.size)
        tips = starts + forces / per_m[:, None]
        numbered = zip(tips, norm(forces), colours)
        labels = [Label(tip, f"{rounded(force)} N", colour, -0.04 * self.size) for tip, force, colour in numbered]
        return *arrows(starts, tips, 0.1 * self.size, colours), labels

    def torques(self, frame: int) -> tuple[Mesh, Mesh, list[Label]]:
        """Each arc turns the way that the joint drives the limb beyond it. Small ones get no number."""
        torques = self.torques_n_m[frame]
        shares = norm(torques) / (_FULL_ARC * self.loads.weight_n * self.leg_m)
        colours = np.array([_SIDE_COLOURS.get(name.partition("_")[0], _WHITE) for name in self.loads.torques_n_m])
        at, shown, loud = self.joints_m[frame], shares > _LEAST_ARC, shares > _LEAST_LABELLED_ARC
        sweeps, radius = np.radians(30 + 290 * np.minimum(shares[shown], 1)), _ARC_RADIUS_M * self.size
        numbered = zip(at[loud], norm(torques)[loud], colours[loud])
        labels = [Label(one, f"{rounded(n_m)} N·m", tint, 1.3 * radius) for one, n_m, tint in numbered]
        return *arcs(at[shown], torques[shown], sweeps, radius, colours[shown]), labels

    def verdict(self, frame: int) -> str:
        margin_m = float(self.loads.margin_m[frame])
        if np.isnan(self.loads.residual_n[frame, 0]):
            return "Rests on more than feet and hands"
        if self.loads.off_balance[frame]:
            return f"Off balance by {rounded(-100 * margin_m)} cm" if -np.inf < margin_m < 0 else "Off balance"
        return "In balance" if np.isfinite(self.loads.zmp_m[frame]).all() else "No foot is down"

    def bands(self) -> tuple[Mesh, Mesh]:
        """For the timeline, x in frames and y from 0 to 1. The lines keep a short stretch in sight from afar."""
        edges = self.spells + np.array([-0.5, 0.5])
        x = edges[:, [0, 1, 1, 0, 1, 0]]
        boxes = np.stack([x, np.broadcast_to([0, 0, 1, 0, 1, 1], x.shape), np.zeros_like(x)], -1)
        return tinted(boxes, RED, 0.22), tinted(boxes[:, [0, 5, 1, 2]], RED, 0.7)


def rounded(value: float) -> str:
    """Whole, or with a decimal where that would say too little."""
    return "" if np.isnan(value) else f"{value:.{0.05 <= value < 9.95:d}f}"


@dataclass(frozen=True, eq=False)
class Picture:
    PARTS: ClassVar = ("centre", "zmp", "support", "reactions", "torques", "off_balance")

    fills: Mesh
    thin: Mesh
    thick: Mesh
    labels: list[Label]
    centre_m: Array | None


def picture(shapes: ForceShapes, frame: int, shown: Collection[str], trail_s: float) -> Picture:
    """Of those `Picture.PARTS` that are `shown`. A frame marked as off balance always shows why."""
    thin: list[Mesh] = []
    thick: list[Mesh] = []
    loads, fills, labels = shapes.loads, [], []
    is_off = "off_balance" in shown and bool(loads.off_balance[frame])
    if is_off:
        point_m = loads.zmp_m[frame] if np.isfinite(loads.zmp_m[frame]).all() else loads.centre_m[frame]
        labels.append(Label(point_m, shapes.verdict(frame), RED, 0.25 * shapes.size))
    for name, make in (("support", shapes.support), ("zmp", shapes.zmp)):
        if name in shown or is_off:
            fill, lines = make(frame, marked=is_off)
            fills.append(fill)
            (thick if is_off else thin).append(lines)
    for name, draw in (("reactions", shapes.reactions), ("torques", shapes.torques)):
        if name in shown:
            heads, shafts, numbers = draw(frame)
            fills.append(heads)
            thick.append(shafts)
            labels += numbers
    if "centre" in shown:
        thin.append(shapes.path(frame, trail_s))
    centre_m = loads.centre_m[frame] if "centre" in shown else None
    return Picture(joined(*fills), joined(*thin), joined(*thick), labels, centre_m)


def spread(boxes: Sequence[tuple[float, float, float]], height: float) -> list[tuple[float, float]]:
    """Where to write each label of (x, y, width): lower, if a higher one is in its way."""
    placed: dict[int, tuple[float, float, float]] = {}
    for number, (x, y, width) in sorted(enumerate(boxes), key=lambda one: -one[1][1]):
        in_the_way = [other_y for left, other_y, wide in placed.values() if left < x + width and x < left + wide]
        placed[number] = x, min([y, *(other_y - height for other_y in in_the_way)]), width
    return [placed[number][:2] for number in range(len(boxes))]


def joined(*meshes: Mesh) -> Mesh:
    points, colours = zip((np.empty((0, 3), np.float32), np.empty((0, 4), np.float32)), *meshes)
    return np.concatenate(points), np.concatenate(colours)


def dashes(starts: Array, ends: Array, dash: float) -> Array:
    """Pairs of points along each line."""
    counts = np.minimum(norm(ends - starts) / (2 * dash), _MOST_DASHES).astype(int) + 1
    line = np.repeat(np.arange(len(starts)), counts)
    number = np.arange(len(line)) - (counts.cumsum() - counts)[line]
    shares = (number[:, None] + (0, 0.55)) / counts[line, None]
    return starts[line, None] + shares[..., None] * (ends - starts)[line, None]


def arrows(starts: Array, tips: Array, head: float, colours: Array) -> tuple[Mesh, Mesh]:
    """Heads and shafts."""
    axes = _axes(tips - starts) * np.minimum(head, norm(tips - starts))[:, None, None]
    return tinted(tips[:, None] + _CONE @ axes, colours), tinted(np.hstack([starts, tips - axes[:, 2]]), colours)


def arcs(centres: Array, axes: Array, sweeps_rad: Array, radius: float, colours: Array) -> tuple[Mesh, Mesh]:
    """Heads and shafts of arrows that turn anticlockwise about their axes."""
    angles, planes = sweeps_rad[:, None, None] * _ARC[:, None], radius * _axes(axes)
    points = np.cos(angles) * planes[:, :1] + np.sin(angles) * planes[:, 1:2] + centres[:, None]
    return tinted(points[:, :1] + _ARC_HEAD @ planes, colours), tinted(points, colours)


def _axes(ways: Array) -> Array:
    """(n, 3, 3): right-handed rows, with the last along each way. For so few, Blender is quicker than NumPy."""
    return np.array([Vector(way).to_track_quat("Z", "Y").to_matrix().col[:] for way in ways.tolist()]).reshape(-1, 3, 3)


def roundel(colour: Array) -> Mesh:
    """A quartered disc of radius 1 in the XY plane, on a rim."""
    slices = np.stack([np.zeros_like(CIRCLE), CIRCLE, np.roll(CIRCLE, -1, 0)], 1)
    is_dark = np.arange(len(CIRCLE)) * 4 // len(CIRCLE) % 2 == 1
    return joined(tinted(slices, colour), tinted(0.85 * slices, np.where(is_dark[:, None], 0.05, colour)))
