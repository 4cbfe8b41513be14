"""The script that `compare_blender` gives a Blender of its own. Its last argument is the job's file."""

import json
import signal
import sys
from importlib import import_module
from pathlib import Path

if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # on Windows, only this process's end wakes the one that waits for it
    # This very copy of GaitRig loads as the script's submodules, whatever else that Blender has installed.
    __path__ = [str(Path(__file__).parents[1])]
    job = json.loads(Path(sys.argv[-1]).read_bytes())
    import_module(f".cli.{job['module']}", __name__).serve(job["args"])
