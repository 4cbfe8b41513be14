"""Armatures that take a motion: plain bones, Rigify's controls and other IK rigs."""

from __future__ import annotations

from .additive import Layer, find_additive, remove_additive, write_additive
from .opening import open_target, write_action
from .target import CONTROL_ROLES, Target

__all__ = [
    "CONTROL_ROLES",
    "Layer",
    "Target",
    "find_additive",
    "open_target",
    "remove_additive",
    "write_action",
    "write_additive",
]
