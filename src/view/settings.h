/* What `cudaxc run --as-board`, the view's library and the shims agree on.
 *
 * The library is preloaded into every program of a build. It reads the file `settings` in the
 * view's folder: lines of a key, a space and a value.
 *
 *   installed, made, sysroot   the folders that are laid over the build machine's, the top one
 * first cuda                       the kit's toolkit, which `made` shows as VIEW_CUDA machine,
 * elf-machine       the board's CPU, for uname and as a number of ELF own                        a
 * folder that stays the build machine's, wherever it is read-only                  a folder that
 * nothing may write to outside, server            patterns of programs' names; see targets/view.ini
 *   board, either, merged, tools, programs   a pattern of paths; see targets/view.ini */
#pragma once

#define VIEW_LIBRARY "libcudaxc-view.so"
#define VIEW_CUDA "/usr/local/cuda"
/* Builds record their compilers under this name. It exists in the view alone, so they fail outside
 * it, where /usr/bin/cc would build for the wrong machine. */
#define VIEW_BIN "/usr/lib/cudaxc-run-as-board"

/* The library keeps these in the environment of every program that it starts. */
#define VIEW_VARIABLE "CUDAXC_VIEW"                   /* The view's folder. */
#define VIEW_KIT_VARIABLE "CUDAXC_VIEW_KIT"           /* The kit's folder. */
#define VIEW_OWN_VARIABLE "CUDAXC_VIEW_OWN"           /* More `own` folders, with colons. */
#define VIEW_LOG_VARIABLE "CUDAXC_VIEW_LOG"           /* Set to tell what is mapped. */
#define VIEW_COMPILER_VARIABLE "CUDAXC_VIEW_COMPILER" /* Set below a shim. */
/* The user's list of programs that may run although the library cannot get into them. */
#define VIEW_STATIC_VARIABLE "CUDAXC_ALLOW_STATIC"
