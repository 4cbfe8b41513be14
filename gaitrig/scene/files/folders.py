"""A folder of captures onto one character, an action for each take and actor."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...core.errors import GaitRigError
from ...core.formats.table import PACKED, by_suffix, suffixes
from ...core.maths.progress import Steps, part
from ..animation.timing import Span
from ..armature.subject import Subject
from ..compat import fitted
from ..fix import contacts
from ..outcome import Outcome, poor
from ..retarget.onto_character import Retargeter, activate
from ..stored import origins, setups
from .captures import capture_suffixes, parts_if_fitting, read_captures

_FIRST_FRAME = 1
_LABEL_BYTES = 24  # of the 36 that an action's name has for its capture


def retarget_folder(context: Any, folder: Path, owner: Any, chosen: Any, roles: Mapping[str, str]) -> Steps[Outcome]:
    """Carries on past a bad file. `roles` is the user's map of a source, or empty."""
    (paths, passed_over), receiver = _captures_in(folder), Retargeter(context, owner, chosen)
    results, errors, warnings, done = [], [], [*receiver.warnings, *passed_over], set()
    for number, path in enumerate(paths):
        yield 0.9 * number / len(paths)
        try:
            captures, said = read_captures(context, path)
        except GaitRigError as error:
            errors.append(error.within(path.name))
            continue
        warnings += [f"{path.name}: {warning}" for warning in said]
        for at, one in enumerate(captures):
            start, stop = (0.9 * (number + share / len(captures)) / len(paths) for share in (at, at + 1))
            where = f"{path.name}, {one.label}" if one.label else path.name
            try:
                steps = receiver.work_out(where, one.motion, parts_if_fitting(one.motion, roles), one.edits)
                result = yield from part(steps, start, stop)
            except GaitRigError as error:
                errors.append(error.within(where))
                continue
            label = fitted(one.label, _LABEL_BYTES)
            results.append(
                (f"{fitted(path.stem, 35 - len(label.encode()))} {label}" if label else path.stem, result, one.edits)
            )
            warnings += [f"{where}: {warning}" for warning in poor(result.report.shifted(_FIRST_FRAME).as_dict())]
            done.add(path)
    if not results:
        raise errors[0]
    for name, result, edits in results:
        receiver.write(name, result, _FIRST_FRAME)
        span = Span(_FIRST_FRAME, result.motion.frames, result.motion.frame_time_s)
        contacts.append(Subject.of(owner).record, edits, span)
    for path in sorted(done):
        origins.note_read(context.scene, path)
    setups.show([receiver.shown_map()])
    activate(context, owner)
    takes = f", with {len(results)} takes" * (len(results) > len(done))
    message = f"Retargeted {len(done)} of {len(paths)} files{takes}. Choose their actions in the Action Editor"
    return Outcome(message, (*warnings, *map(str, errors)))


def _captures_in(folder: Path) -> tuple[list[Path], list[str]]:
    """And a warning for each other file of motion."""
    try:
        every = sorted(one for one in folder.iterdir() if one.name[0] != ".")
    except OSError as error:
        cause = f"the folder cannot be read ({error.strerror})"
        raise GaitRigError(cause, "Choose a folder of captures", source=str(folder)) from None
    paths = [one for one in every if one.suffix.lower() in capture_suffixes()]
    trials = [one for one in every if one.suffix.lower() in suffixes(markers=True)]
    plain = {one.stem for one in paths if by_suffix(one) is not PACKED}
    copies = [one for one in paths if by_suffix(one) is PACKED and one.stem in plain]
    paths = [one for one in paths if one not in copies]
    if not paths:
        raise GaitRigError(
            "the folder has no BVH, FBX or glTF file, and no packed one", "Choose another", source=str(folder)
        )
    return paths, [
        *(
            f"{one.name} was passed over, as the packed copy of a file beside it. Rename it if it is not"
            for one in copies
        ),
        *(f"{one.name} was passed over, as a marker trial. Use Import Markers, and then Retarget" for one in trials),
    ]
