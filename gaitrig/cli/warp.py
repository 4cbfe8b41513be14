"""`gaitrig warp`: a take with another pace, other poses, other bands or other footprints."""

from __future__ import annotations

import argparse
from difflib import get_close_matches
from typing import TYPE_CHECKING

from ..core.errors import GaitRigError
from .edit import add_edit_flags, read_clips, write_edit
from .inputs import add_contact_flags
from .output import check_outputs, complain, json_file

if TYPE_CHECKING:
    from ..core.edit.clip import Clip
    from ..core.edit.warping.offsets import Offset
    from ..core.formats.take import Take


def add_parser(commands: argparse._SubParsersAction) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "warp",
        help="change a take's speed, stride, poses, bands or footprints",
        description="Warp a take, with its feet still planted. Frames are those of IN, and count from 0.",
    )
    parser.add_argument("input", metavar="IN", help="a BVH or .gait file")
    add = parser.add_argument_group("pace (times the take's own; give two at most)").add_argument
    add("--speed", type=float, metavar="X", help="alone, it changes both stride and cadence")
    add("--stride", type=float, metavar="X", help="the length of a stride; best from 0.6 to 1.4")
    add("--cadence", type=float, metavar="X", help="steps a minute")
    add = parser.add_argument_group("offsets and bands (may be repeated)").add_argument
    xyz = ("FRAME", "X", "Y", "Z")
    add(
        "--turn", nargs=5, action="append", metavar=("JOINT", *xyz), help="rotate a joint by degrees about its own axes"
    )
    add("--move", nargs=4, action="append", metavar=xyz, help="move the pelvis by metres along the file's axes")
    add("--fade", type=float, default=0.5, metavar="S", help="seconds over which offsets come and go (default: 0.5)")
    band = ("LOW", "HIGH", "GAIN")
    add("--band", nargs=3, type=float, action="append", metavar=band, help="scale the motion from LOW to HIGH hertz")
    add = parser.add_argument_group("footprints").add_argument
    add("--write-footprints", metavar="FILE", help="write where the feet land, as JSON")
    add("--footprints", metavar="FILE", help="land the feet on these")
    add_contact_flags(parser)
    add_edit_flags(parser)
    return parser


def run(args: argparse.Namespace) -> None:
    from ..core.edit.warping.bands import Band
    from ..core.edit.warping.footprints import read_footprints, write_footprints
    from ..core.edit.warping.stride import Pace
    from ..core.edit.warping.warp import Warp, check_travels, warp
    from ..core.formats.table import written_suffix

    pace, bands = Pace(args.speed, args.stride, args.cadence), [Band(*one) for one in args.band or ()]
    outputs = [args.output, args.write_footprints, json_file(args)]
    check_outputs([args.input, args.footprints, args.contacts], outputs, written_suffix(args.output))
    (clip,), take, rehanging = read_clips(args, [args.input], contacts=args.contacts)
    step_s, first = clip.motion.frame_time_s, take.motion.frames - clip.motion.frames
    if args.write_footprints is not None:
        check_travels(clip)
    footprints = () if args.footprints is None else read_footprints(args.footprints, step_s, first)
    wanted = Warp(pace, bands, _offsets(args, clip, take, first), footprints)
    made = warp(clip, wanted)
    warnings = made.warnings(wanted, first)
    speed = made.stride * made.cadence
    metrics = {"speed": speed, "stride": made.stride, "cadence": made.cadence, "loops": made.loops}
    if args.write_footprints is not None:
        write_footprints(args.write_footprints, made.footprints, step_s, first)
    line = f"Speed is {speed:.3f} times the take's: stride {made.stride:.3f}, cadence {made.cadence:.3f}."
    write_edit(args, take, rehanging, made.result, metrics | {"unmet": warnings}, [line])
    for warning in warnings:
        complain(f"warning: {args.input}: {warning}.")


def _offsets(args: argparse.Namespace, clip: Clip, take: Take, first: int) -> list[Offset]:
    import numpy as np

    from ..core.edit.warping.offsets import Offset
    from ..core.formats.take import to_z_up

    offsets = []
    for name, words in [*((one[0], one[1:]) for one in args.turn or ()), *((None, one) for one in args.move or ())]:
        place = "--move" if name is None else "--turn"
        try:
            frame, amount = int(words[0]), to_z_up(np.array([float(word) for word in words[1:]]), take.layout.up)
        except ValueError:
            cause = f"'{' '.join(words)}' is not a frame and three amounts"
            raise GaitRigError(cause, "Give a whole number and three numbers", place=place) from None
        if not first <= frame < take.motion.frames:
            remedy = f"Give one from {first} to {take.motion.frames - 1}"
            raise GaitRigError(f"the take has no frame {frame}", remedy, source=args.input, place=place)
        time_s = (frame - first) * clip.motion.frame_time_s
        if name is None:
            offsets.append(Offset(time_s, shift_m=amount, fade_s=args.fade))
        else:
            offsets.append(Offset(time_s, {_joint(name, clip): np.radians(amount)}, fade_s=args.fade))
    return offsets


def _joint(word: str, clip: Clip) -> int:
    """By its name in the file, or by its role in a bone map."""
    from ..core.body.roles import to_roles

    skeleton = clip.motion.skeleton
    names = to_roles(skeleton, clip.parts) | {
        name: name for name, end in zip(skeleton.names, skeleton.is_end) if not end
    }
    if word not in names:
        near = "".join(f"; the nearest is '{one}'" for one in get_close_matches(word, names, 1))
        remedy = f"Give its name, or a role such as pelvis, head or left_elbow{near}"
        raise GaitRigError(f"there is no joint '{word}'", remedy, source=clip.name)
    return skeleton.names.index(names[word])
