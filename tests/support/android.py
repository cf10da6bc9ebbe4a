"""An NDK-shaped folder and Android target trees.

The compiler and linker are real, and so are CUDA's headers. glibc's and libstdc++'s headers stand
in for Android's, and every library is an empty shell with the real one's names.
"""

import json
import os
import shutil
from pathlib import Path

from . import real, redist
from .tools import exports, link_copy, run, write

ABIS = {
    "aarch64-linux-androideabi": (
        "aarch64-linux-android",
        "aarch64-linux-android",
        "aarch64-linux-gnu",
    ),
    "armv7-linux-androideabi": (
        "arm-linux-androideabi",
        "armv7a-linux-androideabi",
        "arm-linux-gnueabi",
    ),
}
PREBUILT = "toolchains/llvm/prebuilt/linux-x86_64"


def compile_for(clang_target, source, output, *flags):
    output.parent.mkdir(parents=True, exist_ok=True)
    command = ["clang", f"--target={clang_target}24", "-w", "-fPIC", "-fno-builtin", *flags]
    run(*command, "-xc", "-", "-o", output, input=source)


def shell_library(clang_target, output, names):
    source = "".join(
        f'void f{i}(void) __asm__("{n}"); void f{i}(void) {{}}\n'
        for i, n in enumerate(sorted(names))
    )
    if output.suffix == ".a":
        compile_for(clang_target, source, output.with_suffix(".o"), "-c")
        run("llvm-ar", "rc", output, output.with_suffix(".o"))
        output.with_suffix(".o").unlink()
    else:
        compile_for(
            clang_target,
            source,
            output,
            "-shared",
            "-nostdlib",
            "-fuse-ld=lld",
            f"-Wl,-soname,{output.name}",
        )


def names_in(path):
    return {name for name in exports(path) if not name.startswith(("GLIBC", "CXXABI", ".", "lib"))}


def fill_sysroot(sysroot, triple, clang_target, gnu):
    include = sysroot / "usr/include" / triple
    shutil.copytree(f"/usr/{gnu}/include", include, ignore=shutil.ignore_patterns("c++"))
    base = sysroot / "usr/lib" / triple
    for level in ("21", "24"):
        lib = base / level
        shell_library(
            clang_target,
            lib / "libc.so",
            names_in(f"/usr/{gnu}/lib/libc.so.6")
            | {"__aeabi_unwind_cpp_pr0", "__aeabi_unwind_cpp_pr1"},
        )
        for name in ("m", "dl", "log"):
            shell_library(clang_target, lib / f"lib{name}.so", {f"{name}_shell"})
        start = "extern int main(); void *__dso_handle; void _start(void) { main(); }"
        compile_for(
            clang_target, start + "int atexit() { return 0; }", lib / "crtbegin_dynamic.o", "-c"
        )
        compile_for(
            clang_target,
            "#pragma GCC visibility push(hidden)\nvoid *__dso_handle; int atexit() { return 0; }",
            lib / "crtbegin_so.o",
            "-c",
        )
        for name in ("crtend_android.o", "crtend_so.o"):
            compile_for(clang_target, "", lib / name, "-c")
        for name in ("libc++.so", "libstdc++.so"):
            write(lib / name, "INPUT(-lc++_shared)\n")
    gnu_cxx = names_in("/usr/aarch64-linux-gnu/lib/libstdc++.so.6") | {"_Unwind_Resume"}
    shell_library(clang_target, base / "libc++_shared.so", gnu_cxx)
    for name in ("libgcc.a", "libunwind.a"):
        shell_library(clang_target, base / name, set())


@real.fixture
def ndk_with_atexit(folder):
    write(folder / "source.properties", "Pkg.Desc = Android NDK\nPkg.Revision = 25.0.0\n")
    write(folder / "meta/platforms.json", json.dumps({"min": 21, "max": 24, "aliases": {"25": 24}}))
    programs = folder / PREBUILT / "bin"
    for name in (
        "clang",
        "clang++",
        "ld.lld",
        "llvm-ar",
        "llvm-ranlib",
        "llvm-strip",
        "llvm-objcopy",
    ):
        write(programs / name, f'#!/bin/sh\nexec /usr/bin/{name} "$@"\n', 0o755)
    sysroot = folder / PREBUILT / "sysroot"
    for abi in ABIS.values():
        fill_sysroot(sysroot, *abi)
    cxx = Path("/usr/aarch64-linux-gnu/include/c++/11")
    shutil.copytree(cxx, sysroot / "usr/include/c++/v1")
    shutil.copytree(cxx / "aarch64-linux-gnu", sysroot / "usr/include/c++/v1", dirs_exist_ok=True)


ndk = ndk_with_atexit


@real.fixture
def android_toolkit(folder):
    redist.lay_out_nvcc(folder)
    write(folder / "samples/common/inc/helper_cuda.h", "#define HELPER_CUDA 1\n")
    link_copy(
        real.debian_root() / "usr/include/cupti_version.h",
        folder / "extras/CUPTI/include/cupti_version.h",
    )
    runtime = names_in(real.debian_root() / real.ARM_LIB / "libcudart.so")
    for tree, (_, clang_target, _) in ABIS.items():
        target = folder / "targets" / tree
        for component in ("cuda_cudart", "cuda_nvcc", "cuda_cccl"):
            redist.lay_out_target(component, target)
        shutil.rmtree(target / "lib")
        lib = target / ("lib64" if tree.startswith("aarch64") else "lib")
        shell_library(clang_target, lib / "libcudart.so", runtime)
        shell_library(clang_target, lib / "libcudart_static.a", runtime)
        shell_library(clang_target, lib / "libcudadevrt.a", {"cudadevrt_shell"})
    os.symlink("targets/aarch64-linux-androideabi/include", folder / "include")
