"""A take as a file gives it, on the parents that its anatomy calls for. The jobs need an ordinary skeleton."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from .anim.motion import Motion
from .body.anatomy import find_anatomy
from .body.body import Body, Site
from .body.calibration import calibration_frames
from .body.hand import Hand
from .body.parts import renumbered
from .body.rehanging import ADDED, Rehanging
from .character import Character
from .gait.analysis import Analysis


@dataclass(frozen=True, eq=False)
class Ordinary:
    given: Motion
    rehanging: Rehanging
    motion: Motion  # `given` itself, if that is ordinary already
    character: Character  # with the parts of `motion`

    @classmethod
    def of(
        cls, given: Motion, character: Character, skip_frames: int | None = None, roles: Mapping[str, str] | None = None
    ) -> Ordinary:
        """By a person's `roles`, or else as found. A character that has its parts is taken as it is."""
        if character.parts:
            return cls(given, Rehanging.none(given.skeleton), given, character)
        skip = calibration_frames(given) if skip_frames is None else skip_frames
        live = given.take(slice(skip, None)) if 0 < skip < given.frames else given
        found = find_anatomy(live, character.skin, roles, connected=character.connected)
        joints, root = found.rehanging.joints, character.root
        connected = frozenset(joints[joint] for joint in character.connected if joint in joints)
        own = replace(character, parts=found.parts, root=None if root is None else joints[root], connected=connected)
        return cls(given, found.rehanging, found.rehanging.applied(given), own)

    def changed(self, motion: Motion) -> Motion:
        """A correction of `self.motion`, on the given skeleton. Untouched frames keep every bit."""
        return self.rehanging.undone(motion, self.given)

    def as_given(self, found: Analysis) -> Analysis:
        """With the joints numbered as in the given skeleton."""
        if self.motion is self.given:
            return found
        sources, body = self.rehanging.sources, found.body
        numbers = [sources[self.motion.skeleton.parents[at]] if one == ADDED else one for at, one in enumerate(sources)]

        def site(one: Site) -> Site:
            limb, shape = one.limb, one.shape
            limb = replace(limb, base=numbers[limb.base], middle=numbers[limb.middle], end=numbers[limb.end])
            limb = replace(limb, folds=tuple(numbers[joint] for joint in limb.folds))
            if isinstance(shape, Hand):
                return Site(one.name, limb, replace(shape, joints=[numbers[joint] for joint in shape.joints]))
            return Site(one.name, limb, replace(shape, toes=None if shape.toes is None else numbers[shape.toes]))

        body = Body(renumbered(body.parts, numbers), tuple(map(site, body.sites)), body.leg_m)
        return replace(found, body=body, lapped=None)
