"""Loads every CMake package and every pkg-config file of a sysroot."""

import re
import shutil
from pathlib import Path

from .tools import PROJECTS, run

SYSTEM_PATH = re.compile(r"(?:^|[\s;=:]|-[IL])(/(?:usr|lib|opt|etc)\b[^\s;>]*)", re.M)


def cmake_packages(root):
    """The names of those that lie where find_package looks."""
    names = set()
    for pattern in ("lib/*/cmake/*", "lib/cmake/*", "share/cmake/*", "share/*", "share/*/cmake"):
        for path in Path(root).glob(f"usr/{pattern}/*onfig.cmake"):
            name = re.sub(r"(Config|-config)\.cmake$", "", path.name)
            folder = path.parent.parent if path.parent.name == "cmake" else path.parent
            if name != path.name and folder.name.lower().startswith(name.lower()):
                names.add(name)
    return sorted(names)


def pkg_config_packages(root):
    patterns = ("lib/*-linux-gnu", "lib", "share")
    return sorted({p.stem for d in patterns for p in Path(root).glob(f"usr/{d}/pkgconfig/*.pc")})


def judge(result, text):
    """None for a package that loads with no path of the build machine; else what is wrong."""
    if result.returncode:
        return " ".join(result.stderr[max(result.stderr.find("CMake Error"), 0) :].split())[:300]
    paths = sorted(set(SYSTEM_PATH.findall(text())))
    return f"names {', '.join(paths[:3])}" if paths else None


class Sweep:
    """Through a kit; or in a native root, where `work` is a path inside it."""

    def __init__(self, work, kit=None, root=None):
        self.enter = ["chroot", root] if root else []
        self.pkg_config = kit / "bin/pkg-config" if kit else "pkg-config"
        outside = Path(f"{root or ''}{work}")
        shutil.copytree(PROJECTS / "sweep", outside / "source", dirs_exist_ok=True)
        self.build = outside / "build"
        self.configure = ["cmake", "-Wno-dev", "-S", f"{work}/source", "-B", f"{work}/build"]
        self.run(*self.configure, *(["--toolchain", kit / "toolchain.cmake"] if kit else []))
        self.cache = (self.build / "CMakeCache.txt").read_text()

    def run(self, *command, check=True):
        return run(*self.enter, *command, check=check, env={"PATH": "/usr/sbin:/usr/bin:/bin"})

    def cmake(self, name):
        """The compilers are identified once; all else starts anew."""
        (self.build / "CMakeCache.txt").write_text(self.cache)
        result = self.run(*self.configure, f"-DNAME={name}", check=None)
        return judge(result, lambda: "" if self.enter else (self.build / "found.txt").read_text())

    def pc(self, name):
        result = self.run(self.pkg_config, "--cflags", "--libs", name, check=None)
        return judge(result, lambda: "" if self.enter else result.stdout)

    def faults(self, kind, names):
        """`kind` is "cmake" or "pc"."""
        return {name: fault for name in names if (fault := getattr(self, kind)(name))}
