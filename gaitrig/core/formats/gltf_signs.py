"""How a glTF file is known. Apart from `gltf/`, so that any other file need not wait for that to load."""

from __future__ import annotations

SUFFIXES = (".glb", ".gltf", ".vrm")
MAGIC = b"glTF"
_KEYS = (b'"asset"', b'"accessors"', b'"bufferViews"', b'"buffers"')


def sniff(start: bytes) -> bool:
    is_json = start.removeprefix(b"\xef\xbb\xbf").lstrip()[:1] == b"{"
    return start[:4] == MAGIC or (is_json and any(key in start for key in _KEYS))
