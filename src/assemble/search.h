/* Works out which C and C++ libraries the compiler is to use, and where they are. */
#pragma once

#include "base/tree.h"
#include "model/kit.h"
#include "model/target.h"

/* The kit has its CUDA and its toolchain described already, and its sources staged in `kit->dir`.
 */
CX_CHECKED bool cx_search_describe(CxKit *kit, const CxTarget *target, const CxTree *staged,
                                   GError **error);
