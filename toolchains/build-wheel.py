"""Builds a wheel for `cudaxc wheel`.

The board's own Python runs this file, under qemu, so the tag, the module suffix, the headers and
the markers of requirements are all the board's. It may be as old as Python 3.6.
"""

import importlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path
from typing import Any, Dict, Iterable, List

KIT = Path(os.environ["CUDAXC_KIT"])
# Requirements that only carry a program, which is taken for the build machine.
PROGRAMS = {"cmake", "ninja", "patchelf", "swig", "ccache"}
FAILED = 3


class BuildError(Exception):
    pass


def install(pip: List[str], options: List[str], requirements: Iterable[str]) -> None:
    wanted = sorted(requirements)
    if not wanted:
        return
    print("Installing " + ", ".join(wanted), flush=True)
    quiet = ["--quiet", "--no-compile", "--disable-pip-version-check"]
    if subprocess.call([*pip, "install", *quiet, *options, "--", *wanted]):
        raise BuildError("pip could not install " + ", ".join(wanted))


def fetch_tool(pip: List[str], name: str) -> Path:
    """A folder with the newest release that this Python can run, which the kit keeps."""
    folder = KIT / "wheel-tools" / sys.implementation.cache_tag / name
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            install(pip, ["--target", scratch + "/new"], [name])
            try:
                os.rename(scratch + "/new", folder)
            except OSError:
                if not folder.exists():  # Another build may have been quicker.
                    raise
    return folder


def find_pip(scratch: Path) -> Path:
    """A folder with pip alone. Debian's older ones need other packages of the system."""
    pip = importlib.import_module("pip")
    if int(pip.__version__.split(".")[0]) < 22:
        return fetch_tool([sys.executable, "-m", "pip"], "pip")
    (scratch / "pip").mkdir()
    (scratch / "pip/pip").symlink_to(pip.__path__[0])
    return scratch / "pip"


def is_program_for(machine: int, path: Path) -> bool:
    if path.is_symlink() or not path.is_file() or not os.access(path, os.X_OK):
        return False
    with open(path, "rb") as file:
        head = file.read(20)
    is_elf = head[:4] == b"\x7fELF" and int.from_bytes(head[18:], "little") == machine
    return is_elf and not {".so", ".board"}.intersection(path.suffixes)


class Environment:
    """A virtual environment of the board's Python, for the requirements of one build."""

    def __init__(self, folder: Path, pip: Path, order: Dict[str, Any]) -> None:
        builder = venv.EnvBuilder(symlinks=True, system_site_packages=not order["isolated"])
        builder.create(folder)
        self.folder = folder
        self.python = str(folder / "bin/python")
        self.pip = [self.python, str(pip / "pip")]
        self.build_cpu = order["build_cpu"]
        self.emulated_machine = order["emulated_machine"]
        os.environ["PATH"] = str(folder / "bin") + os.pathsep + os.environ["PATH"]

    def add(self, requirements: Iterable[str]) -> None:
        parse = importlib.import_module("packaging.requirements").Requirement
        programs = {text for text in requirements if parse(text).name.lower() in PROGRAMS}
        install(self.pip, [], set(requirements) - programs)
        if self.emulated_machine:
            self.wrap_programs()
        self.add_native(programs)

    def add_native(self, requirements: Iterable[str]) -> None:
        (modules,) = self.folder.glob("lib/python3*/site-packages")
        glibcs = ["2014", *(f"_2_{minor}" for minor in range(17, 29))]
        platforms = [f"--platform=manylinux{glibc}_{self.build_cpu}" for glibc in glibcs]
        options = ["--upgrade", "--no-deps", "--only-binary=:all:", "--target", str(modules)]
        install(self.pip, [*options, *platforms], requirements)
        for program in modules.glob("bin/*"):
            program.replace(self.folder / "bin" / program.name)

    def wrap_programs(self) -> None:
        """Lets the build start any other program that came with a requirement."""
        for path in [*self.folder.glob("bin/*"), *self.folder.glob("lib/**/bin/*")]:
            if is_program_for(self.emulated_machine, path):
                moved = f"{path}.board"
                path.rename(moved)
                words = [str(KIT / "bin/emulate"), "-0", str(path), moved]
                path.write_text(f'#!/bin/sh\nexec {" ".join(map(shlex.quote, words))} "$@"\n')
                path.chmod(0o755)

    def lead_meson(self) -> None:
        """meson-python starts $MESON, which here adds the kit's cross file."""
        python = self.folder / "python.ini"
        python.write_text(f"[binaries]\npython = '''{self.python}'''\n")
        files = " ".join(
            shlex.quote(f"--cross-file={path}") for path in (KIT / "meson.ini", python)
        )
        script = self.folder / "meson-for-kit"
        script.write_text(
            f'#!/bin/sh\nif [ "$1" = setup ]; then shift; set -- setup {files} "$@"; fi\n'
            'exec meson "$@"\n'
        )
        script.chmod(0o755)
        os.environ["MESON"] = str(script)


def read_settings(pairs: List[str]) -> Dict[str, Any]:
    lists: Dict[str, List[str]] = {}
    for pair in pairs:
        key, _, value = pair.partition("=")
        lists.setdefault(key, []).append(value)
    return {key: values if len(values) > 1 else values[0] for key, values in lists.items()}


def build_wheel(order: Dict[str, Any], scratch: Path) -> str:
    pip = find_pip(scratch)
    sys.path.insert(0, str(fetch_tool([sys.executable, str(pip / "pip")], "build")))
    build = importlib.import_module("build")
    environment = Environment(scratch / "env", pip, order)
    environment.lead_meson()
    settings = read_settings(order["settings"])
    try:
        builder = build.ProjectBuilder(order["source"], environment.python)
        if order["isolated"]:
            environment.add(builder.build_system_requires)
            environment.add(builder.get_requires_for_build("wheel", settings))
        made = Path(builder.build("wheel", str(scratch / "wheel"), settings))
    except build.BuildBackendException as error:
        raise BuildError("the project's build failed; its messages are above") from error
    except (build.BuildException, ValueError) as error:
        raise BuildError(str(error)) from error

    os.makedirs(order["output"], exist_ok=True)
    with tempfile.TemporaryDirectory(dir=order["output"]) as beside:
        wheel = os.path.join(order["output"], made.name)
        os.replace(shutil.copy(made, beside), wheel)
    return wheel


def main() -> int:
    order = json.loads(sys.argv[1])
    with os.fdopen(os.dup(1), "w") as result:
        os.dup2(2, 1)
        print(f"Building with Python {sysconfig.get_python_version()} of the target", flush=True)
        try:
            with tempfile.TemporaryDirectory(prefix="cudaxc-wheel-") as scratch:
                wheel = build_wheel(order, Path(scratch))
        except (BuildError, OSError) as error:
            print(f"cudaxc: error: {error}", file=sys.stderr)
            return FAILED
        except KeyboardInterrupt:
            return 130
        print(
            json.dumps({"wheel": os.path.abspath(wheel)}) if order["json"] else wheel, file=result
        )
    return 0


if __name__ == "__main__":
    sys.exit(main())
