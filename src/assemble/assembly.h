/* A kit in the making. First the files of its sources are staged, or those of the earlier kit are
 * taken over. Everything else is then generated from what the stage holds, step by step. */
#pragma once

#include "base/stage.h"
#include "model/catalogue.h"
#include "model/kit.h"
#include "toolchain/compiler.h"

/* The real nvcc. The name `nvcc` beside it is a shim, for Makefiles that use $(CUDA_PATH)/bin. */
#define CX_REAL_NVCC "cuda/bin/nvcc.real"
/* The stubs under the names that the loader asks for. Only the linker and qemu may look here. */
#define CX_DRIVER_NAMES "driver-names"

/* Paths are absolute; those of the kit's own files lead into the stage. */
typedef struct {
    const CxTarget *target;
    const json_t *request;
    CxStage *stage;
    CxKit *kit;
    CxCompiler compiler;
    bool is_isolated; /* The build machine's own headers and libraries are not the target's. */

    /* Set by cx_platform_describe. */
    const char *api;       /* Android's level; else NULL. */
    const char *sysroot;   /* NULL for none. */
    const char *libc_root; /* The folder that has the target's loader; NULL if unknown. */
    CxList *flags;         /* For every call of the compiler. */
    CxList *cxx_includes, *includes;
    CxList *start_dirs; /* Start files and libraries that come before the compiler's own. */
    CxList *run_dirs;   /* Where qemu finds the system's libraries. */
    CxList *prefixes;   /* Further installation prefixes, relative to the sysroot. */
} CxAssembly;

/* Stages the selected part of a tree of layout.h as cuda/ and licenses/. */
CX_CHECKED bool cx_cuda_stage(CxAssembly *assembly, const CxTree *cuda, GError **error);
/* Checks nvcc against the headers and the GPUs, and completes cuda/ as a toolkit. */
CX_CHECKED bool cx_cuda_complete(CxAssembly *assembly, GError **error);

/* Stages sysroot/ from trees (CxTree), later ones over earlier ones. `root` is the board's own
 * among them, or NULL. */
CX_CHECKED bool cx_sysroot_stage(CxAssembly *assembly, const GPtrArray *trees, const CxTree *root,
                                 GError **error);

/* Works out which C and C++ libraries the compiler is to use, and where they are. */
CX_CHECKED bool cx_platform_describe(CxAssembly *assembly, GError **error);

/* Generates the stubs that the sources lack. */
CX_CHECKED bool cx_stubs_generate(CxAssembly *assembly, GError **error);

void cx_shims_write(CxAssembly *assembly);
CX_CHECKED bool cx_pkgconfig_write(CxAssembly *assembly, GError **error);
/* meson.ini, toolchain.cmake, env.sh and the other files made from templates. */
CX_CHECKED bool cx_emit(CxAssembly *assembly, GError **error);

/* The path as it will be once the kit is published. */
const char *cx_assembly_final(const CxAssembly *assembly, const char *path);
/* The path relative to the kit if it lies there, and else as it is. */
const char *cx_assembly_relative(const CxAssembly *assembly, const char *path);
/* The staged path of something below the target's tree, such as "lib/stubs". */
const char *cx_assembly_in_target(const CxAssembly *assembly, const char *path);
/* Whether the kit has the library. */
bool cx_assembly_has(const CxAssembly *assembly, const CxLibrary *library);
/* Renders a file of toolchains/templates/ into the kit. */
CX_CHECKED bool cx_assembly_render(CxAssembly *assembly, const char *template, const json_t *values,
                                   const char *path, GError **error);
