"""What `pack` and `unpack` have in common."""

from __future__ import annotations

import argparse
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..core.errors import GaitRigError
from .destinations import check_outputs
from .output import add_json_flag, complain, json_file, report
from .reading import is_folder

if TYPE_CHECKING:
    from ..core.formats.bvh import Take
    from ..core.gait.contacts import Contact

_JSON_VERSION = 1


def add_output_flags(parser: argparse.ArgumentParser, what: str) -> None:
    parser.add_argument("-o", "--output", metavar="OUT", required=True, help=what)
    add_json_flag(parser, "the figures")


def check_files(args: argparse.Namespace, suffix: str, *other_inputs: str | None) -> None:
    """`suffix` is that of the format to be written."""
    if is_folder(args.input):
        raise GaitRigError("this is a folder", "Give one file", source=args.input)
    check_outputs([args.input, *other_inputs], [args.output, json_file(args)], suffix)


def describe(
    args: argparse.Namespace, take: Take, contacts: Sequence[Contact], more_notes: Sequence[str] = ()
) -> dict[str, Any]:
    from ..core.study import contact_as_dict

    return {
        "version": _JSON_VERSION,
        "input": args.input,
        "output": args.output,
        "frames": take.motion.frames,
        "frame_time_s": take.motion.frame_time_s,
        "unit_m": take.layout.unit_m,
        "up": take.layout.up,
        "skip_frames": take.skip_frames,
        "notes": [note.rstrip(".") + "." for note in (*take.notes, *more_notes)],
        "warnings": list(take.warnings),
        "contacts": [contact_as_dict(one) | {"origin": one.origin} for one in contacts],
    }


def tell(args: argparse.Namespace, document: Mapping[str, Any], lines: Sequence[str]) -> None:
    """`lines` say in words what the command has added to the document."""
    for warning in document["warnings"]:
        complain(f"warning: {args.input}: {warning}")
    count = sum(contact["mode"] != "suppressed" for contact in document["contacts"])
    sizes = f"{document['frames']} frames at {1 / document['frame_time_s']:.4g} a second"
    head = f"{args.input}: {sizes}, with {count or 'no'} contact{'s' * (count != 1)}."
    report(args, document, [head, *document["notes"], "", *lines])
