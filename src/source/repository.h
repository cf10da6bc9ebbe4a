/* A signed apt repository, in the `dists/` layout or flat. */
#pragma once

#include "io/solver.h"
#include "store/cache.h"

/* The keys that may sign a repository. */
typedef struct {
    const CxList *keys;       /* Locations of key files. */
    const char *fingerprints; /* Words. A downloaded key counts only with one of these. */
} CxTrust;

/* Adds the package indexes of each repository in a comma-separated list of
 * "URL SUITE [COMPONENT...]", after checking the signature and the digests. */
CX_CHECKED bool cx_repository_load(CxCache *cache, CxSolver *solver, const char *repositories,
                                   const char *architecture, CxTrust trust, GError **error);

/* From the text of a release file: the digest and the size of an index, by its path there. */
bool cx_repository_find_index(const char *release, const char *path, const char **sha256,
                              guint64 *size);

/* Adds the package as an artifact of this role and host. */
CX_CHECKED bool cx_repository_add(CxArtifacts *artifacts, const CxPackage *package, CxRole role,
                                  const char *host, GError **error);
