"""The drivers by which a figure's sliders move its bones, as expressions that Blender evaluates without Python."""

from __future__ import annotations

import re
from collections.abc import Collection
from string import ascii_letters
from typing import Any

import numpy as np

from ...core.figure.figure import Figure
from ...core.figure.moves import Move, Polynomial
from ...core.maths.rotations import IDENTITY, Array, cross, from_rotvec, inverse, multiply, norm, rotate, unit
from .bones import TRAVELLING, axes_of, length_m, pivots

_CHANNELS = ("rotation_quaternion", "location")
STEP = "gaitrig_step"  # starts the names of a pose bone's properties that hold part of a result
LENGTH = "bone_length"  # the variable that holds the bone's length at rest
_LONGEST = 255
Sum = dict[str, Array]  # factor's text -> the vector or quaternion that it multiplies; "" is the constant


def drive(owner: Any, figure: Figure) -> None:
    """Replace the figure's own drivers; the user's stay."""
    _release(owner, figure)
    bound = figure.motion(figure.bind_pose).rotations[0]
    for link in (*figure.links, *pivots(figure)):
        bone = owner.pose.bones[link.name]
        bone.rotation_mode, bone.lock_rotations_4d, bone.lock_rotation_w = "QUATERNION", True, True
        bone.lock_rotation = bone.lock_scale = (True,) * 3
    for move in figure.moves:
        bone, number = owner.pose.bones[move.link], figure.index[move.link]
        link = figure.links[number]
        formulas = Formulas(move, figure.angles, axes_of(link), bound[number], length_m(link))
        for name, expression in formulas.steps.items():
            bone[name] = 0.0
            _add(bone, f'["{name}"]', -1, expression, formulas)
        for channel, expressions in zip(_CHANNELS, (formulas.rotation, formulas.location)):
            for index, expression in enumerate(expressions):
                _add(bone, channel, index, expression, formulas)
    owner.update_tag()


def _release(owner: Any, figure: Figure) -> None:
    """A link that is no longer driven must not keep its last pose."""
    drivers, paths = (owner.animation_data or owner.animation_data_create()).drivers, set()
    for link in figure.links:
        bone = owner.pose.bones[link.name]
        for name in [name for name in bone.keys() if name.startswith(STEP)]:  # noqa: SIM118
            paths.add(f'{bone.path_from_id()}["{name}"]')
            del bone[name]
        paths.add(bone.path_from_id("rotation_quaternion"))
        bone.rotation_quaternion = (1, 0, 0, 0)
        if link.name not in TRAVELLING:
            paths.add(bone.path_from_id("location"))
            bone.location = (0, 0, 0)
    for curve in [curve for curve in drivers if curve.data_path in paths]:
        drivers.remove(curve)


def _add(bone: Any, path: str, index: int, expression: str, formulas: Formulas) -> None:
    curve = bone.driver_add(path, index)
    curve.keyframe_points.clear()  # a value near a key would snap to it
    for modifier in list(curve.modifiers):
        curve.modifiers.remove(modifier)
    curve.driver.type = "SCRIPTED"
    for letter, name in formulas.variables(expression).items():
        variable = curve.driver.variables.new()
        variable.name, variable.targets[0].id = letter, bone.id_data
        variable.targets[0].data_path = f'{bone.path_from_id() if name in formulas.steps else ""}["{name}"]'
    if LENGTH in expression:
        variable = curve.driver.variables.new()
        variable.name, target = LENGTH, variable.targets[0]
        target.id_type = "ARMATURE"
        target.id, target.data_path = bone.id_data.data, f'bones["{bone.name}"].length'
    curve.driver.expression = expression


class Formulas:
    """What drives one bone. Angles that are not among `angles` are zero.

    `axes` are the bone's in the zero pose, and `bound` is the link's own rotation in the rest pose.
    """

    def __init__(self, move: Move, angles: Collection[str], axes: Array, bound: Array, length_m: float) -> None:
        self.steps: dict[str, str] = {}  # property -> expression; each reads only earlier ones
        self._angles = angles
        self._letters: dict[str, str] = {}  # angle or step -> its variable
        to_bone = inverse(multiply(bound, axes))
        total: Sum = {"": multiply(to_bone, axes)}
        for rotation in move.rotvecs:
            total = self._joined(total, self._turn(self._sum(rotation, inverse(axes))))
        self.rotation = _texts(total)
        # As a share of the bone's length, a slide holds in any unit, and after the object's scale is applied.
        slide = {factor: value / length_m for factor, value in self._sum(move.slide_m, to_bone).items()}
        self.location = [f"{LENGTH}*({text})" for text in _texts(slide)] if slide else []

    def variables(self, expression: str) -> dict[str, str]:
        """The angle or step that each of its letters stands for."""
        used = re.findall(r"\b[A-Za-z]\b", expression)
        return {letter: name for name, letter in self._letters.items() if letter in used}

    def _letter(self, name: str) -> str:
        return self._letters.setdefault(name, ascii_letters[len(self._letters)])

    def _step(self, expression: str) -> str:
        name = f"{STEP}{len(self.steps)}"
        self.steps[name] = expression
        return self._letter(name)

    def _sum(self, terms: Polynomial, rotated: Array) -> Sum:
        total: Sum = {}
        for term in terms:
            if not term.power or term.angle in self._angles:
                factor = "*".join(self._letter(term.angle) for _ in range(term.power))
                total[factor] = total.get(factor, 0) + rotate(rotated, np.array(term.vector))
        return total

    def _turn(self, rotvec: Sum) -> Sum:
        if not any(rotvec):
            return {"": from_rotvec(rotvec.get("", np.zeros(3)))}
        halves = {factor: value / 2 for factor, value in rotvec.items()}
        axis = unit(max(halves.values(), key=lambda value: float(norm(value))))
        if all(norm(cross(value, axis)) < 1e-9 for value in halves.values()):
            half = _texts({factor: np.array([value @ axis]) for factor, value in halves.items()})[0]
            half = self._step(half) if len(halves) > 1 else half
            return {f"cos({half})": IDENTITY, f"sin({half})": np.append(0, axis)}
        half = self._step(f"max(sqrt({'+'.join(f'pow({part},2)' for part in _texts(halves))}),1e-9)")
        parts = {_times(factor, f"sin({half})/{half}"): np.append(0, value) for factor, value in halves.items()}
        return {f"cos({half})": IDENTITY, **parts}

    def _joined(self, first: Sum, second: Sum) -> Sum:
        """The product, by way of steps where it would be too long."""
        if not _fits(_product(first, second)):
            first = self._held(first)
        if not _fits(_product(first, second)):
            second = self._held(second)
        return _product(first, second)

    def _held(self, rotation: Sum) -> Sum:
        return {self._step(text): part for text, part in zip(_texts(rotation), np.eye(4))}


def _times(*factors: str) -> str:
    return "*".join(filter(None, factors))


def _product(first: Sum, second: Sum) -> Sum:
    total: Sum = {}
    for one, left in first.items():
        for other, right in second.items():
            total[_times(one, other)] = total.get(_times(one, other), 0) + multiply(left, right)
    return total


def _fits(total: Sum) -> bool:
    return max(map(len, _texts(total))) <= _LONGEST


def _texts(total: Sum) -> list[str]:
    """One expression for each component."""
    texts = []
    for column in np.transpose(list(total.values())):
        terms = (_times(f"{value:+.7g}", factor) for factor, value in zip(total, column) if abs(value) > 1e-12)
        texts.append(re.sub(r"([+-])1\*", r"\1", "".join(terms)).removeprefix("+") or "0")
    return texts
