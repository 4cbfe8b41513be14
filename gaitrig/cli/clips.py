"""`gaitrig clips`: takes as a game's clips, in a copy of a character."""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.errors import GaitRigError
from .inputs import add_marker_flags, add_reading, is_file, is_folder, naming, ordinary, read_input
from .output import add_output_flags, as_sentences, check_outputs, complain, json_file, report, warn

if TYPE_CHECKING:
    from collections.abc import Mapping

    from ..core.edit.clip import Source
    from ..core.game.clips import GameClip

_JSON_VERSION = 1
_MOST_PROBLEMS = 3  # of a clip, in words


def add_parser(commands: argparse._SubParsersAction) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "clips",
        help="make a game's clips from takes, in a copy of a glTF or VRM character",
        description="Retarget and plant each take, start it at the origin facing forward, and loop it if it repeats.",
    )
    add = parser.add_argument
    add(
        "inputs",
        nargs="+",
        metavar="[NAME=]TAKE",
        help="a file of motion, or a folder; unnamed, it has its file's name",
    )
    add("--onto", required=True, metavar="HERO", help="the character: a glTF, VRM, FBX or .blend file")
    add_output_flags(parser, "the .glb, .gltf, .vrm or .fbx file to write")
    add("--in-place", action="store_true", help="take the travel out (default: put it on a root joint)")
    add(
        "--loop", action="append", default=[], metavar="NAME", help="loop this clip, whatever it shows; may be repeated"
    )
    add("--whole", action="append", default=[], metavar="NAME", help="leave this clip whole; may be repeated")
    add("--only-clips", action="store_true", help="leave out the character's own animations")
    add("--map", metavar="FILE", help="a bone map, which says which joint is which (default: find them)")
    add_reading(parser, "leading frames of calibration pose, which are dropped")
    add_marker_flags(parser)
    return parser


def run(args: argparse.Namespace) -> None:
    import numpy as np

    from ..core.formats.bone_map import BoneMap, read_bone_map
    from ..core.formats.gltf import Clip
    from ..core.game.clips import game_clip_steps
    from ..core.game.keys import linear_keys
    from ..core.maths.progress import finish
    from .characters import WRITTEN, check_written, open_character, write_character

    takes = _named_takes(args)
    if (suffix := Path(args.output).suffix.lower()) not in WRITTEN:
        raise GaitRigError("clips are written as glTF or FBX", "End it with .glb or .fbx", source=args.output)
    check_written(args.output, args.onto)
    check_outputs([*(path for path, _ in takes.values()), args.onto, args.map], [args.output, json_file(args)], suffix)
    roles = BoneMap() if args.map is None else read_bone_map(args.map, args.encoding)
    with naming(args.onto):
        model = open_character(args.onto, roles.target)
        character, (x, y, _) = model.character, model.forward
    sources = {name: _source(args, name, path, number, roles.source) for name, (path, number) in takes.items()}
    adds_root = character.root is None and not args.in_place
    clips, rows = [], []
    for name, source in sources.items():
        loops = True if name in args.loop else False if name in args.whole else None
        steps = game_clip_steps(
            source, model.rest, character, loops=loops, in_place=args.in_place, facing_rad=float(np.arctan2(x, -y))
        )
        try:
            made = finish(steps)
        except GaitRigError as error:
            error.source = args.onto if error.source == "target" else takes[name][0]
            raise
        motion = model.as_stored(made.on_root(character.root))
        keys = linear_keys(motion, made.result.analysis.body.size)
        clips.append(Clip(name, motion, {"gaitrig": made.extras}, keys.rotations, keys.translations))
        rows.append(
            _row(made, takes[name][0], keys.count / (motion.frames * (len(keys.rotations) + len(keys.translations))))
        )
    warnings = write_character(args.output, model, clips, add_root=adds_root, keep_animations=not args.only_clips)
    warn(args.onto, (*model.warnings, *warnings))

    root = None if character.root is None else model.rest.skeleton.names[character.root]
    replaced = [name for name in model.animations.values() if name in takes and not args.only_clips]
    travel = "is taken out" if args.in_place else "is on a new root joint" if adds_root else f"is on the joint {root!r}"
    lines = [*_table(rows), "", f"The travel {travel}."]
    lines += [f"The character's own animation {name!r} is replaced." for name in replaced]
    lines += [f"{row['name']}: {note}" for row in rows for note in row["notes"]]
    document = {"version": _JSON_VERSION, "output": args.output, "onto": args.onto, "in_place": args.in_place}
    document |= {"root": root, "root_added": adds_root, "replaced": replaced, "clips": rows}
    report(args, document, [*lines, f"Wrote {len(rows)} clip{'s' * (len(rows) != 1)} to {args.output}"])


def _named_takes(args: argparse.Namespace) -> dict[str, tuple[str, int]]:
    """By the clip's name: its file, and which take of that it is if a folder's file holds several."""
    from .listing import list_takes

    found: list[tuple[str, str, int]] = []
    for word in args.inputs:
        name, named, path = ("", "", word) if is_file(word) or is_folder(word) else word.partition("=")
        if named and not (name.strip() and path):
            raise GaitRigError(f"{word!r} lacks a name or a file", "Give both, as in walk=take.bvh")
        if not is_folder(path := path or word):
            found.append((name.strip() if named else Path(path).stem, path, 0))
            continue
        if named:
            raise GaitRigError("a folder's clips have the names of its files", f"Leave out {name}=", source=path)
        listing = list_takes(Path(path))
        for message in (*listing.skipped.values(), *listing.unlisted.values()):
            complain(f"warning: {message}")
        # The character and an earlier result may lie among the takes.
        others = {Path(one).resolve() for one in (args.onto, args.output)}
        if not (own := [one for one in listing.takes if Path(path, one.file).resolve() not in others]):
            raise GaitRigError("the folder holds no take", "Give one that does", source=path)
        for one in own:
            stem = one.file.removesuffix(Path(one.file).suffix).replace("/", "_")
            found.append((f"{stem}_{one.number}" if one.number else stem, str(Path(path, one.file)), one.number))
    takes: dict[str, tuple[str, int]] = {}
    for name, path, number in found:
        if name in takes:
            cause = f"the clip of {takes[name][0]} is named {name!r} too"
            raise GaitRigError(cause, "Give each its own name, as in NAME=FILE", source=path)
        takes[name] = path, number
    for name in (*args.loop, *args.whole):
        if name not in takes:
            raise GaitRigError(f"no clip is named {name!r}", f"Choose one of {', '.join(takes)}")
        if name in args.loop and name in args.whole:
            raise GaitRigError(f"{name!r} cannot be both looped and left whole", "Choose one")
    return takes


def _source(args: argparse.Namespace, name: str, path: str, number: int, roles: Mapping[str, str]) -> Source:
    from ..core.character import Character
    from ..core.correct.denoise import denoise
    from ..core.correct.settings import Settings
    from ..core.edit.clip import Source
    from ..core.stored_contacts import check_no_objects, listed_edits

    take = read_input(args, path, may_fit=True, number=number)
    with naming(path):
        if take.fit:
            character = Character(parts=take.fit.figure.body.parts)
        else:
            own = ordinary(args, take, roles)
            take, character = replace(take, motion=own.motion), own.character
        edits = listed_edits(None, take, Settings(skip_frames=take.skip_frames), character)
        check_no_objects(edits, take.motion.frame_time_s)
    warn(path, take.warnings)
    motion = denoise(take.motion) if take.from_video else take.motion
    return Source(name, motion, edits, character, 0 if take.fit else take.skip_frames)


def _row(made: GameClip, path: str, keys_share: float) -> dict[str, Any]:
    motion, checked = made.result.motion, made.result.report.of_edit()
    notes = as_sentences((*made.notes, *(problem.text for problem in checked.problems[:_MOST_PROBLEMS])))
    sizes = {
        "frames": motion.frames,
        "duration_s": motion.duration_s,
        "strides": made.strides,
        "keys_share": keys_share,
    }
    return {"name": made.name, "input": path, **sizes, **made.extras, "notes": notes, "report": checked.as_dict()}


def _table(rows: list[dict[str, Any]]) -> list[str]:
    width = max(len(row["name"]) for row in rows)
    return [
        f"{row['name']:<{width}}  {'looped' if row['loop'] else 'whole ':6}  {row['duration_s']:5.2f} s  "
        f"{row['speed_m_s']:5.2f} m/s  {len(row['contacts']):2} contacts  {row['keys_share']:4.0%} of the keys"
        for row in rows
    ]
