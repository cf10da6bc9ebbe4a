/* The whole of `setup` for one target: request, lock entry, fetched trees, description, files. */
#pragma once

#include "setup/state.h"

CX_CHECKED CxSetup *cx_setup(CxCache *cache, const CxSetupOptions *options, GError **error);
void cx_setup_free(CxSetup *setup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CxSetup, cx_setup_free)
