"""What commands print, and where they may write."""

from __future__ import annotations

import argparse
import errno
import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import Any, TextIO

from ..core.errors import GaitRigError
from ..core.formats.files import JSON, check_suffix, check_writable, identity, write_atomically

VERSION = "0.1.0"  # an extension has no package metadata to ask; a test keeps this true
_STDOUT = "-"


def say(*lines: str) -> None:
    try:
        _print(sys.stdout, lines)
    except OSError as error:
        if isinstance(error, BrokenPipeError) or (sys.platform == "win32" and error.errno == errno.EINVAL):
            return  # the reader, such as `head`, has seen enough
        raise GaitRigError(f"standard output cannot be written ({error.strerror})", "Send it elsewhere") from None


def complain(message: str) -> None:
    with suppress(OSError):  # there is nowhere left to say so
        _print(sys.stderr, (f"gaitrig: {message}",))


def warn(path: object, warnings: Iterable[str]) -> None:
    for warning in warnings:
        complain(f"warning: {path}: {warning}")


def as_sentences(notes: Iterable[str]) -> list[str]:
    return [note.rstrip(".") + "." for note in notes]


def _print(stream: TextIO | None, lines: tuple[str, ...]) -> None:
    """Names come from users' files: they must neither steer the terminal nor fail to encode."""
    if stream is None:  # it was closed before the start
        return
    text = "\n".join("".join(char if char.isprintable() else ascii(char)[1:-1] for char in line) for line in lines)
    encoding = stream.encoding or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except OSError:
        with Path(os.devnull).open("w") as nowhere:  # or Python would try again as it exits, and print a traceback
            os.dup2(nowhere.fileno(), stream.fileno())
        raise


def add_json_flag(parser: argparse.ArgumentParser, what: str, metavar: str = "FILE") -> None:
    words = f"write {what} as JSON (default: standard output)"
    parser.add_argument("--json", nargs="?", const=_STDOUT, metavar=metavar, help=words)


def add_output_flags(parser: argparse.ArgumentParser, what: str) -> None:
    parser.add_argument("-o", "--output", metavar="OUT", required=True, help=what)
    add_json_flag(parser, "the metrics")


def is_stream(name: str, descriptor: int) -> bool:
    """Whether `name` stands for standard output (1) or error (2), as /dev/stdout or the file behind `>>` does."""
    with suppress(OSError):
        status = Path(name).stat()
        if status.st_ino and os.path.samestat(status, os.fstat(descriptor)):
            return True
    return name == _STDOUT


def json_file(args: argparse.Namespace) -> str | None:
    return None if args.json is None or is_stream(args.json, 1) else args.json


def report(args: argparse.Namespace, document: Mapping[str, Any], lines: Sequence[str]) -> None:
    """The document goes where `--json` says. The words are printed, unless it has taken their place."""
    if (path := json_file(args)) is not None:
        write_atomically(path, [json.dumps(document, indent=2).encode(), b"\n"])
    elif args.json is not None:
        lines = json.dumps(document, indent=2).splitlines()
    say(*lines)


def check_outputs(inputs: Sequence[str | None], wanted: Sequence[str | None], *formats: str) -> None:
    """Refuse outputs that cannot be written, or that would replace an input or each other. None is no file.

    `formats` are the suffixes of the first outputs; the others are JSON.
    """
    outputs = [(output, own or JSON) for output, own in zip_longest(wanted, formats) if output is not None]
    for index, (output, _) in enumerate(outputs):
        if is_stream(output, 1) or is_stream(output, 2):
            raise GaitRigError("this is where the command prints", "Give the name of a file", source=output)
        check_writable(output)
        if any(source is not None and identity(output) == identity(source) for source in inputs):
            raise GaitRigError("the output would replace the input", "Give it another name", source=output)
        if any(identity(output) == identity(other) for other, _ in outputs[:index]):
            raise GaitRigError("two outputs have this name", "Give each its own", source=output)
    for output, own in outputs:
        check_suffix(output, own)
