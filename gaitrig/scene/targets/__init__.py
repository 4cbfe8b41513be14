"""Armatures that take a motion: plain bones, Rigify's controls and other IK rigs."""

from __future__ import annotations

from .additive import Layer, find_additive, remove_additive, write_additive
from .opening import open_target, write_action
from .target import Target

__all__ = [
    "Layer",
    "Target",
    "find_additive",
    "open_target",
    "remove_additive",
    "write_action",
    "write_additive",
]
