"""Files of arrays. Whose layout one has is told from its keys and shapes."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...errors import FormatError
from ..containers.opening import content_of, sniff
from ..files import StrPath
from ..take import ReadOptions
from . import kimodo, positions, smpl
from .sample import Sample, check_takes, no_motion, numeric

__all__ = ["samples", "sniff"]
_LEAST_POSE = 45  # numbers in a frame of anything that might be motion


def samples(path: StrPath, _: ReadOptions) -> list[Sample]:
    content = content_of(path)
    if isinstance(content, list) and len(content) == 1:
        content = content[0]
    if isinstance(content, list) and content and all(isinstance(one, dict) for one in content):
        content = dict(enumerate(content))
    if isinstance(content, Mapping):
        found = _keyed(content, Path(path)) or _nested(content, Path(path))
        if not found:
            keys = [repr(key[:30]) for key in content if isinstance(key, str)]
            raise no_motion(", ".join(keys[:8]) + ", ..." * (len(keys) > 8) or "nothing by name")
        return found
    if (values := numeric(content)) is None:
        raise no_motion("no array of numbers")
    if values.ndim > 1 and (found := positions.joints(values) or positions.vectors(values) or smpl.rows(values)):
        return found
    error = no_motion(f"an array of shape {values.shape}")
    may_be_motion = values.ndim > 1 and len(values) > 1 and values[0].size >= _LEAST_POSE and values.shape[-1] == 3
    raise FormatError(error.cause, error.remedy) if may_be_motion else error


def _keyed(content: Mapping[Any, Any], path: Path) -> list[Sample]:
    return (
        smpl.gvhmr(content)
        or kimodo.samples(content)
        or smpl.parameters(content)
        or smpl.tram(content, path)
        or positions.keyed(content)
        or smpl.wham(content)
        or smpl.four_d_humans(content)
    )


def _nested(content: Mapping[Any, Any], path: Path) -> list[Sample]:
    """Takes by name, or the dict that `numpy.savez` was given without one."""
    found: list[Sample] = []
    for one in content.values() if isinstance(content, dict) else [content.get("arr_0")]:
        found += _keyed(one, path) if isinstance(one, dict) else []
        check_takes(len(found))
    return found
