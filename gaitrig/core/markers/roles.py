"""Which marker is which, from its label, and whether the trial is a mirror image of its labels.

Landmarks on the skin come first, and joint centres stand in for those that are missing.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from ..body.parts import SIDES
from ..errors import BodyError
from ..maths.rotations import UP, Array, cross, dot, unit
from ..maths.signals import smooth
from .heels import stand_ins
from .labels import CENTRES, MIDLINE_ROLES, ROLES, SIDED_ROLES, centre_role, meaning, stems
from .landmarks import Roles, has_both
from .trial import Trial, is_seen

_FOOT_KEYPOINTS = ("heel", "bigtoe", "smalltoe", "footindex")
PELVIS_ROLES = (*(f"{side}_{role}" for role in ("asis", "psis", "crest", "hip_centre") for side in SIDES), "sacrum")
Given = Mapping[str, Sequence[str]]
_BELOW_THE_THIGH = ("knee", "knee_medial", "shin", "ankle", "ankle_medial", "foot", "mt1", "mt5")
_LISTED = 120
_PAIRED = ("asis", "psis", "crest", "trochanter", "knee", "ankle", "heel", "toe", "hip_centre", "knee_centre")
_FACING_S = 0.5  # long enough to leave the feet's swing out of the way that they point
_SURE_M = 0.03  # feet may tread one line, so less than this says nothing


def find_roles(trial: Trial, given: Given | None = None) -> dict[str, tuple[str, ...]]:
    """The labels in each role, best first. A role in `given` is used as it stands; with no labels, it is left empty."""
    roles = known_roles(trial, given)
    missing = [role for side in SIDES for role in (f"{side}_heel", f"{side}_toe") if role not in roles]
    if stand_ins(roles):
        missing = []
    example = (*missing, "sacrum")[0]
    if not any(role in roles for role in PELVIS_ROLES):
        missing.append("the pelvis (left_asis, right_asis, left_psis, right_psis or sacrum)")
    if missing:
        unseen = [label for label, frames in _frames_seen(trial).items() if not frames and meaning(label)]
        raise BodyError(
            f"no marker was found for {', '.join(missing)}. The labels are {_listed(trial.labels)}"
            + (f"; never seen: {_listed(unseen)}" if unseen else ""),
            f"Name the markers by role, such as {example}=LABEL",
        )
    return roles


def known_roles(trial: Trial, given: Given | None = None) -> dict[str, tuple[str, ...]]:
    """As `find_roles`, but no role is needed."""
    seen = _frames_seen(trial)
    named = {_role(role): _labels(role, labels, seen, trial.subject) for role, labels in (given or {}).items()}
    taken = {label for labels in named.values() for label in labels}
    ranks: dict[str, dict[str, int]] = {}
    for label in trial.labels:
        if seen[label] and label not in taken and (found := meaning(label)):
            ranks.setdefault(found.role, {})[label] = found.rank
    roles = {role: _best_first(rank, seen) for role, rank in ranks.items()} | named
    _use_centres(roles, [label for label in trial.labels if seen[label] and label not in taken], named)
    _read_as_davis(roles, named)
    _drop_misplaced(trial, roles, named)
    for side in SIDES:
        heads = (*roles.get(f"{side}_mt1", ()), *roles.get(f"{side}_mt5", ()))
        if f"{side}_toe" not in named:
            toes = roles.get(f"{side}_toe", ())
            if not toes or 2 * seen[toes[0]] < max((seen[label] for label in heads), default=0):
                toes = (*_best_first(dict.fromkeys(heads, 0), seen)[:1], *toes)
            roles[f"{side}_toe"] = toes
    return {role: roles[role] for role in ROLES if roles.get(role)}


def as_labels(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _use_centres(roles: dict[str, tuple[str, ...]], labels: list[str], named: Given) -> None:
    """Takes a video's keypoints out of the skin's roles, and gives a joint with no marker its centre."""
    centres = {role: label for label in reversed(labels) if (role := centre_role(label))}
    bare_pelvis = not any(roles.get(role) for role in PELVIS_ROLES if not role.endswith("centre"))
    for side in SIDES:
        keypoints = _keypoints(side, labels)
        # `LKnee` beside `LHip` is on the skin in a lab's set, but not if that has no pelvis, or a knee of its own.
        knees, knee = roles.get(f"{side}_knee", ()), keypoints.get("knee")
        if knee and (bare_pelvis or set(knees) - {knee}):
            centres |= {f"{side}_{joint}_centre": keypoints[joint] for joint in CENTRES if joint in keypoints}
            has_foot = set(roles.get(f"{side}_heel", ())) - set(keypoints.values())
            unused = {label for part, label in keypoints.items() if has_foot or part in CENTRES}
            for role in roles.keys() - named.keys():
                roles[role] = tuple(label for label in roles[role] if label not in unused)
    whole_pelvis = has_both(roles, "asis") and any(roles.get(role) for role in ("sacrum", "left_psis", "right_psis"))
    for role, label in centres.items():
        if not (whole_pelvis if role.endswith("hip_centre") else roles.get(role.removesuffix("_centre"))):
            roles.setdefault(role, (label,))


def _keypoints(side: str, labels: list[str]) -> dict[str, str]:
    """By part, the labels that are spelt as this side's hip is: `LKnee` and `LHeel` for `LHip`."""

    def plain(label: str) -> str:
        return re.sub(r"(?i)(?<=big|all|oot)[\W_]", "", label).casefold()

    hips = [plain(one) for one in labels if centre_role(one) == f"{side}_hip_centre" and "hip" in one.casefold()]
    spelt = {hip.replace("hip", part): part for hip in hips for part in (*CENTRES, *_FOOT_KEYPOINTS)}
    return {spelt[plain(label)]: label for label in labels if plain(label) in spelt}


def _read_as_davis(roles: dict[str, tuple[str, ...]], named: Given) -> None:
    """Beside the thigh's wand `bar 1`, BTS's `thigh` is the trochanter."""
    for side in SIDES:
        role = f"{side}_thigh"
        own = {stem: label for label in roles.get(role, ()) for stem in stems(label)}
        if {"BAR1", "THIGH"} <= own.keys() and role not in named and f"{side}_trochanter" not in roles:
            roles[f"{side}_trochanter"] = (own["THIGH"],)
            roles[role] = tuple(label for label in roles[role] if label != own["THIGH"])


def _drop_misplaced(trial: Trial, roles: dict[str, tuple[str, ...]], named: Given) -> None:
    """Short labels are ambiguous: `RLE` is the lateral epicondyle of the knee in one lab, of the elbow in another."""
    pelvis = next((roles[role][0] for role in PELVIS_ROLES if roles.get(role)), None)
    for side in SIDES:
        if pelvis and (heels := roles.get(f"{side}_heel")):
            leg = _distance(trial, heels[0], pelvis)
            for role in {f"{side}_{role}" for role in _BELOW_THE_THIGH} & roles.keys() - named.keys():
                roles[role] = tuple(label for label in roles[role] if not _distance(trial, heels[0], label) > 0.8 * leg)


def _distance(trial: Trial, one: str, other: str) -> float:
    """NaN if the two are never seen together."""
    distances = np.linalg.norm(np.diff(trial.of([one, other]), axis=1), axis=2)
    distances = distances[np.isfinite(distances)]
    return float(np.median(distances)) if len(distances) else np.nan


def _frames_seen(trial: Trial) -> dict[str, int]:
    return dict(zip(trial.labels, np.isfinite(trial.positions_m[..., 0]).sum(axis=0).tolist()))


def _best_first(ranks: dict[str, int], seen: dict[str, int]) -> tuple[str, ...]:
    """A marker that is mostly hidden yields to one that is less well placed."""
    most = max((seen[label] for label in ranks), default=0)
    return tuple(sorted(ranks, key=lambda label: (2 * seen[label] < most, ranks[label])))


def _role(name: str) -> str:
    if (role := name.strip().lower().replace("-", "_").replace(" ", "_")) in ROLES:
        return role
    choice = f"left_ or right_ and one of {', '.join(SIDED_ROLES)}; or one of {', '.join(MIDLINE_ROLES)}"
    raise BodyError(f"there is no marker role {name!r}{_hint(role, ROLES)}", f"Use {choice}")


def _labels(role: str, names: Sequence[str], seen: dict[str, int], subject: str) -> tuple[str, ...]:
    labels = []
    for name in as_labels(names):
        bare = name.strip().casefold().removeprefix(subject.casefold())
        label = name if name in seen else next((label for label in seen if label.casefold() == bare), None)
        if label is None:
            cause = f"there is no marker {name!r} for {role}{_hint(name, seen)}"
            raise BodyError(cause, f"Choose from {_listed(list(seen))}")
        if not seen[label]:
            raise BodyError(f"the marker {label!r}, named for {role}, is never seen", "Name another")
        labels.append(label)
    return tuple(dict.fromkeys(labels))


def _hint(name: str, choices: Iterable[str]) -> str:
    return "".join(f" (the nearest is {near!r})" for near in get_close_matches(name, list(choices), 1))


def _listed(labels: Sequence[str]) -> str:
    return ", ".join(labels[:_LISTED]) + (f" and {len(labels) - _LISTED} more" if len(labels) > _LISTED else "")


def right_handed(trial: Trial, roles: Roles) -> tuple[Trial, tuple[str, ...]]:
    """The trial with its left markers on its left, and a note if they were not. Heels and toes are enough to tell."""

    def between(first: str, second: str) -> Array:
        if not (roles.get(first) and roles.get(second)):
            return np.full((trial.frames, 3), np.nan)
        return np.diff(trial.of([roles[first][0], roles[second][0]]), axis=1)[:, 0]

    ahead_m = np.nansum([between(f"{side}_heel", f"{side}_toe") for side in SIDES], 0)
    left = unit(cross(UP, smooth(ahead_m, _FACING_S / trial.frame_time_s)))
    pairs_m = (between(f"right_{role}", f"left_{role}") for role in _PAIRED)
    if sum(dot(pair, left)[seen].mean() for pair in pairs_m if (seen := is_seen(pair)).any()) > -_SURE_M:
        return trial, ()
    mirrored = replace(trial, positions_m=trial.positions_m * (1, -1, 1))
    return mirrored, ("The trial was a mirror image of its labels, and is mirrored back.",)
