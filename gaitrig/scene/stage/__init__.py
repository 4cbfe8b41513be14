"""Compare: a scene of its own that shows takes together. It is plain Blender data, and plays without the add-on."""

from .building import build_scene
from .entries import Entry, Look
from .output import render, save

__all__ = ["Entry", "Look", "build_scene", "render", "save"]
