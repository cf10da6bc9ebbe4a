"""Further cases for docs/tools.md. Emulated Python makes them too slow for every run, so they run
only when named: tests/run.sh e2e/more_tools.py"""

import zipfile

import pytest
import test_colcon
import test_tools
import test_wheels
from support import toolsets
from support.tools import write


@pytest.mark.parametrize(
    ("project", "version"), [("setuptools", "39"), ("nanobind", "39"), ("meson-python", "311")]
)
def test_wheel(cudaxc, shared_kit, project, version):
    test_wheels.test_wheel(cudaxc, shared_kit, project, version)


def test_clang_with_the_newest_cmake(cudaxc, board_kit):
    test_tools.test_clang_compiles_cuda_when_asked(cudaxc, board_kit, "newest")


def test_colcon_merged_with_ros_in_opt(cudaxc, shared_kit):
    test_colcon.build_merged_with_ros_in_opt(cudaxc, shared_kit)


BACKEND = """
import os, subprocess

def build_wheel(folder, config_settings=None, metadata_directory=None):
    name = "demo-1-py3-none-any.whl"
    with open(os.path.join(folder, name), "w") as file:
        print(subprocess.check_output("tool", text=True).strip(), config_settings, file=file)
    return name
"""


def test_a_requirements_program_runs_and_settings_arrive(cudaxc, shared_kit):
    kit = toolsets.python311_kit(shared_kit)
    test_wheels.without_index(cudaxc)
    write(cudaxc.dir / "tool.c", '#include <stdio.h>\nint main(void) { puts("ran"); }\n')
    cudaxc.run(kit / "bin/aarch64-linux-gnu-gcc", "tool.c", "-o", "tool")
    tool = cudaxc.dir / "tool-1-py3-none-linux_aarch64.whl"
    with zipfile.ZipFile(tool, "w") as wheel:
        wheel.write(cudaxc.dir / "tool", "tool-1.data/scripts/tool")
        wheel.writestr("tool-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tool\nVersion: 1")
        wheel.writestr("tool-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: false")
        wheel.writestr("tool-1.dist-info/RECORD", "")
    write(cudaxc.dir / "backend.py", BACKEND)
    write(
        cudaxc.dir / "pyproject.toml",
        f'[build-system]\nrequires = ["tool @ {tool.as_uri()}"]\n'
        'build-backend = "backend"\nbackend-path = ["."]\n',
    )
    made = cudaxc.json("wheel", "--kit", kit, "-C", "a=1", "-C", "a=2", "-C", "b=$ =")["wheel"]
    assert (cudaxc.dir / made).read_text() == "ran {'a': ['1', '2'], 'b': '$ ='}\n"
