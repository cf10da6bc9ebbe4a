"""Signed apt repositories of real packages."""

import gzip
import hashlib
import lzma
import os
import re
import shutil
import tempfile
from pathlib import Path

from . import real, redist
from .tools import CACHE, link_copy, made_once, run, write

UBUNTU = "ports.ubuntu.com/ubuntu-ports"
UBUNTU_AMD64 = "archive.ubuntu.com/ubuntu"
UBUNTU_KEY = "archive.ubuntu.com/ubuntu/project/ubuntu-archive-keyring.gpg"
JETSON = "repo.download.nvidia.com/jetson"


def gpg(*arguments, secret=None):
    # The agent's socket needs a short path.
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        command = ["gpg", "--homedir", home, "--batch", "--yes", "--passphrase", ""]
        try:
            if secret:
                run(*command, "--import", secret)
            return [run(*command, *words).stdout for words in arguments][-1]
        finally:
            run("gpgconf", "--homedir", home, "--kill", "gpg-agent")


@real.fixture
def keys(folder):
    """Two throwaway keys: NAME.gpg, NAME.asc, NAME.secret and NAME.fingerprint."""
    for name in ("ours", "other"):
        listing = gpg(
            ["--quick-generate-key", f"cudaxc test key {name}", "ed25519", "sign", "never"],
            ["-o", folder / f"{name}.gpg", "--export"],
            ["-o", folder / f"{name}.asc", "--armor", "--export"],
            ["-o", folder / f"{name}.secret", "--export-secret-keys"],
            ["--with-colons", "--list-keys"],
        )
        write(folder / f"{name}.fingerprint", re.search(r"^fpr:+(\w+)", listing, re.M)[1])


def fingerprint(name="ours"):
    return (keys() / f"{name}.fingerprint").read_text()


def sign(folder, fields="", key="ours", detached=False, options=()):
    """Writes the release file for the indexes below the folder. `key` None leaves it unsigned."""
    lines = []
    for path in sorted(folder.rglob("Packages.*")):
        packed = path.read_bytes()
        plain = (gzip if path.suffix == ".gz" else lzma).decompress(packed)
        # As in real repositories, the plain index is listed and not served.
        for name, data in ((path.with_suffix(""), plain), (path, packed)):
            lines.append(
                f" {hashlib.sha256(data).hexdigest()} {len(data)} {name.relative_to(folder)}\n"
            )
    header = f"Suite: {folder.name}\nDate: Thu, 01 Jan 2026 00:00:00 UTC\n{fields}SHA256:\n"
    release = write(folder / "Release", header + "".join(lines))
    (folder / "InRelease").unlink(missing_ok=True)
    if key:
        output, how = ("Release.gpg", "-ab") if detached else ("InRelease", "--clearsign")
        gpg([*options, "-o", folder / output, how, release], secret=keys() / f"{key}.secret")


def publish(base, suite, architecture, components=("main",), listing=None):
    """Indexes the packages in base/pool, or publishes a given index. No suite makes it flat."""
    if listing is None:
        listing = run("apt-ftparchive", "packages", "pool" if suite else ".", cwd=base).stdout
    folder = base / "dists" / suite if suite else base
    for component in components:
        place = folder / component / f"binary-{architecture}" if suite else folder
        text = listing.encode() if component == "main" else b""
        if "nvidia" in str(base) or not suite:
            write(place / "Packages.gz", gzip.compress(text))
        else:
            write(place / "Packages.xz", lzma.compress(text))
    sign(folder)


def index_of(architecture, *packages):
    """An index of packages that have no files. Each is a name, then any further fields."""
    empty = hashlib.sha256().hexdigest()
    stanzas = []
    for package in packages:
        name, *fields = package.split("\n")
        given = dict(field.split(": ", 1) for field in fields)
        own = {"Version": "1", "Architecture": architecture, "Filename": f"pool/{name}.deb"}
        stanza = {"Package": name, **own, "SHA256": empty, **given}
        stanzas.append("".join(f"{key}: {value}\n" for key, value in stanza.items()))
    return "\n".join(stanzas)


def debian_index(suite, *architectures):
    """Debian's own index of `main`, signed with the tests' key. It has no pool."""

    def make(folder):
        for architecture in architectures:
            real.download(folder / "debs", suite, architecture, "base-files")
            (path,) = apt_state(suite, architecture).glob("lists/*_main_binary-*_Packages*")
            text = run("/usr/lib/apt/apt-helper", "cat-file", path).stdout
            place = folder / f"dists/{suite}/main/binary-{architecture}/Packages.gz"
            write(place, gzip.compress(text.encode(), 1))
        sign(folder / "dists" / suite)

    return made_once(CACHE / "-".join(["index", suite, *architectures]), make)


def apt_state(suite, architecture):
    """Where tests/debian-packages.sh keeps apt's lists."""
    return CACHE / f"apt/{suite}-{architecture}"


def build_deb(pool, name, version, architecture, lay_out, compression="gzip", fields=""):
    with tempfile.TemporaryDirectory(dir=pool.parent if pool.parent.exists() else None) as work:
        root = Path(work) / "root"
        control = f"Package: {name}\nVersion: {version}\nArchitecture: {architecture}\n{fields}"
        write(root / "DEBIAN/control", control + "Maintainer: cudaxc tests\nDescription: test\n")
        lay_out(root)
        pool.mkdir(parents=True, exist_ok=True)
        path = pool / f"{name}_{version}_{architecture}.deb"
        run("dpkg-deb", f"-Z{compression}", "-z1", "--root-owner-group", "-b", root, path)
    return path


def fill_pool(pool):
    pool.mkdir(parents=True, exist_ok=True)
    for package in real.bullseye_debs().glob("*.deb"):
        link_copy(package, pool / re.sub(r"\d+%3a", "", package.name))


@real.fixture
def bullseye_repository(folder):
    fill_pool(folder / "pool/main")
    publish(folder, "bullseye", "arm64")


def publish_keys(folder):
    write(folder / UBUNTU_KEY, (keys() / "ours.gpg").read_bytes())
    write(folder / JETSON / "jetson-ota-public.asc", (keys() / "ours.asc").read_bytes())


def target_file(folder, name, inherits, more=""):
    """A real target, with the tests' key in place of Ubuntu's and NVIDIA's."""
    text = f"[target]\nformat = 1\ninherits = {inherits}\n"
    text += f"apt-fingerprints = {fingerprint()}\ncuda-fingerprints = {fingerprint()}\n{more}"
    write(folder / f"{name}.ini", text)
    return folder


@real.fixture
def jetpack5_mirror(folder):
    """JetPack 5.1.2's repositories and package names, filled with CUDA 11.8 and Debian 11."""
    publish_keys(folder)
    fill_pool(folder / UBUNTU / "pool/main")
    publish(folder / UBUNTU, "focal", "arm64", ("main", "universe"))
    home, version = "usr/local/cuda-11.4", "11.4.315-1"

    def cuda(component, keep=lambda _: True):
        def lay_out(root):
            tree = root / home / "targets/aarch64-linux"
            redist.lay_out_target(component, tree)
            for path in [path for path in tree.rglob("*") if not path.is_dir()]:
                if not keep(str(path.relative_to(tree))):
                    path.unlink()

        return lay_out

    def cudnn(root):
        write(root / "usr/include/aarch64-linux-gnu/cudnn_v8.h", "#define CUDNN_MAJOR 8\n")
        library = root / real.ARM_LIB / "libcudnn.so.8"
        library.parent.mkdir(parents=True)
        source = "int cudnnGetVersion(void) { return 8600; }"
        flags = ["-shared", "-fPIC", "-nostdlib", "-Wl,-soname,libcudnn.so.8"]
        run("aarch64-linux-gnu-gcc", *flags, "-xc", "-", "-o", library, input=source)

    common = folder / JETSON / "common"
    contents = {
        "cuda-cudart-11-4": (cuda("cuda_cudart", lambda name: ".so." in name), "xz"),
        "cuda-cudart-dev-11-4": (
            cuda("cuda_cudart", lambda n: ".so." not in n and "stubs" not in n),
            "zstd",
        ),
        "cuda-driver-dev-11-4": (cuda("cuda_cudart", lambda name: "stubs" in name), "gzip"),
        "cuda-nvcc-11-4": (cuda("cuda_nvcc"), "xz"),
        "cuda-cccl-11-4": (cuda("cuda_cccl"), "zstd"),
        "libcudnn8": (lambda _: None, "gzip"),
        "libcudnn8-dev": (cudnn, "gzip"),
    }
    for name, (lay_out, compression) in contents.items():
        build_deb(common / "pool/main", name, version, "arm64", lay_out, compression)
    publish(common, "r35.4", "arm64")

    host = folder / JETSON / "x86_64/focal"
    build_deb(
        host / "pool/main",
        "cuda-nvcc-11-4",
        version,
        "amd64",
        lambda root: redist.lay_out_nvcc(root / home),
        "zstd",
    )
    publish(host, "r35.4", "amd64")

    board = folder / JETSON / "t234"
    for l4t in ("35.4.1-1", "35.4.9-1"):

        def driver(root):
            tegra = root / real.ARM_LIB / "tegra"
            redist.put(
                real.debian_root() / real.ARM_LIB / "stubs/libcuda.so", tegra / "libcuda.so.1.1"
            )
            os.symlink("libcuda.so.1.1", tegra / "libcuda.so")
            write(root / "usr/bin/tegrastats", "#!/bin/sh\n", 0o755)
            write(root / "DEBIAN/postinst", "#!/bin/sh\nexit 1\n", 0o755)

        build_deb(
            board / "pool/main", "nvidia-l4t-cuda", l4t, "arm64", driver, fields="Depends: libc6\n"
        )
    publish(board, "r35.4", "arm64")


@real.fixture
def repacked_compiler(folder):
    """Debian's gcc 11 for aarch64 as one archive, like those that boards pin."""
    packages = ["gcc-11", "g++-11", "cpp-11", "binutils"]
    packages = [f"{name}-aarch64-linux-gnu" for name in packages] + ["libgcc-11-dev-arm64-cross"]
    top = folder / "top"
    for line in run("dpkg", "-L", *packages).stdout.splitlines():
        path = Path(line)
        if line.startswith("/usr/") and not path.is_dir() and "/share/" not in line:
            redist.put(path, top / path.relative_to("/usr"))
    for name in ("gcc", "g++"):
        os.symlink(f"aarch64-linux-gnu-{name}-11", top / f"bin/aarch64-linux-gnu-{name}")
    run("tar", "-I", "gzip -1", "-cf", folder / "compiler.tar.gz", "-C", folder, "top")
    shutil.rmtree(top)
