"""Which format a file's name promises."""

from __future__ import annotations

import os
from pathlib import Path

from ..errors import FormatError
from .files import StrPath

BVH, GAIT, JSON, CSV, HTML = ".bvh", ".gait", ".json", ".csv", ".html"
MARKERS = (".c3d", ".trc")
SCENES = (".fbx", ".glb", ".gltf", ".vrm", ".dae", ".blend", ".usd", ".usda", ".usdc", ".usdz", ".abc", ".x3d")
OTHER_MOTION = (
    *(".amc", ".asf", ".htr", ".csm", ".bip", ".bvhx", ".mvn", ".mvnx", ".tak", ".qtm", ".mot", ".sto"),
    *(".anim", ".vmd", ".vrma", ".smd", ".npz", ".npy", ".pkl", ".pt", ".ma", ".mb", ".max", ".c4d"),
)
ARCHIVES = (".zip", ".gz", ".xz", ".bz2", ".zst", ".7z", ".rar", ".tar", ".tgz")
_KNOWN = frozenset(
    (
        *(BVH, GAIT, JSON, CSV, HTML, *MARKERS, *SCENES, *OTHER_MOTION, *ARCHIVES),
        *(".tsv", ".xls", ".xlsx", ".ods", ".xml", ".toml", ".pdf", ".doc", ".docx", ".mat", ".py"),
        *(".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".mp4", ".mov", ".avi", ".mkv", ".webm"),
        *(".obj", ".stl", ".ply", ".osim", ".blend1", ".yaml", ".yml", ".jsonl", ".h5", ".bmp", ".tif", ".tiff"),
    )
)
_SPELLINGS = {".htm": HTML}


def check_suffix(path: StrPath, own: str) -> None:
    """Refuse a name that promises another format than `own`. One that promises none, such as `.txt`, will do."""
    for name in (path, os.path.realpath(path)):
        suffix = Path(os.fspath(name).rstrip(". ")).suffix.lower()  # Windows drops those
        if _SPELLINGS.get(suffix, suffix) not in _KNOWN - {own}:
            continue
        cause, remedy = f"{suffix} is the suffix of another format than is written here", f"End it with {own}"
        if os.path.lexists(name):  # as when `--json *.bvh` swallows the first input
            cause = "an output of another format would replace this file"
            remedy = f"Give the output its own name, right after its flag. {remedy}"
        if (own, suffix) == (BVH, GAIT):
            remedy += "; 'gaitrig pack' then makes a packed file"
        elif own == BVH and suffix in SCENES:
            remedy += "; Blender can import that file and export it"
        raise FormatError(cause, remedy, source=os.fspath(path))
