"""Flags for the options that the core declares, and those options from the parsed flags."""

from __future__ import annotations

import argparse
import math
from collections.abc import Callable
from typing import Any, TypeVar

from ..core.option_fields import Option, Scope, options_of

_T = TypeVar("_T")
_METAVARS = {"s": "SECONDS", "rad": "DEG", "m": "METRES", "m_s2": "M/S2"}


def add_flags(add: Callable[..., Any], owner: type, *scopes: Scope, with_defaults: bool = False) -> None:
    """`add` is `add_argument`. Without defaults, a flag that is left out is None, so that a command can refuse it."""
    for one in _flagged(owner, *scopes):
        words, default = one.flag_help or _in_a_sentence(one.help), _as_flag(one, one.default)
        own: dict[str, Any]
        if default is None:
            own = {"action": argparse.BooleanOptionalAction}
        elif isinstance(default, bool):
            own, words = {"action": "store_true"}, f"do not {words}" if default and not one.flag_help else words
        elif isinstance(default, tuple):
            own = {"type": float, "nargs": 3, "metavar": ("X", "Y", "Z")}
        elif one.choices:
            helps = {_as_flag(one, name): _in_a_sentence(text) for name, (_, text, _) in one.choices.items()}
            own = {"choices": list(helps), "default": default if with_defaults else None}
            words += f" (default: {default})"
            words += "" if one.flag_help else "".join(f". {name}: {text}" for name, text in helps.items())
        else:
            metavar = _METAVARS.get(one.unit) or ("{:g}..{:g}".format(*one.bounds) if one.bounds else "X")
            own = {"type": float, "metavar": metavar, "default": default if with_defaults else None}
            words += f" (default: {default:g})"
        add(f"--{_dest(one).replace('_', '-')}", help=words.replace("%", "%%"), **own)


def flag_names(owner: type) -> tuple[str, ...]:
    """As the parsed arguments have them."""
    return tuple(map(_dest, _flagged(owner)))


def from_flags(owner: type[_T], args: argparse.Namespace, **others: Any) -> _T:
    """`others` are the fields that have no flag, or that the caller converts."""
    given = {one.name: _from_flag(one, getattr(args, _dest(one))) for one in _flagged(owner)}
    return owner(**given | others)


def _flagged(owner: type, *scopes: Scope) -> list[Option]:
    return [one for one in options_of(owner, *scopes) if one.has_flag]


def _dest(one: Option) -> str:
    return f"no_{one.key}" if one.default is True else one.key


def _as_flag(one: Option, value: Any) -> Any:
    if isinstance(value, str):
        return value.replace("_", "-")
    return math.degrees(value) if one.unit == "rad" else value


def _from_flag(one: Option, value: Any) -> Any:
    if value is None:
        return one.default
    if isinstance(value, str):
        return value.replace("-", "_")
    if one.default is True:
        return not value
    return math.radians(value) if one.unit == "rad" else value


def _in_a_sentence(text: str) -> str:
    """A tooltip starts with a capital, which only a name such as Kovar's keeps."""
    return text if text.split()[0].endswith("'s") else text[0].lower() + text[1:]
