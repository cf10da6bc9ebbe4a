/* The files and folders of this machine that a request names. */
#pragma once

#include "model/artifact.h"
#include "model/target.h"
#include "store/cache.h"

typedef struct {
    CxArtifacts *artifacts; /* Packages, toolkits, and the root of --sysroot. */
    CxList *redists;        /* Locations of redist servers or folders. */
    CxList *foreign;        /* Names of packages for CPUs that play no part. */
} CxLocal;

/* Reads no archive, except to hash it. A missing path is CX_ERROR_MISSING. */
CX_CHECKED CxLocal *cx_local_list(CxCache *cache, const CxTarget *target, const CxRequest *request,
                                  GError **error);
void cx_local_free(CxLocal *local);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CxLocal, cx_local_free)
