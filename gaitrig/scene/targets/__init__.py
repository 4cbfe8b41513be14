"""Armatures that take a motion: plain bones, Rigify's controls and other IK rigs."""

from __future__ import annotations

from .opening import open_target
from .target import CONTROL_ROLES, Target
from .writing import write_action

__all__ = ["CONTROL_ROLES", "Target", "open_target", "write_action"]
