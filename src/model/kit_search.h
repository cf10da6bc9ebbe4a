/* The part of a kit's description that says where the target's headers and libraries are. */
#pragma once

#include "model/field.h"

typedef struct {
    bool is_isolated;      /* The build machine's own headers and libraries are not the target's. */
    const char *libc_root; /* The folder that has the target's loader; NULL if unknown. */
    CxList *cxx_includes, *includes;
    CxList *start_dirs; /* Start files and libraries that come before the compiler's own. */
    CxList *run_dirs;   /* Where qemu finds the system's libraries. */
    CxList *prefixes;   /* Further installation prefixes, relative to the sysroot. */
    json_t *barriers;   /* A header of the build machine's CUDA to hide, to its library's name */
} CxKitSearch;

extern const CxField cx_kit_search_fields[];
