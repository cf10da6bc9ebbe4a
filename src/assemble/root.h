/* What a board's own root tells of the board. */
#pragma once

#include "base/tree.h"
#include "model/kit.h"
#include "model/target.h"

/* Fails if the root is of another release of L4T than the target. */
CX_CHECKED bool cx_root_check_release(const CxTarget *target, const CxTree *root, GError **error);
/* Notes the board's driver, unless the target names it, and the CUDA libraries that it has. */
void cx_root_describe(CxKit *kit, const CxTree *root);
