"""Writing new motion onto an armature: a retargeted take, an edit's result or the blend's preview."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ...core.anim.motion import Motion, Skeleton
from ...core.body.skin import Skin
from ...core.character import Character, Placement, Prop
from ...core.correct.joint_limits import within_limits
from ...core.correct.settings import Settings
from ...core.errors import GaitRigError
from ...core.figure.decompose import decompose
from ...core.figure.figure import Figure
from ...core.gait.contacts import Contact
from ...core.maths.progress import Steps
from ...core.maths.rotations import UP, Array, from_axis_angle, to_matrix
from ...core.onto_figure import character_of, onto_figure_steps
from ...core.pipeline import Result, retarget_steps
from ...core.retarget.target import learn_target
from .. import compat
from ..animation.baking import Track, action_of
from ..animation.timing import Span
from ..armature import characters
from ..armature.limits import limited
from ..armature.placement import is_rigged
from ..armature.solo import Solo, own_actions, own_steps, target_of
from ..figure import actions, layers, originals
from ..figure.originals import Landed
from ..figure.rig import redesign
from ..fix import contacts, pinning
from ..fix.contacts import Handed
from ..squash.shear import shear_warnings, unsheared
from ..stored import records, results, setups
from ..stored.setups import Bones
from ..targets import Target, held_props, write_action
from ..targets.keeping import animated_looks
from ..targets.opening import check_editable, moves_object
from ..targets.rooting import add_root, check_rootable, on_added_root, with_object_still


class Receiver(ABC):
    """Holds Blender's data, so it must not outlive an undo. Motions are in the world, at the scene's rate."""

    skeleton: Skeleton
    bones: Bones  # for each joint
    warnings: tuple[str, ...] = ()
    added_root: tuple[Target, str] | None = None  # the armature once a take has given it a root bone, and that bone
    stand: Any = None  # (4, 4), to the world from the space that it is solved in, if that is another
    skin: Skin | None = None  # by its own bones, whatever joint each is taken to follow

    def __init__(self, context: Any, owner: Any, ground_mesh: str) -> None:
        self.context, self.owner, self.ground_mesh = context, owner, ground_mesh

    @cached_property
    def character(self) -> Character:
        """Worked out when it is first wanted, since that measures the skin."""
        return self._character()

    def retarget_steps(
        self,
        source_name: str,
        motion: Motion,
        performer: Character,
        settings: Settings,
        edits: Sequence[Contact],
        placement: Placement,
        span: Span | None = None,
    ) -> Steps[Result]:
        """Changes nothing. The result is for `write_take` or `in_world`.

        Contacts hold on to their objects only if the `span` tells when the result is to play.
        """
        props = pinning.props_of(self.context.scene, self.owner, edits, span, self.stand) if span else {}
        edits = edits if span else pinning.unpinned(edits)
        try:
            return (yield from self._retarget_steps(motion, performer, settings, edits, placement, props))
        except GaitRigError as error:
            error.source = self.owner.name if error.source in ("target", self.owner.name) else source_name
            raise

    def write_take(self, result: Result, name: str, capture: str, first_frame: int, rows: Sequence[Handed] = ()) -> Any:
        """Play a retargeted take as a new action that has its contacts and its report."""
        span = Span(first_frame, result.motion.frames, result.motion.frame_time_s)
        action = self._play_take(result, name, span)
        self.note_take(action, compat.slot_of(self.owner.animation_data), result, capture, span, rows)
        return action

    def note_take(
        self, action: Any, slot: int, result: Result, capture: str, span: Span, rows: Sequence[Handed]
    ) -> None:
        action.use_fake_user, record = True, records.ensure(action, slot)
        record.capture, record.report = capture, json.dumps(self._report(result, span))
        contacts.hand_over(rows, record)
        contacts.store(record, result.analysis, span, self.bones)
        results.seal(self.owner, action, slot)

    def in_world(self, result: Result) -> Motion:
        return result.motion

    def as_played(self, result: Result) -> Result:
        """A take that has been written, with the object where it is then."""
        return result

    def found_roles(self) -> dict[str, str] | None:
        """The bone in each role. None if it needs no bone map."""
        return None

    def riding_bones(self) -> tuple[list[str], list[str]]:
        """Those whose scale, and those whose every channel, an edit takes along as `edit.riders`."""
        return [], []

    def own_clip_steps(self, action: Any, slot: int, as_it_is: bool = False) -> Steps[Solo] | None:
        """One of its own actions, on `skeleton`. None where `Adapter.solo_steps` gives that.

        Unless it is wanted `as_it_is`, props beside the pelvis are counted from that, as `write` takes them.
        """
        return None

    def write_as_it_is(self, motion: Motion, name: str, span: Span) -> Any:
        """As `write`, for a motion in which each joint is counted from its own parent."""
        return self.write(motion, name, span)

    @abstractmethod
    def write(self, motion: Motion, name: str, span: Span) -> Any:
        """Play an edit's motion as a new action. The one that played before is kept."""

    @abstractmethod
    def tracks(self, motion: Motion) -> Iterable[Track]:
        """The values of the channels that play an edit's motion."""

    @abstractmethod
    def _character(self) -> Character: ...

    @abstractmethod
    def _retarget_steps(
        self,
        motion: Motion,
        performer: Character,
        settings: Settings,
        edits: Sequence[Contact],
        placement: Placement,
        props: Mapping[str, Prop],
    ) -> Steps[Result]: ...

    @abstractmethod
    def _play_take(self, result: Result, name: str, span: Span) -> Any: ...

    def _report(self, result: Result, span: Span) -> dict[str, Any]:
        return result.report.shifted(span.first).as_dict()


class BoneReceiver(Receiver):
    """Keys a plain armature's bones, or a rig's controls: `targets` tells which."""

    def __init__(self, context: Any, owner: Any, ground_mesh: str) -> None:
        super().__init__(context, owner, ground_mesh)
        self.target = target = target_of(owner, context.scene)
        self.skeleton, self.bones, self.warnings = target.motion.skeleton, characters.bones_of(target), target.warnings
        self.skin = target.rest.skin
        self.warnings += tuple(
            f'The {look.cause} keeps it pointing at "{look.bones[0]}", which you have animated. '
            "Delete those keys to follow the performer"
            for look in animated_looks(target)
        )
        self.warnings += tuple(shear_warnings(target))

    def found_roles(self) -> dict[str, str]:
        parts = self.character.parts
        return setups.as_roles(parts, self.skeleton, self.bones) if parts else {}

    def riding_bones(self) -> tuple[list[str], list[str]]:
        """Scale may ride where it moves no foot. A plain armature's face goes through an edit as joints."""
        parts, lineage = self.target.parts, self.skeleton.lineage
        if parts and self.target.kind != "fk":
            head = parts.head is not None and self.bones[parts.head]
            return [], [bone.name for bone in self.owner.data.bones[head].children_recursive] if head else []
        if not parts or is_rigged(self.owner):
            return [], []
        hips = {leg.hip for leg in parts.legs}
        above = {joint for hip in hips for joint in lineage(hip)}
        return [
            name for at, name in enumerate(self.bones) if name and at not in above and not hips & {*lineage(at)}
        ], []

    def own_clip_steps(self, action: Any, slot: int, as_it_is: bool = False) -> Steps[Solo]:
        solo = yield from own_steps(self.context.scene, self.target, action, slot, self.riding_bones()[0])
        if solo.is_stretched or as_it_is:
            return solo
        return replace(solo, motion=held_props.on_pelvis(self.target, solo.motion))

    def write(self, motion: Motion, name: str, span: Span) -> Any:
        return self.write_as_it_is(held_props.released(self.target, motion), name, span)

    def write_as_it_is(self, motion: Motion, name: str, span: Span) -> Any:
        return write_action(self.target, self._playable(motion), name, span.first)

    def tracks(self, motion: Motion) -> Iterable[Track]:
        return self.target.tracks(self._playable(held_props.released(self.target, motion)))

    def _playable(self, motion: Motion) -> Motion:
        target = self.target
        motion = within_limits(motion, target.parts, target.limits) if target.parts else motion
        return unsheared(target, motion, self.context.scene)

    def _character(self) -> Character:
        return characters.of_target(self.context, self.target, self.ground_mesh)

    def _retarget_steps(
        self,
        motion: Motion,
        performer: Character,
        settings: Settings,
        edits: Sequence[Contact],
        placement: Placement,
        props: Mapping[str, Prop],
    ) -> Steps[Result]:
        rest, character = self.target.motion, replace(self.character, props=props)
        if settings.root == "bone" and self.target.root is None:
            check_rootable(self.owner)
        result = yield from retarget_steps(
            motion, rest, settings, edits, character=character, placement=placement, performer=performer
        )
        return limited(result, self.target.limits)

    def _play_take(self, result: Result, name: str, span: Span) -> Any:
        return self.play_on_bones(result.motion, name, span, keep=True)

    def play_on_bones(self, motion: Motion, name: str, span: Span, *, keep: bool) -> Any:
        """What the motion has on the object goes on a root bone, which is added for it."""
        target, motion = self.target, unsheared(self.target, motion, self.context.scene)
        if self.added_root or moves_object(target, motion):
            target, root = self.ensure_root()
            motion = on_added_root(motion, target, root)
        return write_action(target, motion, name, span.first, keep=keep)

    def ensure_root(self) -> tuple[Target, str]:
        """For an armature that had none. `target` stays as it was, since motions have been worked out for that."""
        scene, owner = self.context.scene, self.owner
        if not self.added_root:
            name = add_root(self.context, self.target, self.floor_m, own_actions(scene, owner))
            self.added_root = target_of(owner, scene), name
        return self.added_root

    @cached_property
    def floor_m(self) -> float:
        return learn_target(self.target.motion, self.character)[1]

    def as_played(self, result: Result) -> Result:
        return (
            replace(result, motion=with_object_still(result.motion, self.target.motion)) if self.added_root else result
        )


class FigureReceiver(Receiver):
    """Keys a figure's angles, within its ranges. With `fit_axes`, its axes are fitted to the first take."""

    def __init__(self, context: Any, owner: Any, ground_mesh: str, figure: Figure, fit_axes: bool) -> None:
        super().__init__(context, owner, ground_mesh)
        check_editable(owner)
        layers.check_untweaked(owner)
        context.view_layer.update()
        self.stand = actions.in_metres(owner, figure, np.array(owner.matrix_world, float), context.scene)
        self.figure, self.skeleton, self.bones = figure, figure.skeleton, figure.skeleton.names
        self._fits = self._redesigns = fit_axes

    def in_world(self, result: Result) -> Motion:
        return actions.placed(result.motion, self.stand)

    def write(self, motion: Motion, name: str, span: Span) -> Any:
        return self._play(*action_of(self.tracks(motion), name, self.owner, span.frames))

    def tracks(self, motion: Motion) -> Iterable[Track]:
        return actions.tracks(self.owner, self.figure, decompose(self.figure, self._own(motion))[0])

    def key_take(self, take: Landed, name: str, span: Span) -> tuple[Any, int]:
        """A new action, which does not play yet, and its slot."""
        if self._redesigns:
            redesign(self.context, self.owner, take.fitted.figure.design)
            self._redesigns = False
        tracks = actions.tracks(self.owner, take.fitted.figure, take.fitted.angles)
        action, slot = action_of(tracks, name, self.owner, span.frames)
        records.ensure(action, slot).packed = originals.pack(take)
        return action, slot

    def allowed(self, motion: Motion, firmness: Array, last: bool) -> Motion:
        """As `character.Joints`, for a motion in the world."""
        joints: Any = character_of(self.figure).joints
        own = actions.placed(joints.allowed(self._own(motion), firmness, last), self.stand)
        return replace(own, skeleton=motion.skeleton)

    def _character(self) -> Character:
        """The figure's own soles hold only at its own size."""
        body = self.figure.body if abs(actions.scale_of(self.stand) - 1) < 1e-4 else None
        surface = characters.ground_of(self.context, self.owner, self.ground_mesh, self.stand)
        return Character(parts=self.figure.body.parts, body=body, joints=self, surface=surface)

    def _retarget_steps(
        self,
        motion: Motion,
        performer: Character,
        settings: Settings,
        edits: Sequence[Contact],
        placement: Placement,
        props: Mapping[str, Prop],
    ) -> Steps[Result]:
        """The take goes where it would on any character: to the source's place in the world, on the figure's floor."""
        inward = np.linalg.inv(_levelled(self.stand))
        x, y, z = (inward[:3, :3] @ placement.offset_m).tolist()
        placement = replace(placement, offset_m=(x, y, z))
        fitted = yield from onto_figure_steps(
            actions.placed(motion, inward),
            self.figure.design,
            settings,
            edits,
            fit_axes=self._fits,
            placement=placement,
            performer=performer,
            surface=self.character.surface,
            props=props,
        )
        self.figure, self._fits = fitted.figure, False
        return Landed.of(fitted, settings, placement, self.ground_mesh)

    def _play_take(self, result: Any, name: str, span: Span) -> Any:
        return self._play(*self.key_take(result, name, span))

    def _play(self, action: Any, slot: int) -> Any:
        results.keep_playing(self.owner)
        layers.play(self.owner, action, slot)
        return action

    def _report(self, result: Result, span: Span) -> dict[str, Any]:
        return actions.report_in_world(result.report, self.stand, span)

    def _own(self, motion: Motion) -> Motion:
        return replace(actions.placed(motion, np.linalg.inv(self.stand)), skeleton=self.figure.skeleton)


def _levelled(stand: Array) -> Array:
    """Without its tilt and its height."""
    level = np.eye(4)
    level[:3, :3] = to_matrix(from_axis_angle(UP, np.arctan2(stand[1, 0], stand[0, 0]))) * actions.scale_of(stand)
    level[:2, 3] = stand[:2, 3]
    return level
