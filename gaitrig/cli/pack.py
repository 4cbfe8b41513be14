"""`gaitrig pack`: a take and its contacts as a small file."""

from __future__ import annotations

import argparse
from pathlib import Path

from ..core.errors import GaitRigError
from .contacts import Detection, add_contact_flags
from .packing import add_output_flags, check_files, describe, tell
from .reading import add_input, mapped_parts, read_input

_TOLERANCE_MM = 2.0


def add_parser(commands: argparse._SubParsersAction) -> argparse.ArgumentParser:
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


def run(args: argparse.Namespace) -> None:
    from ..core.character import Character
    from ..core.correct.settings import Settings
    from ..core.formats.bone_map import read_bone_map
    from ..core.formats.packed import write_packed
    from ..core.formats.takes import contacts_of, edits_of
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
