"""Running a job in a Blender of its own, which can neither touch an open file, nor chatter, nor hang on exit."""

from __future__ import annotations

import importlib.util
import json
import os
import shutil
import signal
import subprocess
import sys
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..core.errors import GaitRigError

PREFIX = "gaitrig-told "  # starts the lines that are not Blender's own
_JOB = "GAITRIG_COMPARE_JOB"
# Loads this very copy of the package, whatever it is called here and whatever is installed there.
_START = f"""
import importlib, importlib.util, json, os, sys
job = json.load(open(os.environ["{_JOB}"]))
spec = importlib.util.spec_from_file_location("gaitrig", job["package"])
sys.modules["gaitrig"] = package = importlib.util.module_from_spec(spec)
spec.loader.exec_module(package)
importlib.import_module("gaitrig.cli." + job["module"]).serve(job["args"])
"""
_GET_BLENDER = (
    "Install Blender 4.2 or later from blender.org and put `blender` on the PATH, or set BLENDER to the program; "
    "or, with Python 3.11 or 3.13, run `pip install bpy`, which is GaitRig's `render` extra"
)
_GET_LIBRARIES = (
    "Check that Blender is 4.2 or later and starts. On Debian or Ubuntu it needs "
    "`apt install libegl1 libgl1 libgl1-mesa-dri libsm6 libxfixes3 libxi6 libxrender1 libxkbcommon0`"
)


def in_blender(
    args: dict[str, Any], folder: Path, module: str = "compare_job", doing: str = "comparing"
) -> dict[str, Any]:
    """What the `module` tells when it is done. All that it leaves behind is in `folder`."""
    command, job = _command(doing), folder / "job.json"
    job.write_text(
        json.dumps({"package": str(Path(__file__).parents[1] / "__init__.py"), "module": module, "args": args})
    )
    own = {_JOB: str(job), **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(folder))}
    try:
        child = subprocess.Popen(
            command,
            env=os.environ | own,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    except OSError as error:
        raise GaitRigError(f"it cannot be started ({error.strerror})", _GET_BLENDER, source=command[0]) from None
    with child:
        try:
            answer, last_words = _listen(child)
            status = 0 if answer else child.wait()
        finally:
            _kill(child)
            _show_progress("")
    if not answer:
        raise GaitRigError(f"Blender stopped with status {status} ({last_words or 'and no message'})", _GET_LIBRARIES)
    if failure := answer.get("error"):
        raise GaitRigError(**failure)
    return answer


def tell(answer: dict[str, Any]) -> None:
    """From within the job."""
    with open(1, "wb", closefd=False) as pipe:
        pipe.write(f"\n{PREFIX}{json.dumps(answer)}\n".encode())


def no_room(reason: str | None) -> GaitRigError:
    cause = f"the draft cannot be written in the temporary folder ({reason})"
    return GaitRigError(cause, "Make room there, or set TMPDIR to another folder")


def _kill(child: Any) -> None:
    """With whatever it has started: a second Blender, or the real one behind a wrapper script."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)
    child.kill()


def _command(doing: str) -> list[str]:
    running = getattr(getattr(sys.modules.get("bpy"), "app", None), "binary_path", "")
    program = running or os.environ.get("BLENDER")
    if not program and ("bpy" in sys.modules or importlib.util.find_spec("bpy")):
        return [sys.executable, "-P", "-c", _START]
    if not (program := program or shutil.which("blender")):
        raise GaitRigError(f"{doing} needs Blender, and none was found", _GET_BLENDER)
    start = f"exec({_START!r})"  # on one line, for a `blender` that is a batch file
    return [program, "--background", "--factory-startup", "--python-exit-code", "1", "--python-expr", start]


def _listen(child: Any) -> tuple[dict[str, Any], str]:
    """The job's answer, or else Blender's last words."""
    chatter: deque[str] = deque(maxlen=3)
    for raw in child.stdout:
        line, is_ours, text = raw.decode(errors="replace").strip().partition(PREFIX)
        if not is_ours:
            chatter.extend([line] if line and line != "Blender quit" else [])
        elif "progress" in (answer := json.loads(text)):
            _show_progress(answer["progress"])
        else:
            return answer, ""
    return {}, " / ".join(chatter)


def _show_progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r{text:<40}\r", end="", file=sys.stderr, flush=True)
