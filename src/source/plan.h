/* Adds the artifacts of CUDA and of the sysroot to a plan, from whichever sources serve its
 * request.
 *
 * The locked plan, which may be NULL, stands where the request and the local files that it names
 * are unchanged; else as much of it stays as the change allows. Nothing but metadata is downloaded.
 */
#pragma once

#include "model/lock.h"
#include "source/contents.h"

/* Also adds the root of --sysroot, which may hold CUDA. */
CX_CHECKED bool cx_plan_cuda(CxContents *contents, const CxPlan *locked, CxPlan *plan,
                             GError **error);
/* `gcc` is as for cx_apt_resolve_sysroot. */
CX_CHECKED bool cx_plan_sysroot(CxContents *contents, const CxPlan *locked, int gcc, CxPlan *plan,
                                GError **error);
