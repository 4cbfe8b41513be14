"""A figure built from its design, and its motion in named angles."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..anim.motion import Motion, Skeleton
from ..body.body import Body
from ..body.parts import SIDES, Arm, BodyMap, Leg
from ..body.sole import Sole
from ..errors import GaitRigError
from ..maths.rotations import IDENTITY, UP, Array, norm, unit
from .anatomy import JOINT_SPECS, NECK, TRUNK, FootPivots, Link, angle_names, lay_out, link_name, side_of, usual_design
from .design import ANGLE_COUNTS, Design
from .joint import Joint
from .models import moves_of, undoing
from .moves import Move, evaluate

_AT_EASE_DEG = {"shoulder_abduction": 9, "shoulder_flexion": -3, "elbow_flexion": 12, "forearm_pronation": 10}


@dataclass(frozen=True, eq=False)
class Angles:
    """A figure's motion. An angle that is not listed is zero."""

    values_rad: Mapping[str, Array]  # angle -> (frames,)
    root_m: Array  # (frames, 3): from its place in the zero pose
    pelvis_m: Array  # likewise, in the root's frame
    frame_time_s: float

    @classmethod
    def pose(cls, values_rad: Mapping[str, float]) -> Angles:
        still = np.zeros((1, 3))
        return cls({name: np.array([value], float) for name, value in values_rad.items()}, still, still, 1 / 30)

    @property
    def frames(self) -> int:
        return len(self.pelvis_m)

    def of(self, names: tuple[str, ...]) -> Array:
        """(frames, names)."""
        zero = np.zeros(self.frames)
        return np.array([self.values_rad.get(name, zero) for name in names]).reshape(len(names), self.frames).T

    def take(self, frames: slice | Array) -> Angles:
        values = {name: curve[frames] for name, curve in self.values_rad.items()}
        return Angles(values, self.root_m[frames], self.pelvis_m[frames], self.frame_time_s)


@dataclass(frozen=True, eq=False)
class Figure:
    design: Design
    links: tuple[Link, ...]  # in the order of the skeleton's joints; its ends follow them
    feet: tuple[FootPivots, ...]  # left and right
    joints: Mapping[str, Joint]
    moves: tuple[Move, ...]  # of every link that an angle moves

    @classmethod
    def of(cls, design: Design) -> Figure:
        if unknown := design.joints.keys() - JOINT_SPECS.keys():
            raise GaitRigError(f"the figure has no joint {min(unknown)!r}", f"Choose one of {', '.join(JOINT_SPECS)}")
        laid, feet = lay_out(design.height_m, design.proportions, design.asymmetry)
        links, joints, followers = {link.name: link for link in laid}, {}, []
        for name, spec in JOINT_SPECS.items():
            own = design.joints.get(name) or usual_design(name, design.model)
            if own.kind not in spec.kinds:
                remedy = f"Choose one of {', '.join(spec.kinds)}"
                raise GaitRigError(f"it cannot be of type {own.kind}", remedy, place=f"joint {name}")
            moves = moves_of(name, own, design)
            for move in moves:
                links[move.link] = replace(links[move.link], head_m=links[move.link].head_m + own.shift_m)
            joints[name] = Joint(
                name, own, angle_names(name)[: ANGLE_COUNTS[own.kind]], moves, links[moves[0].link].head_m
            )
            if name.endswith("girdle"):  # so that the shoulder's angles are the arm's to the chest, as in a clinic
                followers.append(undoing(moves[0], link_name(side_of(name), "scapula")))
        moves = (*(move for joint in joints.values() for move in joint.moves), *followers)
        return cls(design, tuple(links.values()), feet, joints, moves)

    @cached_property
    def angles(self) -> tuple[str, ...]:
        return tuple(name for joint in self.joints.values() for name in joint.angles)

    @cached_property
    def index(self) -> dict[str, int]:
        """Of each link in the skeleton."""
        return {link.name: number for number, link in enumerate(self.links)}

    @cached_property
    def skeleton(self) -> Skeleton:
        inner = {link.parent for link in self.links} - {"head"}  # whose end is the crown
        ends = {link.name: link.tail_m for link in self.links if link.name not in inner}
        ends |= {link_name(side, "toes"): foot.tip_m for side, foot in zip(SIDES, self.feet)}
        every = [*self.links, *(Link(f"{name}_end", name, place, place) for name, place in ends.items())]
        parents = tuple(self.index.get(link.parent, -1) for link in every)
        heads = np.array([*(link.head_m for link in every), np.zeros(3)])
        is_end = (False,) * len(self.links) + (True,) * len(ends)
        return Skeleton(tuple(link.name for link in every), parents, heads[:-1] - heads[list(parents)], is_end)

    @cached_property
    def body(self) -> Body:
        at, legs, arms, soles = self.index, [], [], []
        for side, foot in zip(SIDES, self.feet):
            hip, knee, ankle, ball = (at[link_name(side, link)] for link in ("femur", "tibia", "foot", "toes"))
            legs.append(Leg(hip, knee, ankle, ball, self.skeleton.children[ball][0]))
            arms.append(Arm(*(at[link_name(side, link)] for link in ("humerus", "ulna", "hand", "clavicle"))))  # type: ignore[arg-type]
            ankle_m, ball_m = self.links[ankle].head_m, self.links[ball].head_m
            heel_m, tip_m = foot.heel_m - ankle_m, foot.tip_m - ball_m
            lifts_m = np.array([0.0, ball_m[2] - foot.ball_m[2], 0.0])
            soles.append(Sole(UP, heel_m, ball_m - ankle_m, tip_m, ball, lifts_m, foot.half_width_m))
        spine, neck = (tuple(at[link] for link in column) for column in (TRUNK, ("neck", *NECK)))
        parts = BodyMap(at["pelvis"], (legs[0], legs[1]), spine, neck, at["head"], (arms[0], arms[1]))
        left, right = (unit(np.array(self.joints[f"{side}_knee"].design.axes[0])) for side in SIDES)
        leg_m = float(np.mean([norm(self.skeleton.offsets_m[[leg.knee, leg.ankle]]).sum() for leg in legs]))
        return Body.of(self.skeleton, parts, soles, (left, right), leg_m, hinged=True)

    @property
    def bind_pose(self) -> Angles:
        """The pose in which the figure is modelled and skinned."""
        return Angles.pose({f"{side}_shoulder_abduction": self.design.bind_abduction_rad for side in SIDES})

    @property
    def at_ease(self) -> Angles:
        return Angles.pose({f"{side}_{name}": np.radians(deg) for side in SIDES for name, deg in _AT_EASE_DEG.items()})

    def motion(self, angles: Angles) -> Motion:
        """Forward kinematics as far as each link's own rotation and place."""
        named, shape = dict(zip(self.angles, angles.of(self.angles).T)), (angles.frames,)
        named = {name: np.zeros(shape) for joint in self.joints.values() for name in joint.follows} | named
        rotations = np.tile(IDENTITY, (angles.frames, len(self.skeleton.names), 1))
        slides = {self.index["root"]: angles.root_m, self.index["pelvis"]: angles.pelvis_m}
        for move in self.moves:
            rotations[:, self.index[move.link]] = move.rotation(named, shape)
            if move.slide_m:
                slides[self.index[move.link]] = evaluate(move.slide_m, named, shape)
        translations = {link: self.skeleton.offsets_m[link] + slide for link, slide in slides.items()}
        return Motion(self.skeleton, rotations, translations, angles.frame_time_s)
