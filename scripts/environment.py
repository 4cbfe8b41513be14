"""What the scripts share: a virtual environment with the checkout in it. Any Python from 3.8 on can run them.

Everything is installed in the environment's folder, and in folders beside it whose names start with its name.
"""

from __future__ import annotations

import signal

if HEEDS_CTRL_C := signal.getsignal(signal.SIGINT) is signal.default_int_handler:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # until `script` starts, it ends the process with no traceback

import os
import shutil
import subprocess
import sys
import time
import zlib
from pathlib import Path
from typing import Callable, NoReturn  # noqa: UP035

ROOT = Path(__file__).resolve().parents[1]
VENV = Path(os.environ.get("GAITRIG_VENV") or ROOT / ".venv").absolute()
WINDOWS = sys.platform == "win32"
_FITS = "import sys; v = sys.version_info[:2]; sys.exit(v < (3, 11) or sys.argv[1] not in ('', '%d.%d' % v))"


def fail(message: str) -> NoReturn:
    sys.exit(f"{sys.argv[0]}: {message}")


def script(main: Callable[[list[str]], int | None]) -> NoReturn:
    try:
        if HEEDS_CTRL_C:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        print(f"{sys.argv[0]}: interrupted.", file=sys.stderr)
        sys.exit(130)


def hand_over(words: list[object]) -> int:
    """The last command of a script, which sees to Ctrl-C itself."""
    command = [str(word) for word in words]
    if not WINDOWS:
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)


def programs(venv: Path) -> Path:
    return venv / ("Scripts" if WINDOWS else "bin")


def python_of(venv: Path) -> Path:
    return programs(venv) / ("python.exe" if WINDOWS else "python")


def failure(*words: object, limit_s: float = 900) -> str:
    """Empty if the command works. Its output is kept back, since pip answers Ctrl-C with a traceback."""
    try:
        done = subprocess.run([str(word) for word in words], capture_output=True, timeout=limit_s, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    said = (done.stdout + done.stderr).decode(errors="replace").strip()
    return (said or f"status {done.returncode}") if done.returncode else ""


def download(*words: object) -> None:
    for pause_s in (5, 30, 0):
        if not (said := failure(*words)):
            return
        print(said, f"Trying again in {pause_s} s." * bool(pause_s), sep="\n", file=sys.stderr)
        time.sleep(pause_s)
    fail(f"this failed: {' '.join(map(str, words))}")


def on_linux(line: str, *words: object) -> None:
    """A line that uses the functions of common.sh, which installs Debian's packages."""
    start = ["sh", "-euc", f'root=$1; shift; . "$root/scripts/common.sh"; {line}', sys.argv[0], ROOT, *words]
    if sys.platform == "linux" and (status := subprocess.call([str(word) for word in start])):
        sys.exit(status)


def need_python(venv: Path, version: str) -> list[object]:
    """The command for that version, or for any from 3.11 on if it is empty."""
    usual = version or "3.11"
    for words in ([os.environ.get("PYTHON")], [f"python{usual}"], ["py", f"-{usual}"], [sys.executable], ["python3"]):
        if words[0] and not failure(*words, "-c", _FITS, version):
            return [*words]
    own = Path(f"{venv}-python")
    if shutil.which("micromamba"):
        print(f"Installing Python {usual} in {own}", flush=True)
        download("micromamba", "create", "--yes", "--prefix", own, "--channel", "conda-forge", f"python={usual}")
        return [own / ("python.exe" if WINDOWS else "bin/python")]
    if version == "3.13" and shutil.which("apt-get") and os.geteuid() == 0:
        on_linux('borrow_python_3_13 "$1"', own)
        return [own / "usr/bin/python3.13-outside"]
    needed = f"this Blender needs Python {version} exactly" if version else "GaitRig needs Python 3.11 or later"
    fail(f"{needed}. Install it or micromamba, or name it in PYTHON.")


def need_venv(venv: Path, version: str = "") -> None:
    if shutil.which("pip", path=str(programs(venv))):
        return
    python = need_python(venv, version)
    if failure(*python, "-c", "import ensurepip"):  # Debian's comes without the part that puts pip in an environment
        name = "import sys; print('python%d.%d-venv' % sys.version_info[:2])"
        on_linux('need_debian_packages "$("$@")"', *python, "-c", name)
    if said := failure(*python, "-P", "-m", "venv", venv):
        fail(f"{venv} cannot be made: {said}")


def need_project(venv: Path, extra: str = "", version: str = "") -> None:
    """Install the checkout, editable, unless that was done since pyproject.toml last changed."""
    need_venv(venv, version)
    stamp, python = venv / f"installed-{extra or 'plain'}", python_of(venv)
    wanted = os.fsencode(f"{ROOT} {zlib.crc32((ROOT / 'pyproject.toml').read_bytes())}")
    if stamp.is_file() and stamp.read_bytes() == wanted:
        return
    if version and failure(python, "-c", _FITS, version):
        fail(f"this Blender needs Python {version} exactly. Remove {venv} and name that Python in PYTHON.")
    extras, size = f"[{extra}]" * bool(extra), " (Blender takes about 1 GB)" * extra.startswith("test")
    print(f"Installing gaitrig{extras} in {venv}{size}", flush=True)
    download(python, "-P", "-m", "pip", "-q", "--disable-pip-version-check", "install", "-e", f"{ROOT}{extras}")
    stamp.write_bytes(wanted)


if __name__ == "__main__":  # for common.sh: a function's name, the environment and the other arguments
    script(lambda words: {"venv": need_venv, "project": need_project}[words[0]](Path(words[1]), *words[2:]))
