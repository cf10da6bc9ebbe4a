"""One board's kit and one C++17 CUDA build, on a minimal machine with no compiler."""

import lzma
import shutil

from . import apt, machines, real, redist
from .tools import PROJECTS, link_copy, sha256, write

GLIBC = {11: "2.31", 12: "2.36", 13: "2.41"}
HOST_CODE = '#include <map>\n#include <string>\nstd::map<std::string, int> counts{{"a", 1}};\n'
# Without --keep, nvcc names a temporary file after its process in every object. CUDA 12's
# wheels have no static libraries; where there are some, the self-test has linked them.
BUILD = """
cudaxc run -- nvcc -std=c++17 --keep -c modern.cu
cudaxc run -- sh -ec '$CXX -std=c++17 -O2 -g -c host.cpp'
cudaxc run -- nvcc modern.o host.o -o app -cudart shared --cudadevrt=none
cudaxc check app >&2
cudaxc run -- emulate ./app
"""


def serve(folder, board):
    """A mirror with CUDA, the board's repository and its key."""
    link_copy(redist.mirror(), folder)
    link_copy(machines.repository(board), folder / f"debian{board}.test")
    shutil.copy(apt.keys() / "ours.gpg", folder)
    return folder


def serve_jetson(folder):
    """JetPack 5's repositories, with Debian 11's compilers and qemu in place of Ubuntu's.

    The target `orin` in targets/ is jetson-orin@5.1.2 with the tests' key and that gcc.
    """
    link_copy(apt.jetpack5_mirror(), folder)
    for server, architecture in ((apt.UBUNTU, "arm64"), (apt.UBUNTU_AMD64, "amd64")):
        shutil.rmtree(folder / server / "pool", ignore_errors=True)
        link_copy(machines.repository(11) / "pool", folder / server / "pool")
        index = machines.repository(11) / f"dists/bullseye/main/binary-{architecture}/Packages.xz"
        listing = lzma.decompress(index.read_bytes()).decode()
        apt.publish(folder / server, "focal", architecture, ("main", "universe"), listing)
    apt.target_file(folder / "targets", "orin", "jetson-orin@5.1.2", "gcc = 10\n")
    return folder


def build(machine, program, board, cuda):
    """`cuda` is the options that choose it. Returns what the program prints, and the objects."""
    machine.carry(program)
    shutil.copy(PROJECTS / "src/modern.cu", machine.work)
    write(machine.work / "host.cpp", HOST_CODE)
    machine("for tool in cc gcc g++ as ld qemu-aarch64; do ! command -v $tool || exit 1; done")
    repository = (
        f"--apt 'http://debian{board}.test {machines.SUITES[board]}' --keyring /served/ours.gpg"
    )
    made = machine(f"cudaxc setup aarch64-linux {cuda} --gpu 87 --with qemu {repository}")
    assert "the board's distribution's own" in made.stdout
    printed = machine(BUILD).stdout
    return printed, [sha256(machine.work / name) for name in ("modern.o", "host.o")]


def expected(board, gcc, release):
    versions = f"gcc {gcc}, libstdc++ {gcc}, glibc {GLIBC[board]}"
    return f".cu, {versions}, CUDA {real.header_number(release)}\n"
