"""Running a job in a Blender of its own, which can neither touch an open file, nor chatter, nor hang on exit."""

from __future__ import annotations

import importlib.util
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections import deque
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from ..core.errors import GaitRigError
from .signals import uninterrupted

PREFIX = "gaitrig-told "  # starts the lines that are not Blender's own
_START = str(Path(__file__).with_name("start_job.py"))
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
    job.write_text(json.dumps({"module": module, "args": args}), "ascii")
    with ExitStack() as undo:
        with uninterrupted():  # or a Blender could be left running
            child = undo.enter_context(_start([*command, "--", str(job)], folder))
            undo.callback(_show_progress, "")
            undo.callback(_kill, child)
        answer, last_words = _listen(child)
        status = 0 if answer else child.wait()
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


def _start(command: list[str], folder: Path) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            command,
            env=os.environ | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(folder)),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    except OSError as error:
        raise GaitRigError(f"it cannot be started ({error.strerror})", _GET_BLENDER, source=command[0]) from None


def _kill(child: Any) -> None:
    """With whatever it has started: a second Blender, or the real one behind a wrapper script."""
    with suppress(OSError):
        if sys.platform != "win32":
            os.killpg(child.pid, signal.SIGKILL)
        elif child.poll() is None:
            program = Path(os.environ.get("SYSTEMROOT", "C:/Windows"), "System32", "taskkill.exe")
            words = [str(program), "/F", "/T", "/PID", str(child.pid)]
            subprocess.run(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=False)
    child.kill()


def _command(doing: str) -> list[str]:
    running = getattr(getattr(sys.modules.get("bpy"), "app", None), "binary_path", "")
    program = running or os.environ.get("BLENDER")
    if not program and ("bpy" in sys.modules or importlib.util.find_spec("bpy")):
        return [sys.executable, "-P", _START]
    if not (program := program or shutil.which("blender") or _installed()):
        raise GaitRigError(f"{doing} needs Blender, and none was found", _GET_BLENDER)
    if Path(program).suffix == ".app":
        program = str(Path(program, "Contents", "MacOS", "Blender"))
    return [program, "--background", "--factory-startup", "--python-exit-code", "1", "--python", _START]


def _installed() -> str | None:
    """The newest where Windows' installer or macOS puts it. Neither adds it to the PATH."""
    found: list[Path] = []
    if sys.platform == "win32":
        found += Path(os.environ.get("PROGRAMFILES", "C:/Program Files")).glob("Blender Foundation/*/blender.exe")
    elif sys.platform == "darwin":
        found += Path("/Applications").glob("Blender*.app")
    return max(map(str, found), key=lambda name: list(map(int, re.findall(r"\d+", name))), default=None)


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
    if sys.stderr and sys.stderr.isatty():
        print(f"\r{text:<40}\r", end="", file=sys.stderr, flush=True)
