/* Packages from apt repositories: CUDA from NVIDIA's, and a sysroot from the distribution's. */
#pragma once

#include "source/query.h"

/* Adds the packages of components (CxIniSection), without what they depend on. */
CX_CHECKED bool cx_apt_resolve_cuda(const CxServerQuery *query, const GPtrArray *components,
                                    GError **error);

/* Whether the request or the target names repositories to take a sysroot's packages from. */
bool cx_apt_has_repositories(const CxTarget *target, const CxRequest *request);
/* Adds the sysroot's packages with all that they depend on, if the request or the target has any.
 * The C++ library is that of the gcc with this major version; for 0, of the default one. */
CX_CHECKED bool cx_apt_resolve_sysroot(CxCache *cache, const CxTarget *target,
                                       const CxRequest *request, int gcc, CxArtifacts *artifacts,
                                       GError **error);
