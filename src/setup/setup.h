/* The whole of `setup`: target, resolve, lock, fetch, assemble, emit, prove. */
#pragma once

#include "setup/refresh.h"

typedef struct {
    const char *target;
    json_t *request;    /* The options as given. */
    const char *output; /* NULL for the default. */
    const char *lock;   /* NULL for the default. */
    bool locked, update, dry_run, self_test, accept_ndk_licence;
} CxSetupOptions;

typedef struct {
    CxTarget *target;
    CxPlan *plan;
    CxArtifacts *artifacts; /* Those of the plan that this machine uses. */
    CxKit *kit;             /* NULL after a dry run. */
    CxKitChange change;
    bool from_lock; /* The plan is the lock's, unchanged. */
} CxSetup;

CX_CHECKED CxSetup *cx_setup(CxCache *cache, const CxSetupOptions *options, GError **error);
void cx_setup_free(CxSetup *setup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CxSetup, cx_setup_free)
