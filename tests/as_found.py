"""One sliding walk, as a clean BVH file and as people have it."""

import re
from functools import cache

import numpy as np
import takes

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.formats.bvh import Layout, read_bvh
from gaitrig.core.formats.bvh_channels import to_table
from gaitrig.core.formats.bvh_text import encode
from gaitrig.core.maths.euler import from_euler, to_euler

FILE_NAME = "prise d'été 1.BVH"


@cache
def clean():
    motion = takes.drifting(takes.walk(seconds=1.5, fps=30).motion)
    return b"".join(encode(to_table(motion, Layout()), 6)).decode()


def names(text):
    return re.findall(r"(?:ROOT|JOINT) (.*)", text)


def renamed(text, name_of):
    """`name_of` takes a joint's number and its name."""
    numbers = iter(range(len(text)))
    return re.sub(r"(ROOT|JOINT) (.*)", lambda found: f"{found[1]} {name_of(next(numbers), found[2])}", text)


def rechannelled(text, seed=0):
    """The same poses. Each joint has 3 or 6 channels, in an order of its own."""
    rng, (head, rows) = np.random.default_rng(seed), re.split(r"(?<=Frame Time: .{12}\n)", text)
    old, new = iter(np.loadtxt(rows.splitlines()).T), []

    def changed(found):
        curves = {name: next(old) for name in found[3].split()}
        if len(curves) == 3 and rng.random() < 0.5:
            curves |= {f"{axis}position": np.full(len(new[0]), float(at)) for axis, at in zip("XYZ", found[2].split())}
        order = rng.permutation(list(curves)).tolist()
        was, now = ([name for name in listed if "rot" in name] for listed in (curves, order))
        turns = from_euler(np.radians([curves[name] for name in was]).T, ["XYZ".index(name[0]) for name in was])
        curves |= zip(now, np.degrees(to_euler(turns, ["XYZ".index(name[0]) for name in now])).T)
        new.extend(curves[name] for name in order)
        return f"{found[1]}CHANNELS {len(order)} {' '.join(order)}"

    head = re.sub(r"(OFFSET (.*)\s+)CHANNELS \d (.*)", changed, head)
    return head + "".join(" ".join(f"{value:.6f}" for value in row) + "\n" for row in np.transpose(new))


def _keywords(change):
    words = r"HIERARCHY|ROOT|JOINT|End Site|OFFSET|CHANNELS|MOTION|Frames|Frame Time|[XYZ](position|rotation)"
    return lambda text: re.sub(words, lambda found: change(found[0]), text)


# In an order in which any of them can follow each other.
SPELLINGS = {
    "channels": rechannelled,
    "named ends": lambda text: text.replace("End Site", "End Site tip"),
    "exponents": lambda text: re.sub(r"-?\d+\.\d+", lambda found: f"{float(found[0]):.9E}", text),
    "decimal commas": lambda text: re.sub(r"(?<=\d)\.(?=\d{4})", ",", text),
    "tabs": lambda text: re.sub(r"(?<=\d) | (?=[-\d]+[.,]\d{4})|(?<=JOINT) |(?<=End) |(?<=Frame) ", "\t", text),
    "upper case": _keywords(str.upper),
    "lower case": _keywords(str.lower),
    "braces on the line": lambda text: re.sub(r"\s*\{", " {", text),
    "blank lines": lambda text: "\n" + text.replace("\n", " \n\n"),
    "no final newline": str.rstrip,
    "cr": lambda text: text.replace("\n", "\r"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
}
NAMES = {
    "spaces and colons": ("utf-8-sig", lambda _, name: f"take 1:my  rig:{name}"),
    "all alike": ("utf-16-be", lambda *_: "Bone"),
    "repeats that look numbered": ("utf-8", lambda at, _: ["Bone.001", "Bone", "Bone.003"][at % 3]),
    "over 63 bytes": ("utf-16", lambda _, name: "é" * 40 + name),
    "latin-1": ("latin-1", lambda _, name: f"Tête à côté {name}"),
    # The second bytes of these three are a brace, a backslash and the other brace.
    "shift-jis": ("cp932", lambda at, _: f"ボ\u3000ソマ{at}"),
    "half-width shift-jis": ("cp932", lambda at, _: f"ｾﾝﾀｰ{at}"),
    "quotes and keywords": ("utf-8", lambda at, _: f'End "Site"[{at}]\\ Motion'),
}


def written(folder, naming=None, spellings=(), text=None):
    """The path, and the joints' names."""
    encoding, name_of = NAMES[naming] if naming else ("utf-8", lambda _, name: name)
    text = renamed(text or clean(), name_of)
    listed = names(text)
    for spelling in spellings:
        text = SPELLINGS[spelling](text)
    (folder / FILE_NAME).write_bytes(text.encode(encoding))
    return folder / FILE_NAME, listed


def mixed(naming):
    """Each kind of name goes with about half of the spellings, and each spelling with half of the kinds."""
    kind = list(NAMES).index(naming)
    return [spelling for at, spelling in enumerate(SPELLINGS) if (kind & (1 + at % 7)).bit_count() % 2 == at // 7]


def childless(text):
    """Joints where the End Sites were."""
    return re.sub(r"End Site([^}]*)", r"JOINT Tip\1CHANNELS 0\n", text)


def places_m(path):
    """Of the joints that have children."""
    motion = read_bvh(path).motion
    return world_positions_m(motion)[:, [at for at, below in enumerate(motion.skeleton.children) if below]]


def rows_kept(text, count):
    """The `Frames:` line is left as it was."""
    lines = text.splitlines(keepends=True)
    return "".join(lines[: next(at for at, line in enumerate(lines) if "Frame Time" in line) + 1 + count])


def with_last_rows(text, change):
    *lines, before, last = text.splitlines()
    return "\n".join([*lines, change(before), last, ""])


# The file, and its message after the file's name. Counted from the clean file's end, the line is the last but one.
FAULTS = {
    "short row": (lambda text: with_last_rows(text, lambda row: row.rsplit(" ", 1)[0]), r"line {}: the row has"),
    "nan": (lambda text: with_last_rows(text, lambda row: "nan " + row.split(" ", 1)[1]), r"line {}: 'nan' is not"),
    "zero frame time": (lambda text: re.sub("Time: .*", "Time: 0", text), r"line \d+: the frame time is '0'"),
    "empty": (lambda _: "", "line 1: the file is empty"),
    "another format": (lambda _: "; FBX 7.4.0 project file\n", "line 1: this is not a BVH file"),
}


def faulty(folder, fault):
    """The path, and a pattern for the message."""
    change, message = FAULTS[fault]
    (folder / FILE_NAME).write_bytes(change(clean()).encode())
    return folder / FILE_NAME, f"{FILE_NAME}, {message.format(clean().count(chr(10)) - 1)}"
