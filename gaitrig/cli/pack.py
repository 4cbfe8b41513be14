"""`gaitrig pack` and `gaitrig unpack`: a take and its contacts as a small file, and as BVH again."""

from __future__ import annotations

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.errors import BodyError, GaitRigError
from ..core.formats.files import GAIT
from .inputs import (
    add_contact_flags,
    add_input,
    add_map_flag,
    is_folder,
    naming,
    ordinary,
    read_input,
    recovered,
    source_roles,
)
from .output import add_output_flags, as_sentences, check_outputs, json_file, report, warn

if TYPE_CHECKING:
    from ..core.formats.take import Take
    from ..core.gait.contacts import Contact


_TOLERANCE_MM = 2.0
_JSON_VERSION = 1


def add_pack(commands: argparse._SubParsersAction) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "pack",
        help="store a take and its contacts in a small .gait file",
        description="Store a take's skeleton, motion and contacts. No joint moves by more than the tolerance on any "
        "frame.",
    )
    add_output_flags(parser, "the .gait file to write")
    add = parser.add_argument
    words = "how far a joint may move, in millimetres (default: %(default)g)"
    add("--tolerance", type=float, default=_TOLERANCE_MM, metavar="MM", help=words)
    add_map_flag(parser)
    add_contact_flags(parser)
    add_input(parser, what="a file of motion, such as BVH")
    return parser


def run_pack(args: argparse.Namespace) -> None:
    from ..core.character import Character
    from ..core.correct.settings import Settings
    from ..core.formats.packed import write_packed
    from ..core.maths.progress import finish
    from ..core.stored_contacts import complete_steps, listed_edits

    _check_files(args, GAIT, args.map, args.contacts)
    roles, take = source_roles(args), read_input(args, args.input, takes_several=True)
    with naming(args.input):
        take = recovered(take, calms=False)  # a packed file cannot say that its root is pinned
        try:
            own = ordinary(args, take, roles)
            body, character = replace(take, motion=own.motion), own.character
        except BodyError:  # any skeleton can be packed
            if roles:
                raise
            body, character = take, Character()
        settings = Settings(skip_frames=take.skip_frames)
        known = take.contacts if args.contacts is None else listed_edits(args.contacts, body, settings, character)
        contacts, notes = finish(complete_steps(body.motion, known, take.skip_frames, character.parts))
    input_bytes = Path(args.input).stat().st_size
    made = write_packed(
        args.output, take.motion, take.layout, contacts, args.tolerance / 1000, skip_frames=take.skip_frames
    )
    metrics = {
        "tolerance_mm": args.tolerance,
        "worst_mm": 1000 * made.error_m,
        "input_bytes": input_bytes,
        "output_bytes": made.size_bytes,
    }
    lines = [
        f"No joint moves by more than {metrics['worst_mm']:.2f} mm; the tolerance is {args.tolerance:g} mm.",
        f"Wrote {args.output}: {made.size_bytes:,} bytes, from {input_bytes:,}",
    ]
    _tell(args, _describe(args, take, contacts, notes) | metrics, lines)


def add_unpack(commands: argparse._SubParsersAction) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "unpack",
        help="write a .gait file's take as BVH",
        description="Write a packed take with the names, units, axes and channel order that it had. BVH cannot hold "
        "its contacts; --json lists them.",
    )
    parser.add_argument("input", metavar="IN", help="a .gait file")
    add_output_flags(parser, "the BVH file to write")
    return parser


def run_unpack(args: argparse.Namespace) -> None:
    from ..core.formats.packed import read_packed
    from ..core.formats.table import write_take, written_suffix

    _check_files(args, written_suffix(args.output))
    take = read_packed(args.input)
    write_take(args.output, take)
    lines = [
        f"Every joint is within {1000 * take.tolerance_m:g} mm of the take that was packed.",
        f"Wrote {args.output}",
    ]
    if take.contacts:
        edits = len(take.edits)
        advice = f" Keep {args.input} for the {edits} that you edited." if edits else ""
        lines.insert(0, f"BVH cannot hold the contacts; --json lists them.{advice}")
    _tell(args, _describe(args, take, take.contacts) | {"tolerance_mm": round(1000 * take.tolerance_m, 9)}, lines)


def _check_files(args: argparse.Namespace, suffix: str, *other_inputs: str | None) -> None:
    """`suffix` is that of the format to be written."""
    if is_folder(args.input):
        raise GaitRigError("this is a folder", "Give one file", source=args.input)
    check_outputs([args.input, *other_inputs], [args.output, json_file(args)], suffix)


def _describe(
    args: argparse.Namespace, take: Take, contacts: Sequence[Contact], more_notes: Sequence[str] = ()
) -> dict[str, Any]:
    from ..core.study import contacts_as_dict

    return {
        "version": _JSON_VERSION,
        "input": args.input,
        "output": args.output,
        "frames": take.motion.frames,
        "frame_time_s": take.motion.frame_time_s,
        "unit_m": take.layout.unit_m,
        "up": take.layout.up,
        "skip_frames": take.skip_frames,
        "notes": as_sentences((*take.notes, *more_notes)),
        "warnings": list(take.warnings),
        **contacts_as_dict(contacts, with_origin=True),
    }


def _tell(args: argparse.Namespace, document: Mapping[str, Any], lines: Sequence[str]) -> None:
    """`lines` say in words what the command has added to the document."""
    warn(args.input, document["warnings"])
    count = sum(contact["mode"] != "suppressed" for contact in (*document["contacts"], *document["other_contacts"]))
    sizes = f"{document['frames']} frames at {1 / document['frame_time_s']:.4g} a second"
    head = f"{args.input}: {sizes}, with {count or 'no'} contact{'s' * (count != 1)}."
    report(args, document, [head, *document["notes"], "", *lines])
