"""The released cudaxc, built from the project's own history."""

import pytest

from .tools import CACHE, ROOT, made_once, run

COMMIT = "8159a9c"


def program():
    if run("git", "-C", ROOT, "cat-file", "-e", f"{COMMIT}^{{commit}}", check=None).returncode:
        pytest.skip(f"this checkout does not have the released commit {COMMIT}")

    def make(folder):
        run("git", "-C", ROOT, "archive", "-o", folder / "source.tar", COMMIT)
        run("tar", "-xf", "source.tar", cwd=folder)
        options = ["-Dtests=disabled", "-Dbuildtype=plain"]
        run("env", "CC=cc", "meson", "setup", "build", *options, cwd=folder)
        run("ninja", "-C", folder / "build", "src/cudaxc")

    return made_once(CACHE / f"released-{COMMIT}", make) / "build/src/cudaxc"
