"""A copy of a file that takes new arrays, and is saved as one file with all that it needs."""

from __future__ import annotations

import base64
import json
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import FormatError
from ...maths.rotations import Array
from ..files import StrPath
from ..gltf_signs import MAGIC
from .document import BINARY_CHUNK, FLOAT, JSON_CHUNK, MAX_FILE_MB, MESHOPT, Document, over_limit

_IMAGES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/webp": rb"RIFF....WEBP",
    "image/ktx2": rb"\xabKTX 20",
    "image/avif": rb"....ftypavi",
    "image/vnd-ms.dds": rb"DDS ",
}
_WHITE_PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg=="
)
# Extensions that are known to refer to no accessor and no buffer view but by the key "bufferView".
_PLAIN = re.compile(
    r"(KHR|EXT)_(materials_|texture_|lights_|xmp|meshopt_|mesh_quantization|draco_|animation_pointer|node_).*|VRM(C_.*)?"
)

Slot = tuple[dict[str, Any], str]  # where a reference is kept


class Copy:
    def __init__(self, document: Document) -> None:
        self.json: dict[str, Any] = json.loads(json.dumps(document.json))
        self.warnings: list[str] = []
        self._document, self._added, self._accessors = document, dict[int, Any](), dict[tuple[str, bytes], int]()
        self._floats, self._float_view = bytearray(), -1

    def append(self, kind: str, entry: dict[str, Any]) -> int:
        self.json.setdefault(kind, []).append(entry)
        return len(self.json[kind]) - 1

    def accessor(self, values: Array, kind: str) -> int:
        """Equal arrays share one."""
        stored = np.ascontiguousarray(values, "<f4")
        if kind == "MAT4":  # a skin's matrices may not share a view with keys
            entry = {"bufferView": self._view(stored.tobytes()), "componentType": FLOAT}
            return self.append("accessors", entry | {"count": len(stored), "type": kind})
        if (key := (kind, stored.tobytes())) not in self._accessors:
            if self._float_view < 0:
                self._float_view = self._view(self._floats)
            entry = {"bufferView": self._float_view, "byteOffset": len(self._floats), "componentType": FLOAT}
            bounds = {"min": [float(stored.min())], "max": [float(stored.max())]} if kind == "SCALAR" else {}
            self._accessors[key] = self.append("accessors", entry | {"count": len(stored), "type": kind} | bounds)
            self._floats += key[1]
        return self._accessors[key]

    def pieces(self, name: StrPath, keep_links: bool = True) -> list[Any]:
        """The file's bytes: JSON alone for a name that ends in .gltf. The copy is then spent."""
        self._embed_images(keep_links)
        binary = self._binary(self._in_use())
        buffer = self.json["buffers"][0]
        if is_text := Path(name).suffix.lower() == ".gltf":
            buffer["uri"] = "data:application/octet-stream;base64," + base64.b64encode(binary).decode()
        text = json.dumps(self.json, separators=(",", ":")).encode()
        if is_text:
            return [text]
        text += b" " * (-len(text) % 4)
        head = struct.pack("<4sIII4s", MAGIC, 2, 28 + len(text) + len(binary), len(text), JSON_CHUNK)
        return [head, text, struct.pack("<I4s", len(binary), BINARY_CHUNK), binary]

    def _view(self, content: Any) -> int:
        self._added[number := self.append("bufferViews", {})] = content
        return number

    def _embed_images(self, keep_links: bool) -> None:
        """So that the copy may lie in any folder. What is no image is not taken along."""

        def leave(image: dict[str, Any], cause: str) -> None:
            self.warnings.append(f"An image is left {'as a link' if keep_links else 'out'}: {cause}.")
            if not keep_links:
                del image["uri"]
                image.update(bufferView=self._view(_WHITE_PIXEL), mimeType="image/png")

        for image in self.json.get("images", ()):
            if (uri := image.get("uri", "data:"))[:5].lower() == "data:":
                continue
            try:
                content = self._document.fetch(uri)
            except FormatError as error:
                leave(image, error.cause)
                continue
            if kind := next((kind for kind, start in _IMAGES.items() if re.match(start, content, re.DOTALL)), None):
                del image["uri"]
                image.update(bufferView=self._view(content), mimeType=kind)
            else:
                leave(image, f"{uri!r} is of no format that glTF has")

    def _in_use(self) -> list[int]:
        """Drops the arrays of animations that are gone. Gives the former numbers of the buffer views that stay."""
        tree, views = self.json, list(range(len(self.json["bufferViews"])))
        if not all(map(_PLAIN.fullmatch, tree.get("extensionsUsed", ()))):
            return views
        had = {holder[key] for holder, key in _accessor_slots(self._document.json)}
        _drop(tree, "accessors", list(_accessor_slots(tree)), had)
        had = {holder[key] for holder, key in _view_slots(self._document.json)}
        return _drop(tree, "bufferViews", list(_view_slots(tree)), had)

    def _binary(self, numbers: list[int]) -> bytearray:
        """All views go into the first buffer, but for those whose data is compressed."""
        document, binary, stand_ins = self._document, bytearray(), dict[int, int]()

        def move(view: dict[str, Any], content: Any) -> None:
            if len(binary) + len(content) > 2 * MAX_FILE_MB << 20:  # views may overlap
                raise over_limit("MB", MAX_FILE_MB)
            view.update(buffer=0, byteOffset=len(binary), byteLength=len(content))
            binary.extend(content)
            binary.extend(bytes(-len(binary) % 4))

        for number, view in zip(numbers, self.json["bufferViews"]):
            for packed in filter(None, map(view.get("extensions", {}).get, MESHOPT)):
                move(packed, document.stretch(packed))
            if number in self._added:
                move(view, self._added[number])
            elif document.buffer(buffer := document.number("buffers", view["buffer"])) is None:
                view["buffer"] = stand_ins.setdefault(buffer, len(stand_ins) + 1)
            else:
                move(view, document.stretch(view))
        old = self.json.get("buffers", [])
        kept = {key: old[0][key] for key in ("name", "extras") if old and key in old[0]}
        self.json["buffers"] = [kept | {"byteLength": len(binary)}, *(old[number] for number in stand_ins)]
        return binary


def _drop(tree: dict[str, Any], kind: str, slots: list[Slot], had: set[int]) -> list[int]:
    gone = had - {holder[key] for holder, key in slots}
    numbers = {old: new for new, old in enumerate(one for one in range(len(tree[kind])) if one not in gone)}
    tree[kind] = [tree[kind][old] for old in numbers]
    for holder, key in slots:
        holder[key] = numbers[holder[key]]
    return list(numbers)


def _accessor_slots(tree: dict[str, Any]) -> Iterator[Slot]:
    for primitive in (one for mesh in tree.get("meshes", ()) for one in mesh["primitives"]):
        yield from [(primitive, "indices")] if "indices" in primitive else []
        for attributes in (primitive["attributes"], *primitive.get("targets", ())):
            # Early VRM exporters write -1 for what a shape key lacks, and keep its name here.
            yield from ((attributes, key) for key, value in attributes.items() if isinstance(value, int) and value >= 0)
    yield from ((skin, "inverseBindMatrices") for skin in tree.get("skins", ()) if "inverseBindMatrices" in skin)
    for animation in tree.get("animations", ()):
        yield from ((sampler, key) for sampler in animation["samplers"] for key in ("input", "output"))


def _view_slots(tree: dict[str, Any]) -> Iterator[Slot]:
    waiting = [tree.get(kind) for kind in ("accessors", "images", "meshes", "extensions")]
    while waiting:
        if isinstance(value := waiting.pop(), list):
            waiting += value
        elif isinstance(value, dict):
            yield from [(value, "bufferView")] if value.get("bufferView", -1) != -1 else []
            waiting += [own for key, own in value.items() if key not in ("extras", "min", "max")]
