"""`gaitrig analyze`: the events, strides and metrics of a BVH, C3D or TRC file."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.errors import GaitRigError
from ..core.formats.files import CSV, HTML, JSON, write_atomically
from .inputs import (
    add_contact_flags,
    add_input,
    add_map_flag,
    add_marker_flags,
    given_roles,
    is_folder,
    naming,
    read_source,
    recovered,
    unit_length_m,
)
from .output import add_json_flag, as_sentences, check_outputs, json_file, report, warn

if TYPE_CHECKING:
    from ..core.dynamics.masses import Physique
    from ..core.study import Study


def add_parser(commands: argparse._SubParsersAction) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "analyze",
        help="describe the gait of a BVH, C3D or TRC file",
        description="Find the events and strides of a take or a marker trial, and print the metrics of its gait.",
    )
    add_json_flag(parser, "it all", "OUT")
    add = parser.add_argument
    add("--csv", metavar="OUT", help="write a row for each stride")
    add("--html", metavar="OUT", help="write a page with footprints, a timeline, joint angles and forces")
    add("--forces", metavar="OUT", help="write a CSV row for each frame, with balance, reactions and joint torques")
    add("--mass", type=float, metavar="KG", help="the body's mass (default: a guess from its size)")
    add("--sex", choices=("female", "male", "mean"), default="mean", help="whose segment masses to use (default: mean)")
    add_map_flag(parser)
    add("--cyclic", action=argparse.BooleanOptionalAction, help="the take loops (default: if its ends meet)")
    add_input(parser, "FILE", "a file of motion or of markers")
    add_contact_flags(parser)
    add_marker_flags(parser)
    return parser


def run(args: argparse.Namespace) -> None:
    from ..core.dynamics.loads import sentences
    from ..core.dynamics.masses import Physique
    from ..core.formats.table import is_marker_file
    from ..core.report.gait_files import content, rows

    if is_folder(args.input):
        raise GaitRigError("this is a folder", "Give one file", source=args.input)
    outputs = [json_file(args), args.csv, args.html, args.forces]
    check_outputs([args.input, args.map, args.contacts], outputs, JSON, CSV, HTML, CSV)
    physique = Physique(mass_kg=args.mass, sex=args.sex)
    with naming(args.input):
        study, reading = (_of_markers if is_marker_file(args.input) else _of_skeleton)(args, physique)
        if args.forces is not None and study.dynamics is None and is_marker_file(args.input):
            raise GaitRigError("forces need a figure that fits the markers", "Leave out --forces to see what it lacks")
    notes = as_sentences((*reading["notes"], *study.notes))
    document: dict[str, Any] = {"version": None, "input": args.input, **reading, **study.as_dict(), "notes": notes}

    for kind, path in (("html", args.html), ("csv", args.csv)):
        if path is not None:
            write_atomically(path, [content(study, kind, Path(args.input).name)])
    if args.forces is not None and study.loads:
        write_atomically(args.forces, rows(study.loads, study.tracks.frame_time_s))
    warn(args.input, reading["warnings"])
    wrote = [f"Wrote {path}" for path in outputs if path]
    head = f"{args.input}: {document['frames']} frames at {1 / document['frame_time_s']:.4g} a second."
    forces = ["", *sentences(study.dynamics)] if study.dynamics else []
    if study.loads and not study.dynamics and not is_marker_file(args.input):
        forces = ["", "Forces are unknown: more than the feet and hands bear the body throughout."]
    report(args, document, [head, *notes, "", *study.lines(), *forces, *([""] if wrote else []), *wrote])


def _of_skeleton(args: argparse.Namespace, physique: Physique) -> tuple[Study, dict[str, Any]]:
    from ..core.body.parts import check_person
    from ..core.correct.settings import Settings
    from ..core.stored_contacts import listed_edits
    from ..core.study import study_motion

    if args.marker:
        raise GaitRigError("--marker is for C3D and TRC files", "Name a skeleton's joints with --map")
    take, character = read_source(args, args.input)
    take = recovered(take)
    settings = Settings(cyclic=args.cyclic, skip_frames=take.skip_setting(args.skip_frames))
    edits = listed_edits(args.contacts, take, settings, character)
    if character.parts and (args.forces is not None or args.mass is not None or args.sex != "mean"):
        check_person(character.parts, "working out forces", "Leave out --forces, --mass and --sex")
    study = study_motion(take.motion, settings, edits, character=character, physique=physique)
    reading = {"unit_m": take.layout.unit_m, "up": take.layout.up, "skip_frames": take.skip_frames}
    return study, reading | {"notes": take.notes, "warnings": list(take.warnings)}


def _of_markers(args: argparse.Namespace, physique: Physique) -> tuple[Study, dict[str, Any]]:
    from ..core.formats.markers import read_markers
    from ..core.markers.roles import find_roles
    from ..core.study import study_trial

    if args.map is not None:
        raise GaitRigError("--map is for BVH files", "Name markers with --marker ROLE=LABEL")
    if args.contacts is not None:
        remedy = "Leave it out, or give it to 'gaitrig fix' and analyze the BVH file that that writes"
        raise GaitRigError("--contacts is for a skeleton, and a trial's events come from its markers", remedy)
    for flag, value in (("--skip-frames", args.skip_frames), ("--cyclic", args.cyclic or None)):
        if value is not None:
            raise GaitRigError(f"{flag} is for BVH files", "Leave it out")
    given = given_roles(args)
    trial = read_markers(
        args.input,
        unit_m=unit_length_m(args.unit),
        up=args.up,
        given=given,
        encoding=args.encoding,
        subject=args.actor,
        fps=args.fps,
    )
    reading = {"unit_m": trial.unit_m, "up": trial.up, "skip_frames": 0}
    return study_trial(trial, find_roles(trial, given), physique=physique), reading | {
        "notes": trial.notes,
        "warnings": list(trial.warnings),
    }
