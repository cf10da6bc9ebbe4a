/* Decides where each part of CUDA comes from: local files, an installed toolkit or a server. */
#pragma once

#include "model/lock.h"
#include "source/contents.h"
#include "source/local.h"

/* Adds CUDA's artifacts to the plan, and sets its release and flavour. The locked plan, which may
 * be NULL, keeps its release. */
CX_CHECKED bool cx_cuda_source_choose(CxContents *contents, const CxLocal *local,
                                      const CxPlan *locked, CxPlan *plan, GError **error);
