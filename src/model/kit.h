/* kit.json: what a kit is, for the commands that use it. */
#pragma once

#include "base/json.h"

enum { CX_KIT_FORMAT = 1 };

/* Strings are interned, and NULL where they do not apply. Paths of the kit's own files are
 * relative to the kit. */
typedef struct {
    const char *dir;      /* Where it is now. */
    const char *location; /* Where it was made for. */
    const char *target, *cuda_version, *flavour;
    const char *triple, *loader, *android_abi;
    const char *driver; /* The CUDA release of the board's driver. */
    const char *glibc;  /* The version that programs are built against. */
    const char *target_dir, *sysroot;
    const char *compiler, *compiler_program, *compiler_stamp;
    const char *contents_key; /* A digest of all that decides the files taken from sources. */
    const char *inputs_key;   /* A digest of that, and of all that decides the generated files. */
    int elf_machine, bits;
    CxList *gpu;
    CxList *library_dirs;    /* Where the board's libraries are; empty if that is unknown. */
    CxList *runtime_dirs;    /* Libraries that the kit has for programs to take along. */
    CxList *board_libraries; /* Names of CUDA libraries that the board's own root has. */
    json_t *libraries;       /* Catalogue name to path */
} CxKit;

CxKit *cx_kit_new(void);
void cx_kit_free(CxKit *kit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CxKit, cx_kit_free)

CX_CHECKED CxKit *cx_kit_read(const char *dir, GError **error);
char *cx_kit_dump(const CxKit *kit);

/* The kits in the nearest .cudaxc/, here or in a parent folder. */
CxList *cx_kit_list(void);
/* The kit in `dir`; if that is NULL, in $CUDAXC_KIT; else the only one that cx_kit_list finds. */
CX_CHECKED CxKit *cx_kit_find(const char *dir, GError **error);

/* An absolute path, for one that may be relative to the kit. */
const char *cx_kit_path(const CxKit *kit, const char *path);
