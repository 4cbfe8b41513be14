"""`gaitrig compare`: takes, levels or joint models side by side, as a scene, a picture or a video."""

from __future__ import annotations

import argparse
import re
import secrets
from pathlib import Path

from ..core.correct.settings import LEVELS
from ..core.errors import GaitRigError
from ..core.formats.files import HTML, JSON, scratch_folder, write_atomically
from .inputs import add_contact_flags, add_map_flag, add_reading
from .output import check_outputs, complain, say

_KINDS = (".blend", ".png", ".mp4", ".gif")
_CHOICES = {"levels": ("before", *LEVELS), "joints": ("anatomical", "robotic", "robotic-hinge")}
_SIDES_PX = range(16, 8193)


def add_parser(commands: argparse._SubParsersAction) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "compare",
        help="show BVH files, or one before and after, side by side",
        description="Build a scene that shows several BVH files side by side, or one before and after its fix, and "
        "save or render it. Needs Blender, but no screen and no GPU. Frames count from 0, in the first file.",
    )
    add = parser.add_argument
    add("inputs", nargs="+", metavar="IN", help="BVH or .gait files")
    add("-o", "--output", metavar="OUT", required=True, help=f"the file to write: {', '.join(_KINDS)}")
    of_one = parser.add_argument_group("of one file (default: before and after)")
    add = of_one.add_mutually_exclusive_group().add_argument
    for name, what in (("levels", "levels of correction"), ("joints", "joint models of GaitRig's own figure")):
        words = f"compare {what}: {', '.join(_CHOICES[name])} (with none named, all)"
        add(f"--{name}", nargs="*", metavar="NAME", help=words)
    of_one.add_argument("--keep-path", action="store_true", help="fix it without moving the hips along the ground")
    add_contact_flags(parser)

    add = parser.add_argument_group("the look").add_argument
    switch = argparse.BooleanOptionalAction
    add("--layout", choices=("side", "overlap"), default="side", help="side by side, or translucent in one place")
    add("--body", choices=("skinned", "skeleton"), default="skinned", help="how to draw them (default: skinned)")
    add("--labels", action=switch, help="name each figure (default: yes)")
    add("--label", action="append", metavar="TEXT", help="the next figure's name; repeat it for each")
    add("--close-up", action=switch, help="add a close-up of the feet (default: yes)")
    add("--marks", action=switch, help="draw footprints and slide trails (default: yes)")
    add("--size", type=_size, metavar="WxH", help="in pixels (default: 1280x720, or 640x360 for a GIF)")
    add("--frame", type=int, metavar="N", help="the frame that a picture shows (default: two thirds through)")
    add("--frames", type=int, nargs=2, metavar=("FIRST", "LAST"), help="show only these")

    add = parser.add_argument_group("blind test").add_argument
    add("--blind", action="store_true", help="shuffle, hide labels and marks, and write a key and a questionnaire")
    add("--seed", type=int, metavar="N", help="repeat a shuffle (default: a new one)")

    add_reading(parser, "leading frames of calibration pose, which are not shown")
    add_map_flag(parser)
    return parser


def run(args: argparse.Namespace) -> None:
    from ..core.report.comparison.blind_test import files_beside, write_test
    from .compare_blender import in_blender, no_room

    output = Path(args.output)
    kind = output.suffix.lower()
    _choose_versions(args)
    _check_look(args, kind)
    beside = [str(path) for path in files_beside(output) if args.blind]
    check_outputs([*args.inputs, args.map, args.contacts], [args.output, *beside], kind, *(JSON, HTML)[: len(beside)])
    if args.blind and args.seed is None:
        args.seed = secrets.randbelow(2**31)
    args.size = args.size or ((640, 360) if kind == ".gif" else (1280, 720))
    try:
        with scratch_folder() as folder:
            draft = Path(folder, f"comparison{kind}")  # a name that gives nothing away
            answer = in_blender({**vars(args), "run": None, "output": str(draft)}, folder)
            content = draft.read_bytes()
    except OSError as error:
        raise no_room(error.strerror) from None
    write_atomically(output, [content])
    if args.blind:
        write_test(output, content, answer["key"], args.inputs, answer["colours"])
    for warning in answer["warnings"]:
        complain(f"warning: {warning}")
    say(*answer["lines"], *(f"Wrote {path}" for path in (args.output, *beside)))


def _choose_versions(args: argparse.Namespace) -> None:
    """Fills in `levels` or `joints`: all for none, and the plain one to set a single one against."""
    from ..core.report.comparison.versions import MOST

    if len(args.inputs) > 1 and (args.keep_path or args.contacts is not None):
        flag = "--keep-path" if args.keep_path else "--contacts"
        raise GaitRigError(f"{flag} is for one file", "Give one, or leave the flag out to compare the files")
    for name, choices in _CHOICES.items():
        if (chosen := getattr(args, name)) is None:
            continue
        if len(args.inputs) > 1:
            raise GaitRigError(f"--{name} is for one file", "Give one, or leave the flag out to compare the files")
        chosen = [word for words in chosen for word in words.split(",")] or list(choices)
        if unknown := [word for word in chosen if word not in choices]:
            raise GaitRigError(f"--{name} has no {unknown[0]!r}", f"Choose among {', '.join(choices)}")
        if chosen == [choices[0]]:
            raise GaitRigError(f"--{name} {chosen[0]} leaves nothing to compare", "Name another as well")
        setattr(args, name, chosen if len(chosen) > 1 else [choices[0], *chosen])
    if (count := max(len(args.levels or args.joints or args.inputs), 2)) > MOST:
        raise GaitRigError(f"{count} are too many to tell apart", f"Compare at most {MOST} at a time")
    if args.label and len(args.label) != count:
        raise GaitRigError(f"there are {count} figures and {len(args.label)} of --label", "Give one for each")


def _check_look(args: argparse.Namespace, kind: str) -> None:
    if kind not in _KINDS:
        raise GaitRigError("the name does not tell the format", f"End it with {', '.join(_KINDS)}", source=args.output)
    if args.frame is not None and kind in (".mp4", ".gif"):
        raise GaitRigError("--frame is for a picture or a scene", "Give a video --frames FIRST LAST")
    if kind == ".mp4" and args.size and any(side % 2 for side in args.size):
        raise GaitRigError("an MP4 cannot have an odd width or height", "Give --size two even numbers")
    if args.seed is not None and not args.blind:
        raise GaitRigError("--seed is for a blind test", "Add --blind")
    for name in ("labels", "marks"):
        if args.blind and getattr(args, name):
            raise GaitRigError(f"--{name} would give the blind test away", "Leave one of them out")


def _size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,5})[xX](\d{1,5})", text)
    if not found or not all(int(side) in _SIDES_PX for side in found.groups()):
        raise argparse.ArgumentTypeError(f"give a size such as 1280x720, each from {_SIDES_PX[0]} to {_SIDES_PX[-1]}")
    return int(found[1]), int(found[2])
