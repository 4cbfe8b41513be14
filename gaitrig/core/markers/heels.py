"""A heel for a set that has none: the Davis protocol takes its heel markers off after the standing trial."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..body.parts import SIDES
from ..maths.rotations import cross, dot, norm, unit
from .landmarks import Roles
from .trial import Trial

_BEHIND, _BELOW, _INWARDS = 0.17, 0.07, 0.1  # from the outer malleolus, as shares of the shin's length
_DECLINE_RAD = np.radians(20)  # from there to the forefoot's marker, with the foot flat


def stand_ins(roles: Roles) -> dict[str, list[str]]:
    """By side, the labels of knee, ankle and toe, if the set has no heels. A lone heel's twin is only misnamed."""
    groups = (("knee", "knee_centre"), ("ankle", "ankle_centre"), ("toe",))
    found = {
        side: [next((one for name in names for one in roles.get(f"{side}_{name}", ())), "") for names in groups]
        for side in SIDES
    }
    return found if all(all(found[side]) and not roles.get(f"{side}_heel") for side in SIDES) else {}


def with_heels(trial: Trial, roles: Roles) -> tuple[Trial, Roles, tuple[str, ...]]:
    """With a virtual marker for each missing heel, in the plane of knee, ankle and toe, and a note of it."""
    if not (sides := stand_ins(roles)):
        return trial, roles, ()
    toes_m = trial.of([labels[-1] for labels in sides.values()])
    for side, labels in sides.items():
        knee_m, ankle_m, toe_m = trial.of(labels).swapaxes(0, 1)
        along = unit(toe_m - ankle_m)
        across = unit(cross(along, knee_m - ankle_m))
        above, (cos, sin) = cross(across, along), (np.cos(_DECLINE_RAD), np.sin(_DECLINE_RAD))
        offset = -_BEHIND * (cos * along + sin * above) - _BELOW * (cos * above - sin * along)
        if roles.get(f"{side}_ankle"):  # a trial may be a mirror image, so the other foot shows which way is in
            offset += _INWARDS * np.sign(np.nansum(dot(across, toes_m[:, 1 - SIDES.index(side)] - toe_m))) * across
        shins_m = norm(knee_m - ankle_m)
        heel_m = ankle_m + np.nansum(shins_m) / max(np.isfinite(shins_m).sum(), 1) * offset
        label = f"Virtual {side} heel"
        trial = replace(
            trial, labels=(*trial.labels, label), positions_m=np.concatenate([trial.positions_m, heel_m[:, None]], 1)
        )
        roles = {**roles, f"{side}_heel": (label,)}
    return trial, roles, ("With no marker on it, each heel is placed from the knee, ankle and toe.",)
