"""`run --as-board` and `shell`: builds that were written on the board."""

import os
import re
import shutil

import pytest
from support import apt, cases, machines, real, redist
from support.builds import TOOLS
from support.tools import PLAIN, PROJECTS, Cudaxc, dynamic, machine, made_once, run, snapshot, write

BOARD_CASES = sorted(path.name for path in (cases.CASES / "board").iterdir())
SOURCES = PROJECTS / "as-board"


@pytest.fixture(scope="session")
def orin_kit(common):
    """A board with JetPack 5's facts, on a root that has no files to tell of them."""
    keys = "gpu-name = Orin\nmodel = A Jetson\nsoc = t234\nl4t = 35.4.1\ngpu = 87\n"
    keys += "march = armv99-a, armv8.2-a+dotprod\nmcpu = future-core, cortex-a76\n"

    def make(folder):
        write(folder / "orin.ini", f"[target]\nformat = 1\ninherits = aarch64-linux\n{keys}")
        options = ["--cuda", "11.8", "--sysroot", real.bullseye_root(), "-o", "kit"]
        cudaxc = Cudaxc(folder, common / "cache", redist.mirror())
        cudaxc.setup("orin", *options, CUDAXC_TARGET_PATH=folder)

    return made_once(common / "orin", make) / "kit"


class View:
    """Runs scripts in the view of a kit. What they install stays with the test."""

    def __init__(self, cudaxc, kit):
        self.cudaxc, self.kit, self.dir = cudaxc, kit, cudaxc.dir
        cudaxc.program = PLAIN  # The sanitizer refuses to start behind a preloaded library.
        cudaxc.env["CUDAXC_AS_BOARD_DIR"] = str(cudaxc.dir.parent / "as-board")
        self.installed = cudaxc.dir.parent / "as-board/installed"

    def __call__(self, script, *options, **env):
        command = ["run", "--kit", self.kit, "--as-board", *options, "--", "sh", "-ec", script]
        return self.cudaxc(*command, **env)

    def lines(self, script, **env):
        return self(script, **env).stdout.splitlines()

    def copy(self, project):
        shutil.copytree(SOURCES / project, self.dir, dirs_exist_ok=True)


@pytest.fixture
def view(cudaxc, shared_kit):
    return View(cudaxc, cases.board_kit(shared_kit))


@pytest.fixture
def orin(cudaxc, orin_kit):
    return View(cudaxc, orin_kit)


def with_mounts(view, mounts, script):
    """Runs a script outside the view, where "$@" enters it."""
    if os.getuid() or run("unshare", "-m", "true", check=None).returncode:
        pytest.skip("only root, with the right to mount, can stage this machine")
    enter = [view.cudaxc.program, "run", "--kit", view.kit, "--as-board", "--"]
    return view.cudaxc.run("unshare", "-m", "sh", "-ec", f"{mounts}\n{script}", "sh", *enter)


@pytest.mark.parametrize("name", BOARD_CASES)
def test_case(view, name):
    folder = cases.assert_case(view.cudaxc, view.kit, f"board/{name}", "--as-board")
    assert str(view.kit) not in str(dynamic(folder / "app", "RPATH|RUNPATH|NEEDED"))
    view.cudaxc("check", "--kit", view.kit, folder / "app")


@pytest.mark.slow
def test_cases_as_a_user_beside_another_cuda_with_no_namespaces(view):
    """In /usr/src/app, as in a container. The user may read all, since the fixtures are root's."""
    shutil.copytree(cases.CASES / "board", view.dir / "cases")
    run("chown", "-R", "65534", view.dir.parent)
    mounts = f"""mount -t tmpfs none /usr/local; mount -t tmpfs none /usr/src; mkdir /usr/src/app
        ln -s {real.host_toolkit()} /usr/local/cuda; mount --bind cases /usr/src/app"""
    user = "setpriv --reuid=65534 --regid=65534 --clear-groups --securebits=+no_setuid_fixup"
    user += " --inh-caps=+dac_read_search --ambient-caps=+dac_read_search"
    refuse = (
        "strace -f -qq -o /dev/null --seccomp-bpf -e trace=unshare -e inject=unshare:error=EPERM"
    )
    script = f"""PATH=/usr/local/cuda/bin:$PATH; nvcc --version | grep -q 'release 13'
        if {refuse} {user} unshare -U true; then exit 1; fi
        for name in /usr/src/app/*; do
          cd "$name"; {refuse} {user} "$@" sh -ec 'sh build.sh >&2; ./app'
        done"""
    expected = [(cases.CASES / "board" / name / "expect").read_text() for name in BOARD_CASES]
    assert with_mounts(view, mounts, script).stdout == "".join(expected)
    assert len(list(view.dir.glob("cases/*/app"))) == len(BOARD_CASES)


def test_the_boards_paths_are_found_and_listed(view):
    script = """ls -d /usr/local/cuda*; readlink -f /usr/local/cuda/lib64 /opt/vendor/stream/stream
        find /usr/src/media_api/ -name '*.h'; cd /opt/robot/lib; pwd -P; ls ../include
        ln -s /usr/local/eyes "$OLDPWD/link"; ls "$OLDPWD/link/lib"
        python3 -c 'import glob; print(*glob.glob("/opt/*/include/robot.h"))'
        make -f /dev/null --eval 'a:;@echo $(wildcard /usr/lib/*/tegra/*.so)'"""
    assert view.lines(script) == [
        "/usr/local/cuda",
        "/usr/local/cuda-11",
        "/usr/local/cuda-11.8",
        "/usr/local/cuda-11.8/targets/aarch64-linux/lib",
        "/opt/vendor/stream/stream-6.3",
        "/usr/src/media_api/include/frame.h",
        "/opt/robot/lib",
        "robot.h",
        "libeyes.so",
        "/opt/robot/include/robot.h",
        "/usr/lib/aarch64-linux-gnu/tegra/libnvToolsExt.so",
    ]
    assert view.lines("LC_ALL=C ls /usr/include") == sorted(
        os.listdir(view.kit / "sysroot/usr/include")
    )
    # Each name of a merged listing can be looked up, once.
    for folder in ("/usr/local", "/usr/bin", "/usr/lib", "/opt", "/etc"):
        assert view(f"ls -l {folder} >/dev/null; ls {folder} | uniq -d").output == ""


def test_the_build_machines_headers_and_compilers_are_hidden(view):
    hidden = ["/usr/include/jansson.h", "/usr/bin/x86_64-linux-gnu-gcc", "/usr/bin/clang"]
    hidden += ["/usr/lib/x86_64-linux-gnu/pkgconfig/jansson.pc", "/bin/../include/jansson.h"]
    for path in hidden:
        assert os.path.exists(path)
        view(f"test -e {path}", check=1)
    write(view.dir / "a.c", '#include "/usr/include/jansson.h"\n')
    assert "No such file" in view("gcc -c a.c", check=1).stderr
    view("pkg-config --exists jansson", check=1)


def test_the_machine_is_described_as_the_board(orin):
    script = """uname -m; arch; env -i /usr/bin/uname -m; uname -r | sed 's/.*-//'
        /usr/bin/gcc -dumpmachine; . /etc/os-release; echo $ID $VERSION_ID; lsb_release -cs
        lsb_release --id; dpkg --print-architecture; dpkg-query -W -f '${Version}\n' nvidia-l4t-core
        cut -d, -f1,2 /etc/nv_tegra_release; tr '\\0' '\\n' </proc/device-tree/model
        nvidia-smi --query-gpu=name,compute_cap --format=csv"""
    assert orin.lines(script) == [
        *["aarch64"] * 3,
        "tegra",
        "aarch64-linux-gnu",
        "debian 11",
        "bullseye",
        "Distributor ID:\tDebian",
        "arm64",
        "35.4.1-0",
        "# R35 (release), REVISION: 4.1",
        "A Jetson",
        "name, compute_cap",
        "Orin, 8.7",
    ]


def test_native_is_the_best_cpu_that_the_compiler_knows(cudaxc, orin_kit):
    gcc = orin_kit / "bin/aarch64-linux-gnu-gcc"
    for flags in (["-march=native"], ["-mcpu=native"], ["-march=native", "-mcpu=native"]):
        result = cudaxc.run(gcc, *flags, "-mtune=native", "-E", "-dM", "-xc", "/dev/null")
        assert "__ARM_FEATURE_DOTPROD" in result.stdout and result.stderr == ""


@pytest.mark.parametrize("runtime", ["static", "shared"])
def test_a_probe_finds_the_gpu_but_cannot_use_it(orin, runtime):
    result = orin(f"nvcc -cudart={runtime} {SOURCES}/probe.cu -lcuda; ./a.out")
    assert result.stdout == "runtime: 1 Orin 8.7 7\ndriver: 1 Orin 8\nlaunch: failed\n"
    assert "run it on the board" in result.stderr


def test_tools_by_every_usual_name(view):
    write(view.dir / "a.c", "int main(void) { return 0; }\n")
    names = "cc gcc g++ /usr/bin/cc /bin/gcc /usr/bin/c++ gcc-10 aarch64-linux-gnu-gcc"
    names += f" nvcc /usr/bin/nvcc /usr/local/cuda-11.8/bin/nvcc {real.host_toolkit()}/bin/nvcc"
    for name in names.split():
        view(f"rm -f a.o; {name} -c a.c; ld -r a.o -o b.o; /usr/bin/strip -g b.o; ar rc c.a b.o")
        assert machine(view.dir / "b.o") == "AArch64", name
    assert view("gcc -### -c a.c").stderr.count(" -nostdinc ") == 1  # One shim, not two.
    assert view.lines("pkg-config --variable=libdir zlib; echo __aarch64__ | cpp -P") == [
        "/usr/lib/aarch64-linux-gnu",
        "1",
    ]


def test_the_boards_programs_run_and_are_in_the_view_too(view):
    script = f"gcc {SOURCES}/nested.c -o nested; cp nested other; ./nested; ldd ./nested | grep -c libc.so"
    assert view.lines(script) == ["cuda.h: yes", "aarch64-linux-gnu", "again as other", "1"]
    assert (
        "tar (GNU tar) 1.34"
        in view.cudaxc.run(view.kit / "bin/emulate", "/bin/tar", "--version").stdout
    )


BUILDS = {
    "cmake-make": "cmake -B b && make -C b && ctest --test-dir b && sudo make -C b install",
    "cmake-ninja": "cmake -B b -GNinja && ninja -C b && ctest --test-dir b && sudo -E ninja -C b install",
    "meson": "meson setup b && meson test -C b && sudo meson install -C b",
    "autotools": "autoreconf -i && ./configure && make && sudo make install && sudo ldconfig",
    "make": "make -f plain.mk && sudo make -f plain.mk install",
}


@pytest.mark.parametrize(
    ("system", "tools"),
    [(system, "debian") for system in BUILDS]
    + [
        pytest.param(system, "newest", marks=pytest.mark.slow)
        for system in ("cmake-ninja", "meson")
    ],
)
def test_build_install_and_use(view, system, tools):
    """The library's value comes from a program that the build runs, and from the board's SDK."""
    view.copy("library")
    before = snapshot(view.kit)
    view(BUILDS[system], PATH=TOOLS[tools])
    program = view.installed / "usr/local/bin/gauge"
    assert machine(program) == "AArch64"
    assert not os.path.exists("/usr/local/bin/gauge") and snapshot(view.kit) == before
    for path in (program, next(view.installed.glob("usr/local/lib/**/libgauge.so"))):
        assert not re.search(
            rb"\.cudaxc|/kit/|as-board/", run("readelf", "-d", path).stdout.encode()
        )
    later = "gauge; cc main.c -lgauge -o later; ./later"
    assert view.lines(f"rm gauge.h; {later}") == ["64 44 11080"] * 2


def test_a_program_opens_libraries_by_the_boards_paths(view):
    """As Python opens a module. A bare name is still looked for in the caller's own RUNPATH."""
    source = """#include <dlfcn.h>
        #include <stdio.h>
        int main(int count, char **names) {
            while (*++names) puts(dlopen(*names, RTLD_LAZY) ? "open" : "missing");
        }"""
    write(view.dir / "open.c", source)
    script = """echo 'int a;' >a.c; mkdir /opt/plugins near
        cc -shared a.c -o /opt/plugins/a.so; cc -shared a.c -o near/b.so
        cc -shared -fPIC open.c -ldl -Wl,-rpath,'$ORIGIN/near' -o libopen.so
        cc -L. -lopen -Wl,-rpath,'$ORIGIN' -o open
        ./open /opt/plugins/a.so /usr/local/cuda/lib64/libcudart.so b.so /opt/plugins/none.so"""
    assert view.lines(script) == ["open", "open", "open", "missing"]


def test_bundle_takes_what_was_installed(cudaxc):
    view = View(cudaxc, cudaxc.setup(*cases.BASE, "--sysroot", cases.board_root()))
    del cudaxc.env["CUDAXC_AS_BOARD_DIR"]
    view.copy("library")
    view(BUILDS["make"])
    cudaxc.setup(*cases.BASE, "--sysroot", cases.board_root(), "--with", "nvToolsExt")
    cudaxc("bundle", view.kit / "as-board/installed", "-o", "out")
    assert [machine(path) for path in view.dir.glob("out/**/libgauge.so")] == ["AArch64"]


def test_nothing_writes_to_the_sysroot(view):
    before = (
        {path: path.stat().st_mode for path in view.kit.rglob("*") if path.exists()},
        snapshot(view.kit),
    )
    script = """h=/usr/include/zlib.h; echo '// a' >>$h; sed -i '$s/a/b/' $h; tail -1 $h
        chmod 600 /usr/include/stdio.h; touch /usr/include/errno.h /usr/local/cuda/include/cuda.h
        install -o root -m 644 /dev/null /usr/include/math.h; wc -c </usr/include/math.h
        install -d /usr/lib/aarch64-linux-gnu/new /etc/udev/cudaxc.d; ln -sf zlib.h /usr/include/time.h
        cp -l /usr/include/fcntl.h linked.h || echo no link
        cd /usr/src/media_api/classes; g++ -I../include -c frame.cpp; ls
        rm -f /usr/include/elf.h; mv /opt/robot/include/robot.h /opt/robot/include/moved.h
        if echo >>"$CUDAXC_KIT/sysroot/usr/include/ar.h"; then exit 1; fi"""
    assert view.lines(script) == ["// b", "0", "no link", "frame.cpp", "frame.o"]
    after = (
        {path: path.stat().st_mode for path in view.kit.rglob("*") if path.exists()},
        snapshot(view.kit),
    )
    assert after == before and not os.path.exists("/etc/udev/cudaxc.d")
    assert machine(view.installed / "usr/src/media_api/classes/frame.o") == "AArch64"


def test_packages_cannot_be_installed(orin):
    orin("sudo apt-get update && sudo apt-get install -y cmake build-essential nvidia-l4t-core")
    refusal = orin("sudo apt install -y make libfoo-dev", check=100).stderr
    assert "cudaxc add --packages libfoo-dev'" in refusal
    orin("dpkg -i a.deb", check=100)
    assert "skipped 'systemctl enable x'" in orin("sudo /bin/systemctl enable x").stderr


def test_a_static_tool_is_refused_or_gets_the_kits_compilers(view):
    write(
        view.dir / "tool.c",
        "#include <unistd.h>\nint main(int c, char **v) { execv(v[1], v + 1); }",
    )
    view.cudaxc.run("cc", "-static", "tool.c", "-o", "tool")
    refusal = view("./tool /usr/bin/gcc -c tool.c", check=126).stderr
    assert "CUDAXC_ALLOW_STATIC=tool" in refusal and not (view.dir / "tool.o").exists()
    view("./tool /usr/bin/gcc -c tool.c", CUDAXC_ALLOW_STATIC="go, tool")
    assert machine(view.dir / "tool.o") == "AArch64"
    view("./tool /usr/bin/clang -c tool.c", CUDAXC_ALLOW_STATIC="tool", check=3)


def test_compiler_caches(view):
    write(view.dir / "a.c", '#include "/opt/robot/include/robot.h"\n')
    # No server could start on that port.
    view("sccache gcc -c a.c -o 1.o; ccache gcc -c a.c -o 2.o", SCCACHE_SERVER_PORT="none")
    assert machine(view.dir / "1.o") == machine(view.dir / "2.o") == "AArch64"


@pytest.mark.parametrize(
    ("configure", "build"), [("cmake -B b", "make -C b"), ("meson setup b", "ninja -C b")]
)
def test_a_build_folder_fails_outside_the_view(view, configure, build):
    view.copy("library")
    view(configure)
    result = view.cudaxc.run(*build.split(), check=None)
    assert result.returncode and not list(view.dir.glob("b/**/main*.o"))
    assert "cudaxc-run-as-board" in result.output or "/opt/robot" in result.output


def test_verbose_lists_what_was_mapped(view):
    told = view("cat /opt/robot/include/robot.h", "-v").stderr
    assert f"/usr/local/cuda-11.8 -> {view.kit}/cuda" in told
    with open(told.split()[-1]) as log:
        assert f"/opt/robot/include/robot.h -> {view.kit}/sysroot/opt/" in log.read()


def test_a_kit_with_a_space_in_its_path_and_no_sysroot(cudaxc):
    view = View(cudaxc, cudaxc.setup(*cases.BASE, "-o", "my kit"))
    del cudaxc.env["CUDAXC_AS_BOARD_DIR"]
    view.copy("library")
    script = f"""env -i /bin/sh -c 'uname -m'; LD_LIBRARY_PATH=/none ls /usr/include/stdio.h
        nvcc {PROJECTS}/src/kernel.cu; $CC {SOURCES}/nested.c -o other; ./other"""
    assert view.lines(script) == [
        *["aarch64", "/usr/include/stdio.h"],
        *["cuda.h: yes", "aarch64-linux-gnu", "again as other"],
    ]


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish", "sh"])
def test_shell(view, shell):
    for name in (".bashrc", ".zshrc"):
        write(view.dir / "home" / name, "PS1='mine> '; PATH=/usr/bin:$PATH\n")
    typed = write(
        view.dir / "typed", "echo is-`uname -m`\nexit\n".replace("`uname -m`", "$(uname -m)")
    )
    command = f"{view.cudaxc.program} shell --kit {view.kit}"
    script = f"script -qec 'SHELL=/usr/bin/{shell} {command}' /dev/null <{typed}"
    output = view.cudaxc.run("sh", "-c", script, TERM="dumb", SHELL="/bin/sh").stdout
    assert "(aarch64-linux) " in output and "is-aarch64" in output


@real.fixture
def bullseye_amd64_root(folder):
    real.download(
        folder / "debs",
        "bullseye",
        "amd64",
        "libc6",
        "dash",
        "findutils",
        "libselinux1",
        "libpcre2-8-0",
    )
    real.extract(folder / "debs", folder)


@pytest.mark.slow
def test_the_library_works_in_glibc_2_31(view):
    """Programs of that time also call other functions, such as __xstat."""
    root = bullseye_amd64_root()
    libraries = f"{root}/lib/x86_64-linux-gnu"
    old = f"LD_BIND_NOW=1 {libraries}/ld-2.31.so --library-path {libraries}:{root}/usr/lib/x86_64-linux-gnu"
    result = view(
        f"""{old} {root}/usr/bin/find /opt/robot -name '*.h' -size +0
        {old} {root}/bin/dash -c 'test -f /etc/nv_tegra_release && /usr/bin/gcc -dumpmachine'"""
    )
    assert result.output == "/opt/robot/include/robot.h\naarch64-linux-gnu\n"


def test_known_errors_get_a_hint(cudaxc, board_kit):
    write(cudaxc.dir / "a.cu", "#include <arm_neon.h>\n")
    errors = cudaxc.run(board_kit / "bin/nvcc", "-c", "a.cu", check=None).stderr
    assert errors.splitlines()[-1].startswith("cudaxc: this nvcc cannot read arm_neon.h")


def test_the_notice_can_be_switched_off(view):
    gcc = [view.kit / "bin/aarch64-linux-gnu-gcc", "-I/opt/robot/include", "-I/usr/include"]
    gcc += ["-include", "robot.h", "-fsyntax-only", "-xc", "/dev/null"]
    notice = "cudaxc: redirected /opt/robot/include and 1 more (CUDAXC_NOTICE=all|off)\n"
    assert view.cudaxc.run(*gcc).stderr == notice
    assert view.cudaxc.run(*gcc, CUDAXC_NOTICE="off").stderr == ""


def test_a_project_where_the_board_has_a_copy_stays_itself(view):
    write(view.dir / "robot/CMakeLists.txt", "")
    write(view.dir / "robot/include/robot.h", "own\n")
    write(view.dir / "robot/src/a.c", "#include <robot.h>\n")
    gcc = f"{view.kit}/bin/aarch64-linux-gnu-gcc -E -P -I/opt/robot/include"
    mounts = "mount -t tmpfs none /opt; cp -r robot /opt"
    script = f"""{gcc} /opt/robot/src/a.c; {gcc} robot/src/a.c
        cd /opt/robot; "$@" sh -c 'cat /opt/robot/include/robot.h; touch made'; ls made"""
    assert with_mounts(view, mounts, script).stdout.splitlines() == [
        *["own", "int robot_joints(void);"],
        *["own", "made"],
    ]


@pytest.mark.slow
def test_with_the_kits_own_compiler(cudaxc, bare_path):
    """Its programs are scripts that start another glibc's loader."""
    cudaxc.program = PLAIN
    line = f"{machines.repository(11).as_uri()} bullseye main"
    options = ["--apt", line, "--keyring", apt.keys() / "ours.gpg", "--packages", "libc6-dev"]
    view = View(cudaxc, cudaxc.setup(*cases.BASE, *options, "--with", "qemu", PATH=bare_path))
    assert (view.kit / "toolchain").is_dir()
    write(view.dir / "a.c", '#include "/usr/local/cuda/include/cuda.h"\n#include <stdio.h>\n')
    write(view.dir / "b.c", '#include <stdio.h>\nint main() { printf("%d", __GLIBC_MINOR__); }')
    script = "gcc -c a.c b.c; /usr/bin/ar rc c.a b.o; ranlib c.a; gcc a.o c.a; strip a.out; ./a.out"
    assert view(script).output == "31"
    assert view(f"nvcc {PROJECTS}/src/kernel.cu -lcuda; ./a.out").stdout.count("11080") == 1
