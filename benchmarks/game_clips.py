"""Whether `gaitrig clips` takes less time than Blender needs to start, import the character and export it again.

    python benchmarks/game_clips.py [--blender PROGRAM] [--takes IDLE WALK RUN] [HERO.glb ...]

Needs the bpy module or a Blender program, and a Unix. Times are of the processor, the least of a few runs, so a busy
machine matters little. With no files given it uses those in ../shared, or $GAITRIG_SHARED. Exits with 1 if any
character takes longer than in Blender.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

SHARED = Path(os.environ.get("GAITRIG_SHARED", Path(__file__).resolve().parents[2] / "shared"))
ROUND_TRIP = (
    "import bpy, os; bpy.ops.wm.read_factory_settings(use_empty=True); "
    "bpy.ops.import_scene.gltf(filepath=os.environ['HERO']); bpy.ops.export_scene.gltf(filepath=os.environ['OUT'])"
)


def processor_s(command: list, environment: dict[str, str]) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    takes = [SHARED / "mocap" / "games105" / f"{name}.bvh" for name in ("idle", "walk60", "run_forward")]
    parser.add_argument("heroes", nargs="*", type=Path, default=sorted(SHARED.glob("characters/*/*.gl*")))
    parser.add_argument("--takes", nargs=3, type=Path, default=takes)
    parser.add_argument("--blender", help="the program (default: the bpy module)")
    parser.add_argument("--runs", type=int, default=2)
    args = parser.parse_args()
    if not args.heroes:
        parser.error("name a character, and three takes with --takes")
    blender = [sys.executable, "-c"]
    if args.blender:
        blender = [args.blender, "--background", "--factory-startup", "--python-exit-code", "1", "--python-expr"]
    named = [f"{name}={path}" for name, path in zip(("idle", "walk", "run"), args.takes)]
    rows = []
    print(f"{'character':24}{'clips, s':>10}{'Blender, s':>12}")
    with tempfile.TemporaryDirectory() as folder:
        # Both run from compiled modules, as they do once installed.
        environment = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
        environment |= {"PYTHONPYCACHEPREFIX": folder, "OUT": (out := str(Path(folder, "out.glb")))}
        for number, hero in enumerate(args.heroes):
            commands = (
                [sys.executable, "-m", "gaitrig", "clips", *named, "--onto", hero, "-o", out],
                [*blender, ROUND_TRIP],
            )
            runs = range(args.runs + (number == 0))
            rows.append([min(processor_s(one, environment | {"HERO": str(hero)}) for _ in runs) for one in commands])
            print(f"{hero.name:24}{rows[-1][0]:10.2f}{rows[-1][1]:12.2f}", flush=True)
    slower = [hero.name for hero, (ours_s, theirs_s) in zip(args.heroes, rows) if ours_s >= theirs_s]
    print(f"It is the quicker on {len(rows) - len(slower)} of {len(rows)} characters.")
    if slower:
        print(f"It is the slower on {', '.join(slower)}.")
    return int(bool(slower))


if __name__ == "__main__":
    sys.exit(main())
