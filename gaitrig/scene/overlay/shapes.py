"""The overlay as plain arrays of points and colours, with no GPU."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from string import ascii_lowercase

import numpy as np

from ...core.body.parts import BODY_SITES, HANDS
from ...core.body.tracks import BALL, HEEL, TIP
from ...core.checks.quality import EDGE_S
from ...core.gait.contacts import PIVOTS, Contact
from ...core.maths.rotations import UP, Array, cross, norm, reject, unit
from ...core.maths.signals import ease, frames_in, running_min, runs
from ..animation.timing import Strip
from .traces import Trace

# By kind of frame: the four pivots, an intended slide, a site in the air, and one on something unseen, on an object or
# on its own body.
KIND_COLOURS = np.array(
    [
        *[(1.0, 0.8, 0.1), (0.3, 0.85, 0.35), (0.25, 0.55, 1.0), (0.7, 0.4, 1.0), (0.2, 0.8, 0.8), (0.85, 0.87, 0.9)],
        *[(1.0, 0.5, 0.1), (0.95, 0.25, 0.85), (1.0, 0.6, 0.68)],
    ]
)
RED = np.array([1.0, 0.1, 0.08])
_SLIDE, _AIR, _UNSEEN, _OBJECT, _OWN = range(len(PIVOTS), len(KIND_COLOURS))
_PRINT_COLOURS = np.array([(0.6, 0.85, 1.0), (1.0, 0.85, 0.65)])
# Of the sole, by kind.
_POINTS: tuple[list[int], ...] = ([HEEL], [HEEL, BALL], [BALL], [TIP], [BALL], [], [BALL], [BALL])
_STILL_M_S, _SLIDING_M_S = 0.03, 0.08
_KINDS = {pivot: kind for kind, pivot in enumerate(PIVOTS)}
_KINDS |= {"wrist": _KINDS["heel"], "fingers": _KINDS["toe"]}  # a hand borrows a foot's colours
_PRINTS_SHOWN_S = 10.0
_UNSEEN_FADE_S = 0.25
# A left sole, as (along from heel to toe end, outwards), in lengths of the foot.
_SOLE = np.array(
    [
        *[(-0.06, 0.0), (-0.04, 0.07), (0.02, 0.115), (0.12, 0.13), (0.3, 0.135), (0.5, 0.175), (0.68, 0.2)],
        *[(0.82, 0.175), (0.94, 0.11), (1.02, 0.02), (1.04, -0.06), (1.0, -0.135), (0.9, -0.18), (0.72, -0.19)],
        *[(0.58, -0.155), (0.44, -0.1), (0.3, -0.1), (0.12, -0.125), (0.02, -0.115), (-0.04, -0.07)],
    ]
)
CIRCLE = np.array([(np.cos(angle), np.sin(angle), 0.0) for angle in np.linspace(0, 2 * np.pi, 24, endpoint=False)])
# A paw with three toes, in the same way.
_AROUND_RAD = np.linspace(np.pi, -np.pi, len(_SOLE), endpoint=False)
_RADII = np.where(np.isin(np.arange(len(_SOLE)), (6, 9, 11, 14)), 0.36, 0.5)[:, None]
_PAW = _RADII * np.column_stack([np.cos(_AROUND_RAD), 0.9 * np.sin(_AROUND_RAD)]) + (0.5, 0.0)
_LEAST_PAW_M = 0.11  # bare bones show no paw, only where it is

Mesh = tuple[Array, Array]  # points (n, 3) and colours (n, 4): pairs for lines, threes for triangles


@dataclass(frozen=True, eq=False)
class Shapes:
    """What does not depend on the current frame. Frames count from the take's first."""

    trace: Trace
    sites: tuple[str, ...]  # the trace's feet, then the hands and the other sites
    kinds: Array  # (frames, sites): indices into KIND_COLOURS
    sliding: Array  # (frames, feet): from 0 to 1, on leaving each frame
    prints_m: Array  # (contacts, corners, 3)
    print_sides: Array  # (contacts,): indices into `sites`
    print_frames: Array  # (contacts, 2): first and last

    @classmethod
    def of(cls, trace: Trace, contacts: Sequence[Contact]) -> Shapes:
        count, step_s, feet = trace.span.count, trace.span.frame_time_s, len(trace.sites)
        sites = (*trace.sites, *HANDS, *BODY_SITES)
        kinds, prints, sides, spans = np.full((count, len(sites)), _AIR), [], [], []
        for contact in contacts:
            frames = contact.frames(step_s, count)
            if contact.mode == "suppressed" or frames.start >= frames.stop or contact.effector not in sites:
                continue
            own = kinds[frames, site := sites.index(contact.effector)]
            own[:] = _kind(contact)
            if contact.kind != "foot" or contact.support != "ground":
                continue
            for phase in contact.phases if contact.mode == "plant" and not contact.pivot else ():
                own[max(0, round(phase.start_s / step_s) - frames.start) :] = _KINDS[phase.pivot]
            prints.append(_footprint(trace, trace.soles_m[frames, site], _is_right(contact.effector)))
            sides.append(site)
            spans.append((frames.start, frames.stop - 1))

        held = running_min((kinds[:, :feet] < _SLIDE).astype(float), max(1, frames_in(EDGE_S, step_s)))
        held[:-1] *= held[1:]
        sliding = held * ease((trace.slip_m_s / trace.size - _STILL_M_S) / (_SLIDING_M_S - _STILL_M_S))
        prints_m = np.reshape(prints, (-1, len(_SOLE), 3))
        return cls(trace, sites, kinds, sliding, prints_m, np.array(sides, int), np.reshape(spans, (-1, 2)))

    @cached_property
    def rows(self) -> list[int]:
        """The sites of the timeline's rows, from the bottom. Only the feet have one if they never touch."""
        feet, touches = len(self.trace.sites), (self.kinds != _AIR).any(0)
        return [*range(feet)][::-1] + [site for site in range(feet, len(self.sites)) if touches[site]][::-1]

    @property
    def bar_labels(self) -> tuple[str, ...]:
        return tuple(short_name(self.sites[site]) for site in self.rows)

    def footprints(self, frame: int) -> tuple[Mesh, Mesh]:
        """Fills and outlines, fading with time from `frame`."""
        away_s = self._away_s(frame)
        near = away_s < _PRINTS_SHOWN_S
        strength = np.where(away_s[near] == 0, 1.0, 0.6 * (1 - away_s[near] / _PRINTS_SHOWN_S) ** 2)
        by_site = _PRINT_COLOURS[[int(_is_right(site)) for site in self.sites]]
        colours, outlines = by_site[self.print_sides[near]], self.prints_m[near]
        return filled(outlines, colours, 0.3 * strength), outlined(outlines, colours, strength)

    def prints_shown(self, frame: int) -> list[int]:
        """The nearest in time first."""
        away_s = self._away_s(frame)
        return np.argsort(away_s)[: np.count_nonzero(away_s < _PRINTS_SHOWN_S)].tolist()

    def _away_s(self, frame: int) -> Array:
        away = np.maximum(self.print_frames[:, 0] - frame, frame - self.print_frames[:, 1]).clip(0)
        return away * self.trace.span.frame_time_s

    def footprints_stage(self, frame: int) -> tuple[int, bytes]:
        """The same for frames whose footprints the eye cannot tell apart, so that playback need not rebuild them."""
        stood_on = (self.print_frames[:, 0] <= frame) & (frame <= self.print_frames[:, 1])
        return int(frame * self.trace.span.frame_time_s // _UNSEEN_FADE_S), np.flatnonzero(stood_on).tobytes()

    def pivots(self, frame: int, sites_m: Mapping[str, Array] | None = None) -> tuple[Mesh, Mesh]:
        """A disc and a ring at each site that touches. `sites_m` has a point for each, and two for a hand."""
        found = []
        if 0 <= frame < len(self.kinds):
            for kind, sole_m in zip(self.kinds[frame], self.trace.soles_m[frame]):
                found += [(kind, point) for point in sole_m[_POINTS[kind]]]
            for site, points_m in (sites_m or {}).items():
                if site in self.sites and (kind := self.kinds[frame, self.sites.index(site)]) != _AIR:
                    found.append((kind, points_m[-1 if kind == _KINDS["fingers"] else 0]))
        centres = np.reshape([point for _, point in found], (-1, 1, 3))
        colours, circle = KIND_COLOURS[[kind for kind, _ in found]], CIRCLE * self.trace.size
        solid = np.ones(len(found))
        return filled(centres + 0.028 * circle, colours, solid), outlined(centres + 0.048 * circle, colours, solid)

    def trails(self, frame: int, length_s: float) -> tuple[Mesh, Mesh]:
        """The path of each ball around `frame`, and again those stretches in which it slides."""
        reach = max(1, round(length_s / self.trace.span.frame_time_s))
        starts = np.arange(max(0, frame - reach), min(len(self.kinds) - 1, frame + reach))
        balls = self.trace.soles_m[:, :, BALL]
        points = np.stack([balls[starts], balls[starts + 1]], 2).reshape(-1, 2, 3)
        fade = np.repeat(ease(2.5 * (1 - np.abs(starts - frame) / reach)), len(self.trace.sites))
        sliding = self.sliding[starts].reshape(-1)
        plain, red = (np.tile(colour, (len(points), 1)) for colour in (KIND_COLOURS[_AIR], RED))
        slides = sliding > 0
        return tinted(points, plain, 0.55 * fade), tinted(points[slides], red[slides], (fade * sliding)[slides])

    def bars(self, strip: Strip | None = None) -> Mesh:
        """Triangles for the timeline: x in the timeline's frames, y in rows, as `bar_labels` names them."""
        boxes = []
        for low, site in enumerate(self.rows):
            for kind, colour in enumerate(KIND_COLOURS):
                found = runs(self.kinds[:, site] == kind) if kind != _AIR else ()
                boxes += [(start - 0.5, stop - 0.5, low + 0.08, low + 0.92, *colour) for start, stop in found]
            if site < len(self.trace.sites):
                boxes += [(*ends, low + 0.08, low + 0.42, *RED) for ends in runs(self.sliding[:, site] > 0.5)]
        table = np.reshape(boxes, (-1, 7))
        x, y = table[:, [0, 1, 1, 0, 1, 0]] + self.trace.span.first, table[:, [2, 2, 3, 2, 3, 3]]
        if strip:
            x, laps = np.clip(x, strip.first, strip.last), range(math.ceil(strip.repeat))
            x = np.minimum(np.concatenate([strip.to_timeline(x, lap) for lap in laps]), strip.end)
            y, table = np.tile(y, (len(laps), 1)), np.tile(table, (len(laps), 1))
        return tinted(np.stack([x, y, np.zeros_like(x)], -1), table[:, 4:], np.full(len(table), 0.95))


def _kind(contact: Contact) -> int:
    if contact.mode == "slide":
        return _SLIDE
    if contact.support == "ground":
        return _KINDS[contact.pivot_at(contact.start_s)]
    return {"unseen": _UNSEEN, "object": _OBJECT}.get(contact.support, _OWN)


def short_name(site: str) -> str:
    """As in "L" for the left foot, "LF" and "R2" for an animal's, "R hand" and "Seat"."""
    *where, kind = site.split("_")
    if not where:
        return kind.capitalize()
    return "".join(word.rstrip(ascii_lowercase) or word[0].upper() for word in where) + f" {kind}" * (kind != "foot")


def _is_right(site: str) -> bool:
    return "right" in site.split("_")


def _footprint(trace: Trace, soles_m: Array, is_right: bool) -> Array:
    """The outline where the foot lies flattest, nearest to the middle of its contact."""
    off_centre = np.abs(np.linspace(-0.005, 0.005, len(soles_m))) * trace.size
    heel, ball, tip = soles_m[(np.ptp(soles_m[..., 2], axis=1) + off_centre).argmin()]
    ahead, back, length = unit(reject(tip - heel, UP)), norm(ball - heel), norm(ball - heel) + norm(tip - ball)
    outwards = cross(UP, ahead) * (-1 if is_right else 1)
    if trace.paws:
        back, length = back + (grown := np.maximum(_LEAST_PAW_M * trace.size - length, 0)) / 2, length + grown
    shape = _PAW if trace.paws else _SOLE
    outline = ball - back * ahead + length * (shape[:, :1] * ahead + shape[:, 1:] * outwards)
    floor_m = np.median(soles_m[..., 2].min(1)) if trace.floor_m is None else trace.floor_m
    outline[:, 2] = floor_m + 0.002 * trace.size  # clear of a floor mesh
    return outline


def next_corners(outlines: Array) -> Array:
    """The next corner after each."""
    return np.concatenate([outlines[..., 1:, :], outlines[..., :1, :]], -2)


def filled(outlines: Array, colours: Array, alphas: Array | float = 1.0) -> Mesh:
    centres = outlines.mean(1, keepdims=True).repeat(outlines.shape[1], 1)
    return tinted(np.concatenate([centres, outlines, next_corners(outlines)], -1), colours, alphas)


def outlined(outlines: Array, colours: Array, alphas: Array | float = 1.0) -> Mesh:
    return tinted(np.concatenate([outlines, next_corners(outlines)], -1), colours, alphas)


def tinted(points: Array, colours: Array, alphas: Array | float = 1.0) -> Mesh:
    """One colour for all the points of each shape along the first axis, or one for all shapes."""
    tints = np.empty((len(points), math.prod(points.shape[1:]) // 3, 4), np.float32)
    tints[..., :3], tints[..., 3] = colours.reshape(-1, 1, 3), np.reshape(alphas, (-1, 1))
    return points.reshape(-1, 3).astype(np.float32, "C"), tints.reshape(-1, 4)
