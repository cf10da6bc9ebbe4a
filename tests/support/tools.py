"""Paths, and running programs."""

import fcntl
import hashlib
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROJECTS = ROOT / "tests/projects"
SHARED = ROOT.parent / "shared/data"
# CUDAXC_TEST_PROGRAM names another build, such as the portable one, to test in place of both.
# Its file must be called cudaxc, since tests put its folder on PATH.
GIVEN = os.environ.get("CUDAXC_TEST_PROGRAM")
PLAIN = ROOT / (GIVEN or "build/src/cudaxc")
SANITIZED = ROOT / (GIVEN or "build-asan/src/cudaxc")
CACHE = Path(
    os.environ.get("CUDAXC_TEST_CACHE")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cudaxc-tests"
)
CUDA_REDIST = "developer.download.nvidia.com/compute/cuda/redist"
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"


def run(*command, check=True, **options):
    """Runs a command. `check` is True for success, an exit status, or None for any."""
    options.setdefault("timeout", 900)
    words = [str(word) for word in command]
    result = subprocess.run(words, capture_output=True, text=True, errors="replace", **options)
    result.output = result.stdout + result.stderr
    wanted = 0 if check is True else check
    assert wanted in (None, result.returncode), (
        f"{words} gave {result.returncode}:\n{result.stdout[-1500:]}{result.stderr[-3000:]}"
    )
    return result


def sha256(path):
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write(path, text, mode=None):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # It may be a hard link to a fixture.
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    if mode:
        path.chmod(mode)
    return path


def link_copy(source, destination):
    """A cheap copy whose files must be replaced, not written to."""
    Path(destination).parent.mkdir(parents=True, exist_ok=True)
    if run("cp", "-alT", source, destination, check=None).returncode:
        run("cp", "-aT", "--remove-destination", source, destination)
    return Path(destination)


def tar(archive, folder, name):
    """Status 1 only says that another test made a hard link to a file meanwhile."""
    result = run("tar", "-cf", archive, "-C", folder, name, check=None)
    assert result.returncode in (0, 1), result.stderr


def made_once(path, make):
    """Has `make` fill the folder, unless this or another process has done so."""
    path.parent.mkdir(parents=True, exist_ok=True)
    done = path.with_name(path.name + ".done")
    with open(path.with_name(path.name + ".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (done.exists() and path.exists()):
            done.unlink(missing_ok=True)
            shutil.rmtree(path, ignore_errors=True)
            path.mkdir()
            make(path)
            done.touch()
    return path


def snapshot(folder):
    """Changes if any file below the folder is replaced or written."""
    found = {}
    for path in Path(folder).rglob("*"):
        status = path.lstat()
        if path.is_symlink() or not path.is_dir():
            found[path] = (status.st_ino, status.st_mtime_ns, status.st_size)
    return found


def machine(path):
    return re.search(r"Machine:\s+(.*)", run("readelf", "-h", path).stdout)[1]


def dynamic(path, tag):
    text = run("readelf", "-dW", path).stdout
    return re.findall(rf"\((?:{tag})\).*\[(.*)\]", text)


def exports(path):
    lines = run("readelf", "-W", "--dyn-syms", path).stdout.splitlines()
    rows = [line.split() for line in lines if " UND " not in line]
    return {row[7].split("@")[0] for row in rows if len(row) > 7 and row[0][0].isdigit()} - {""}


class Cudaxc:
    """The program, in a project folder, with an environment that can reach no real server."""

    def __init__(self, folder, cache, mirror=None, program=SANITIZED):
        self.dir = Path(folder)
        self.dir.mkdir(parents=True, exist_ok=True)
        self.program = program
        self.env = {
            "PATH": SYSTEM_PATH,
            "HOME": str(self.dir / "home"),
            "LANG": "C.UTF-8",
            "CUDAXC_CACHE_DIR": str(cache),
            "CUDAXC_MIRROR": str(mirror or self.dir / "no-mirror"),
            "ASAN_OPTIONS": "exitcode=86",
            "UBSAN_OPTIONS": "halt_on_error=1:exitcode=86",
            "G_DEBUG": "fatal-criticals",
            "G_SLICE": "always-malloc",
            # Meson starts sccache's server unasked, and `strace -f` waits until that ends.
            "SCCACHE_IDLE_TIMEOUT": "5",
            "SCCACHE_SERVER_PORT": str(10000 + os.getpid() % 10000),
        }

    def environment(self, **changes):
        merged = self.env | {name: value and str(value) for name, value in changes.items()}
        return {name: value for name, value in merged.items() if value is not None}

    def __call__(self, *arguments, check=True, **env):
        return self.run(self.program, *arguments, check=check, **env)

    def run(self, *command, check=True, **env):
        return run(*command, check=check, cwd=self.dir, env=self.environment(**env))

    def start(self, *arguments, **env):
        return subprocess.Popen(
            [self.program, *map(str, arguments)],
            cwd=self.dir,
            env=self.environment(**env),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def json(self, command, *arguments, **options):
        return json.loads(self(command, "--json", *arguments, **options).stdout)

    def setup(self, *arguments, **env):
        """A kit without the self-test; returns its folder."""
        return Path(self.json("setup", "--no-self-test", *arguments, **env)["kit"])

    def fails(self, *arguments, saying, status=3, **env):
        """Asserts that the last message is an error with all of these words; returns it."""
        stderr = self(*arguments, check=status, **env).stderr
        assert stderr.count("cudaxc: error:") == 1, stderr
        message = stderr[stderr.index("cudaxc: error:") :]
        for words in [saying] if isinstance(saying, str) else saying:
            assert words in message, message
        return message
