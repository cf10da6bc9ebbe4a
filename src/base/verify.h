/* Whether the files in a folder are still those that its listing names. */
#pragma once

#include "base/tree.h"

/* A file is hashed if its time has changed. A file from a source must also be read-only, since it
 * may be a hard link that the cache and other kits share. */
typedef enum {
    CX_VERIFY_BYTES,    /* Modes do not count. */
    CX_VERIFY_AND_MEND, /* A file that has only got another mode gets its own back. */
    CX_VERIFY_THOROUGH, /* Every file is hashed, and another mode is damage. A changed one gets a
                           new time. */
} CxVerify;

CX_CHECKED bool cx_entry_verify(const CxEntry *entry, const char *dir, CxVerify how,
                                GError **error);
/* For a tree of the cache, which makes no links; so they are not looked for. */
CX_CHECKED bool cx_tree_verify(const CxTree *tree, const char *dir, CxVerify how, GError **error);
/* For all that the listing at `path` names. */
CX_CHECKED bool cx_listing_verify(const char *path, const char *dir, CxVerify how, GError **error);
