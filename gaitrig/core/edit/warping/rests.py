"""Hands, knees and the seat under offsets and moved footprints, which see only to the feet."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...anim.motion import Motion
from ...body.parts import HANDS, OWN_SUPPORTS
from ...body.volumes import Posed
from ...correct.posture.goals import Goals, is_held
from ...correct.posture.holds import pivot_points_m
from ...correct.posture.solve import posture_steps
from ...gait.contacts import Contact, merge
from ...maths.progress import Steps
from ..clip import Clip, goals_for
from .offsets import Offset


def released(clip: Clip, offsets: Sequence[Offset]) -> Clip:
    """An arm that is posed lets go of the body, and of the other hand."""
    contacts, step_s, skeleton = list(clip.contacts), clip.motion.frame_time_s, clip.motion.skeleton
    trunk = {*skeleton.lineage(clip.parts.pelvis), *clip.parts.spine}
    for hand, arm in zip(HANDS, clip.parts.arms):
        joints = set(skeleton.lineage(arm.wrist)) - trunk if arm else set()
        for offset in (one for one in offsets if one.rotvecs.keys() & joints):
            start_s, end_s = (round((offset.time_s + way * offset.fade_s) / step_s) * step_s for way in (-1, 1))
            own = [one for one in contacts if one.support in OWN_SUPPORTS and hand in (one.effector, one.support)]
            left = merge(own, [Contact(name, start_s, end_s, mode="suppressed") for name in HANDS], step_s)
            contacts = [one for one in contacts if one not in own] + [one for one in left if one.mode != "suppressed"]
    return replace(clip, contacts=tuple(sorted(contacts, key=lambda one: one.start_s)))


def held_steps(before: Clip, after: Clip, *, stay: bool) -> Steps[Clip]:
    """`after`, meeting its contacts again on the frames that changed: in their old places if they `stay`."""
    if not (goals := goals_for(replace(after, unedited=before.motion), after.ground)):
        return after
    if stay:
        goals = replace(goals, contacts=[_placed(one, before.motion, goals) for one in goals.contacts])
    changed = (after.motion.rotations != before.motion.rotations).any((1, 2))
    for joint in after.motion.translations_m:
        changed |= (after.motion.translation_m(joint) != before.motion.translation_m(joint)).any(1)
    return replace(after, motion=(yield from posture_steps(after.motion, goals, changed * 1.0)))


def _placed(contact: Contact, motion: Motion, goals: Goals) -> Contact:
    """With the place that it has in `motion` as its target."""
    frames = contact.frames(motion.frame_time_s, motion.frames)
    if (
        not is_held(contact)
        or contact.support in OWN_SUPPORTS
        or contact.mode != "plant"
        or frames.start == frames.stop
    ):
        return contact
    points_m, pivots = pivot_points_m(Posed(motion.take(frames)), goals, contact, frames)
    return replace(contact, target_m=tuple(points_m[pivots == pivots.min(), pivots.min()].mean(0).tolist()))
