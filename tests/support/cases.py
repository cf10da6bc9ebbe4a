"""Small projects as their owners build them, in tests/projects/cases, and the kits for them.

Each has a build.sh that leaves the program `app`, and `expect`, which is what that prints.
"""

import shutil

from . import apt, real
from .tools import PROJECTS, link_copy, machine, run

CASES = PROJECTS / "cases"
BASE = ["aarch64-linux", "--cuda", "11.8", "--gpu", "87"]
PACKAGES = ["libprotobuf-dev", "protobuf-compiler", "qtbase5-dev", "libceres-dev"]
PACKAGES += ["libopenblas-dev", "libgstreamer1.0-dev", "ament-cmake", "librcutils-dev"]


@real.fixture
def board_root(folder):
    """Debian 11 with made-up SDKs, laid out as vendors lay out real ones."""
    link_copy(real.bullseye_root(), folder)
    run("bash", CASES / "make-board", folder)


@real.fixture
def bookworm_repository(folder):
    fill_repository(folder, PACKAGES)


def fill_repository(folder, packages):
    """Real packages of Debian 12 for arm64, with a provider of libunwind-dev that apt passes by."""
    pool = folder / "pool/main"
    real.download(
        pool, "bookworm", "arm64", "libc6-dev", "libstdc++-11-dev", *packages, depends=True
    )
    real.download(pool, "bookworm", "arm64", "libunwind-14-dev", "libunwind-14")
    for package in list(folder.glob("pool/main/*%3a*.deb")):
        package.rename(package.with_name(package.name.replace("%3a", "+")))
    apt.publish(folder, "bookworm", "arm64")


def from_repository(folder, packages):
    """The options of `setup` for those packages."""
    repository = ["--apt", f"{folder.as_uri()} bookworm main", "--keyring", apt.keys() / "ours.gpg"]
    return [*BASE, *repository, "--packages", ",".join(packages)]


def board_kit(shared_kit):
    """For cases/board."""
    return shared_kit("board-cases", *BASE, "--with", "nvToolsExt", "--sysroot", board_root())


def packages_kit(shared_kit):
    """For cases/packages."""
    return shared_kit("package-cases", *from_repository(bookworm_repository(), PACKAGES))


def assert_case(cudaxc, kit, name, *run_options, **env):
    """Builds a copy of a case such as "board/march-native" and starts it; returns its folder."""
    folder = shutil.copytree(CASES / name, cudaxc.dir / name)
    command = ["sh", "-c", 'cd "$0" && sh build.sh', folder]
    cudaxc("run", "--kit", kit, *run_options, "--", *command, **env)
    assert machine(folder / "app") == "AArch64"
    printed = cudaxc.run(kit / "bin/emulate", folder / "app").stdout
    assert printed == (folder / "expect").read_text()
    return folder
