"""Wraps the static cudaxc in a wheel, which has no Python in it, and prints the wheel's path.

Usage: make_wheel.py BUILD_FOLDER CPU_FOLDER OUTPUT_FOLDER
"""

import base64
import hashlib
import json
import sys
import zipfile
from pathlib import Path

METADATA = """\
Metadata-Version: 2.1
Name: cudaxc
Version: {version}
Summary: CUDA cross-compilation in one command
Classifier: Operating System :: POSIX :: Linux
Classifier: Topic :: Software Development :: Build Tools

One static program, for any Linux from Ubuntu 20.04 on. Start with `cudaxc --help`.
"""


def record_line(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(data)}\n"


def make_wheel(version: str, folder: Path, output: Path) -> Path:
    # The pip of Ubuntu 20.04 knows only the second, older name, and no tag for a later glibc.
    platforms = [f"manylinux_2_17_{folder.name}", f"manylinux2014_{folder.name}"]
    program, info = f"cudaxc-{version}.data/scripts/cudaxc", f"cudaxc-{version}.dist-info"
    files = {program: (folder / "cudaxc").read_bytes()}
    for path in sorted((folder / "licenses").rglob("*")):
        if path.is_file():
            files[f"{info}/{path.relative_to(folder)}"] = path.read_bytes()
    tags = "".join(f"Tag: py3-none-{platform}\n" for platform in platforms)
    files[f"{info}/METADATA"] = METADATA.format(version=version).encode()
    files[f"{info}/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: cudaxc\nRoot-Is-Purelib: false\n{tags}".encode()
    )
    record = "".join(record_line(name, data) for name, data in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    wheel = output / f"cudaxc-{version}-py3-none-{'.'.join(platforms)}.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, data in files.items():
            member = zipfile.ZipInfo(name)  # Its date is fixed, so the wheel is reproducible.
            member.external_attr = (0o100755 if name == program else 0o100644) << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return wheel


if __name__ == "__main__":
    build, cpu_folder, output_folder = map(Path, sys.argv[1:])
    project = json.loads((build / "meson-info/intro-projectinfo.json").read_text())
    print(make_wheel(project["version"], cpu_folder, output_folder))
