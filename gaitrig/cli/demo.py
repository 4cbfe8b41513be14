"""`gaitrig demo`: fix a generated walk that slides."""

from __future__ import annotations

import argparse
from pathlib import Path

from ..core.errors import GaitRigError
from ..core.formats.files import BVH, would_change, write_atomically
from .output import check_outputs, say


def add_parser(commands: argparse._SubParsersAction) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "demo",
        help="fix a generated walk that slides",
        description="Generate a walk that slides, fix it, and print the metrics before and after.",
    )
    what = "also write demo_before.bvh, demo_after.bvh and demo.glb, a mannequin that plays both, there"
    parser.add_argument("-o", "--output", metavar="DIR", help=what)
    return parser


def run(args: argparse.Namespace) -> None:
    from ..core.formats.bvh import write_bvh
    from ..core.pipeline import fix
    from ..core.synthetic.demo import demo_motion

    motion = demo_motion()
    result = fix(motion)
    lines = [f"A generated walk of {motion.duration_s:.0f} s whose feet slide, sink and shake.", ""]
    lines += [*result.report.lines(), ""]
    if args.output is None:
        say(*lines, "To keep both takes, as BVH files and on a mannequin, add -o DIR.")
        return
    from ..core.report.demo_character import demo_glb

    folder = Path(args.output)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = f"the folder cannot be made ({error.strerror})"
        raise GaitRigError(cause, "Choose another", source=args.output) from None
    before, after, both = (folder / name for name in ("demo_before.bvh", "demo_after.bvh", "demo.glb"))
    check_outputs([], [str(before), str(after), str(both)], BVH, BVH, ".glb")
    write_bvh(before, motion)
    write_bvh(after, result.motion)
    write_atomically(both, demo_glb({"before": motion, "after": result.motion}))
    for path in filter(would_change, (before, after, both)):
        cause = "it differs from the demo's own, and may be your work"
        raise GaitRigError(cause, "Move or delete it, or choose another folder", source=str(path))
    say(*lines, f"Wrote {before} and {after}", f"Wrote {both}, a mannequin that plays both")
