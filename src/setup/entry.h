/* From the options as given to the final entry of the lock. Only metadata is downloaded. */
#pragma once

#include "setup/state.h"
#include "source/contents.h"

/* Sets the plan, the artifacts, the compiler and `from_lock` of a setup that has its target. The
 * locked plan may be NULL. With --locked, an entry that differs from it is an error. */
CX_CHECKED bool cx_setup_decide(CxSetup *setup, CxContents *contents, const CxSetupOptions *options,
                                const CxPlan *locked, GError **error);
