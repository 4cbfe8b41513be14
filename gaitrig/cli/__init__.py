"""The command line: `gaitrig` and `blender --command gaitrig`.

A subcommand is two functions: one adds its parser, and one runs it. Only the second imports NumPy, so help is quick.
"""

from __future__ import annotations

import argparse
import glob
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from ..core.errors import GaitRigError
from ..core.formats.files import together
from .output import VERSION, complain, say
from .signals import stopping_gently

__all__ = ["main"]

_BAD_INPUT, _INTERRUPTED = 2, 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise GaitRigError(message, f"See '{self.prog} --help'")

    def _print_message(self, message: str, file: Any = None) -> None:  # --help and --version
        say(*message.splitlines())


def _parser() -> _Parser:
    # Imported here, where Ctrl-C is already handled.
    from . import analyze, clips, compare, demo, edit, fix, pack, warp

    parser = _Parser(prog="gaitrig", description="Plants the feet of motion captures.", allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"gaitrig {VERSION}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for add_parser, run in (
        (fix.add_parser, fix.run),
        (clips.add_parser, clips.run),
        (analyze.add_parser, analyze.run),
        (compare.add_parser, compare.run),
        (edit.add_blend, edit.run_blend),
        (edit.add_loop, edit.run_loop),
        (edit.add_join, edit.run_join),
        (edit.add_mirror, edit.run_mirror),
        (edit.add_trim, edit.run_trim),
        (warp.add_parser, warp.run),
        (edit.add_follow, edit.run_follow),
        (pack.add_pack, pack.run_pack),
        (pack.add_unpack, pack.run_unpack),
        (demo.add_parser, demo.run),
    ):
        own = add_parser(commands)
        own.allow_abbrev = False  # a new flag must not break a script that shortened an old one
        own.set_defaults(run=run)
    return parser


def _words(argv: Sequence[str] | None) -> list[str]:
    """Windows' shells leave wildcards to the program."""
    words = list(sys.argv[1:] if argv is None else argv)
    if sys.platform != "win32":
        return words
    patterns = [word.replace("[", "[[]") if "*" in word or "?" in word else "" for word in words]
    return [one for word, pattern in zip(words, patterns) for one in sorted(glob.glob(pattern)) or [word]]  # noqa: PTH207


def main(argv: Sequence[str] | None = None, earlier_stops: Sequence[int] = ()) -> int:
    """Run a command and return its exit status. Never exits, since Blender may be the caller.

    Its files appear as it ends, so that a command that fails or is stopped has changed nothing.
    `earlier_stops` are the signals that the caller has caught meanwhile.
    """
    try:
        with stopping_gently(earlier_stops) as see_it_through, together():
            args = _parser().parse_args(_words(argv))
            status = args.run(args) or 0
            see_it_through()
        return status
    except SystemExit as done:  # --help and --version
        return int(done.code or 0)
    except GaitRigError as error:
        complain(str(error))
        return _BAD_INPUT
    except MemoryError:
        complain("the take does not fit in memory. Split it into shorter files.")
        return _BAD_INPUT
    except KeyboardInterrupt:
        complain("interrupted.")
        return _INTERRUPTED
