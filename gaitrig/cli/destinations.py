"""Where commands may write."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest

from ..core.errors import GaitRigError
from ..core.formats.files import check_writable, identity
from ..core.formats.suffixes import JSON, check_suffix
from .output import is_stream


def check_outputs(inputs: Sequence[str | None], wanted: Sequence[str | None], *formats: str) -> None:
    """Refuse outputs that cannot be written, or that would cost a file. None is no file.

    `formats` are the suffixes of the first outputs; the others are JSON.
    """
    outputs = [(output, own or JSON) for output, own in zip_longest(wanted, formats) if output is not None]
    for index, (output, _) in enumerate(outputs):
        if is_stream(output, 1) or is_stream(output, 2):
            raise GaitRigError("this is where the command prints", "Give the name of a file", source=output)
        check_writable(output)
        if any(source is not None and identity(output) == identity(source) for source in inputs):
            raise GaitRigError("the output would replace the input", "Give it another name", source=output)
        if any(identity(output) == identity(other) for other, _ in outputs[:index]):
            raise GaitRigError("two outputs have this name", "Give each its own", source=output)
    for output, own in outputs:
        check_suffix(output, own)
