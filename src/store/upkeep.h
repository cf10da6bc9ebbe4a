/* Listing, verifying and pruning the cache. */
#pragma once

#include "store/cache.h"

/* All that the cache holds of one archive. Strings are interned. */
typedef struct {
    const char *sha256;
    const char *name; /* "" if it was never unpacked. */
    guint64 size;     /* Of the archive and its files together. */
    gint64 used;      /* When last, in seconds since 1970. */
} CxCacheEntry;

/* CxCacheEntry, by name. The cache must be open, as for the others. */
GArray *cx_cache_entries(const CxCache *cache);

/* Hashes every byte of the entry. What is damaged is removed, so that it is fetched again, and
 * `damage` says what it was; it stays NULL for a sound entry. */
CX_CHECKED bool cx_cache_verify(const CxCache *cache, const CxCacheEntry *entry,
                                const char **damage, GError **error);

/* Removes the entries that were last used before `time`, as listed in `removed`, and what stopped
 * runs left behind. The cache must be open exclusively. */
CX_CHECKED bool cx_cache_prune(const CxCache *cache, gint64 time, GArray *removed, GError **error);
