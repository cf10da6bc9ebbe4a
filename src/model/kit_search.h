/* The part of a kit's description that says where the target's headers and libraries are. */
#pragma once

#include "model/field.h"

typedef struct {
    bool is_isolated;      /* The build machine's own headers and libraries are not the target's. */
    const char *libc_root; /* The folder that has the target's loader; NULL if unknown. */
    CxList *cxx_includes, *includes;
    CxList *start_dirs;     /* Start files and libraries that come before the compiler's own. */
    CxList *run_dirs;       /* Where qemu finds the system's libraries. */
    CxList *prefixes;       /* Further installation prefixes, relative to the sysroot. */
    CxList *ament_prefixes; /* Those that have an index of ROS 2 packages. */
    CxList *pkgconfig_dirs; /* The sysroot's, in the order of the search. */
    CxList *program_dirs;   /* The sysroot's. */
    json_t *generators;     /* A name such as `protoc` to the sysroot's program */
    const char *python;     /* The board's, where builds need it; else NULL. */
    const char *deb_arch;   /* Debian's name for the CPU; NULL if it has none. */
    json_t *barriers; /* A header of the build machine's CUDA to hide, to its library's name */
} CxKitSearch;

extern const CxField cx_kit_search_fields[];
