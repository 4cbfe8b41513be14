"""Which constraint, driver or strip takes a part from its place: each is muted in turn on the stand-in, to see."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

from ...core.checks.shown import Gaps
from ..animation import bone_names
from ..animation.timing import clips_in, playing_tracks
from ..targets.constraints import aimed_at, chain, reaching

_MOST_TRIED = 40
_CURED = 0.7  # of a part's excess: what may be left of it once its cause is muted


@dataclass(frozen=True)
class Cause:
    name: str
    remedy: str


_UNKNOWN = Cause("the rig", "Check the constraints and drivers of those bones, and the Bone Map and IK Controls")


def blame(double: Any, bones: Collection[str], measure: Callable[[], Gaps]) -> dict[Cause, list[str]]:
    """The parts that stray, by cause. `bones` are theirs. The causes are left muted on `double`."""
    gaps, found = measure(), dict[Cause, list[str]]()
    for _, (cause, switch) in zip(range(_MOST_TRIED), _suspects(double, bones)):
        if not gaps.strays:
            break
        _mute(double, switch, True)
        without = measure()
        cured = [part for part in gaps.strays if without.of_part(part).max() < _CURED * gaps.of_part(part).max()]
        if cured and {*without.strays} <= {*gaps.strays}:
            found[cause], gaps = cured, without
        else:
            _mute(double, switch, False)
    unexplained = [part for part in gaps.strays if not any(part in parts for parts in found.values())]
    return found | ({_UNKNOWN: unexplained} if unexplained else {})


def _mute(double: Any, switches: list[Any], muted: bool) -> None:
    for one in switches:
        one.mute = muted
    double.update_tag(refresh={"OBJECT", "DATA", "TIME"})


def _suspects(double: Any, bones: Collection[str]) -> Iterator[tuple[Cause, list[Any]]]:
    """The likeliest first: a rig's own workings, which tie one of its bones to another, come last."""
    data, posed = double.animation_data, double.pose.bones
    moving = {one for name in bones for one in reaching(double, name)}
    ties = [(bone, one) for bone in posed for one in bone.constraints if moving.intersection(chain(bone, one))]
    ties = [(bone, one) for bone, one in ties if not one.mute and one.is_valid]

    def constraints(*, inner: bool) -> Iterator[tuple[Cause, list[Any]]]:
        for bone, one in sorted(ties, key=lambda tie: tie[0].name not in bones):
            if any(map(aimed_at, getattr(one, "targets", [one]))) == inner:
                yield Cause(f'constraint "{one.name}" on bone "{bone.name}"', "Disable it, if that is not meant"), [one]

    for one in (one for one in double.constraints if not one.mute):
        yield Cause(f'constraint "{one.name}" on the object', "Disable it, if that is not meant"), [one]
    yield from constraints(inner=False)
    for strip in (one for track in playing_tracks(data) for one in clips_in(track.strips)):
        yield Cause(f'NLA strip "{strip.name}"', "Mute its track, if that is not meant"), [strip]
    for path in dict.fromkeys(one.data_path for one in data.drivers):
        named = bone_names.in_paths([path])
        if ".constraints[" not in path and (not named or moving.intersection(named)):
            place = f'"{path.rpartition(".")[2]}" of bone "{min(named)}"' if named else f'the object\'s "{path}"'
            curves = [one for one in data.drivers if one.data_path == path and not one.mute]
            yield Cause(f"the driver on {place}", "Mute it, if that is not meant"), curves
    yield from constraints(inner=True)
