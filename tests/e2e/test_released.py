"""The two promises: what was written against the release works, and what it stored opens whole."""

import json
import re
import shutil

import pytest
from support import apt, real, redist, released
from support.tools import PROJECTS, Cudaxc, link_copy, sha256, write

pytestmark = pytest.mark.slow
QUICK = "--no-self-test"


@pytest.fixture
def pair(tmp_path):
    """The release and today's program, in one project with one cache."""
    place = tmp_path / "project", tmp_path / "cache", redist.mirror()
    return Cudaxc(*place, program=released.program()), Cudaxc(*place)


def keys_of(value, path=""):
    if isinstance(value, list):
        return {key for item in value for key in keys_of(item, f"{path}[]")}
    if not isinstance(value, dict):
        return {f"{path}: {type(value).__name__}"} if value is not None else set()
    return {key for name, item in value.items() for key in keys_of(item, f"{path}.{name}")}


def names_in(kit):
    return {str(path.relative_to(kit)) for path in kit.rglob("*")}


def test_no_command_option_or_target_is_gone(pair):
    old, new = pair
    commands = re.findall(r"^  (\w+)  ", old("--help").stdout, re.M)
    assert len(commands) == 9
    for command in commands:
        then, now = (
            set(re.findall(r"(?<= )--?[a-z-]+=?", cudaxc(command, "--help").stdout))
            for cudaxc in pair
        )
        assert then <= now, command
    for target in old.json("targets")["targets"]:
        for name in [target["name"], *(f"{target['name']}@{v}" for v in target["jetpacks"][::4])]:
            then, now = (cudaxc.json("targets", name) for cudaxc in pair)
            then["keys"].pop("unconfirmed", None)  # It is set only while a fact is in doubt.
            assert keys_of(then) <= keys_of(now) and set(then["libraries"]) <= set(now["libraries"])


def test_what_the_release_stored_opens_and_no_key_or_name_is_gone(pair, tmp_path):
    old, new = pair
    repository = link_copy(apt.bullseye_repository(), old.dir / "debs")
    options = ["--cuda", "11.8", "--gpu", "87", "--with", "nvToolsExt", "--packages", "zlib1g-dev"]
    options += ["--apt", f"{repository.as_uri()} bullseye", "--keyring", apt.keys() / "ours.gpg"]
    kit = old.setup("aarch64-linux", *options)
    lock = (old.dir / "cudaxc.lock").read_bytes()
    toolkit = redist.toolkit(tmp_path / "toolkit")
    build = ["run", "--", "nvcc", PROJECTS / "src/kernel.cu", "-o", "app"]

    def answers(cudaxc):
        cudaxc(*build)
        assert "CUDART_VERSION 11080" in cudaxc("run", "--", "emulate", "./app").stdout
        variables = set(re.findall(r"^(\w+)=", cudaxc("run", "--", "env").stdout, re.M))
        return variables | {
            f"{command[0]}{key}"
            for command, status in (
                (["check", "--gpu", "72", "app"], 1),
                (["bundle", "-o", "dist", "app"], 0),
                (["doctor"], 0),
                (["resolve", "aarch64-linux", "--from", toolkit], 0),
                (["mirror", tmp_path / "mirror"], 0),
                (["cache", "dir"], 0),
                (["cache", "list"], 0),
                (["cache", "verify"], 0),
                (["setup", "aarch64-linux", "--dry-run"], 0),
            )
            for key in keys_of(cudaxc.json(*command, check=status))
        }

    then = answers(old)
    made = old.json("setup", "aarch64-linux", QUICK)
    names, description = names_in(kit), json.loads((kit / "kit.json").read_text())
    assert then <= answers(new), "with the release's kit"

    # From the release's cache alone.
    shutil.rmtree(repository / "pool")
    new.env["CUDAXC_MIRROR"] = str(tmp_path / "nowhere")
    remade = new.json("setup", "aarch64-linux", "--locked", "--offline")
    assert remade["changed"], "a kit of an earlier cudaxc is not up to date"
    assert keys_of(made) <= keys_of(remade) and remade["compiler"] == made["compiler"]
    assert names <= names_in(kit)
    assert any(name.startswith("sysroot/usr/share/") for name in names_in(kit) - names)
    assert keys_of(description) <= keys_of(json.loads((kit / "kit.json").read_text()))
    assert then <= answers(new), "with today's kit"
    new("setup", "aarch64-linux", QUICK)
    assert (new.dir / "cudaxc.lock").read_bytes() == lock


def test_a_released_target_file_and_its_pinned_compiler(pair, tmp_path, bare_path):
    mirror = link_copy(apt.jetpack5_mirror(), tmp_path / "mirror")
    compiler = apt.repacked_compiler() / "compiler.tar.gz"
    pinned = (
        "developer.download.nvidia.com/embedded/L4T/bootlin/aarch64--glibc--stable-final.tar.gz"
    )
    link_copy(compiler, mirror / pinned)
    more = f"compiler-sha256 = {sha256(compiler)}\ncompiler-program = bin/aarch64-linux-gnu-g++\n"
    targets = apt.target_file(tmp_path / "targets", "mine", "jetson-orin@5.1.2", more)
    env = {"CUDAXC_MIRROR": mirror, "CUDAXC_TARGET_PATH": targets, "PATH": bare_path}
    old, new = pair
    made = old.json("setup", "mine", QUICK, **env)
    shutil.rmtree(mirror)
    remade = new.json("setup", "mine", "--locked", **env)
    assert (remade["artifacts"], remade["compiler"]) == (made["artifacts"], made["compiler"])


def test_a_released_lock_with_local_sources(pair):
    old, new = pair
    link_copy(real.bullseye_root(), old.dir / "board")
    redist.toolkit(old.dir / "toolkit")
    old.setup("aarch64-linux", "--from", "toolkit", "--sysroot", "board", "--cc", "clang++")
    write(old.dir / ".cudaxc/aarch64-linux/notes", "mine")
    kit = new.setup("aarch64-linux", "--locked")
    assert (kit / "notes").read_text() == "mine" and (kit / "sysroot/usr/include/zlib.h").exists()
