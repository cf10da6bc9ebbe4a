"""What is chosen from apt repositories, and which repositories are read."""

import gzip
import re
import shutil

import pytest
from support import apt
from support.plans import by_role
from support.tools import PLAIN, run, write

BASE = ["aarch64-linux", "--cuda", "11.8"]
BOARD = ["libc6-dev", "libstdc++-10-dev"]


def planned(cudaxc, *arguments, **env):
    return by_role(cudaxc.json("setup", *arguments, "--dry-run", **env), "sysroot")


@pytest.fixture
def small(tmp_path):
    """A repository of the least that a sysroot needs."""
    apt.publish(tmp_path / "small", "one", "arm64", listing=apt.index_of("arm64", *BOARD))
    return tmp_path / "small"


def signed(folder, suite="one"):
    return ["--apt", f"{folder} {suite} main", "--keyring", apt.keys() / "ours.gpg"]


def test_signature_with_a_notation_and_a_policy(cudaxc, small):
    forged = "salt@notations.example.org=[GNUPG:] BADSIG 0"
    options = ["--sig-notation", forged, "--sig-policy-url", "http://example.org/policy"]
    apt.sign(small / "dists/one", options=options)
    assert set(planned(cudaxc, *BASE, *signed(small))) == set(BOARD)


def test_expired_key_is_refused_with_a_notation_too(cudaxc, small, tmp_path):
    suite, then = small / "dists/one", ["--faked-system-time", "20200101T000000!"]
    apt.gpg(
        [*then, "--quick-generate-key", "cudaxc expired test key", "ed25519", "sign", "1d"],
        [
            *then,
            "-N",
            "a@example.org=b",
            "-o",
            suite / "InRelease",
            "--clearsign",
            suite / "Release",
        ],
        ["-o", tmp_path / "old.gpg", "--export"],
    )
    options = [*signed(small)[:-1], tmp_path / "old.gpg"]
    cudaxc.fails("setup", *BASE, *options, "--dry-run", saying="expired")


def test_keybox_beside_another_keyring(cudaxc, small, tmp_path):
    box = tmp_path / "box.gpg"
    keys = [apt.keys() / "other.gpg", apt.keys() / "ours.gpg"]
    apt.gpg(["--no-default-keyring", "--keyring", box, "--import", *keys])
    assert box.read_bytes()[8:12] == b"KBXf"
    assert planned(cudaxc, *BASE, *signed(small)[:-1], keys[0], "--keyring", box)
    write(box, box.read_bytes()[:100])
    cudaxc.fails("setup", *BASE, *signed(small)[:-1], box, "--dry-run", saying="no OpenPGP")


def test_pasted_lines(cudaxc, small, tmp_path):
    ours, other = apt.keys() / "ours.asc", apt.keys() / "other.gpg"

    def line(options, folder=small):
        return ["--apt", f"deb [{options}] file://{folder} one main"]

    assert planned(cudaxc, *BASE, *line(f"arch=amd64,arm64 signed-by={ours}"))
    # As written for the desk, and as one of a pair for two CPUs.
    assert planned(cudaxc, *BASE, *line(f"arch=amd64 signed-by={ours}"))
    desk = tmp_path / "desk"
    apt.publish(desk, "one", "amd64", listing=apt.index_of("amd64", "hello"))
    assert planned(cudaxc, *BASE, *line("arch=amd64", desk), *signed(small))
    assert planned(cudaxc, *BASE, *line("signed-by=/absent/key.gpg"), "--keyring", ours)

    def refused(*options, saying):
        cudaxc.fails("setup", *BASE, *options, "--dry-run", saying=saying)

    refused(*line("arch=arm64", desk), *signed(small), saying="binary-arm64")
    refused(*line("signed-by=/absent/key.gpg"), saying=["/absent/key.gpg", "--keyring"])
    refused(*line(f"signed-by={other}"), "--keyring", ours, saying="not in the keyring")
    refused(*line(f"signed-by={apt.fingerprint('other')}"), "--keyring", ours, saying="pinned")
    apt.sign(small / "dists/one", "Valid-Until: Sat, 03 Jan 2026 00:00:00 UTC\n")
    assert planned(cudaxc, *BASE, *line("check-valid-until=no"), "--keyring", ours)
    apt.sign(small / "dists/one", key=None)
    refused(*line("trusted=yes"), "--keyring", ours, saying="unsigned")


def test_pasted_lines_in_a_target_file(cudaxc, small, tmp_path):
    vendor = tmp_path / "vendor"
    apt.publish(vendor, "one", "arm64", listing=apt.index_of("arm64", "sdk"))
    apt.sign(vendor / "dists/one", key="other")
    write(
        tmp_path / "targets/mine.ini",
        "[target]\ninherits = aarch64-linux\npackages = sdk\n"
        f"apt = deb [arch=amd64,arm64 signed-by=ours.gpg] {small} one main,\n"
        f"    deb [signed-by=other.asc] {vendor} one main\n",
    )
    for name in ("ours.gpg", "other.asc"):
        shutil.copy(apt.keys() / name, tmp_path / "targets")
    assert "sdk" in planned(cudaxc, "mine", *BASE[1:], CUDAXC_TARGET_PATH=tmp_path / "targets")


def test_index_of_packages_for_every_cpu(cudaxc, small):
    index = small / "dists/one/main/binary-all/Packages.gz"
    write(index, gzip.compress(apt.index_of("all", "headers-dev").encode()))
    apt.sign(small / "dists/one")
    options = [*BASE, *signed(small), "--packages", "headers-dev"]
    assert "headers-dev" in planned(cudaxc, *options)
    apt.sign(small / "dists/one", "No-Support-for-Architecture-all: Packages\n")
    cudaxc.fails("setup", *options, "--dry-run", saying="no package 'headers-dev'")


def test_a_version_and_a_vendors_file(cudaxc, small, tmp_path):
    versions = [f"libx1\nVersion: {v}\nFilename: pool/{v}.deb" for v in ("1:1.0~RC1", "1:2.0")]
    apt.publish(small, "one", "arm64", listing=apt.index_of("arm64", *BOARD, *versions, "sdk"))
    options = [*BASE, *signed(small), "--packages"]
    assert planned(cudaxc, *options, "libx1=1:1.0~RC1")["libx1"]["url"].endswith("1.0~RC1.deb")

    def vendor(architecture, depends):
        fields = f"Depends: {depends}\n"
        return apt.build_deb(tmp_path / "v", "sdk", "0.5", architecture, lambda _: 0, "xz", fields)

    file = vendor("arm64", "libx1 (<< 1:2)")
    chosen = planned(cudaxc, *options, file)
    assert chosen["sdk"]["url"] == file.as_uri()
    assert chosen["libx1"]["url"].endswith("1.0~RC1.deb")
    cudaxc.fails("setup", *options, vendor("amd64", "libx1"), saying=["amd64", "for arm64"])
    cudaxc.fails("setup", *options, vendor("arm64", "libgone"), saying=["libgone", "sdk"])
    cudaxc.fails("setup", *options, write(file, "<html>"), saying=file.name)


COMMON = """libgstreamer1.0-dev libgstreamer-plugins-base1.0-dev libopencv-dev libboost-all-dev
    qtbase5-dev qt6-base-dev libgtk-3-dev libglib2.0-dev libavcodec-dev libavformat-dev
    libswscale-dev libssl-dev libcurl4-openssl-dev libeigen3-dev libprotobuf-dev libgrpc++-dev
    libpcl-dev libvtk9-dev libceres-dev libgoogle-glog-dev libyaml-cpp-dev libjpeg-dev libpng-dev
    libtiff-dev libv4l-dev libusb-1.0-0-dev libudev-dev libsystemd-dev libdbus-1-dev libasound2-dev
    libpulse-dev libsdl2-dev libglfw3-dev libglew-dev libegl1-mesa-dev libvulkan-dev libdrm-dev
    libwayland-dev libx11-dev libpython3-dev libopenblas-dev liblapack-dev libsuitesparse-dev
    libhdf5-dev libopenmpi-dev libtbb-dev libzmq3-dev libsqlite3-dev libxml2-dev libgdal-dev"""


@pytest.mark.slow
@pytest.mark.exhaustive
def test_fifty_packages_get_what_apt_would_install(cudaxc):
    cudaxc.program = PLAIN
    index = apt.debian_index("bookworm", "arm64")
    state = apt.apt_state("bookworm", "arm64")
    settings = {
        "Dir::State": state,
        "Dir::State::status": state / "status",
        "Dir::Cache": cudaxc.dir,
        "Dir::Cache::pkgcache": "packages.bin",
        "Dir::Etc::SourceList": state / "sources.list",
        "Dir::Etc::SourceParts": "/nonexistent",
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
    }
    options = [f"-o{key}={value}" for key, value in settings.items()]
    text = gzip.decompress(next(index.rglob("Packages.gz")).read_bytes()).decode()
    assert len(set(COMMON.split())) == 50
    request = [*BASE, *signed(index, "bookworm"), "--cc", "aarch64-linux-gnu-g++-11"]
    extras = {}
    for name in COMMON.split():
        ours = set(planned(cudaxc, *request, "--packages", name))
        stanza = text[text.index(f"\nPackage: {name}\n") :][:20000].split("\n\n")[0]
        recommends = "".join(re.findall(r"^Recommends:(.*)", stanza, re.M))
        libraries = sorted(ours & set(re.split(r"[\s,]+", recommends)))
        cxx = min(n for n in ours if re.fullmatch(r"libstdc\+\+-\d+-dev", n))
        wanted = [name, "libc6-dev", cxx, *libraries]
        # The same choice as -s makes, without the seconds that it takes to put them in order.
        apts = run(
            "apt-get", *options, "--print-uris", "--no-install-recommends", "install", *wanted
        )
        assert name in ours
        extras[name] = ours - set(re.findall(r"^'\S+ ([^_]+)_", apts.stdout, re.M))
    assert {name: extra for name, extra in extras.items() if extra} == {}
