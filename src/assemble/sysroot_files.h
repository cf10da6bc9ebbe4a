/* The steps from packages and a board's root to the files of a sysroot. */
#pragma once

#include "base/tree.h"

/* One tree with a merged /usr from several (CxTree), later ones over earlier ones, and with the
 * links that maintainer scripts would make. */
CxTree *cx_sysroot_merge(const GPtrArray *trees);

/* What a sysroot keeps of that. Each link leads straight to a file or folder that is kept. */
CxTree *cx_sysroot_select(const CxTree *all);

/* Replaces the files that work only on the board: programs, scripts, and CMake files with absolute
 * paths. The new ones lie in `scratch`. None names the kit's place, so they move with it. */
CX_CHECKED bool cx_sysroot_adapt(CxTree *sysroot, const char *scratch, GError **error);

/* A CMake file's text with the board's absolute paths led into the sysroot. */
char *cx_sysroot_adapt_cmake(const CxTree *sysroot, const char *text);
