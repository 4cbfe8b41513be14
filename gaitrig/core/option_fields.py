"""Options, each declared once as a field of a dataclass. Its check, flag, Blender property and cache key follow.

The default gives the type: a bool, a float, three floats, one of the `choices`, or None for yes, no or infer.
A name that ends in `_s`, `_rad`, `_m` or `_m_s2` has that unit, and its flag and property go without the ending.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import Any, Literal

from .errors import GaitRigError, check_choice, check_point, is_finite

# Which of Blender's jobs offer it: all that find contacts, Fix Feet and Retarget, or one of those alone.
Scope = Literal["detect", "correct", "fix", "retarget"]


@dataclass(frozen=True)
class Option:
    default: Any
    label: str
    help: str
    # Each with its label, its help and its number. .blend files store the number, so it never changes.
    choices: Mapping[str, tuple[str, str, int]] = field(default_factory=dict)
    bounds: tuple[float, float] | None = None
    scope: Scope = "correct"
    changes_contacts: bool = False  # then contacts that were found with another value are not reused
    has_flag: bool = True  # that of a bool that is true by default is --no-NAME
    flag_help: str = ""  # where the command line needs other words than `help`
    name: str = ""

    @property
    def unit(self) -> str:
        return next((unit for unit in ("s", "rad", "m", "m_s2") if self.name.endswith(f"_{unit}")), "")

    @property
    def key(self) -> str:
        """The name of its property and its flag."""
        return self.name.removesuffix(f"_{self.unit}")

    def check(self, value: Any) -> None:
        words = self.key.replace("_", " ")
        if self.default is None:
            if value not in (True, False, None):
                raise GaitRigError(f"{self.name} is {value!r}", "Give True or False, or None to infer it")
        elif self.choices:
            check_choice(words, value, list(self.choices))
        elif isinstance(self.default, bool):
            if value not in (True, False):  # any text would count as true, "no" included
                raise GaitRigError(f"{self.name} is {value!r}", "Give True or False")
        elif isinstance(self.default, tuple):
            check_point(self.name, value)
        elif self.bounds:
            self._check_bounds(words, value, *self.bounds)
        elif not is_finite(value):
            raise GaitRigError(
                f"{self.name} is {value!r}", "Give an angle in radians" if self.unit == "rad" else "Give a number"
            )

    def _check_bounds(self, words: str, value: Any, least: float, most: float) -> None:
        slack = 1e-6 * (self.unit == "rad")  # Blender's single precision rounds a right angle up
        if is_finite(value) and least <= value <= most + slack:
            return
        scale, unit = {"s": (1.0, " seconds"), "rad": (math.degrees(1), " degrees")}.get(self.unit, (1.0, ""))
        shown = f"{float(value) * scale:g}{unit}" if is_finite(value) else repr(value)
        raise GaitRigError(f"the {words} is {shown}", f"Give a number from {least * scale:g} to {most * scale:g}{unit}")


def option(default: Any, label: str, help: str, **more: Any) -> Any:
    """A dataclass field. The arguments are those of `Option`."""
    return field(default=default, metadata={"option": Option(default, label, help, **more)})


@cache
def options_of(owner: type, *scopes: Scope) -> tuple[Option, ...]:
    """Those of a dataclass: all, or those of some scopes."""
    found = [replace(one.metadata["option"], name=one.name) for one in fields(owner) if "option" in one.metadata]
    return tuple(one for one in found if not scopes or one.scope in scopes)


def check_options(owner: Any) -> None:
    for one in options_of(owner.__class__):
        one.check(getattr(owner, one.name))
