"""The poses, the subject's size and the marker placement that bring a figure's markers nearest the measured ones.

A pose is a row: the pelvis's travel in metres, then `figure.angles` in radians.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np

from ..body.parts import SIDES
from ..figure.anatomy import lay_out, link_name
from ..figure.design import HEIGHTS_M, MOST_ASYMMETRY, SHARES, Asymmetry, Design, Proportions
from ..figure.figure import Figure
from ..figure.ik import LinkPose
from ..maths.banded import solve_linked
from ..maths.gauss_newton import shortened, solve_frames
from ..maths.progress import Steps
from ..maths.rotations import IDENTITY, Array, norm, to_matrix
from ..maths.signals import spline
from .landmarks import Landmark, shows_tilt, stiffness, usual_places_m

TRAVEL = ("x", "y", "z")
SOLE_POINTS = 8  # they follow the markers in every list of points
# The usual ranges are an unloaded ankle's. Eversion also stands in for a shin's twist, which the figure lacks.
_ANKLE_RANGES_RAD = {"ankle_dorsiflexion": (-1.2, 0.87), "subtalar_inversion": (-0.5, 0.55)}
_KNEE_RANGE_RAD = (-0.6, 2.8)  # from the worst genu recurvatum to a deep squat
_STRAY_M = 0.04  # a marker further off than this counts less and less
_FLOOR_WEIGHT, _TIP_DAMPING = 4.0, 0.7  # a marker's is 1
_LONGEST_STEP_RAD = 0.5
_SETTLED_RAD = 0.03
# Levers: an angle's gap counts as much as a marker's on an arm of this length.
_RANGE_M, _ROUGH_DAMPING_M = 1.0, 0.04
_REST_M = {
    "toe": 0.03,
    "subtalar": 0.06,
    "girdle": 0.08,
    "wrist": 0.02,
    "forearm": 0.012,
    "neck": 0.02,
    "shoulder_rotation": 0.025,
}
_UNMARKED_TILT_M = 0.3  # the hips' centres tell nothing of it, so it must not follow the thighs
_USUAL_REST_M, _TRAVEL_SMOOTHING, _ANGLE_SMOOTHING_M = 0.008, 3.0, 0.25
_CUTOFF_HZ = 14.0
_COASTING_S = 0.15  # with nothing to follow, a movement dies away in about this time
_WINDOW, _MARGIN = 1500, 150
# Skin moves alike in every stride, so however long a trial is, it counts as a few frames with this error.
_SKIN_M, _WORTH_FRAMES = 0.01, 6
_SIZE_SPREADS = (1.0, 0.04, 0.04, 0.06, 0.08, 0.06, 0.08, 0.06, 0.02)  # height, then each proportion; as logarithms
# Most people's sides are alike to this share, and a few differ widely, so the hold on a difference weakens as it grows.
_ASYMMETRY_SPREAD = 0.015
_SIDED = slice(len(_SIZE_SPREADS), len(_SIZE_SPREADS) + len(astuple(Asymmetry())))
_FLOOR_SPREAD_M = 0.004
# People's pelvises and backs differ in shape as much as in posture, so the mean posture leans towards upright.
_UPRIGHT_M = {"pelvis_tilt": 0.04, "spine_flexion": 0.04, "neck_flexion": 0.1, "neck_rotation": 0.05}
_STEPS, _NUDGE = 6, 1e-3


@dataclass(frozen=True, eq=False)
class Posed:
    points_m: Array  # (frames, points, 3)
    rates: Array  # (frames, points, 3, free): of each point, with each free part of the pose
    matrices: dict[int, Array]  # link -> its world rotation, (frames, 3, 3)


def columns_of(figure: Figure, names: Sequence[str]) -> list[int]:
    every = (*TRAVEL, *figure.angles)
    return [every.index(name) for name in names]


def posed(figure: Figure, poses: Array, links: Array, places_m: Array, free: Sequence[str] = ()) -> Posed:
    """Each point lies in one of `links`, at its place from that link's head."""
    skeleton, frames = figure.skeleton, len(poses)
    named, moves = dict(zip(figure.angles, poses[:, 3:].T)), {figure.index[move.link]: move for move in figure.moves}
    slides = {name: np.tile(np.eye(6)[3 + axis], (frames, 1)) for axis, name in enumerate(TRAVEL) if name in free}
    world = {-1: LinkPose(np.tile(IDENTITY, (frames, 1)), poses[:, :3], slides)}
    for link in sorted({above for one in set(links.tolist()) for above in skeleton.lineage(one)}):
        world[link] = world[skeleton.parents[link]].child(skeleton.offsets_m[link], moves.get(link), named, free)
    matrices = {link: to_matrix(one.rotation) for link, one in world.items()}
    points_m, rates = np.zeros((frames, len(links), 3)), np.zeros((len(free), len(links), frames, 3))
    for link in set(links.tolist()):
        on = np.flatnonzero(links == link)
        here_m = world[link].head_m + (matrices[link] @ places_m[on].T).transpose(2, 0, 1)
        points_m[:, on] = here_m.swapaxes(0, 1)
        if rows := [[free.index(name)] for name in world[link].twists]:
            rates[rows, on] = world[link].jacobian(here_m)
    return Posed(points_m, rates.transpose(2, 1, 3, 0), matrices)


@dataclass(frozen=True, eq=False)
class MarkerModel:
    """A figure with markers fixed in its links."""

    figure: Figure
    links: Array  # (markers,)
    places_m: Array  # (markers, 3), from each link's head
    floor_m: float
    shows_tilt: bool  # of the pelvis

    def points(self) -> tuple[Array, Array]:
        """The links and places of the markers, and then of each sole's heel, both sides of its ball, and its tip."""
        figure, soles_m = self.figure, []
        for foot in figure.feet:
            across = np.array([foot.half_width_m, 0, 0])
            soles_m += [foot.heel_m, foot.ball_m + across, foot.ball_m - across, foot.tip_m]
        links = [figure.index[link_name(side, link)] for side in SIDES for link in ("foot", "toes", "toes", "toes")]
        places_m = np.array(soles_m) - [figure.links[link].head_m for link in links]
        return np.concatenate([self.links, links]), np.concatenate([self.places_m, places_m])

    def pose(self, poses: Array, free: Sequence[str] = ()) -> Posed:
        return posed(self.figure, poses, *self.points(), free)


@dataclass(frozen=True, eq=False)
class Measured:
    positions_m: Array  # (frames, markers, 3), with no gaps
    weights: Array  # (frames, markers): 0 in gaps
    flat: Array  # (frames, 2): whether each foot lies on the floor
    rest: Array  # the poses that angles tend to where no marker tells

    def take(self, frames: Array | slice) -> Measured:
        return Measured(self.positions_m[frames], self.weights[frames], self.flat[frames], self.rest[frames])


@dataclass(frozen=True, eq=False)
class Linearised:
    posed: Posed
    scales: Array  # (frames, points, 3): the root of each row's weight
    rates: Array  # (frames, rows, free), scaled
    gaps: Array  # (frames, rows, 1), scaled
    normal: Array  # (frames, free, free)
    downhill: Array  # (frames, free, 1)


def linearised(model: MarkerModel, measured: Measured, poses: Array, free: Sequence[str], robust: bool) -> Linearised:
    """Markers pull, the floor supports the soles, and angles keep to their ranges and lean towards rest."""
    now, figure, frames = model.pose(poses, free), model.figure, len(poses)
    gaps_m, weights = np.zeros((2, *now.points_m.shape))
    gaps_m[:, :-SOLE_POINTS] = off_m = measured.positions_m - now.points_m[:, :-SOLE_POINTS]
    gaps_m[:, -SOLE_POINTS:, 2] = sunk_m = model.floor_m - now.points_m[:, -SOLE_POINTS:, 2]
    weights[:, :-SOLE_POINTS] = (measured.weights / (1 + robust * (norm(off_m) / _STRAY_M) ** 2))[..., None]
    touching = (sunk_m > 0) | measured.flat.repeat(SOLE_POINTS // 2, 1)
    weights[:, -SOLE_POINTS:, 2] = robust * _FLOOR_WEIGHT * touching
    # Toes that have just cleared the floor would otherwise spring back through it at the next step.
    weights[:, (-5, -1), 2] += robust * _TIP_DAMPING * (sunk_m[:, 3::4] > -_STRAY_M)
    gaps_m[:, -SOLE_POINTS:, 2] *= touching
    scales = np.sqrt(weights)
    rates = np.multiply(now.rates, scales[..., None], order="C").reshape(frames, -1, len(free))
    gaps = (gaps_m * scales).reshape(frames, -1, 1)

    columns = columns_of(figure, free)
    own, pull = poses[:, columns], np.array([_rest_m(name, model.shows_tilt) for name in free]) ** 2
    excess = own.clip(*_ranges(figure, free)) - own
    normal = rates.swapaxes(1, 2) @ rates
    normal[:, range(len(free)), range(len(free))] += pull + _RANGE_M**2 * (excess != 0) + 1e-9
    leaning = pull * (measured.rest[:, columns] - own) + _RANGE_M**2 * excess
    return Linearised(now, scales, rates, gaps, normal, rates.swapaxes(1, 2) @ gaps + leaning[..., None])


def stepped(figure: Figure, poses: Array, free: Sequence[str], step: Array) -> Array:
    moved = poses.copy()
    moved[:, columns_of(figure, free)] += shortened(step, _LONGEST_STEP_RAD)
    return moved


def fit_roughly(model: MarkerModel, measured: Measured, poses: Array, free: Sequence[str], steps: int) -> Array:
    """Each frame alone, from a start that may be far off."""
    moved, columns = poses.copy(), columns_of(model.figure, free)

    def equations(values: Array, frames: Array, _: int) -> tuple[Array, Array]:
        moved[frames[:, None], columns] = values
        now = linearised(model, measured.take(frames), moved[frames], free, robust=False)
        return now.normal + _ROUGH_DAMPING_M**2 * np.eye(len(free)), now.downhill[..., 0]

    moved[:, columns] = solve_frames(equations, poses[:, columns], steps, _LONGEST_STEP_RAD)
    return moved


def fit_poses(
    model: MarkerModel, measured: Measured, poses: Array, free: Sequence[str], step_s: float, least_hz: float
) -> Steps[Array]:
    """The poses with their `free` parts fitted. Frames beyond `least_hz` a second are left to a curve."""
    stride = max(min(int(1 / (step_s * least_hz)), len(poses) // 8), 1)
    some, columns, followed = slice(None, None, stride), columns_of(model.figure, free), poses.copy()
    solved = yield from _fit_smoothly(model, measured.take(some), poses[some], free, step_s * stride)
    followed[:, columns] = spline(solved[:, columns], np.arange(len(poses)) / stride)
    return followed


def _fit_smoothly(
    model: MarkerModel, measured: Measured, poses: Array, free: Sequence[str], step_s: float
) -> Steps[Array]:
    """All frames together, so that the motion is smooth and goes on through gaps. Windows keep memory flat."""
    used = np.flatnonzero(measured.weights.any(0))
    model = replace(model, links=model.links[used], places_m=model.places_m[used])
    measured = replace(measured, positions_m=measured.positions_m[:, used], weights=measured.weights[:, used])
    poses, columns, most = poses.copy(), columns_of(model.figure, free), 5
    bending = np.array([_TRAVEL_SMOOTHING if name in TRAVEL else _ANGLE_SMOOTHING_M**2 for name in free])
    bending = bending / (2 * np.pi * _CUTOFF_HZ * step_s) ** 4
    drag = bending * (step_s / _COASTING_S) ** 2 * [name not in TRAVEL for name in free]
    for start in range(0, len(poses), _WINDOW):
        span = slice(max(start - _MARGIN, 0), start + _WINDOW + _MARGIN)
        seen = measured.take(span)
        own = fit_roughly(model, seen, poses[span], free, 2)
        for number in range(most):
            now = linearised(model, seen, own, free, robust=number > 0)
            step = _smooth_step(now, own[:, columns], drag, bending)
            own = stepped(model.figure, own, free, step)
            yield (start + min(_WINDOW, len(poses) - start) * (number + 1) / most) / len(poses)
            if number and np.percentile(np.abs(step).max(1), 97) < _SETTLED_RAD:
                break
        poses[start : span.stop] = own[start - span.start :]
    return poses


def _smooth_step(now: Linearised, values: Array, drag: Array, bending: Array) -> Array:
    frames, size = values.shape
    bands, right = np.zeros((3, size, frames)), now.downhill[..., 0].T.copy()
    for stencil, weight in (((-1, 1), drag[:, None]), ((1, -2, 1), bending[:, None])):
        change = np.diff(values, len(stencil) - 1, axis=0).T
        for first, share in enumerate(stencil):
            rows = slice(first, first + change.shape[1])
            right[:, rows] -= share * weight * change
            for lag, other in enumerate(stencil[first:]):
                bands[lag, :, rows] += share * other * weight
    blocks = now.normal + bands[0].T[..., None] * np.eye(size)
    return solve_linked(blocks.transpose(1, 2, 0), bands[1:], right)


def _rest_m(name: str, shows_tilt: bool) -> float:
    if name == "pelvis_tilt" and not shows_tilt:
        return _UNMARKED_TILT_M
    if name in TRAVEL:
        return 0.0
    return next((lever_m for joint, lever_m in _REST_M.items() if joint in name), _USUAL_REST_M)


def _ranges(figure: Figure, free: Sequence[str]) -> Array:
    """(2, free)."""
    known = {
        name: tuple(ends) for joint in figure.joints.values() for name, ends in zip(joint.angles, joint.ranges_rad)
    }
    wider = _ANKLE_RANGES_RAD | {
        "knee_flexion": _KNEE_RANGE_RAD,
        "hip_flexion": (-1.0, 2.4),
        "hip_rotation": (-0.9, 0.8),
    }
    known |= {f"{side}_{name}": ends for side in SIDES for name, ends in wider.items()}
    return np.array([(-np.inf, np.inf) if name in TRAVEL or "pelvis" in name else known[name] for name in free]).T


def marker_model(
    landmarks: list[Landmark], figure: Figure, floor_m: float, offsets_m: Array | float = 0.0
) -> MarkerModel:
    links = np.array([figure.index[one.link] for one in landmarks])
    return MarkerModel(figure, links, usual_places_m(landmarks, figure) + offsets_m, floor_m, shows_tilt(landmarks))


def fit_size(
    landmarks: list[Landmark], first: MarkerModel, measured: Measured, poses: Array, free: Sequence[str]
) -> Steps[tuple[MarkerModel, Array]]:
    """The figure with its markers, and these frames' poses. A floor that starts at 0 is the lab's, and stays near."""
    loose, design = np.array([one.is_loose for one in landmarks]), first.figure.design
    poses = fit_roughly(first, replace(measured, weights=measured.weights * np.where(loose, 0.02, 1)), poses, free, 4)
    yield 0.2
    sizes = np.append(np.log([design.height_m, *astuple(design.proportions)]), astuple(design.asymmetry))
    count, growth = len(sizes), _growth(landmarks, first, sizes)
    usual = np.concatenate([sizes, [first.floor_m], np.zeros(3 * len(landmarks))])
    spreads = np.pad(_SIZE_SPREADS, (0, count - len(_SIZE_SPREADS)), constant_values=_ASYMMETRY_SPREAD)
    held = np.diag(np.pad(np.append(spreads, 1 if first.floor_m else _FLOOR_SPREAD_M) ** -2.0, (0, loose.size * 3)))
    held[count + 1 :, count + 1 :] = stiffness(landmarks, design.height_m / Design.height_m)
    held *= _SKIN_M**2 * len(poses) / _WORTH_FRAMES
    values = usual.copy()
    values[count + 1 :] = (_mean_offsets_m(first, measured, poses) * loose[:, None]).ravel()

    alike = held[_SIDED, _SIDED].copy()
    upright = np.array([_UPRIGHT_M.get(name, 0.0) for name in free]) ** 2

    def model_on(figure: Figure) -> MarkerModel:
        return marker_model(landmarks, figure, float(values[count]), values[count + 1 :].reshape(-1, 3))

    for number in range(_STEPS):
        model = model_on(_resized(first.figure, values[:count]))
        # It starts slack, so that a true difference is found before it is held.
        held[_SIDED, _SIDED] = alike / (1 + (values[_SIDED] / _ASYMMETRY_SPREAD) ** 2 if number > 1 else 25)
        now = linearised(model, measured, poses, free, robust=number > 0)
        shared = _shared_rates(model, now.posed.matrices, *growth) * now.scales[..., None]
        shared = shared.reshape(len(poses), -1, len(values))
        # Each frame's own unknowns are eliminated, which leaves a small system in those that all frames share.
        across = now.rates.swapaxes(1, 2) @ shared
        leaning = now.downhill - (upright * poses.mean(0)[columns_of(first.figure, free)])[:, None]
        solved = np.linalg.inv(now.normal + np.diag(upright + 0.01**2)) @ np.concatenate([across, leaning], 2)
        rows, taken = shared.reshape(-1, len(values)), across.reshape(-1, len(values)).T @ np.concatenate(solved)
        downhill = rows.T @ now.gaps.ravel() - taken[:, -1] + held @ (usual - values)
        step = np.linalg.solve(rows.T @ rows - taken[:, :-1] + held, downhill)
        step /= max(np.abs(step).max() / 0.1, 1)
        values += step
        poses = stepped(model.figure, poses, free, solved[..., -1] - solved[..., :-1] @ step)
        poses[:, 2] += _hips_m(model.figure) - _hips_m(_resized(first.figure, values[:count]))
        yield 0.2 + 0.8 * (number + 1) / _STEPS
    return model_on(Figure.of(_design(values[:count], design))), poses


def _design(sizes: Array, like: Design) -> Design:
    height_m, *shares = np.exp(sizes[: _SIDED.start]).tolist()
    sides = np.clip(sizes[_SIDED], -MOST_ASYMMETRY, MOST_ASYMMETRY).tolist()
    like = replace(like, asymmetry=Asymmetry(**dict(zip(Asymmetry.__dataclass_fields__, sides))))
    proportions = Proportions(**dict(zip(Proportions.__dataclass_fields__, np.clip(shares, *SHARES).tolist())))
    return replace(like, height_m=float(np.clip(height_m, *HEIGHTS_M)), proportions=proportions)


def _resized(figure: Figure, sizes: Array) -> Figure:
    """With its joints as they are, which is far quicker than building it anew."""
    design = _design(sizes, figure.design)
    links, feet = lay_out(design.height_m, design.proportions, design.asymmetry)
    return replace(figure, design=design, links=tuple(links), feet=feet)


def _hips_m(figure: Figure) -> float:
    return float(figure.links[figure.index["pelvis"]].head_m[2])


def _growth(landmarks: list[Landmark], first: MarkerModel, sizes: Array) -> tuple[Array, Array]:
    """How each link's offset (links, 3, sizes) and each point's place (points, 3, sizes) grow with the sizes."""
    grown = [
        marker_model(landmarks, _resized(first.figure, sizes + nudge), 0.0) for nudge in _NUDGE * np.eye(len(sizes))
    ]
    offsets = np.stack([one.figure.skeleton.offsets_m - first.figure.skeleton.offsets_m for one in grown], 2)
    offsets[first.figure.index["pelvis"]] = 0  # it rests on the longer leg, which is no smooth function of the sizes
    return offsets / _NUDGE, np.stack([one.points()[1] - first.points()[1] for one in grown], 2) / _NUDGE


def _shared_rates(model: MarkerModel, matrices: dict[int, Array], offsets: Array, places: Array) -> Array:
    """(frames, points, 3, unknowns): how points move with the sizes, the floor and the markers' offsets."""
    links, count, parents = model.points()[0], places.shape[2], model.figure.skeleton.parents
    heads: dict[int, Array | float] = {-1: 0.0}
    for link in sorted(matrices.keys() - {-1}):
        heads[link] = heads[parents[link]] + matrices[parents[link]] @ offsets[link]
    rates = np.zeros((len(matrices[-1]), len(links), 3, count + 1 + 3 * len(model.links)))
    rates[:, -SOLE_POINTS:, 2, count] = -1
    for point, link in enumerate(links.tolist()):
        rates[:, point, :, :count] = heads[link] + matrices[link] @ places[point]
        if point < len(model.links):
            rates[:, point, :, count + 1 + 3 * point : count + 4 + 3 * point] = matrices[link]
    return rates


def _mean_offsets_m(model: MarkerModel, measured: Measured, poses: Array) -> Array:
    now = model.pose(poses)
    gaps_m = (measured.positions_m - now.points_m[:, :-SOLE_POINTS]) * measured.weights[..., None]
    matrices = np.stack([now.matrices[link] for link in model.links.tolist()], 1)
    return np.asarray(np.einsum("fmij,fmi->mj", matrices, gaps_m) / (measured.weights.sum(0)[:, None] + 1e-9))
