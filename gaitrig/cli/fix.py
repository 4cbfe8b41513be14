"""`gaitrig fix`: plant the feet of a BVH file or a folder of them, on their own skeleton or another."""

from __future__ import annotations

import argparse
from pathlib import Path

from ..core.character import Placement
from ..core.correct.kovar.options import KovarOptions
from ..core.correct.settings import Settings
from ..core.errors import GaitRigError
from ..core.formats.bone_map import write_bone_map
from ..core.formats.files import CSV, HTML, JSON
from .flags import add_flags, flag_names
from .inputs import add_contact_flags, add_input, add_marker_flags, is_file, is_folder
from .output import add_json_flag, check_outputs, json_file, report, warn

_FIGURE = "anatomical"
_NEED_THE_FIGURE = ("height", "joints", "valgus", "no_fit_axes", "angles", "plot")
_NEED_A_RIG = ("onto_unit", "onto_up", "onto_encoding", *flag_names(Placement))
_NEED_ONE_TAKE = ("contacts", "save_contacts", "angles", "plot", "frames")
_NEED_ONE_FILE = ("json", "save_map", "contacts", "save_contacts", "angles", "plot")


def add_parser(commands: argparse._SubParsersAction) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "fix",
        help="plant the feet of BVH files or of a lab's markers, or retarget them",
        description="Plant the feet of BVH files and report on each, before and after. A C3D or TRC file is first "
        "fitted with GaitRig's own figure. Frames count from 0.",
    )
    add = parser.add_argument
    add("-o", "--output", metavar="OUT", required=True, help="the file to write, or the folder if IN is one")
    add_json_flag(parser, "the report")
    add("--jobs", type=int, metavar="N", help="files of a folder to fix at once (default: one for each core)")
    add_input(
        parser, what="a file of motion (BVH, .gait, glTF, FBX, SMPL, joints, AMC) or of markers (C3D, TRC), or a folder"
    )
    add_marker_flags(parser)
    _add_correction(parser)
    add_contact_flags(parser, saves=True)
    add_flags(parser.add_argument_group("Kovar's method (with --level kovar)").add_argument, KovarOptions)
    _add_retargeting(parser)
    _add_figure(parser)
    return parser


def _add_correction(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("correction").add_argument
    add_flags(add, Settings, "detect", "correct", "fix", with_defaults=True)
    add("--no-denoise", action="store_true", help="leave a take from video as noisy as it is")
    add("--feet", choices=("both", "left", "right"), default="both", help="the feet to plant (default: both)")
    add("--frames", type=int, nargs=2, metavar=("FIRST", "LAST"), help="fix only these, easing in and out")


def _add_retargeting(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("retargeting").add_argument
    add(
        "--onto",
        metavar="RIG",
        help="write this skeleton (BVH) or character (glTF, VRM, FBX, .blend) with IN's motion; "
        f"'{_FIGURE}' is GaitRig's own figure",
    )
    add("--onto-unit", metavar="UNIT", help="as --unit, for RIG")
    add("--onto-up", metavar="AXIS", help="as --up, for RIG")
    add("--onto-encoding", metavar="NAME", help="as --encoding, for RIG")
    add_flags(add, Placement)
    add_flags(add, Settings, "retarget")
    add("--map", metavar="FILE", help="a bone map, which says which joint is which (default: find them)")
    add("--save-map", metavar="FILE", help="write the bone map that was used, to edit or reuse")


def _add_figure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(f"the figure (with --onto {_FIGURE})").add_argument
    add("--height", type=float, metavar="METRES", help="its height (default: the performer's, from the legs)")
    add(
        "--joints",
        choices=("anatomical", "robotic", "robotic-hinge"),
        help="robotic joints have square axes; robotic-hinge also has ankles of one axis (default: anatomical)",
    )
    add("--valgus", type=float, metavar="DEG", help="knock knees, or bow legs if negative (default: 0)")
    add("--no-fit-axes", action="store_true", help="do not fit the axes of knees and ankles to the performer")
    add("--angles", metavar="FILE.csv", help="write every angle of every frame, in degrees")
    add("--plot", metavar="FILE.html", help="write a page with each joint's angles, error and correction")


def run(args: argparse.Namespace) -> int:
    from ..core.formats.table import is_marker_file

    if not is_folder(args.input) and is_marker_file(args.input):
        _refuse(args, ("skip_frames",), "is for BVH files", "Leave it out: frames out of view are dropped anyway")
        args.onto = _FIGURE if args.onto is None and not is_file(_FIGURE) else args.onto
    else:
        _refuse(args, ("marker",), "is for one C3D or TRC file", "Leave it out")
    _choose_target(args)
    if args.level != "kovar":
        _refuse(args, flag_names(KovarOptions), "is for Kovar's method", "Give --level kovar")
    if not args.physics and (args.physics_strength, args.gravity) != (Settings.physics_strength, Settings.gravity_m_s2):
        raise GaitRigError("--physics-strength and --gravity are for Physics", "Give --physics")
    if args.level == "global":
        _refuse(args, ("clearance",), "turns limbs, which --level global does not", "Leave one of them out")
    if args.root in ("in-place", "recover"):
        _refuse(args, ("keep_path",), f"holds the path that --root {args.root} would change", "Leave one of them out")
    if args.denoise:
        _refuse(args, ("no_denoise",), "undoes --denoise", "Leave one of them out")
    if args.jobs is not None and args.jobs < 1:
        raise GaitRigError(f"--jobs is {args.jobs}", "Give 1 or more")
    if is_folder(args.input):
        from .folder import fix_folder

        _refuse(args, _NEED_ONE_FILE, "is for one file, and the input is a folder", "Run it on one of the files")
        return fix_folder(args)
    _fix_file(args)
    return 0


def _choose_target(args: argparse.Namespace) -> None:
    """Sets `figure`, and leaves in `onto` only the name of a file. A file that has the figure's name is a rig."""
    args.figure = args.onto == _FIGURE and not is_file(_FIGURE)
    if args.figure:
        args.onto = None
        cause, remedy = "is for a rig's file", "Leave it out: the figure is written in centimetres, with IN's up axis"
        _refuse(args, ("onto_unit", "onto_up", "onto_encoding"), cause, remedy)
    elif args.onto == _FIGURE:
        cause = f"needs the figure, but here '{_FIGURE}' is a file, which is read as a rig"
        _refuse(args, _NEED_THE_FIGURE, cause, "Rename the file, or run from another folder")
    else:
        _refuse(args, _NEED_THE_FIGURE, "needs the figure", f"Give --onto {_FIGURE}")
        if args.onto is None:
            _refuse(args, _NEED_A_RIG, "needs a rig", "Add --onto RIG.bvh, which may be the input itself")
            _refuse(args, ("clearance",), "is for retargeting", f"Add --onto RIG.bvh or --onto {_FIGURE}")


def _refuse(args: argparse.Namespace, names: tuple[str, ...], cause: str, remedy: str) -> None:
    for name in names:
        if getattr(args, name) is not None and getattr(args, name) is not False:
            raise GaitRigError(f"--{name.replace('_', '-')} {cause}", remedy)


def _fix_file(args: argparse.Namespace) -> None:
    from ..core.formats.contact_list import write_contacts
    from ..core.formats.table import count_takes, written_suffix
    from .characters import is_character, open_character
    from .fix_character import fix_into_copy, writes_character
    from .fix_figure import describe, report_lines
    from .fix_job import Job
    from .listing import numbered

    outputs = [args.output, args.save_map, args.save_contacts, args.angles, args.plot]
    inputs = [args.input, args.onto, args.map, args.contacts]
    is_copy = writes_character(args)
    suffix = Path(args.output).suffix.lower() if is_copy else written_suffix(args.output)
    check_outputs(inputs, [*outputs, json_file(args)], suffix, JSON, JSON, CSV, HTML)
    job, model, count = Job(args), open_character(args.input) if is_character(args.input) else None, 1
    if args.actor is None and (is_copy or not model):
        count = max(1, len(model.animations)) if model else count_takes(args.input)
    if is_copy and not job.rig:
        _refuse(args, ("fps",), "cannot retime a character's own animation", "Leave it out, or write a BVH file")
    if count > 1:
        _refuse(args, _NEED_ONE_TAKE, f"is for one take, and {args.input} holds {count}", "Choose one with --actor N")
    more = {number: numbered(args.output, number) for number in range(2, count + 1) if not is_copy}
    check_outputs([*inputs, *outputs, json_file(args)], list(more.values()), *[suffix] * len(more))
    names: list[str | None] = [None] * count  # of the animations that are written
    if is_copy:
        written = fix_into_copy(args, job, model, count)
        names, (done, *others) = list(written), written.values()
    else:
        done = job.run(args.input, args.output, may_fit=True, number=int(bool(more)), model=model)
        others = [job.run(args.input, path, number=number) for number, path in more.items()]
    document = {"version": None, "input": args.input, "output": args.output, "animation": names[0]} | done.document
    document["more_takes"] = [
        {"output": more.get(number, args.output), "animation": name} | own.document
        for number, (name, own) in enumerate(zip(names[1:], others), 2)
    ]
    if args.save_map is not None:
        write_bone_map(args.save_map, job.bone_map(done))
    if args.save_contacts is not None:
        write_contacts(args.save_contacts, done.source_contacts, done.take)
    if done.on_figure and args.angles is not None:
        done.on_figure.write_angles(args.angles)
    if done.on_figure and args.plot is not None:
        done.on_figure.write_plot(args.plot, f"Joints of {Path(args.input).name}")

    warn(args.input, done.take.warnings)
    job.warn_of_rig()
    lines = [f"{args.input}: {document['frames']} frames at {1 / document['frame_time_s']:.4g} a second."]
    onto = [" ".join([f"Onto {args.onto}.", *job.rig.take.notes])] if job.rig else []
    figure = document["figure"]
    figure = None if done.as_fitted else figure
    lines += [*document["notes"], *([describe(figure)] if figure else onto), ""]
    for actor, own in zip(document["actors"], done.result.actors.values()):
        lines += [" ".join([f"Actor {actor['name']!r}.", *actor["notes"]]), *own.report.lines(), ""]
    if not done.result.actors:
        lines += [*done.result.report.lines(), "", *([*report_lines(figure), ""] if figure else [])]
    for number, (name, other) in enumerate(zip(names[1:], others), 2):
        which = f"Animation {name!r}" if name else f"Take {number} of {count}"
        lines += [f"{which}: {other.document['frames']} frames.", *other.result.report.lines(), ""]
    lines += [f"The animation is named {names[0]!r}."] if is_copy and job.rig and not others else []
    report(args, document, [*lines, *(f"Wrote {path}" for path in (*outputs, *more.values()) if path)])
