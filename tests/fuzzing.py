"""Seeded damage that knows each format's structure. `rng` is a `random.Random`."""

import io
import json
import os
import re
import struct
import zipfile
import zlib

import numpy as np

NUMBERS = [0, 1, -1, 2, 0.5, 1e-5, 1e-9, 1e-300, 99, 1e4, 65535, 9e6, 9e8, -9e11, 1e200, 1e308]
VALUES = [*NUMBERS, 10**400, float("nan"), float("inf"), None, True, "", "a\nb\x1b", "\ud800", "x" * 5000, [], [[]], {}]
WORDS = [*map(repr, NUMBERS), "nan", "-inf", "1e999", "9" * 5000, "", '"', ",", ";", "\t", "\n", "\0", "é", "\x85", "٣"]


def seeds(usual):
    """GAITRIG_FUZZ=100:600 gives those in place of the usual few."""
    return range(*map(int, os.environ.get("GAITRIG_FUZZ", f"0:{usual}").split(":")))


def tree(rng, value):
    """A JSON value with one part replaced, dropped, repeated or swapped."""
    if not isinstance(value, dict | list) or not value or rng.random() < 0.05:
        return rng.choice(NUMBERS if isinstance(value, int | float) and rng.random() < 0.7 else VALUES)
    value, keys = value.copy(), list(value if isinstance(value, dict) else range(len(value)))
    key, other = rng.choices(keys, [1 + len(repr(value[key])) ** 0.5 for key in keys], k=2)
    draw = rng.random()
    if draw < 0.07:
        del value[key]
    elif draw < 0.14:
        value[key] = value[other]
    elif draw < 0.21:
        value[key], value[other] = value[other], value[key]
    elif draw < 0.25 and isinstance(value, dict):
        value[rng.choice(WORDS)] = value[key]
    else:
        value[key] = tree(rng, value[key])
    return value


def words(rng, text, first=None):
    """Some words replaced, most of them among the `first`."""
    parts = re.split(r"([\s,]+)", text)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = rng.randrange(min(len(parts), 2 * first) if first and rng.random() < 0.7 else len(parts))
        parts[at : at + rng.choice([1, 1, 1, 2, 9])] = [rng.choice([*WORDS, *rng.choices(parts, k=9)])]
    return "".join(parts)[: rng.randrange(len(text)) if rng.random() < 0.1 else None]


def document(rng, value):
    """As `tree`, as bytes; at times it is no longer JSON."""
    if rng.random() < 0.15:
        return rng.choice([words(rng, json.dumps(value)), "[" * 100_000]).encode()
    return json.dumps(tree(rng, value)).encode()


def curves(rng, values):
    """`(frames, ...)` numbers that are scaled, frozen, spiked, shuffled or few."""
    flat, number = values.reshape(len(values), -1).copy(), rng.choice(NUMBERS[:-2])
    start = rng.choice([0, rng.randrange(flat.shape[1])])
    some = slice(start, rng.choice([start + 1, start + 3, None]))
    match rng.randrange(7):
        case 0:
            flat[:, some] *= number
        case 1:
            flat[:, some] = number
        case 2:
            flat[rng.randrange(len(flat)), some] = number
        case 3:
            flat[rng.randrange(len(flat)) :, some] += number
        case 4:
            flat = flat[rng.choices(range(len(flat)), k=len(flat))]
        case 5:
            flat = flat[: rng.randint(1, 6)]
        case _:
            flat[:] = flat[0]
    return flat.reshape(-1, *values.shape[1:])


def bvh(rng, text):
    """Mostly a file that parses, with a skeleton or a motion that no capture has."""
    head, step, rows = re.split(r"(?<=Frame Time: )(.*)\n", text)
    values = np.loadtxt(rows.splitlines())
    for _ in range(rng.choice([1, 1, 2])):
        share, number = rng.choice([0.05, 0.3, 1]), rng.choice(NUMBERS[:-2])
        match rng.randrange(8):
            case 0 | 1 | 2:
                values = curves(rng, values)
            case 3:
                step = rng.choice(["0.00001", "0.001", "0.3", "2", "100"])
            case 4:
                head = _some(rng, share, r"OFFSET .*", rng.choice(["OFFSET 0 0 0", f"OFFSET 0 {number} 0"]), head)
            case 5:
                head = _some(rng, share, r"End Site[^}]*}", "", head)
            case 6:
                head = _some(rng, share / 3, r"[XYZ](rotation|position)", rng.choice(["Xrotation", "Yposition"]), head)
            case _:
                return words(rng, text, len(head.split())).encode()
    return (f"{head}{step}\n" + "".join(" ".join(map(repr, row)) + "\n" for row in values.tolist())).encode()


def _some(rng, share, pattern, new, text):
    return re.sub(pattern, lambda found: new if rng.random() < share else found[0], text)


def c3d(rng, content):
    """A field of the header, or the value of a parameter, is overwritten."""
    content = bytearray(content)
    places = [*range(0, 24, 2), *(found.end() + 4 for found in re.finditer(rb"[A-Z_]{4,}", content[:2048]))]
    for _ in range(rng.choice([1, 1, 3])):
        at = rng.choice(places) - rng.choice([0, 0, 0, 1, 2, 4])
        word = struct.pack("<H", rng.choice([0, 1, 2, 255, 32767, 65535]))
        new = rng.choice([word, struct.pack("<f", rng.choice([*NUMBERS[:-2], 3e38, float("nan")])), rng.randbytes(1)])
        content[max(at, 0) : max(at, 0) + len(new)] = new
    return bytes(content[: rng.randrange(len(content)) if rng.random() < 0.1 else None])


def arrays(rng, content):
    """A NumPy, PyTorch or joblib file. Damage goes inside an archive, whose checksums would otherwise catch it all."""
    if content.startswith(b"x\x9c") and rng.random() < 0.8:
        return zlib.compress(arrays(rng, zlib.decompress(content)))
    if content.startswith(b"PK") and rng.random() < 0.8:
        with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(out := io.BytesIO(), "w") as new:
            chosen = rng.choice(old.namelist()[:1] * 2 + old.namelist())
            for name in old.namelist():
                new.writestr(name, arrays(rng, old.read(name)) if name == chosen else old.read(name))
        return out.getvalue()
    if content.startswith(b"\x93NUMPY") and b"'|O'" not in content[:40] and rng.random() < 0.6:
        values = np.load(io.BytesIO(content))
        if values.ndim > 1:
            with np.errstate(all="ignore"):
                values = curves(rng, values[0] if len(values) == 1 else values)
            np.save(out := io.BytesIO(), rng.choice([values, values, values, values.T, values[None], values[0]]))
            return out.getvalue()
    content = bytearray(content)
    words = [found.end() for found in re.finditer(rb"[A-Za-z_]{5,}", content)] or [0]
    for _ in range(rng.choice([1, 1, 3])):
        at = rng.choice([rng.choice(words) + rng.randrange(-8, 30)] * 3 + [rng.randrange(len(content))])
        new = rng.choice([rng.randbytes(1), b"\0", b"\xff" * 4, b"\xff\xff\xff\x7f", b"9", b"(", b"R", b"N", b"0"])
        content[max(at, 0) : max(at, 0) + len(new)] = new
    return bytes(content[: rng.randrange(len(content)) if rng.random() < 0.1 else None])
