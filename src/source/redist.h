/* NVIDIA's redist servers: a JSON manifest for each release, and an archive for each component. */
#pragma once

#include "source/query.h"

/* Adds the archives of components (CxIniSection) from the manifest with this label. Those of the
 * compiler are added for every kind of build machine, so that one lock serves them all. */
CX_CHECKED bool cx_redist_resolve(const CxServerQuery *query, const char *base, const char *label,
                                  const GPtrArray *components, GError **error);

/* The same from a manifest that is at hand. */
CX_CHECKED bool cx_redist_pick(const CxServerQuery *query, const char *base, const json_t *manifest,
                               const GPtrArray *components, GError **error);

/* The labels of the manifests in a folder, in ascending order. */
CxList *cx_redist_labels(const char *dir);
