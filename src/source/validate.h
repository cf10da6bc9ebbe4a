/* Makes sure that a library in a tree of layout.h is really the target's. */
#pragma once

#include "base/tree.h"
#include "model/target.h"

CX_CHECKED bool cx_validate_library(const CxTree *cuda, const char *path, const CxTarget *target,
                                    GError **error);
