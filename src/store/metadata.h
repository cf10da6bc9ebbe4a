/* Small files that say where the big ones are: manifests, apt indexes and keys. */
#pragma once

#include "store/cache.h"

/* Tells whether bytes that came without a Content-Length are the whole file. */
typedef bool (*CxIsWhole)(const char *bytes, size_t size);

/* Reads a file that may change: afresh, or from the cache when offline. `is_whole` may be NULL. */
CX_CHECKED GBytes *cx_metadata_read(CxCache *cache, const char *location, size_t limit,
                                    CxIsWhole is_whole, GError **error);

/* Reads a file whose digest and size are known, from the cache if it is there. */
CX_CHECKED GBytes *cx_metadata_read_pinned(CxCache *cache, const char *location, const char *sha256,
                                           size_t size, GError **error);
