"""Tells steps and slopes from a level floor that the capture has tilted or let wander."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..body.tracks import BALL, Tracks
from ..maths.rotations import UP, Array, angle_between, norm, unit
from ..maths.signals import runs
from . import thresholds as th
from .ground import Foothold


@dataclass(frozen=True, eq=False)
class Terrain:
    """For each foothold."""

    terraces: Array  # those with no true rise between them share a number
    normals: Array  # as far as the footholds' places show

    @property
    def uneven(self) -> bool:
        return bool(self.terraces.any())


def level_terrain(holds: list[Foothold]) -> Terrain:
    return Terrain(np.zeros(len(holds), int), np.tile(UP, (len(holds), 1)))


def survey(holds: list[Foothold], tracks: Tracks, trusting: bool = False) -> Terrain:
    """A wandering capture carries a planted foot with it, and real ground does not. So two footholds are compared
    at the moments nearest to each other, and a rise must be more than the wander could have made between them.

    `trusting` takes the user's word that the ground is uneven, and asks for far less proof.
    """
    terrain, size = level_terrain(holds), tracks.size * (th.TRUSTED_STEP_SHARE if trusting else 1)
    if len(holds) < 2:
        return terrain
    rises, gaps_s = _rises(holds, tracks.frame_time_s)
    rises = rises - np.diff(sole_offsets_m(holds, tracks)[[hold.side for hold in holds]])
    watched_s = sum(hold.resting[-1] - hold.resting[0] for hold in holds) * tracks.frame_time_s
    wander_m_s = sum(abs(hold.heights_m[-1] - hold.heights_m[0]) for hold in holds) / (watched_s + 0.1)
    doubt = np.minimum(th.WANDER_RATIO * wander_m_s * gaps_s, th.MOST_WANDER_M * size) * (not trusting)
    places = np.array([hold.place_m for hold in holds])
    strides = norm(np.diff(places[:, :2], axis=0))

    on_toes = np.array([hold.up[2] < np.cos(th.TIPTOE_RAD) for hold in holds])
    real = np.abs(rises) > th.STEP_M * size * np.where(on_toes[1:] | on_toes[:-1], th.TIPTOE_STEP_RATIO, 1.0) + doubt
    # A few footholds are too few to show a wandering floor or a slope, so a smaller rise counts as a step.
    real |= (len(holds) <= th.FEW_FOOTHOLDS) & (np.abs(rises) > th.LONE_STEP_M * size + doubt)
    real &= ((strides > th.TREAD_M * size) & _moves_on(holds, size)) | (np.abs(rises) > th.RUNG_M * size + doubt)
    grade = np.tan(th.SLOPE_RAD) * (th.TRUSTED_SLOPE_SHARE if trusting else 1)
    for sign in (1, -1):
        for start, stop in runs(sign * rises > th.CLIMB_GRADE_SHARE * grade * strides + th.CLIMB_RISE_M * size):
            climb, run = abs(rises[start:stop].sum()), strides[start:stop].sum()
            least = max(th.CLIMB_M * size + doubt[start:stop].sum() / 2, grade * run)
            gradual = np.abs(rises[start:stop]).max() < th.CLIMB_ONE_RISE_SHARE * climb
            if stop - start >= th.CLIMB_RISES and climb > least and gradual:
                real[start:stop] = True
                if climb < np.tan(th.STAIR_RAD) * run:
                    terrain.normals[start : stop + 1] = _slope_normals(places[start : stop + 1], size)
    if not real.any():
        terrain.normals[:] = _tilted_floor(np.diff(places[:, :2], axis=0), rises, size)
    return Terrain(np.concatenate([[0], np.cumsum(real)]), terrain.normals)


def _tilted_floor(strides_m: Array, rises_m: Array, size: float) -> Array:
    """The normal of a floor that is plainly tilted, and the feet with it; else straight up."""
    grade = np.linalg.solve(strides_m.T @ strides_m + (th.TILT_SPREAD_M * size) ** 2 * np.eye(2), strides_m.T @ rises_m)
    fits = norm(rises_m - strides_m @ grade) < th.TILT_MISFIT_SHARE * norm(rises_m)
    is_plain = fits and norm(grade) > np.tan(th.TILT_RAD)
    return unit(np.append(-grade, 1.0)) if is_plain and len(rises_m) >= th.FEW_FOOTHOLDS else UP


def sole_offsets_m(holds: list[Foothold], tracks: Tracks) -> Array:
    """(sites,): how much higher than their mean each sole rests on the same floor. Few skeletons are symmetric."""
    if tracks.paws:  # each has its own lift already
        return np.zeros(len(tracks.sites))
    pairs = ([hold for hold in holds if hold.side in (0, side)] for side in range(1, len(tracks.sites)))
    gaps_m = np.array([0.0, *(_sole_gap_m(pair, tracks) for pair in pairs)])
    return gaps_m - gaps_m.mean()


def _sole_gap_m(holds: list[Foothold], tracks: Tracks) -> float:
    """From the footholds of two feet: how much higher the second's sole rests than the first's."""
    rises = _rises(holds, tracks.frame_time_s)[0]
    sides = np.sign(np.diff([hold.side for hold in holds]))
    gaps = [sign * np.median(rises[sides == sign]) for sign in (1, -1) if (sides == sign).any()]
    if len(gaps) == 2 and abs(gaps[0] + gaps[1]) > th.RUNG_M * tracks.size:  # one foot always leads up a step
        gaps = [min(gaps, key=abs)]
    gaps = gaps if len(gaps) == 2 else [gap for gap in gaps if abs(gap) < th.LONE_STEP_M * tracks.size]
    return float(np.clip(np.mean(gaps or [0.0]), -th.SOLE_OFFSET_M * tracks.size, th.SOLE_OFFSET_M * tracks.size))


def _rises(holds: list[Foothold], step_s: float) -> tuple[Array, Array]:
    """How much higher each foothold is than the one before, and the time between the two."""
    if len(holds) < 2:
        return np.zeros(0), np.zeros(0)
    firsts, lasts = np.array([(hold.resting[0], hold.resting[-1]) for hold in holds]).T
    begun, ended = np.maximum(firsts[:-1], firsts[1:]), np.minimum(lasts[:-1], lasts[1:])
    # Laid end to end in time, they are one curve.
    shifts = np.cumsum(lasts - firsts + 1) - lasts
    frames = np.concatenate([hold.resting + shift for hold, shift in zip(holds, shifts)])
    heights_m = np.concatenate([hold.heights_m for hold in holds])
    before, after = (
        np.interp(np.clip((begun + ended) / 2, firsts[own], lasts[own]) + shifts[own], frames, heights_m)
        for own in (slice(-1), slice(1, None))
    )
    return after - before, np.maximum(begun - ended, 0) * step_s


def _moves_on(holds: list[Foothold], size: float) -> Array:
    """False where a foot comes down where it last stood, so on the same ground whatever the capture says."""
    last: dict[int, Array] = {}
    moved = []
    for hold in holds:
        moved.append(hold.side not in last or norm(hold.place_m[:2] - last[hold.side]) > th.TREAD_M * size)
        last[hold.side] = hold.place_m[:2]
    return np.array(moved[1:])


def _slope_normals(places_m: Array, size: float) -> Array:
    normals = []
    for number in range(len(places_m)):
        near = places_m[max(0, number - th.SLOPE_NEIGHBOURS) : number + th.SLOPE_NEIGHBOURS + 1]
        spread = near - near.mean(0)
        # Footholds along a line say little about the slope across it.
        steady = spread[:, :2].T @ spread[:, :2] + (th.SLOPE_SPREAD_M * size) ** 2 * np.eye(2)
        normals.append(unit(np.append(-np.linalg.solve(steady, spread[:, :2].T @ spread[:, 2]), 1.0)))
    return np.array(normals)


def by_frame(holds: list[Foothold], values: Array, frames: int, default: Array, sites: int) -> Array:
    """(frames, sites, ...): each foothold's value on its own frames."""
    spread = np.tile(default, (frames, sites, 1))
    for hold, value in zip(holds, values):
        spread[hold.frames, hold.side] = value
    return spread


def treads(holds: list[Foothold], terrain: Terrain, tracks: Tracks, lowest_m: float) -> Array:
    """The value of `Ground.treads`, from footholds of well-fitted soles."""
    ups, heights = np.array([hold.up for hold in holds]), np.array([hold.place_m[2] for hold in holds])
    tilts = angle_between(ups, UP)
    # A slope lasts for as long as the feet stay tilted, also where they cross it or turn on it.
    tilted = (tilts > th.SLOPING_SOLE_RAD[0]) & (tilts < th.SLOPING_SOLE_RAD[1])
    sloping = np.zeros(len(holds), bool)
    for start, stop in runs(tilted):
        sloping[start:stop] = (terrain.normals[start:stop, 2] < 1).any()
    # A foot that only rolls through its foothold, as where the take cuts it, shows the slope less than its neighbours.
    settled = np.array([len(hold.resting) * tracks.frame_time_s > th.SLOPING_SOLE_S for hold in holds])
    for number in np.flatnonzero(~settled & sloping):
        hold = holds[number]
        beside = [near for near in (number - 1, number + 1) if 0 <= near < len(holds) and settled[near]]
        ups[number] = ups[beside[0]] if beside else terrain.normals[number]
        gaps_m = (tracks.soles_m[hold.resting, hold.side] - hold.place_m) @ ups[number]
        heights[number] += np.median(gaps_m[:, : BALL + 1].min(1)) / ups[number, 2]
    terraces = terrain.terraces + np.cumsum(sloping | np.roll(sloping, 1))
    rests = np.where(sloping, heights, [np.median(hold.heights_m) for hold in holds])
    for number in np.unique(terraces[~sloping]):
        own = terraces == number
        level = np.median(rests[own])
        level = lowest_m if own.sum() > 1 and abs(level - lowest_m) < th.STEP_M * tracks.size / 2 else level
        # Ground that has steps may also have bumps.
        rests[own & (np.abs(rests - level) < th.BUMP_M * tracks.size)] = level
    planes = np.column_stack([rests, np.where(sloping[:, None], ups, UP)])
    return by_frame(holds, planes, tracks.frames, np.append(lowest_m, UP), len(tracks.sites))
