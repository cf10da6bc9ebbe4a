/* Packages from apt repositories: CUDA from NVIDIA's, and a sysroot from the distribution's. */
#pragma once

#include "source/query.h"

/* Adds the packages of components (CxIniSection), without what they depend on. */
CX_CHECKED bool cx_apt_resolve_cuda(const CxServerQuery *query, const GPtrArray *components,
                                    GError **error);

/* Adds the sysroot's packages with all that they depend on, if the request or the target has any.
 */
CX_CHECKED bool cx_apt_resolve_sysroot(CxCache *cache, const CxTarget *target,
                                       const json_t *request, CxArtifacts *artifacts,
                                       GError **error);
