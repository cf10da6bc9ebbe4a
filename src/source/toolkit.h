/* CUDA in a folder of this machine: an installed toolkit, a board's root, or a bare target folder.
 */
#pragma once

#include "base/tree.h"
#include "model/target.h"

/* Absolute paths, interned; NULL for what the folder lacks. */
typedef struct {
    const char *home;
    const char *target_dir, *include_dir, *library_dir, *stub_dir;
    const char *version; /* X.Y, from the target's headers */
    const char *flavour;
    const char *nvcc;
    bool scattered; /* Debian's layout, mixed with everything else below `home`/usr. */
} CxToolkit;

/* Fills in what the folder has. Fails, saying what it has instead, if the target's folder is not
 * among it; `nvcc` is set even then. */
CX_CHECKED bool cx_toolkit_inspect(CxToolkit *toolkit, const char *dir, const CxTarget *target,
                                   GError **error);

/* Adds the toolkit's files under the names of a plain toolkit, which cx_layout_add reads. */
void cx_toolkit_scan(const CxToolkit *toolkit, const CxTarget *target, CxTree *tree);

/* The folders where toolkits are installed on this machine, the likeliest first. */
CxList *cx_toolkit_candidates(void);

/* The full version that an nvcc reports. */
CX_CHECKED const char *cx_toolkit_nvcc_version(const char *nvcc, GError **error);
