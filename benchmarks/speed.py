"""Every bar on speed and memory of the main job, in one run.

    python benchmarks/speed.py [--blender PROGRAM]

Needs the bpy module, the `benchmarks` extra, a Blender program and a screen; without one, put `xvfb-run -a` in front.
Exits with 1 if a bar is missed or could not be measured.
"""

import argparse
import subprocess
import sys
from pathlib import Path


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--blender", default="blender", help="the program")
    parts = [
        ["reading.py"],
        ["main_job.py", "--no-growth"],
        ["live.py"],
        ["retarget.py"],
        ["retarget.py", "--frames", "600", "--fps", "30"],
        ["retarget.py", "--skin"],
        ["folder_run.py"],
        ["long_take.py"],
        ["playback.py", "--blender", parser.parse_args().blender],
    ]
    failed = []
    for name, *flags in parts:
        print("==", name, *flags, flush=True)
        if subprocess.run([sys.executable, Path(__file__).with_name(name), *flags]).returncode:
            failed.append(name)
    print(f"Missed or not measured: {', '.join(failed)}" if failed else "Every bar is met.")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
