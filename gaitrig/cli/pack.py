"""`gaitrig pack` and `gaitrig unpack`: a take and its contacts as a small file, and as BVH again."""

from __future__ import annotations

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.errors import GaitRigError
from .inputs import Detection, add_contact_flags, add_input, is_folder, mapped_parts, read_input
from .output import add_json_flag, check_outputs, complain, json_file, report

if TYPE_CHECKING:
    from ..core.formats.bvh import Take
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
    add("--map", metavar="FILE", help="a bone map, whose source says which joint is which (default: find them)")
    add_contact_flags(parser)
    add_input(parser, what="a BVH or .gait file")
    return parser


def run_pack(args: argparse.Namespace) -> None:
    from ..core.character import Character
    from ..core.correct.settings import Settings
    from ..core.formats.bone_map import read_bone_map
    from ..core.formats.packed import write_packed
    from ..core.formats.table import contacts_of, edits_of
    from ..core.maths.progress import finish
    from ..core.stored_contacts import complete_steps

    check_files(args, ".gait", args.map, args.contacts)
    roles = None if args.map is None else read_bone_map(args.map, args.encoding).source
    take = read_input(args, args.input, takes_several=True)
    try:
        parts = mapped_parts(args, take, roles)
        detection = Detection(take, Settings(skip_frames=take.skip_frames), Character(parts=parts))
        known = contacts_of(take) if args.contacts is None else detection.edits(args.contacts, edits_of(take))
        contacts, notes = finish(complete_steps(take.motion, known, take.skip_frames, parts))
    except GaitRigError as error:
        raise error.within(args.input) from None
    input_bytes = Path(args.input).stat().st_size
    made = write_packed(
        args.output, take.motion, take.layout, contacts, args.tolerance / 1000, skip_frames=take.skip_frames
    )
    figures = {
        "tolerance_mm": args.tolerance,
        "worst_mm": 1000 * made.error_m,
        "input_bytes": input_bytes,
        "output_bytes": made.size_bytes,
    }
    lines = [
        f"No joint moves by more than {figures['worst_mm']:.2f} mm; the tolerance is {args.tolerance:g} mm.",
        f"Wrote {args.output}: {made.size_bytes:,} bytes, from {input_bytes:,}",
    ]
    tell(args, describe(args, take, contacts, notes) | figures, lines)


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
    from ..core.formats.bvh import write_bvh
    from ..core.formats.packed import read_packed
    from ..core.formats.table import edits_of

    check_files(args, ".bvh")
    take = read_packed(args.input)
    write_bvh(args.output, take.motion, take.layout)
    lines = [
        f"Every joint is within {1000 * take.tolerance_m:g} mm of the take that was packed.",
        f"Wrote {args.output}",
    ]
    if take.contacts:
        edits = len(edits_of(take))
        advice = f" Keep {args.input} for the {edits} that you edited." if edits else ""
        lines.insert(0, f"BVH cannot hold the contacts; --json lists them.{advice}")
    tell(args, describe(args, take, take.contacts) | {"tolerance_mm": round(1000 * take.tolerance_m, 9)}, lines)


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
