"""A folder of captures onto one character, an action for each file."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..core.errors import GaitRigError
from ..core.formats.takes import SUFFIX
from ..core.steps import Steps, part
from . import contacts, setups
from .captures import SUFFIXES, parts_if_fitting, read_capture
from .jobs import Outcome, poor
from .retargeting import Receiver, activate
from .subject import Subject
from .timing import Span

_FIRST_FRAME = 1


def retarget_folder(context: Any, folder: Path, owner: Any, chosen: Any, roles: Mapping[str, str]) -> Steps[Outcome]:
    """Carries on past a bad file. `roles` is the user's map of a source, or empty."""
    paths, receiver = _captures_in(folder), Receiver.of(context, owner, chosen)
    results, errors, warnings = [], [], list(receiver.warnings)
    for number, path in enumerate(paths):
        start, stop = (0.9 * at / len(paths) for at in (number, number + 1))
        yield start
        try:
            motion, edits, said = read_capture(context, path)
            steps = receiver.work_out(path.name, motion, parts_if_fitting(motion, roles), edits)
            result = yield from part(steps, start, stop)
        except GaitRigError as error:
            errors.append(error.within(path.name))
            continue
        results.append((path.stem, result, edits))
        report = result.report.shifted(_FIRST_FRAME).as_dict()
        warnings += [f"{path.name}: {warning}" for warning in (*said, *poor(report))]
    if not results:
        raise errors[0]
    for name, result, edits in results:
        receiver.write(name, result, _FIRST_FRAME)
        span = Span(_FIRST_FRAME, result.motion.frames, result.motion.frame_time_s)
        contacts.append(Subject.of(owner).record, edits, span)
    setups.show([receiver.shown_map()])
    activate(context, owner)
    message = f"Retargeted {len(results)} of {len(paths)} files. Choose their actions in the Action Editor"
    return Outcome(message, (*warnings, *map(str, errors)))


def _captures_in(folder: Path) -> list[Path]:
    try:
        paths = sorted(one for one in folder.iterdir() if one.suffix.lower() in SUFFIXES and one.name[0] != ".")
    except OSError as error:
        cause = f"the folder cannot be read ({error.strerror})"
        raise GaitRigError(cause, "Choose a folder of captures", source=str(folder)) from None
    plain = {one.stem for one in paths if one.suffix.lower() != SUFFIX}
    paths = [one for one in paths if one.suffix.lower() != SUFFIX or one.stem not in plain]  # not a take and its copy
    if not paths:
        raise GaitRigError(
            "the folder has no BVH, FBX or glTF file, and no packed one", "Choose another", source=str(folder)
        )
    return paths
