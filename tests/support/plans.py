"""For tests that stop at the plan."""

import hashlib
import json

from .tools import CUDA_REDIST, write


def by_role(plan, role):
    return {a["name"]: a for a in plan["artifacts"] if a["role"] == role}


def publish_manifest(mirror, label, platforms):
    """A manifest of the base components, with no archives behind it."""
    leaf = {"sha256": hashlib.sha256().hexdigest(), "size": "1"}
    manifest = {
        name: {"version": label}
        | {p: leaf | {"relative_path": f"{name}/{p}.tar.xz"} for p in platforms}
        for name in ("cuda_nvcc", "cuda_cudart", "cuda_cccl")
    }
    write(mirror / CUDA_REDIST / f"redistrib_{label}.json", json.dumps(manifest))
