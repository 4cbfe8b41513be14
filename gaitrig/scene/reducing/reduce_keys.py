"""Reducing the action that plays, or one that has just been baked. Each writes only in its last step."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...core.compress.fidelity import Fidelity
from ...core.compress.reduction import reduce_steps
from ...core.errors import GaitRigError
from ...core.maths.progress import Steps, part
from .. import compat
from ..animation import keys
from ..animation.channels import Channels
from ..armature import overrides
from ..armature.playing import keyed_channels
from ..armature.subject import Subject, play
from ..fix import contacts
from ..outcome import Outcome, named
from ..stored import records, results
from . import curves
from .curves import Keys, Name, Table
from .world_bones import plants_steps, puppet_of

_AIMS = (0.99, 0.9, 0.6)  # shares of the tolerance: Blender evaluates curves in single precision


@dataclass(frozen=True, eq=False)
class Reduction:
    first_frame: int
    keys: dict[Name, Keys]
    before: int
    after: int
    error_m: float

    def words(self) -> str:
        share = self.after / self.before
        return f"{self.before:,} keys to {self.after:,} ({share:.0%}), within {self.error_m * 1000:.2f} mm"


def reduce(context: Any, owner: Any, tolerance_m: float) -> Steps[Outcome]:
    """Play a reduced copy of the action. One whose curves are as they were made starts again from its dense action."""
    subject, scene = Subject.of(owner), context.scene
    if not owner.animation_data.use_tweak_mode and (problem := overrides.blended(owner)):
        raise problem.within(owner.name)
    playing, slot = subject.playing, subject.slot
    records.check_version(playing)
    record = records.find(playing, slot)
    again = bool(record and record.dense and _has_reduced_curves(record, slot))
    dense = record.dense if again else playing
    context.view_layer.update()  # for the parents' matrices
    channels = keyed_channels(subject, dense, scene)
    made = yield from named(_work_out(scene, owner, dense, slot, channels, tolerance_m, playing), owner)
    if made.after >= made.before and not again:  # a coarser copy must not go on playing
        return Outcome(f'Action "{dense.name}" has no keys to spare at this tolerance, and stays as it is')

    action, spare = dense.copy(), again and results.is_spare(owner, playing, slot)
    dense.use_fake_user = action.use_fake_user = True
    action.name = f"{compat.fitted(dense.name, 51)} reduced"
    new = records.ensure(action, slot)
    new.dense, new.fixed, new.token = dense, None, ""
    curves.write(action, slot, made.first_frame, made.keys)
    if new.original:
        new.original = subject.original
        records.ensure(new.original, slot).fixed = action
        results.link(owner, "FIX", new.original, slot, action)
    elif again:
        new.contacts.clear()
        contacts.copy(records.find(playing, slot), new)
    play(owner, action, slot)
    results.seal(owner, action, slot)
    results.retire(playing, spare=spare, heir=action)
    return Outcome(f'Reduced {made.words()}, in action "{action.name}"')


def reduce_baked(context: Any, actions: Sequence[Any], tolerance_m: float) -> Steps[Outcome]:
    """Reduce new actions in place, since baking again brings their keys back. One that cannot be stays dense."""
    playing = {one.animation_data.action: one for one in context.scene.objects if one.pose and one.animation_data}
    if not (owners := [playing[action] for action in actions if action in playing]):
        return Outcome("", ("No keys were reduced: Reduce Keys needs a new action, and not a layer",) * bool(actions))
    actions = [one for one in actions if one in playing or any(own.capture and not own.fixed for own in one.gaitrig)]
    context.view_layer.update()
    done, warnings = [], []
    for number, action in enumerate(actions):
        owner = playing.get(action, owners[-1])  # a folder's actions are all for the one that plays the last
        subject = Subject.of(owner)
        slot = subject.slot if action in playing else action.gaitrig[0].slot
        channels = Channels.of(action, slot, subject.channels(subject.playing, context.scene).span.frame_time_s, {})
        try:
            steps = _work_out(context.scene, owner, action, slot, channels, tolerance_m, action)
            made = yield from part(steps, number / len(actions), (number + 1) / len(actions))
            done += [(owner, action, slot, made)] * (made.after < made.before)
        except GaitRigError as error:
            warnings.append(f'Action "{action.name}" keeps all its keys: {error.cause}. {error.remedy}')
    for owner, action, slot, made in done:
        curves.write(action, slot, made.first_frame, made.keys)
        if (record := records.find(action, slot)) and record.checksum:
            results.seal(owner, action, slot)
    return Outcome("\n".join(f'Reduced "{one.name}" from {made.words()}' for _, one, _, made in done), (*warnings,))


def _work_out(
    scene: Any, owner: Any, action: Any, slot: int, channels: Channels, tolerance_m: float, listed: Any
) -> Steps[Reduction]:
    """Changes nothing. `listed` is the action whose contacts count."""
    before = curves.count(action, slot)
    if not channels.curves:
        return Reduction(0, {}, before, before, 0.0)
    table = Table.of(owner, channels)
    span = table.channels.span

    def reduction(new: dict[Name, Keys], error_m: float) -> Reduction:
        saved = sum(len(channels.curves[name].keyframe_points) - len(frames) for name, (frames, _) in new.items())
        return Reduction(span.first, new, before, before - saved, error_m)

    if not table.columns or not owner.pose.bones:
        return reduction(table.keys_of(None), 0.0)
    with puppet_of(scene, owner, action, slot, table) as puppet:
        every = np.arange(span.count)
        poses = yield from part(puppet.posed(table.values, every), 0.0, 0.05)
        plants = yield from part(plants_steps(scene, owner, listed, slot, span, poses), 0.05, 0.15)
        fidelity = Fidelity(puppet, poses, plants, tolerance_m)
        for aim in _AIMS:
            new = table.keys_of((yield from part(reduce_steps(fidelity, aim), 0.15, 0.9)))
            values = yield from part(_as_played(owner, table, new), 0.9, 0.95)
            gaps_m = fidelity.gaps_m((yield from part(puppet.posed(values, every), 0.95, 1.0)), poses)
            if (gaps_m <= fidelity.allowed_m).all():
                return reduction(new, float(gaps_m.max()))
    remedy = "Allow a larger tolerance, or move the take nearer to frame 0 and to the world's origin"
    raise GaitRigError("Blender's curves are not precise enough for this tolerance", remedy)


def _as_played(owner: Any, table: Table, new: dict[Name, Keys]) -> Steps[Any]:
    """The table's values as Blender evaluates the new keys."""
    span, values = table.channels.span, np.empty_like(table.values)
    scratch, slot = compat.new_action("GaitRig", owner)
    try:
        curve = compat.new_curve(scratch, slot, "location", 0, "GaitRig")
        for number, column in enumerate(table.columns):
            frames, knots = new[column.curve]
            keys.shape(curve, span.first + frames, *knots.T)
            values[:, number] = keys.sample(curve, keys.read(curve), span)
            yield number / len(table.columns)
    finally:
        bpy.data.actions.remove(scratch)
    return values


def _has_reduced_curves(record: Any, slot: int) -> bool:
    if record.version > 1:
        return results.has_sealed_curves(record)
    names, own = ("co", "handle_left", "handle_right"), compat.curves(record.id_data, slot)
    return bool(record.checksum == keys.checksum((one, keys.read(one, name)) for one in own for name in names))
