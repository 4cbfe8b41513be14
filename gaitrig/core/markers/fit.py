"""The anatomical figure, fitted to a trial's markers. docs/markers.md gives the method."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..body.parts import SIDES
from ..dynamics.loads import Loads, loads_steps
from ..dynamics.masses import Physique
from ..errors import GaitRigError
from ..figure.design import Design
from ..figure.figure import Angles, Figure
from ..gait.analysis import Analysis
from ..maths.progress import Steps, finish, part
from ..maths.rotations import UP, Array, norm
from ..maths.signals import frames_in, running_min, runs
from .initial_pose import FOREFOOT, FirstEstimate, with_natural_upper_body
from .landmarks import Landmark, Roles, has_both, landmarks_of, shows_tilt
from .observe import Observed
from .pose_fit import TRAVEL, MarkerModel, Measured, columns_of, fit_poses, fit_size, marker_model, posed
from .roles import right_handed
from .trial import Trial

_LEG_JOINTS = ("pelvis", *(f"{side}_{joint}" for side in SIDES for joint in ("hip", "knee", "ankle", "toe")))
_SAMPLE = 36
_LEAST_FRAMES = 3
_ABOVE_WEIGHT = 0.4  # of the trunk's and the arms' markers while the figure is sized
_LEGS_HZ, _ABOVE_HZ = 70, 33
_SETTLING_S = 0.04
_POOR_M = 0.03
_UNEQUAL_M = 0.02
_NO_TILT = "The hips' centres do not show the pelvis's tilt, so hip flexion counts from an upright pelvis."
_AT_ONCE = 4000
_BRIDGED_S = 0.1  # the fit's guess across a shorter gap is believed
_WARY_S = 0.08  # and nothing is, this near to a longer one


@dataclass(frozen=True, eq=False)
class MarkerFit:
    figure: Figure  # of the subject's size
    angles: Angles  # on every frame of the trial, and on a floor at height 0
    seen: Array  # (frames,): whether the pelvis and both legs were measured
    rms_m: float  # of the markers of the pelvis and the legs, over those frames
    notes: tuple[str, ...]
    leg_notes: tuple[str, ...]  # the same, less any about the upper body
    trial: Trial  # in the figure's space: on its floor, and mirrored if it had to be
    places_m: Mapping[str, tuple[str, Array]]  # label -> its link, and its place from that link's head
    shows_tilt: bool  # or else the pelvis is taken to be upright

    @property
    def in_view(self) -> slice:
        """From the first frame that is seen to the last."""
        return _span(self.seen)


def fit_figure(trial: Trial, roles: Roles) -> MarkerFit:
    return finish(fit_figure_steps(trial, roles))


def fit_figure_steps(trial: Trial, roles: Roles) -> Steps[MarkerFit]:
    """Every marker keeps one place in one link for the whole trial."""
    trial, mirrored = right_handed(trial, roles)
    paths_m, roles = _present(trial, roles)
    seen = _seen(paths_m, roles)
    span, step_s = _span(seen), trial.frame_time_s
    paths_m, sure = {label: path_m[span] for label, path_m in paths_m.items()}, seen[span]
    estimate = FirstEstimate(paths_m, roles, sure)
    if not estimate.is_human:
        raise GaitRigError(f"the markers are those of a person {estimate.height_m:.3g} m tall", "Give the file's unit")
    landmarks = landmarks_of(roles, estimate.tips)
    first = marker_model(landmarks, Figure.of(Design(height_m=estimate.height_m)), estimate.floor_m)
    positions_m = np.stack([paths_m[one.label] for one in landmarks], 1)
    known, below = np.isfinite(positions_m).all(2), np.array([one.is_below for one in landmarks])
    legs = [*TRAVEL, *(name for joint in _LEG_JOINTS for name in first.figure.joints[joint].angles)]
    above = _angles_above(first.figure, landmarks)
    poses = with_natural_upper_body(first.figure, estimate.poses(first.figure), step_s)
    rest = poses.copy()
    rest[:, columns_of(first.figure, legs[6:])] = 0
    measured = Measured(np.nan_to_num(positions_m), known * np.where(below, 1, _ABOVE_WEIGHT), estimate.flat, rest)

    sample = _sample(sure, measured)
    steps = fit_size(landmarks, first, measured.take(sample), poses[sample], [*legs, *above])
    model, sampled = yield from part(steps, 0.0, 0.3)
    # A foot that is held flat on some frames only would jerk; its markers' places now keep it so.
    measured = replace(measured, weights=known * below * 1.0, flat=measured.flat & False)
    poses = yield from part(fit_poses(model, measured, poses, legs, step_s, _LEGS_HZ), 0.3, 0.65)
    poses = rest = with_natural_upper_body(model.figure, poses, step_s)
    if above:
        poses, columns = rest.copy(), columns_of(model.figure, above)
        poses[:, columns] += np.median((sampled - rest[sample])[:, columns], axis=0)
        measured = replace(measured, weights=known * ~below * 1.0, rest=rest)
        poses = yield from part(fit_poses(model, measured, poses, above, step_s, _ABOVE_HZ), 0.65, 0.95)

    counted = known & sure[:, None]
    squares, counts = _squared_errors(model, poses, measured.positions_m, counted), counted.sum(0)
    errors_m = {one.label: float(np.sqrt(total / n)) for one, total, n in zip(landmarks, squares, counts) if n}
    rms_m = float(np.sqrt(squares[below].sum() / counts[below].sum()))
    poses[:, :3] -= model.floor_m * UP
    angles = _angles(model.figure, _extended(poses, span, len(seen), step_s), step_s)
    figure, places_m = _with_ranges(model.figure, angles), zip(landmarks, model.places_m)
    fit = f"A figure {figure.design.height_m:.2f} m tall follows the leg markers within {1000 * rms_m:.0f} mm RMS."
    bare, poor = _unmarked_note(above), _poor_fit_note(landmarks, errors_m)
    places = {one.label: (one.link, place_m) for one, place_m in places_m}
    trial = replace(trial, positions_m=trial.positions_m - model.floor_m * UP)
    more = (*_unequal_note(figure), *([] if shows_tilt(landmarks) else [_NO_TILT]), *poor, *mirrored)
    notes, leg_notes = (fit, *bare, *more), (fit, *more)
    return MarkerFit(figure, angles, seen, rms_m, notes, leg_notes, trial, places, shows_tilt(landmarks))


def _lacking(roles: Roles) -> list[str]:
    def count(*names: str) -> int:
        return sum(len(roles.get(name, ())) for name in names)

    by_centres = has_both(roles, "hip_centre")
    lacking = [] if by_centres or count("sacrum", "left_psis", "right_psis") else ["sacrum"]
    for side in SIDES:
        lacking += [role for role in (f"{side}_asis", f"{side}_heel")[by_centres:] if not count(role)]
        if not count(f"{side}_knee", f"{side}_knee_centre") and count(f"{side}_thigh", f"{side}_shin") < 3:
            lacking.append(f"{side}_knee")
        if not count(*(f"{side}_{name}" for name in FOREFOOT)):
            lacking.append(f"{side}_toe")
    return lacking


def _present(trial: Trial, roles: Roles) -> tuple[dict[str, Array], Roles]:
    labels = {label for own in roles.values() for label in own}
    paths_m = {label: np.asarray(trial.positions_m[:, trial.labels.index(label)], float) for label in labels}
    paths_m = {label: path_m for label, path_m in paths_m.items() if np.isfinite(path_m).all(1).any()}
    return paths_m, {role: tuple(label for label in own if label in paths_m) for role, own in roles.items()}


def _seen(paths_m: dict[str, Array], roles: Roles) -> Array:
    if lacking := _lacking(roles):
        remedy = f"Name the markers, as in {lacking[0]}=LABEL"
        raise GaitRigError(f"a figure cannot be fitted with no marker for {', '.join(lacking)}", remedy)
    landmarks = landmarks_of(roles)

    def count(*links: str) -> Array:
        return np.sum([np.isfinite(paths_m[one.label]).all(1) for one in landmarks if one.link in links], 0)

    seen = count("pelvis") >= 2
    for side in "LR":
        seen &= (count(f"foot.{side}") >= 1) & (count(f"femur.{side}", f"tibia.{side}", f"foot.{side}") >= 3)
    if len(seen) < _LEAST_FRAMES:
        raise GaitRigError(f"a figure cannot be fitted to fewer than {_LEAST_FRAMES} frames", "Export a longer trial")
    if seen.sum() < _LEAST_FRAMES:
        raise GaitRigError(
            "the pelvis and both legs are hardly ever in view together", "Fill the gaps in the lab's program"
        )
    return np.asarray(seen)


def _span(seen: Array) -> slice:
    frames = np.flatnonzero(seen)
    return slice(int(frames[0]), int(frames[-1]) + 1)


def _angles_above(figure: Figure, landmarks: list[Landmark]) -> list[str]:
    """Those of the trunk, the neck and the arms that move a marker."""
    marked = {link for one in landmarks for link in figure.skeleton.lineage(figure.index[one.link])}
    joints = [joint for name, joint in figure.joints.items() if name not in (*_LEG_JOINTS, "root", "head")]
    return [name for joint in joints if figure.index[joint.moves[0].link] in marked for name in joint.angles]


def _sample(sure: Array, measured: Measured) -> Array:
    """Frames from all over the trial, with each foot flat in some and each marker in one."""

    def some(mask: Array, count: int) -> Array:
        frames = np.flatnonzero(mask)
        shares = np.arange(count) * 0.618034 % 1  # even steps could keep time with the strides
        return frames if len(frames) <= count else frames[(shares * len(frames)).astype(int)]

    chosen = np.concatenate([some(sure, _SAMPLE), *(some(flat, 4) for flat in measured.flat.T)])
    rare = [some(sure & (weights > 0), 3) for weights in measured.weights.T if not weights[chosen].any()]
    return np.unique(np.concatenate([chosen, *rare]))


def _squared_errors(model: MarkerModel, poses: Array, positions_m: Array, counted: Array) -> Array:
    total = np.zeros(len(model.links))
    for start in range(0, len(poses), _AT_ONCE):
        rows = slice(start, start + _AT_ONCE)
        points_m = posed(model.figure, poses[rows], model.links, model.places_m).points_m
        total += (norm(points_m - positions_m[rows]) ** 2 * counted[rows]).sum(0)
    return total


def _extended(poses: Array, span: slice, frames: int, step_s: float) -> Array:
    """Out of view, the figure comes to rest."""

    def coasting(last: Array, before: Array, count: int) -> Array:
        return np.asarray(
            last + np.cumsum(np.exp(-np.arange(1, count + 1) * step_s / _SETTLING_S))[:, None] * (last - before)
        )

    ends = coasting(poses[0], poses[1], span.start)[::-1], coasting(poses[-1], poses[-2], frames - span.stop)
    return np.concatenate([ends[0], poses, ends[1]])


def _angles(figure: Figure, poses: Array, step_s: float) -> Angles:
    return Angles(dict(zip(figure.angles, poses[:, 3:].T)), np.zeros((len(poses), 3)), poses[:, :3], step_s)


def _with_ranges(figure: Figure, angles: Angles) -> Figure:
    """Knees and ankles may bend as far as the subject's did."""
    joints = {}
    for name in (f"{side}_{joint}" for side in SIDES for joint in ("knee", "ankle")):
        joint = figure.joints[name]
        shown, (low, high) = angles.of(joint.angles), joint.ranges_rad.T
        ranges = zip(np.minimum(low, shown.min(0)).tolist(), np.maximum(high, shown.max(0)).tolist())
        joints[name] = replace(joint.design, ranges_rad=(*ranges, *joint.design.ranges_rad[len(joint.angles) :]))
    return Figure.of(replace(figure.design, joints=joints))


def _unmarked_note(above: list[str]) -> list[str]:
    parts = {"trunk": "spine", "head": "neck", "left arm": "left_shoulder", "right arm": "right_shoulder"}
    bare = ", ".join(name for name, joint in parts.items() if f"{joint}_flexion" not in above)
    return [f"With no markers on them, these are given a natural carriage: {bare}."] if bare else []


def _unequal_note(figure: Figure) -> list[str]:
    more_m = figure.feet[1].heel_m[2] - figure.feet[0].heel_m[2]
    longer, shorter = SIDES if more_m > 0 else SIDES[::-1]
    note = f"By its markers, the {longer} leg is {1000 * abs(more_m):.0f} mm longer than the {shorter}."
    return [note] if abs(more_m) > _UNEQUAL_M else []


def _poor_fit_note(landmarks: list[Landmark], errors_m: Mapping[str, float]) -> list[str]:
    labels = [one.label for one in landmarks if one.is_below and errors_m.get(one.label, 0) > _POOR_M]
    poor = ", ".join(f"{label} ({1000 * errors_m[label]:.0f} mm)" for label in labels)
    return [f"These markers fit badly, and may be loose or wrongly named: {poor}."] if poor else []


def trial_loads_steps(fit: MarkerFit, found: Observed, physique: Physique) -> Steps[Loads]:
    """On every frame of the trial, with NaN where the legs are out of view. The stances are the markers' own."""
    span, step_s, frames = fit.in_view, fit.angles.frame_time_s, len(fit.seen)
    analysis = Analysis(fit.figure.body, found.ground, found.contacts).from_frame(span.start, step_s)
    events = [replace(one, time_s=one.time_s - span.start * step_s) for one in found.events]
    whole = yield from loads_steps(fit.figure.motion(fit.angles.take(span)), analysis, physique, events)
    known = np.ones(frames)
    for start, stop in runs(~(fit.seen & found.seen.all(1))):
        known[start:stop] = start > 0 and stop < frames and (stop - start) * step_s <= _BRIDGED_S
    shown = np.clip(np.arange(frames), span.start, span.stop - 1) - span.start
    return whole.take(shown).only(running_min(known, frames_in(_WARY_S, step_s)) > 0)
